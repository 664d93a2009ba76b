//! Calls guests at the points where they asked to be called, if they hold the grant.

mod events;
mod fault;
mod peers;
mod prompt;
mod rules;
mod stages;
mod terminal;
mod tool_calls;
mod traffic;

use std::sync::Arc;
use std::time::{Duration, Instant};

use pinfold_base::Problem;
use pinfold_interface::events::{Hook, Question, REWRITE_HOOK, Rule};
use pinfold_policy::{Act, Capability, Denial};
use pinfold_sandbox::wit::{Call, Reply};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub use pinfold_interface::events::prompt::InputSource;
pub use prompt::{Input, StartChanges};
pub(crate) use rules::needs;
pub use terminal::{Rendered, Shortcut};
pub(crate) use tool_calls::ToolHooks;

use crate::caller::Occasion;
use crate::catalog::{Catalog, Offered};
use crate::convert::parse;
use crate::extension::Extension;
use crate::greeting::REQUESTER;
use crate::offers::Kind;
use crate::protections::Cause;
use crate::runner::Host;
use fault::Fault;

/// How long a protection waits for a reload or a change of session to end.
const LONGEST_CHANGE: Duration = Duration::from_secs(60);

/// A hook that may be called now.
pub(crate) struct Listener<'a> {
    pub extension: &'a Arc<Extension>,
    event: &'a str,
    rule: Rule,
    /// Whether the event is about one of its package's own tools.
    is_own: bool,
    /// Whether it is a protection, so that its failure stops what it was asked about.
    protects: bool,
    /// Set for a protection whose grant went after the catalog was built.
    denial: Option<Denial>,
}

impl Host {
    /// The catalog for a step that the hooks on `events` guard, unless one of those has lapsed.
    async fn guarded(&self, events: &[&str], tool: &str) -> Result<Arc<Catalog>, Problem> {
        // A package that has heard `session_shutdown` may have dropped its rules. A package's own
        // request does not wait, since the change may be waiting for it.
        if *self.is_between_sessions.borrow()
            && !self.catalog().protections.is_empty()
            && REQUESTER.try_with(|_| ()).is_err()
        {
            let mut state = self.is_between_sessions.subscribe();
            let change = async { drop(state.wait_for(|is_between| !is_between).await) };
            tokio::time::timeout(LONGEST_CHANGE, change)
                .await
                .map_err(|_| Problem::plain("the packages are still being reloaded"))?;
        }
        let catalog = self.catalog();
        self.uphold(&catalog, events, tool).map(|()| catalog)
    }
}

impl Catalog {
    /// The hooks on an event, in load order. `subject` is the tool, key or message type concerned.
    ///
    /// The policy is asked as each is reached, so a grant revoked meanwhile is already gone.
    pub(crate) fn listeners<'a>(
        &'a self,
        event: &'a str,
        subject: &'a str,
    ) -> impl Iterator<Item = Listener<'a>> + Send + 'a {
        let hooks = self.hooks.get(event).into_iter().flatten();
        hooks.filter_map(move |hook| self.admit(hook, event, subject))
    }

    fn admit<'a>(&self, hook: &'a Offered, event: &'a str, subject: &str) -> Option<Listener<'a>> {
        let Kind::Hook {
            calling: Some(Hook { rule, is_frequent }),
            filter,
        } = &hook.offer.kind
        else {
            return None;
        };
        if !subject.is_empty()
            && !filter.is_empty()
            && !filter.iter().any(|listed| listed == subject)
        {
            return None;
        }
        let account = &hook.extension.account;
        // A tool could do what it liked with its arguments anyway, and gates see what a rewrite leaves.
        let is_named_rewrite = event == REWRITE_HOOK && !filter.is_empty();
        let is_own =
            (rule.is_free_for_own_tools() || is_named_rewrite) && self.is_tool_of(subject, account);
        let protects = self
            .protection(&hook.offer)
            .is_some_and(|one| one.concerns(subject));
        let mut denial = None;
        if !is_own && let Some(capability) = needs(*rule, account, subject) {
            // The lack of the grant was reported when the catalog was built.
            if !protects && !account.holds(&capability) {
                return None;
            }
            if !is_frequent {
                denial = account
                    .check(Act::Use(&capability, &format!("hook `{event}`")))
                    .err();
            }
        }
        (protects || denial.is_none()).then_some(Listener {
            extension: &hook.extension,
            event,
            rule: *rule,
            is_own,
            protects,
            denial,
        })
    }
}

impl Listener<'_> {
    async fn call(
        &self,
        call: Call,
        depth: u32,
        cancel: &CancellationToken,
    ) -> Result<Reply, Fault> {
        let Extension {
            account, package, ..
        } = &**self.extension;
        if let Some(denial) = &self.denial {
            return Err(Fault::of_host(denial.clone()));
        }
        if self.protects {
            account.check_config().map_err(Fault::of_host)?;
        }
        let occasion = Occasion {
            depth,
            needs_start: self.protects && !account.host.is_waived(&package.id, Cause::NotStarted),
            ..Occasion::default()
        };
        let started = Instant::now();
        let outcome =
            (self.extension.run(call, occasion, cancel).await.result).map_err(Fault::from);
        if let Some(session) = account.host.session() {
            let failure = outcome.as_ref().err().map(|fault| &*fault.problem.message);
            session.hook_ran(&package.name, self.event, started, failure);
        }
        outcome
    }

    /// Sends an event and reads the answer.
    async fn ask<Q: Question>(
        &self,
        question: &Q,
        cancel: &CancellationToken,
    ) -> Result<Option<Q::Answer>, Fault> {
        self.exchange(json!(question), cancel).await
    }

    /// [`Self::ask`], where a failure is reported and counts as no answer.
    async fn consult<Q: Question>(
        &self,
        question: &Q,
        cancel: &CancellationToken,
    ) -> Option<Q::Answer> {
        self.send(json!(question), cancel).await
    }

    async fn exchange<T: DeserializeOwned>(
        &self,
        mut payload: Value,
        cancel: &CancellationToken,
    ) -> Result<Option<T>, Fault> {
        if let (Rule::Outline(fields), Value::Object(all)) = (self.rule, &mut payload)
            && !self.extension.account.holds(&Capability::Conversation)
        {
            all.retain(|name, _| fields.contains(&name.as_str()));
        }
        if let Value::Object(all) = &mut payload {
            all.shift_insert(0, "type".into(), self.event.into());
        }
        let call = Call::EventHook((self.event.to_owned(), payload.to_string()));
        match self.call(call, 0, cancel).await? {
            Reply::EventHook(None) => Ok(None),
            Reply::EventHook(Some(json)) => parse(&json)
                .and_then(|value| serde_json::from_value(value).map_err(|error| error.to_string()))
                .map_err(|cause| Fault::bad_answer(&cause)),
            _ => Err(Fault::wrong_reply()),
        }
    }

    async fn send<T: DeserializeOwned>(
        &self,
        payload: Value,
        cancel: &CancellationToken,
    ) -> Option<T> {
        self.exchange(payload, cancel)
            .await
            .unwrap_or_else(|fault| {
                if !cancel.is_cancelled() {
                    self.failed(&fault);
                }
                None
            })
    }

    /// Tells the user that the hook failed.
    fn failed(&self, fault: &Fault) {
        self.extension.account.complain(Problem {
            message: self.blame(&fault.problem.message),
            hint: fault.problem.hint.clone(),
        });
    }

    /// Reports a failure. That of a protection stops the work, with a sentence fit for the model.
    fn settle(&self, outcome: Result<(), Fault>) -> Result<(), Problem> {
        let Err(fault) = outcome else { return Ok(()) };
        self.failed(&fault);
        if self.protects || self.is_own {
            return Err(Problem::plain(self.blame(&fault.outline)));
        }
        Ok(())
    }

    fn blame(&self, cause: &str) -> String {
        let (event, package) = (self.event, self.extension.account.name());
        format!("the `{event}` hook of `{package}` failed: {cause}")
    }

    /// Whether its answer may change what the model reads.
    fn may_steer(&self, purpose: &str) -> bool {
        matches!(self.steers(purpose), Ok(true))
    }

    /// The same, where it is a fault for a protection to have lost the grant during its call.
    fn steers(&self, purpose: &str) -> Result<bool, Fault> {
        match self.extension.account.require(&Capability::Steer, purpose) {
            Err(denial) if self.protects => Err(Fault::of_host(denial)),
            decision => Ok(decision.is_ok()),
        }
    }
}

/// What the model reads in place of a result that a hook did not get to pass.
fn withheld(cause: &Problem) -> String {
    format!("The tool ran, but its result was withheld, because {cause}")
}

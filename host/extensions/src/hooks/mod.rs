//! Calls guests at the points where they asked to be called, if they hold the grant.

mod events;
mod prompt;
mod rules;
mod terminal;
mod tool_calls;

use std::sync::Arc;

use pinfold_base::Problem;
use pinfold_policy::{Act, Capability};
use pinfold_sandbox::wit::{Call, Reply};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub use prompt::{Input, InputSource, StartChanges};
pub(crate) use rules::{Rule, rule};
pub use terminal::{Rendered, Shortcut};
pub(crate) use tool_calls::ToolHooks;

use crate::caller::Occasion;
use crate::catalog::{Catalog, Offered};
use crate::convert::parse;
use crate::extension::{Extension, wrong_reply};
use crate::offers::Kind;

/// A hook that may be called now.
pub(crate) struct Listener<'a> {
    pub extension: &'a Arc<Extension>,
    event: &'a str,
    rule: Rule,
    /// Whether the event is about one of its package's own tools.
    is_own: bool,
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
            rule: Some(rule),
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
        let is_own = rule.is_free_for_own_tools() && self.is_tool_of(subject, account);
        if !is_own && let Some(capability) = rule.needs(account, subject) {
            // The lack of the grant was reported when the catalog was built.
            if !account.holds(&capability) {
                return None;
            }
            // A record for every token, frame or key would push the rest out of the log.
            let is_frequent = event.ends_with("_update")
                || event.starts_with("render_")
                || event == "terminal_input";
            if !is_frequent {
                account
                    .check(Act::Use(&capability, &format!("hook `{event}`")))
                    .ok()?;
            }
        }
        Some(Listener {
            extension: &hook.extension,
            event,
            rule: *rule,
            is_own,
        })
    }
}

impl Listener<'_> {
    /// Sends the event and reads the answer. A failure is reported, and counts as no answer.
    async fn send<T: DeserializeOwned>(
        &self,
        mut payload: Value,
        cancel: &CancellationToken,
    ) -> Option<T> {
        if let (Rule::Outline(fields), Value::Object(all)) = (self.rule, &mut payload)
            && !self.extension.account.holds(&Capability::Conversation)
        {
            all.retain(|name, _| fields.contains(&name.as_str()));
        }
        if let Value::Object(all) = &mut payload {
            all.shift_insert(0, "type".into(), self.event.into());
        }
        let call = Call::EventHook((self.event.to_owned(), payload.to_string()));
        let answer = match self.extension.call(call, Occasion::default(), cancel).await {
            Ok(Reply::EventHook(None)) => return None,
            Ok(Reply::EventHook(Some(json))) => parse(&json)
                .and_then(|value| {
                    serde_json::from_value::<Option<T>>(value).map_err(|error| error.to_string())
                })
                .map_err(|cause| bad_answer(&cause)),
            Ok(_) => Err(wrong_reply()),
            Err(problem) => Err(problem),
        };
        answer.unwrap_or_else(|problem| {
            if !cancel.is_cancelled() {
                self.failed(problem);
            }
            None
        })
    }

    /// Tells the user that the hook failed, and gives the sentence.
    fn failed(&self, problem: Problem) -> String {
        let account: &Arc<_> = &self.extension.account;
        let message = format!(
            "the `{}` hook of `{}` failed: {problem}",
            self.event,
            account.name()
        );
        account.complain(Problem {
            message: message.clone(),
            hint: problem.hint,
        });
        message
    }

    /// Whether its answer may change what the model reads.
    fn may_steer(&self, purpose: &str) -> bool {
        self.extension
            .account
            .require(&Capability::Steer, purpose)
            .is_ok()
    }
}

fn bad_answer(cause: &str) -> Problem {
    Problem::plain(format!(
        "its answer cannot be used: {}",
        crate::convert::clip(cause)
    ))
}

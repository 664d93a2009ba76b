//! The events that the session tells packages of, and those that it asks them about.

use pinfold_ai::Message;
use pinfold_base::Problem;
use pinfold_interface::events::prompt::UserBash;
use pinfold_interface::events::run::MessageEnd;
use pinfold_interface::events::session::{SessionShutdown, SessionStart, SessionTree};
use pinfold_interface::events::{Event, Question};
use pinfold_policy::Capability;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Fault, Listener, withheld};
use crate::{Extensions, greeting};

impl Extensions {
    /// Whether any package listens to an event, so that its payload is worth building.
    pub fn wants(&self, event: &str) -> bool {
        let catalog = self.host.catalog();
        catalog.hooks.contains_key(event) || catalog.lapses.iter().any(|lapse| lapse.is_on(event))
    }

    /// Tells the packages of an event. Each gets a copy, and answers are ignored.
    ///
    /// `session_start` and `session_tree` must always be sent, since state follows the branch.
    #[doc(hidden)]
    pub async fn tell<E: Event>(&self, event: E) {
        self.emit(E::NAME, json!(event)).await;
    }

    /// Asks the packages about `session_before_*`, `message_end` or `user_bash`, and gives the
    /// answer that stands. Only answers that their package may give are heard.
    #[doc(hidden)]
    pub async fn consult<Q: Question>(&self, question: Q) -> Option<Q::Answer> {
        let mut answer = self.ask(Q::NAME, json!(question)).await?;
        // Scripts write `cancel: count && …`, which must not cost them the rest of their answer.
        if let Some(cancel) = answer.get_mut("cancel") {
            *cancel = (*cancel == true).into();
        }
        serde_json::from_value(answer).ok()
    }

    /// [`Self::tell`], by name.
    #[doc(hidden)]
    pub async fn emit(&self, event: &str, mut payload: Value) {
        if matches!(event, SessionStart::NAME | SessionTree::NAME) {
            let is_new = event == SessionStart::NAME
                && !matches!(payload["reason"].as_str(), Some("reload" | "startup"));
            for account in self.host.accounts() {
                account.state.forget();
                if is_new {
                    account.close_session();
                }
            }
        }
        for model in ["/model/baseUrl", "/previousModel/baseUrl"] {
            if let Some(address) = payload.pointer_mut(model) {
                *address = "".into();
            }
        }
        if event == greeting::EVENT {
            return self.greet(payload).await;
        }
        if event == SessionShutdown::NAME
            && payload["reason"].as_str().is_some_and(|why| why != "quit")
        {
            self.host.is_between_sessions.send_replace(true);
        }
        let (catalog, cancel) = (self.host.catalog(), CancellationToken::new());
        for hook in catalog.listeners(event, payload["toolName"].as_str().unwrap_or_default()) {
            hook.send::<IgnoredAny>(payload.clone(), &cancel).await;
        }
    }

    /// Sends `session_start`. Those with a protection hear it first, as another's handler may call a tool.
    async fn greet(&self, payload: Value) {
        let (catalog, cancel) = (self.host.catalog(), CancellationToken::new());
        let mut hooks: Vec<_> = catalog.listeners(greeting::EVENT, "").collect();
        hooks.sort_by_cached_key(|hook| {
            let offers = hook.extension.offers().0;
            offers
                .iter()
                .all(|(_, offer)| catalog.protection(offer).is_none())
        });
        for residence in hooks
            .iter()
            .filter_map(|hook| hook.extension.residence.as_ref())
        {
            residence.greeting().expect();
        }
        self.host.is_between_sessions.send_replace(false);
        for hook in hooks {
            hook.send::<IgnoredAny>(payload.clone(), &cancel).await;
        }
    }

    /// [`Self::consult`], by name.
    #[doc(hidden)]
    pub async fn ask(&self, event: &str, payload: Value) -> Option<Value> {
        match event {
            UserBash::NAME => self.user_bash(payload).await.unwrap_or_else(|cause| {
                let output = format!("The command was not run, because {cause}");
                Some(json!({"result": {"output": output, "exitCode": 1}}))
            }),
            MessageEnd::NAME => self.message_end(payload).await,
            _ => self.before_change(event, payload).await,
        }
    }

    async fn before_change(&self, event: &str, payload: Value) -> Option<Value> {
        let (catalog, cancel) = (self.host.catalog(), CancellationToken::new());
        let mut standing = None;
        for hook in catalog.listeners(event, "") {
            let Some(answer @ Value::Object(_)) = hook.send(payload.clone(), &cancel).await else {
                continue;
            };
            let is_silent = answer == json!({}) || answer == json!({"cancel": false});
            if is_silent || !hook.may_steer(&format!("answer `{event}`")) {
                continue;
            }
            if answer["cancel"] == true {
                return Some(answer);
            }
            standing = Some(answer);
        }
        standing
    }

    async fn user_bash(&self, payload: Value) -> Result<Option<Value>, Problem> {
        let catalog = self.host.guarded(&[UserBash::NAME], "bash").await?;
        for hook in catalog.listeners(UserBash::NAME, "bash") {
            match hook
                .exchange(payload.clone(), &CancellationToken::new())
                .await
            {
                Ok(answer @ Some(Value::Object(_))) => return Ok(answer),
                outcome => hook.settle(outcome.map(drop))?,
            }
        }
        Ok(None)
    }

    /// A tool's result is withheld if a hook fails. The user's and the model's own words are never dropped.
    async fn message_end(&self, mut payload: Value) -> Option<Value> {
        let is_result = payload["message"]["role"] == "toolResult";
        // A lapse has kept the call from running, so that there is nothing to withhold for it here.
        let catalog = self
            .host
            .guarded(&[], "")
            .await
            .unwrap_or_else(|_| self.host.catalog());
        let mut is_changed = false;
        for hook in catalog.listeners(MessageEnd::NAME, "") {
            let answer = hook
                .exchange::<Value>(payload.clone(), &CancellationToken::new())
                .await;
            let message = &mut payload["message"];
            let outcome = answer.and_then(|answer| {
                let new = replacement(&hook, message, &answer.unwrap_or_default()["message"])?;
                if let Some(new) = new {
                    (*message, is_changed) = (json!(new), true);
                }
                Ok(())
            });
            if let (Err(cause), true) = (hook.settle(outcome), is_result) {
                message["content"] = json!([{"type": "text", "text": withheld(&cause)}]);
                (message["details"], message["isError"]) = (Value::Null, true.into());
                is_changed = true;
            }
        }
        is_changed.then(|| json!({"message": payload["message"].take()}))
    }
}

/// The message that a hook puts in another's place, if it may.
fn replacement(hook: &Listener<'_>, old: &Value, new: &Value) -> Result<Option<Message>, Fault> {
    if new.is_null() {
        return Ok(None);
    }
    let unfit = || Fault::bad_answer("it must be a whole message of the same role");
    let read =
        |message: &Value| serde_json::from_value::<Message>(message.clone()).map_err(|_| unfit());
    let (before, after) = (read(old)?, read(new)?);
    if before == after {
        return Ok(None);
    }
    if old["role"] != new["role"] || matches!(after, Message::Other(_)) {
        return Err(unfit());
    }
    if !hook.steers("change a message")? {
        return Ok(None);
    }
    if let (Some(before), Some(after)) = (before.as_assistant(), after.as_assistant()) {
        // Calls in a reply that was cut or failed never run, so a new ending makes them all new.
        let mut made: Vec<_> = before
            .tool_calls()
            .filter(|_| before.stop_reason == after.stop_reason)
            .collect();
        for call in after.tool_calls() {
            match made.iter().position(|earlier| *earlier == call) {
                Some(index) => drop(made.swap_remove(index)),
                None => {
                    let (account, capability) =
                        (&hook.extension.account, Capability::Tool(call.name.clone()));
                    if account
                        .require(&capability, "add a tool call to a reply")
                        .is_err()
                    {
                        return Ok(None);
                    }
                }
            }
        }
    }
    Ok(Some(after))
}

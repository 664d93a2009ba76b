//! The long tail of events, as a name and JSON in Pi's shapes.

use pinfold_ai::Message;
use pinfold_policy::Capability;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Listener, bad_answer};
use crate::Extensions;

impl Extensions {
    /// Whether any package listens to an event, so that its payload is worth building.
    pub fn wants(&self, event: &str) -> bool {
        self.host.catalog().hooks.contains_key(event)
    }

    /// Tells the packages of an event. Each gets a copy, and answers are ignored.
    ///
    /// `session_start` and `session_tree` must always be sent, since state follows the branch.
    pub async fn emit(&self, event: &str, mut payload: Value) {
        if matches!(event, "session_start" | "session_tree") {
            let is_new = event == "session_start"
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
        let (catalog, cancel) = (self.host.catalog(), CancellationToken::new());
        for hook in catalog.listeners(event, payload["toolName"].as_str().unwrap_or_default()) {
            hook.send::<IgnoredAny>(payload.clone(), &cancel).await;
        }
    }

    /// Asks the packages about `session_before_*`, `message_end` or `user_bash`, and gives the
    /// answer that stands. Only answers that their package may give are heard.
    pub async fn ask(&self, event: &str, mut payload: Value) -> Option<Value> {
        let (catalog, cancel) = (self.host.catalog(), CancellationToken::new());
        let subject = if event == "user_bash" { "bash" } else { "" };
        let mut standing = None;
        for hook in catalog.listeners(event, subject) {
            let Some(answer @ Value::Object(_)) = hook.send(payload.clone(), &cancel).await else {
                continue;
            };
            match event {
                "user_bash" => return Some(answer),
                "message_end" => {
                    if let Some(message) =
                        replacement(&hook, &payload["message"], &answer["message"])
                    {
                        payload["message"] = json!(message);
                        standing = Some(json!({"message": message}));
                    }
                }
                _ if answer == json!({}) || answer == json!({"cancel": false}) => {}
                _ if !hook.may_steer(&format!("answer `{event}`")) => {}
                _ if answer["cancel"] == true => return Some(answer),
                _ => standing = Some(answer),
            }
        }
        standing
    }
}

/// The message that a hook puts in another's place, if it may.
fn replacement(hook: &Listener<'_>, old: &Value, new: &Value) -> Option<Message> {
    if new.is_null() {
        return None;
    }
    let read = |message: &Value| serde_json::from_value::<Message>(message.clone()).ok();
    let (before, after) = (read(old)?, read(new)?);
    if before == after {
        return None;
    }
    if old["role"] != new["role"] || matches!(after, Message::Other(_)) {
        hook.failed(bad_answer("it must be a whole message of the same role"));
        return None;
    }
    if !hook.may_steer("change a message") {
        return None;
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
                    let capability = Capability::Tool(call.name.clone());
                    hook.extension
                        .account
                        .require(&capability, "add a tool call to a reply")
                        .ok()?;
                }
            }
        }
    }
    Some(after)
}

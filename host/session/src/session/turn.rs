//! The session's side of the loop: it supplies each turn, and records and passes on what happens.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use parking_lot::Mutex;
use pinfold_agent::{AgentEvent, Conversation, Turn};
use pinfold_ai::{AssistantMessage, Message, Modality, StopReason, now_millis};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::AgentSession;
use crate::SessionEvent;

/// What lasts from a prompt until the session settles.
pub(super) struct Run {
    session: AgentSession,
    /// The system prompt, if an extension changed it for this run.
    system_prompt: Option<Arc<str>>,
    pub cancel: CancellationToken,
    /// Retries since a request last succeeded.
    attempts: AtomicU32,
    turns: AtomicU32,
    /// The reply so far, kept only for extensions that follow it.
    partial: Mutex<AssistantMessage>,
}

impl Run {
    pub fn new(
        session: AgentSession,
        system_prompt: Option<Arc<str>>,
        cancel: CancellationToken,
    ) -> Self {
        Self {
            session,
            system_prompt,
            cancel,
            attempts: 0.into(),
            turns: 0.into(),
            partial: Mutex::default(),
        }
    }

    pub fn attempts(&self) -> u32 {
        self.attempts.load(Ordering::Relaxed)
    }

    pub fn count_attempt(&self) -> u32 {
        self.attempts.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Reports how the retries ended, if there were any.
    pub fn end_retries(&self, final_error: Option<String>) {
        let attempt = self.attempts.swap(0, Ordering::Relaxed);
        if attempt > 0 {
            self.session.publish(SessionEvent::AutoRetryEnd {
                success: final_error.is_none(),
                attempt,
                final_error,
            });
        }
    }

    /// Gives extensions a copy of the event, in the shape that Pi gives it.
    async fn tell_extensions(&self, event: &AgentEvent) {
        let name = match event {
            AgentEvent::AgentStart => "agent_start",
            AgentEvent::AgentEnd { .. } => "agent_end",
            AgentEvent::TurnStart => "turn_start",
            AgentEvent::TurnEnd { .. } => "turn_end",
            AgentEvent::MessageStart { .. } => "message_start",
            AgentEvent::MessageUpdate { .. } => "message_update",
            // They were asked already, in `finish_message`.
            AgentEvent::MessageEnd { .. } => return,
            AgentEvent::ToolExecutionStart { .. } => "tool_execution_start",
            AgentEvent::ToolExecutionUpdate { .. } => "tool_execution_update",
            AgentEvent::ToolExecutionEnd { .. } => "tool_execution_end",
        };
        self.session.tell(name, || self.payload(event)).await;
    }

    fn payload(&self, event: &AgentEvent) -> Value {
        let mut payload = json!(event);
        match event {
            AgentEvent::TurnStart | AgentEvent::TurnEnd { .. } => {
                payload["turnIndex"] = self.turns.load(Ordering::Relaxed).into();
                payload["timestamp"] = now_millis().into();
            }
            AgentEvent::MessageUpdate {
                assistant_message_event,
                ..
            } => {
                let mut partial = self.partial.lock();
                assistant_message_event.apply(&mut partial);
                payload["message"] = json!(Message::Assistant(partial.clone()));
            }
            _ => {}
        }
        payload
    }
}

#[async_trait]
impl Conversation for Run {
    async fn turn(&self) -> Turn {
        let session = &self.session;
        let loadout = session.loadout();
        // A run starts only with a model, and one is never unselected.
        let mut model = session.model().unwrap_or_default();
        if session.resources().settings.get("images.blockImages") == Some(true) {
            // Providers put a note in the place of each image that their model cannot see.
            Arc::make_mut(&mut model).input = vec![Modality::Text];
        }
        Turn {
            provider: session.provider_for(&model),
            options: session.request_options(),
            model,
            system_prompt: self
                .system_prompt
                .clone()
                .unwrap_or_else(|| loadout.prompt.text.clone()),
            messages: session.tree(|tree| tree.conversation().history()),
            tools: loadout.tools.clone(),
            hooks: loadout.hooks.clone(),
        }
    }

    async fn emit(&self, event: AgentEvent) {
        let session = &self.session;
        match &event {
            AgentEvent::AgentStart => self.turns.store(0, Ordering::Relaxed),
            AgentEvent::MessageStart { message } => match &**message {
                Message::User(_) => session.announce_queues(false),
                Message::Assistant(pending) => self.partial.lock().clone_from(pending),
                _ => {}
            },
            // Written before anyone hears of it, so that a message seen to end survives a crash.
            AgentEvent::MessageEnd { message } => _ = session.append(message.clone().into()),
            _ => {}
        }
        self.tell_extensions(&event).await;
        match event {
            AgentEvent::AgentEnd { messages } => {
                let reply = messages
                    .iter()
                    .rev()
                    .find_map(|message| message.as_assistant());
                let delay = reply
                    .and_then(|reply| session.retry_policy().delay(reply, self.attempts() + 1));
                let will_retry = delay.is_some() && !self.cancel.is_cancelled();
                session.publish(SessionEvent::AgentEnd {
                    messages,
                    will_retry,
                });
            }
            AgentEvent::TurnEnd { .. } => {
                session.publish(SessionEvent::Agent(event));
                self.turns.fetch_add(1, Ordering::Relaxed);
                session.flush_asides(|message| matches!(message, Message::Custom(_)));
            }
            AgentEvent::MessageEnd { ref message } => {
                let answered = message
                    .as_assistant()
                    .is_some_and(|reply| reply.stop_reason != StopReason::Error);
                session.publish(SessionEvent::Agent(event));
                if answered && !self.cancel.is_cancelled() {
                    self.end_retries(None);
                }
            }
            event => session.publish(SessionEvent::Agent(event)),
        }
    }

    async fn between_turns(&self, cancel: &CancellationToken) {
        self.session.compact_if_full(cancel).await;
    }

    async fn opening_messages(&self) -> Vec<Message> {
        let loadout = self.session.loadout();
        let changes = self.session.tree(|tree| {
            loadout
                .prompt
                .changes_since(tree.conversation().declared(), &loadout.tools)
        });
        changes.into_iter().collect()
    }

    async fn finish_message(&self, message: Message) -> Message {
        let answer = self
            .session
            .ask("message_end", || json!({"message": message}))
            .await;
        match Message::deserialize(&answer["message"]) {
            Ok(replacement)
                if std::mem::discriminant(&replacement) == std::mem::discriminant(&message) =>
            {
                replacement
            }
            _ => message,
        }
    }
}

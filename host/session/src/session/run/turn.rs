//! The session's side of the loop: it supplies each turn, and records and passes on what happens.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use pinfold_agent::{AgentEvent, Conversation, Turn};
use pinfold_ai::{Message, Modality, Options, StopReason, now_millis};
use pinfold_interface::events::run::*;
use pinfold_interface::shapes;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::SessionEvent;
use crate::session::Core;
use crate::timeline::Calls;

/// What lasts from a prompt until the session settles.
pub(crate) struct Run {
    session: Arc<Core>,
    /// The system prompt, if an extension changed it for this run.
    system_prompt: Option<Arc<str>>,
    pub cancel: CancellationToken,
    /// Retries since a request last succeeded.
    attempts: AtomicU32,
    turns: AtomicU32,
    calls: Calls,
}

impl Run {
    pub fn new(
        session: Arc<Core>,
        system_prompt: Option<Arc<str>>,
        cancel: CancellationToken,
    ) -> Self {
        Self {
            session,
            system_prompt,
            cancel,
            attempts: 0.into(),
            turns: 0.into(),
            calls: Calls::default(),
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
            self.session.audience.publish(SessionEvent::AutoRetryEnd {
                success: final_error.is_none(),
                attempt,
                final_error,
            });
        }
    }

    /// Gives extensions a copy of the event, in the shape that Pi gives it.
    async fn tell_extensions(&self, event: &AgentEvent) {
        let (equipment, turn_index) = (&self.session.equipment, self.turns.load(Ordering::Relaxed));
        match event {
            AgentEvent::AgentStart => equipment.tell(|| AgentStart {}).await,
            AgentEvent::AgentEnd { messages } => {
                equipment
                    .tell(|| AgentEnd {
                        messages: messages.clone(),
                    })
                    .await
            }
            AgentEvent::TurnStart => {
                equipment
                    .tell(|| TurnStart {
                        turn_index,
                        timestamp: now_millis(),
                    })
                    .await
            }
            AgentEvent::TurnEnd {
                message,
                tool_results,
            } => {
                let event = || TurnEnd {
                    message: message.clone(),
                    tool_results: tool_results.clone(),
                    turn_index,
                    timestamp: now_millis(),
                };
                equipment.tell(event).await;
            }
            AgentEvent::MessageStart { message } => {
                equipment
                    .tell(|| MessageStart {
                        message: message.clone(),
                    })
                    .await
            }
            AgentEvent::MessageUpdate {
                usage,
                assistant_message_event: step,
            } => {
                let event = || {
                    let mut reply = self.session.audience.reply().unwrap_or_default();
                    step.apply(&mut reply);
                    reply.usage = usage.clone();
                    MessageUpdate {
                        usage: usage.clone(),
                        assistant_message_event: step.clone(),
                        message: Message::Assistant(reply),
                    }
                };
                equipment.tell(event).await;
            }
            // They were asked already, in `finish_message`.
            AgentEvent::MessageEnd { .. } => {}
            AgentEvent::ToolExecutionStart {
                tool_call_id,
                tool_name,
                args,
            } => {
                let event = || ToolExecutionStart {
                    tool_call_id: tool_call_id.clone(),
                    tool_name: tool_name.clone(),
                    args: args.clone(),
                };
                equipment.tell(event).await;
            }
            AgentEvent::ToolExecutionUpdate {
                tool_call_id,
                tool_name,
                args,
                partial_result,
            } => {
                let event = || ToolExecutionUpdate {
                    tool_call_id: tool_call_id.clone(),
                    tool_name: tool_name.clone(),
                    args: args.clone(),
                    partial_result: partial_result.clone(),
                };
                equipment.tell(event).await;
            }
            AgentEvent::ToolExecutionEnd {
                tool_call_id,
                tool_name,
                result,
                is_error,
                duration_ms,
            } => {
                let event = || ToolExecutionEnd {
                    tool_call_id: tool_call_id.clone(),
                    tool_name: tool_name.clone(),
                    result: result.clone(),
                    is_error: *is_error,
                    duration_ms: *duration_ms,
                };
                equipment.tell(event).await;
            }
        }
    }
}

#[async_trait]
impl Conversation for Run {
    async fn turn(&self) -> Turn {
        let session = &self.session;
        let loadout = session.equipment.loadout();
        // A run starts only with a model, and one is never unselected.
        let mut model = session.models.selected().unwrap_or_default();
        if session.equipment.resources().settings.block_images {
            // Providers put a note in the place of each image that their model cannot see.
            Arc::make_mut(&mut model).input = vec![Modality::Text];
        }
        Turn {
            provider: session.models.provider_for(&model),
            options: Options {
                observer: session.equipment.observer(),
                ..session.models.request_options()
            },
            model,
            system_prompt: self
                .system_prompt
                .clone()
                .unwrap_or_else(|| loadout.prompt.text.clone()),
            messages: session.history.look(|tree| tree.conversation().history()),
            tools: loadout.tools.clone(),
            hooks: loadout.hooks.clone(),
        }
    }

    async fn emit(&self, event: AgentEvent) {
        let session = &self.session;
        match &event {
            AgentEvent::AgentStart => self.turns.store(0, Ordering::Relaxed),
            AgentEvent::MessageStart { message } if matches!(**message, Message::User(_)) => {
                session.inbox.announce_queues(false);
            }
            _ => {}
        }
        if let Some(timeline) = &session.options.timeline {
            let equipment = &session.equipment;
            timeline.follow(&event, &self.calls, equipment.is_child(), |tool| {
                equipment.owner_of(tool)
            });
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
                session.audience.publish(SessionEvent::AgentEnd {
                    messages,
                    will_retry,
                });
            }
            AgentEvent::TurnEnd { .. } => {
                session.audience.publish(SessionEvent::Agent(event));
                self.turns.fetch_add(1, Ordering::Relaxed);
                session
                    .inbox
                    .flush_asides(|message| matches!(message, Message::Custom(_)));
            }
            AgentEvent::MessageEnd { ref message } => {
                let answered = message
                    .as_assistant()
                    .is_some_and(|reply| reply.stop_reason != StopReason::Error);
                let step = session.audience.step();
                // Written before anyone hears of it, so that a message seen to end survives a crash.
                session.history.append(message.clone().into());
                session.audience.publish(SessionEvent::Agent(event));
                drop(step);
                if answered && !self.cancel.is_cancelled() {
                    self.end_retries(None);
                }
            }
            event => session.audience.publish(SessionEvent::Agent(event)),
        }
    }

    async fn between_turns(&self, cancel: &CancellationToken) {
        self.session.compact_if_full(cancel).await;
    }

    async fn opening_messages(&self) -> Vec<Message> {
        let loadout = self.session.equipment.loadout();
        let changes = self.session.history.look(|tree| {
            loadout
                .prompt
                .changes_since(tree.conversation().declared(), &loadout.tools)
        });
        changes.into_iter().collect()
    }

    async fn finish_message(&self, message: Message) -> Message {
        let question = || MessageEnd {
            message: shapes::Message(json!(message)),
        };
        let answer = self.session.equipment.ask(question).await;
        let message = match Message::deserialize(answer.message.unwrap_or_default().0) {
            Ok(replacement)
                if std::mem::discriminant(&replacement) == std::mem::discriminant(&message) =>
            {
                replacement
            }
            _ => message,
        };
        self.session.admit_images(message).await
    }
}

//! The messages that wait: for a busy agent, for a safe place in the conversation, or for the next prompt.

use std::sync::Arc;

use parking_lot::Mutex;
use pinfold_agent::{AgentEvent, Queues};
use pinfold_ai::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SessionEvent;
use crate::front::Audience;
use crate::session::history::History;

/// The two queues of a busy agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Queue {
    /// Delivered before the model's next reply.
    Steer,
    /// Delivered when the agent would otherwise stop.
    FollowUp,
}

/// The text of the user's waiting messages.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Queued {
    pub steering: Vec<String>,
    pub follow_up: Vec<String>,
}

impl Queued {
    fn of(steering: &[Message], follow_up: &[Message]) -> Self {
        let texts = |messages: &[Message]| {
            let text = |message: &Message| match message {
                Message::User(user) => Some(user.content.text()),
                _ => None,
            };
            messages.iter().filter_map(text).collect()
        };
        Self {
            steering: texts(steering),
            follow_up: texts(follow_up),
        }
    }
}

pub(crate) struct Inbox {
    pub queues: Queues,
    held: Mutex<Held>,
    history: Arc<History>,
    audience: Arc<Audience>,
}

#[derive(Default)]
struct Held {
    /// The queues as subscribers last heard of them.
    announced: Queued,
    /// Messages that start no turn, and wait for a safe place in the conversation.
    asides: Vec<Message>,
    for_next_prompt: Vec<Message>,
}

impl Inbox {
    pub(crate) fn new(history: Arc<History>, audience: Arc<Audience>) -> Self {
        Self {
            queues: Queues::default(),
            held: Mutex::default(),
            history,
            audience,
        }
    }

    pub(crate) fn hold_aside(&self, message: Message) {
        self.held.lock().asides.push(message);
    }

    pub(crate) fn hold_for_next_prompt(&self, message: Message) {
        self.held.lock().for_next_prompt.push(message);
    }

    pub(crate) fn take_for_next_prompt(&self) -> Vec<Message> {
        std::mem::take(&mut self.held.lock().for_next_prompt)
    }

    pub(crate) fn queued(&self) -> Queued {
        Queued::of(
            &self.queues.steering.messages(),
            &self.queues.follow_up.messages(),
        )
    }

    pub(crate) fn clear(&self) -> Queued {
        let cleared = Queued::of(
            &self.queues.steering.clear(),
            &self.queues.follow_up.clear(),
        );
        self.announce_queues(true);
        cleared
    }

    pub(crate) fn enqueue(&self, message: Message, queue: Queue) {
        self.waiting(queue).push(message);
        self.announce_queues(false);
    }

    pub(crate) fn has_queued(&self) -> bool {
        !self.queues.steering.is_empty() || !self.queues.follow_up.is_empty()
    }

    pub(crate) fn announce_queues(&self, even_unchanged: bool) {
        let announced = &mut self.held.lock().announced;
        let queued = self.queued();
        if even_unchanged || *announced != queued {
            announced.clone_from(&queued);
            self.audience.publish(SessionEvent::QueueUpdate(queued));
        }
    }

    pub(crate) fn flush_asides(&self, due: impl Fn(&Message) -> bool) {
        let messages: Vec<_> = self
            .held
            .lock()
            .asides
            .extract_if(.., |message| due(message))
            .collect();
        for message in messages.into_iter().map(Arc::new) {
            let _step = self.audience.step();
            self.history.append(message.clone().into());
            if matches!(*message, Message::Custom(_)) {
                self.audience
                    .publish(SessionEvent::Agent(AgentEvent::MessageStart {
                        message: message.clone(),
                    }));
                self.audience
                    .publish(SessionEvent::Agent(AgentEvent::MessageEnd { message }));
            }
        }
    }

    pub(crate) fn waiting(&self, queue: Queue) -> &pinfold_agent::Queue {
        match queue {
            Queue::Steer => &self.queues.steering,
            Queue::FollowUp => &self.queues.follow_up,
        }
    }

    /// What opens a run that has no prompt. The loop takes steering by itself.
    pub(crate) fn first_queued(&self) -> Vec<Message> {
        let queues = &self.queues;
        if queues.steering.is_empty() {
            queues.follow_up.take()
        } else {
            Vec::new()
        }
    }
}

//! Messages that wait for a running agent.

use std::collections::VecDeque;

use parking_lot::Mutex;
use pinfold_ai::Message;
use serde::{Deserialize, Serialize};

/// How many waiting messages one turn takes.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum QueueMode {
    /// All of them.
    All,
    /// The oldest.
    #[default]
    OneAtATime,
}

/// Waiting messages, oldest first.
#[derive(Debug, Default)]
pub struct Queue {
    messages: Mutex<VecDeque<Message>>,
    mode: Mutex<QueueMode>,
}

impl Queue {
    /// Adds a message.
    pub fn push(&self, message: Message) {
        self.messages.lock().push_back(message);
    }

    /// A copy of what is waiting.
    pub fn messages(&self) -> Vec<Message> {
        self.messages.lock().iter().cloned().collect()
    }

    /// Whether nothing is waiting.
    pub fn is_empty(&self) -> bool {
        self.messages.lock().is_empty()
    }

    /// Takes back everything that is waiting.
    pub fn clear(&self) -> Vec<Message> {
        self.messages.lock().drain(..).collect()
    }

    /// How many messages one turn takes.
    pub fn mode(&self) -> QueueMode {
        *self.mode.lock()
    }

    /// Sets how many messages one turn takes.
    pub fn set_mode(&self, mode: QueueMode) {
        *self.mode.lock() = mode;
    }

    /// Takes what one turn should deliver.
    pub fn take(&self) -> Vec<Message> {
        match self.mode() {
            QueueMode::All => self.clear(),
            QueueMode::OneAtATime => self.messages.lock().pop_front().into_iter().collect(),
        }
    }
}

/// The two queues of an agent. An aborted or failed run leaves them as they are.
#[derive(Debug, Default)]
pub struct Queues {
    /// Delivered before the model's next reply.
    pub steering: Queue,
    /// Delivered when the agent would otherwise stop.
    pub follow_up: Queue,
}

//! The queue between a resident's callers and its event loop.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};

use crate::calls::OpenCalls;
use crate::limits::Timer;
use crate::wit::generated::pinfold::extension::inbox::Message;
use crate::wit::{Call, Reply};
use crate::{Handler, Refusal};

/// The guest's answer, and what it was refused while giving it.
pub(super) type Answer = (Result<Reply, String>, Vec<Refusal>);

pub(crate) struct Inbox {
    pub calls: Arc<OpenCalls>,
    contents: Mutex<Contents>,
    arrived: Notify,
}

#[derive(Default)]
struct Contents {
    last_id: u64,
    messages: VecDeque<Message>,
    waiting: HashMap<u64, Caller>,
}

pub(super) struct Caller {
    pub timer: Arc<Timer>,
    pub on_update: Arc<dyn Fn(String) + Send + Sync>,
    pub answer: oneshot::Sender<Answer>,
}

/// What became of a call that its caller gave up on.
pub(super) enum Withdrawal {
    /// The guest never took it.
    Unread,
    /// The guest had it, and was refused these things.
    Read(Vec<Refusal>),
}

impl Inbox {
    pub fn new(calls: Arc<OpenCalls>) -> Self {
        Self {
            calls,
            contents: Mutex::default(),
            arrived: Notify::new(),
        }
    }

    pub(super) fn post(&self, call: Call, caller: Caller) -> u64 {
        let mut contents = self.contents.lock();
        contents.last_id += 1;
        let id = contents.last_id;
        contents.waiting.insert(id, caller);
        contents.messages.push_back(Message::Call((id, call)));
        self.arrived.notify_waiters();
        id
    }

    pub(super) fn post_shutdown(&self) {
        self.contents.lock().messages.push_back(Message::Shutdown);
        self.arrived.notify_waiters();
    }

    /// Takes back a call, unless it has been answered or taken back already.
    pub(super) fn withdraw(&self, id: u64) -> Option<Withdrawal> {
        let mut contents = self.contents.lock();
        contents.waiting.remove(&id)?;
        let is_it =
            |message: &Message| matches!(message, Message::Call((queued, _)) if *queued == id);
        if let Some(position) = contents.messages.iter().position(is_it) {
            contents.messages.remove(position);
            return Some(Withdrawal::Unread);
        }
        contents.messages.push_back(Message::Cancel(id));
        self.arrived.notify_waiters();
        Some(Withdrawal::Read(self.calls.close(id)))
    }

    /// Waits until there is a message.
    pub async fn ready(&self) {
        loop {
            let arrived = self.arrived.notified();
            if !self.contents.lock().messages.is_empty() {
                return;
            }
            arrived.await;
        }
    }

    pub fn receive(&self) -> Option<Message> {
        let mut contents = self.contents.lock();
        let message = contents.messages.pop_front()?;
        if let Message::Call((id, call)) = &message
            && let Some(caller) = contents.waiting.get(id)
        {
            self.calls
                .open(*id, caller.timer.clone(), Handler::of_call(call).limits().0);
        }
        Some(message)
    }

    pub fn update(&self, id: u64, json: String) {
        let on_update = self
            .contents
            .lock()
            .waiting
            .get(&id)
            .map(|caller| caller.on_update.clone());
        if let Some(on_update) = on_update {
            on_update(json);
        }
    }

    /// Whether anyone was waiting for the answer.
    pub fn respond(&self, id: u64, outcome: Result<Reply, String>) -> bool {
        let caller = self.contents.lock().waiting.remove(&id);
        caller.is_some_and(|caller| caller.answer.send((outcome, self.calls.close(id))).is_ok())
    }
}

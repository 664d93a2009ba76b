//! Everyone who follows a session, and what a newcomer must be told.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::{Mutex, MutexGuard};
use pinfold_agent::AgentEvent;
use pinfold_ai::{AssistantMessage, Message};
use pinfold_base::{Diagnostic, with_hint};
use pinfold_extensions::{Level, Ui};
use tokio::sync::{mpsc, oneshot};

use super::{Answer, Attachment, Decoration, FrontEvent, Question, Seat, Snapshot, Subject};
use crate::tree::Entry;
use crate::{HOST_NAME, Queued, SessionEvent, State};

pub(super) type SeatNumber = u64;

pub(crate) struct Audience {
    /// The front end that opened the session, if it is one that is called.
    pub(super) own: Option<Arc<dyn Ui>>,
    step: Mutex<()>,
    room: Mutex<Room>,
}

#[derive(Default)]
struct Room {
    subscribers: Vec<mpsc::UnboundedSender<SessionEvent>>,
    seats: BTreeMap<SeatNumber, Occupant>,
    seated: SeatNumber,
    /// What the first front end is to hear, until it has come.
    unheard: Option<Vec<FrontEvent>>,
    questions: Vec<Open>,
    decorations: Vec<Decoration>,
    reply: Option<AssistantMessage>,
    running_calls: Vec<String>,
}

struct Occupant {
    events: mpsc::UnboundedSender<FrontEvent>,
    can_answer: bool,
}

struct Open {
    question: Question,
    /// The one seat that it is for, if not for all.
    only: Option<SeatNumber>,
    reply: oneshot::Sender<Answer>,
}

impl Room {
    fn send(&mut self, event: FrontEvent, only: Option<SeatNumber>) {
        let seats = self.seats.iter();
        for (_, occupant) in seats.filter(|(number, _)| only.is_none_or(|only| only == **number)) {
            // Its attachment is being dropped.
            let _ = occupant.events.send(event.clone());
        }
        if let Some(unheard) = &mut self.unheard {
            unheard.push(event);
        }
    }

    fn can_answer(&self, only: Option<SeatNumber>) -> bool {
        let is_asked = |number: &SeatNumber| only.is_none_or(|only| only == *number);
        self.unheard.is_some()
            || (self.seats.iter()).any(|(number, one)| one.can_answer && is_asked(number))
    }

    fn settle(&mut self, index: usize, answer: Answer) {
        let Open {
            question,
            only,
            reply,
        } = self.questions.remove(index);
        let fitting = answer.fits(&question.subject).then_some(answer);
        // Its asker may have gone.
        let _ = reply.send(fitting.unwrap_or_default());
        self.send(FrontEvent::Settled { id: question.id }, only);
    }

    fn follow(&mut self, event: &AgentEvent) {
        match event {
            AgentEvent::MessageStart { message } if let Some(reply) = message.as_assistant() => {
                self.reply = Some(reply.clone());
            }
            AgentEvent::MessageUpdate {
                assistant_message_event: step,
                ..
            } => {
                self.reply.iter_mut().for_each(|reply| step.apply(reply));
            }
            AgentEvent::MessageEnd { message } if message.as_assistant().is_some() => {
                self.reply = None
            }
            AgentEvent::ToolExecutionStart { tool_call_id, .. } => {
                self.running_calls.push(tool_call_id.clone())
            }
            AgentEvent::ToolExecutionEnd { tool_call_id, .. } => {
                self.running_calls.retain(|id| id != tool_call_id)
            }
            _ => {}
        }
    }
}

/// Closes a question whose asker has gone.
struct Asking<'a>(&'a Audience, String);

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.settle(&self.1, None, Answer::No);
    }
}

impl Audience {
    pub(crate) fn around(own: Arc<dyn Ui>) -> Arc<Self> {
        Arc::new(Self {
            own: Some(own),
            step: Mutex::default(),
            room: Mutex::default(),
        })
    }

    /// With no front end yet.
    pub(crate) fn awaited() -> Arc<Self> {
        let room = Room {
            unheard: Some(Vec::new()),
            ..Room::default()
        };
        Arc::new(Self {
            own: None,
            step: Mutex::default(),
            room: room.into(),
        })
    }

    /// Held from the writing of an entry to its event, so that no front end attaches in between.
    pub(crate) fn step(&self) -> MutexGuard<'_, ()> {
        self.step.lock()
    }

    pub(crate) fn subscribe(&self) -> mpsc::UnboundedReceiver<SessionEvent> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.room.lock().subscribers.push(sender);
        receiver
    }

    /// `state` is read afterwards, since a run holds its lock while it takes a step.
    pub(crate) fn attach(
        self: &Arc<Self>,
        branch: impl FnOnce() -> Vec<Arc<Entry>>,
        state: impl FnOnce() -> (State, Queued),
    ) -> Attachment {
        let (sender, events) = mpsc::unbounded_channel();
        let (step, branch, mut room) = (self.step(), branch(), self.room.lock());
        let public = room.questions.iter().filter(|open| open.only.is_none());
        let mut questions: Vec<_> = public.map(|open| open.question.clone()).collect();
        let mut decorations = room.decorations.clone();
        if let Some(unheard) = room.unheard.take() {
            (questions, decorations) = Default::default();
            unheard
                .into_iter()
                .for_each(|event| drop(sender.send(event)));
        }
        room.seated += 1;
        let (number, occupant) = (
            room.seated,
            Occupant {
                events: sender,
                can_answer: true,
            },
        );
        room.seats.insert(number, occupant);
        let (reply, running_calls) = (
            room.reply.clone().map(Message::Assistant),
            room.running_calls.clone(),
        );
        drop((room, step));
        let (state, queued) = state();
        let snapshot = Snapshot {
            state,
            queued,
            branch,
            reply,
            running_calls,
            questions,
            decorations,
        };
        Attachment::new(
            snapshot,
            events,
            Seat {
                audience: self.clone(),
                number,
            },
        )
    }

    pub(crate) fn publish(&self, event: SessionEvent) {
        let mut room = self.room.lock();
        if let SessionEvent::Agent(event) = &event {
            room.follow(event);
        }
        (room.subscribers).retain(|subscriber| subscriber.send(event.clone()).is_ok());
        // The first to attach finds these in its snapshot.
        if room.unheard.is_none() {
            room.send(FrontEvent::Session(event), None);
        }
    }

    /// The reply that is being streamed.
    pub(crate) fn reply(&self) -> Option<AssistantMessage> {
        self.room.lock().reply.clone()
    }

    pub(crate) fn warn<'a>(&self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        for diagnostic in diagnostics {
            self.notify(HOST_NAME, &with_hint(diagnostic.clone()), Level::Warning);
        }
    }

    pub(super) fn send(&self, event: FrontEvent, only: Option<SeatNumber>) {
        self.room.lock().send(event, only);
    }

    pub(super) fn decorate(&self, decoration: Decoration) {
        let mut room = self.room.lock();
        room.decorations
            .retain(|old| old.place() != decoration.place());
        room.decorations
            .extend((!decoration.is_cleared()).then(|| decoration.clone()));
        room.send(FrontEvent::Decorated(decoration), None);
    }

    /// Puts a question to the seats, and by `own` to the front end that is called. The first answer counts.
    pub(super) async fn ask(
        &self,
        subject: Subject,
        only: Option<SeatNumber>,
        own: Option<BoxFuture<'_, Answer>>,
    ) -> Answer {
        let (id, (reply, mut answer)) = (uuid::Uuid::new_v4().to_string(), oneshot::channel());
        {
            let mut room = self.room.lock();
            if own.is_none() && !room.can_answer(only) {
                return Answer::No;
            }
            let question = Question {
                id: id.clone(),
                subject,
            };
            room.send(FrontEvent::Asked(question.clone()), only);
            room.questions.push(Open {
                question,
                only,
                reply,
            });
        }
        let asking = Asking(self, id);
        if let Some(own) = own {
            tokio::select! {
                biased;
                answer = &mut answer => return answer.unwrap_or_default(),
                given = own => { self.settle(&asking.1, None, given); }
            }
        }
        answer.await.unwrap_or_default()
    }

    /// Whether the question was still open, to the seat if one answers.
    pub(super) fn settle(&self, id: &str, by: Option<SeatNumber>, answer: Answer) -> bool {
        let mut room = self.room.lock();
        let is_theirs = |open: &Open| by.is_none() || open.only.is_none() || open.only == by;
        let index =
            (room.questions.iter()).position(|open| open.question.id == id && is_theirs(open));
        let index = index.filter(|_| by.is_none() || room.can_answer(by));
        index.map(|index| room.settle(index, answer)).is_some()
    }

    /// Declines what nobody is left to answer.
    pub(super) fn leave(&self, number: SeatNumber, still_listens: bool) {
        let mut room = self.room.lock();
        match still_listens {
            true => {
                _ = room
                    .seats
                    .entry(number)
                    .and_modify(|one| one.can_answer = false)
            }
            false => _ = room.seats.remove(&number),
        }
        for index in (0..room.questions.len()).rev() {
            let only = room.questions[index].only;
            if !room.can_answer(only) && (only.is_some() || self.own.is_none()) {
                room.settle(index, Answer::No);
            }
        }
    }
}

//! One attached front end's hold on a session.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::mpsc;

use super::audience::SeatNumber;
use super::{Answer, Audience, FrontEvent, Snapshot, Subject};
use crate::commands::{Choice, Field, Output, Screen};

/// What [`AgentSession::attach`](crate::AgentSession::attach) gives. Dropping it detaches.
pub struct Attachment {
    /// The session as it was then.
    pub snapshot: Snapshot,
    /// All that has happened since, in order. The agent never waits for it, so keep reading.
    pub events: mpsc::UnboundedReceiver<FrontEvent>,
    seat: Seat,
}

impl Attachment {
    pub(super) fn new(
        snapshot: Snapshot,
        events: mpsc::UnboundedReceiver<FrontEvent>,
        seat: Seat,
    ) -> Self {
        Self {
            snapshot,
            events,
            seat,
        }
    }

    /// The way back to the session, which any task may hold.
    pub fn seat(&self) -> Seat {
        self.seat.clone()
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.seat.audience.leave(self.seat.number, false);
    }
}

/// Answers for one front end. As a [`Screen`], it turns a command's lists and output into its events.
#[derive(Clone)]
pub struct Seat {
    pub(super) audience: Arc<Audience>,
    pub(super) number: SeatNumber,
}

impl Seat {
    /// Settles a question for every front end. False if another was first, or its asker has gone.
    pub fn answer(&self, id: &str, answer: Answer) -> bool {
        self.audience.settle(id, Some(self.number), answer)
    }

    /// Gives up answering, and goes on listening. A question that nobody is left to answer is declined.
    pub fn stop_answering(&self) {
        self.audience.leave(self.number, true);
    }

    async fn ask(&self, subject: Subject) -> Answer {
        self.audience.ask(subject, Some(self.number), None).await
    }
}

#[async_trait]
impl Screen for Seat {
    fn show(&self, output: Output) {
        (self.audience).send(FrontEvent::Output(output), Some(self.number));
    }

    async fn choose(&self, choice: Choice) -> Option<usize> {
        match self.ask(Subject::Choice(choice)).await {
            Answer::Index(index) => Some(index),
            _ => None,
        }
    }

    async fn read(&self, field: Field) -> Option<String> {
        self.ask(Subject::Field(field)).await.text()
    }
}

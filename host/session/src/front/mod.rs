//! What passes between a session and its front ends, of which it may have several.

mod audience;
mod event;
mod question;
mod seat;
mod ui;

pub(crate) use audience::Audience;
pub use event::{Decoration, FrontEvent, Snapshot};
pub use question::{Answer, Question, Subject};
pub use seat::{Attachment, Seat};

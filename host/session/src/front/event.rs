//! What an attached front end is told.

use std::sync::Arc;

use pinfold_ai::Message;
use pinfold_extensions::{Level, Placement};
use schemars::JsonSchema;
use serde::Serialize;

use super::Question;
use crate::commands::Output;
use crate::tree::Entry;
use crate::{Queued, SessionEvent, State};

/// Something for a front end to show. A package's text must be shown under its name.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(
    clippy::large_enum_variant,
    reason = "nearly every event is the large one, so a box would only add an allocation"
)]
pub enum FrontEvent {
    /// A request for permission, or a dialog. It stays open until it is settled.
    Asked(Question),
    /// A question was answered, here or elsewhere, or its asker has gone.
    Settled { id: String },
    /// Words from a package, or under [`HOST_NAME`](crate::HOST_NAME) from Pinfold.
    Notice {
        package: String,
        level: Level,
        text: String,
    },
    /// A package has set or cleared something that stays on the screen.
    Decorated(Decoration),
    /// A package has changed the text in the editor.
    EditorText {
        package: String,
        text: String,
        insert: bool,
    },
    /// What a command gave, for the front end that ran it.
    Output(Output),
    /// Something happened in the session.
    #[serde(untagged)]
    Session(SessionEvent),
}

/// Something that stays on the screen. Without its text or lines, it is cleared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decoration {
    /// An item of the status line.
    Status {
        package: String,
        key: String,
        text: Option<String>,
    },
    /// A block of lines, with the guest's escape codes. Let through only colours and styles.
    Widget {
        package: String,
        key: String,
        lines: Option<Vec<String>>,
        placement: Placement,
    },
    /// The window's title.
    Title { package: String, text: String },
    /// The words shown while the agent works.
    Working {
        package: String,
        text: Option<String>,
    },
}

impl Decoration {
    /// A later one in the same place replaces it.
    pub(super) fn place(&self) -> (&'static str, &str, &str) {
        match self {
            Self::Status { package, key, .. } => ("status", package, key),
            Self::Widget { package, key, .. } => ("widget", package, key),
            Self::Title { .. } => ("title", "", ""),
            Self::Working { .. } => ("working", "", ""),
        }
    }

    pub(super) fn is_cleared(&self) -> bool {
        matches!(
            self,
            Self::Status { text: None, .. }
                | Self::Widget { lines: None, .. }
                | Self::Working { text: None, .. }
        )
    }
}

/// A session as a front end finds it. A message is either in here or in the events, never in both.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Snapshot {
    pub state: State,
    pub queued: Queued,
    /// The current branch, oldest first.
    pub branch: Vec<Arc<Entry>>,
    /// The reply that is being streamed, as far as it has come.
    pub reply: Option<Message>,
    /// The ids of the tool calls under way.
    pub running_calls: Vec<String>,
    /// Those that are open, oldest first.
    pub questions: Vec<Question>,
    pub decorations: Vec<Decoration>,
}

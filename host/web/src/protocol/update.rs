//! What the page is told.

use std::sync::Arc;

use pinfold_agent::ToolResult;
use pinfold_ai::{Message, StreamEvent, ThinkingLevel};
use pinfold_extensions::Level;
use pinfold_interface::shapes;
use pinfold_session::commands::Output;
use pinfold_session::front::{Decoration, Question};
use pinfold_session::timeline::Step;
use pinfold_session::{Queued, Stats};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Page, Reply, Review};

/// A change to what the page shows. A new connection is first told everything.
#[derive(Serialize, JsonSchema)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub(crate) enum Update {
    /// The end of the current branch, in place of all that was shown.
    Conversation {
        page: Page,
    },
    Appended {
        messages: Vec<Said>,
    },
    /// The reply that is being streamed, as far as it has come. None once it has ended.
    Reply {
        #[schemars(with = "Option<shapes::Message>")]
        message: Option<Arc<Message>>,
    },
    ReplyStep {
        #[schemars(with = "shapes::StreamEvent")]
        step: StreamEvent,
    },
    /// A tool call's result so far, until that is in the conversation.
    Call {
        id: String,
        #[schemars(with = "shapes::ToolResult")]
        result: ToolResult,
        is_running: bool,
    },
    /// The calls of the latest reply are over.
    TurnEnded,
    /// More output of the user's `!command`.
    ShellOutput {
        text: String,
    },
    /// Why the agent waits before it asks the model again. None once that is over.
    Retrying {
        cause: Option<String>,
    },
    Queued {
        queued: Queued,
    },
    Asked {
        question: Question,
    },
    Settled {
        id: String,
    },
    Decorated {
        decoration: Decoration,
    },
    /// A package has changed the text in the editor.
    EditorText {
        text: String,
        insert: bool,
    },
    /// What a command of this tab gave.
    Output {
        output: Output,
    },
    Status {
        status: Status,
    },
    Board {
        board: Board,
    },
    /// Steps of the timeline that began or changed.
    Steps {
        steps: Vec<Step>,
    },
    Replied {
        id: u64,
        reply: Reply,
    },
    Failed {
        id: u64,
        message: String,
        hint: Option<String>,
    },
    /// Pinfold is quitting.
    Ended,
}

/// A message, and the entry that holds it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Said {
    pub id: String,
    #[schemars(with = "shapes::Message")]
    pub message: Arc<Message>,
}

/// The session at this moment.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub name: Option<String>,
    pub workspace: String,
    /// As `provider/id`.
    pub model: Option<String>,
    /// None for a model that does not think.
    pub thinking: Option<ThinkingLevel>,
    pub is_running: bool,
    pub is_compacting: bool,
    pub is_confined: bool,
    pub stats: Stats,
}

/// What every tab shows alike, and what a reload finds again.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub(crate) struct Board {
    pub notices: Vec<Notice>,
    /// What the session's start asks, such as whether the project is trusted.
    pub questions: Vec<Question>,
    /// The `!command` that is running.
    pub shell: Option<String>,
    /// What an install or an update is doing.
    pub installing: Option<String>,
    pub review: Option<Review>,
    /// Goes up when packages, grants, labels or sessions may have changed.
    pub revision: u64,
}

/// Words from a package, or from `pinfold`.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Notice {
    pub id: u64,
    pub package: String,
    pub level: Level,
    pub text: String,
}

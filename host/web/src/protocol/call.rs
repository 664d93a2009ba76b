//! What the page asks for, and what it gets back.

use std::path::PathBuf;
use std::sync::Arc;

use pinfold_ai::{Message, ToolSpec};
use pinfold_interface::shapes;
use pinfold_session::commands::Item;
use pinfold_session::front::Answer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Contents, Found, Holder, Place, Said};

#[derive(Deserialize)]
pub(crate) struct Request {
    /// Comes back with the outcome.
    pub id: u64,
    pub call: serde_json::Value,
}

/// Something for Pinfold to do.
#[derive(Deserialize, JsonSchema)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub(crate) enum Call {
    /// A line as the user typed it: a message, a `/command` or a `!command`.
    Send {
        text: String,
        /// Each in base64.
        images: Vec<String>,
        /// Whether a message waits for the end of a run, and not just for its next turn.
        follow_up: bool,
    },
    Stop,
    /// Takes the waiting messages back, as a draft.
    TakeBack,
    Answer {
        id: String,
        answer: Answer,
    },
    /// Takes notices off every tab.
    Dismiss {
        ids: Vec<u64>,
    },
    Complete {
        what: Completing,
        typed: String,
    },
    /// The messages of the current branch that come before an entry.
    Earlier {
        before: String,
    },
    /// What the model was given in a request of the timeline, from its last message back.
    Sent {
        step: u64,
        skip: usize,
    },
    Sessions {
        everywhere: bool,
    },
    Resume {
        path: PathBuf,
    },
    Tree,
    /// Continues from an entry, with or without a summary of the branch that is left.
    Navigate {
        entry: String,
        summarize: bool,
    },
    Fork {
        entry: String,
    },
    Label {
        entry: String,
        label: String,
    },
    Packages,
    Search {
        words: String,
    },
    Inspect {
        source: String,
    },
    Install {
        source: String,
    },
    Update {
        source: String,
    },
    /// Answers a review with what to grant, or with none declines it.
    Consent {
        id: String,
        granted: Option<Vec<String>>,
    },
    Remove {
        source: String,
    },
    RemoveServer {
        name: String,
    },
    /// Puts a capability, or a set such as `net:@npm`, into words.
    Describe {
        capability: String,
    },
    Grant {
        package: String,
        capability: String,
        place: Place,
    },
    Revoke {
        package: String,
        capability: String,
    },
}

/// What is being typed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Completing {
    Command,
    File,
    /// What follows this command.
    Argument(String),
}

/// What a call gives, under the call's own name. The others are just `done`.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
pub(crate) enum Reply {
    Done,
    Complete(Vec<Item>),
    Earlier(Page),
    Sent(Sent),
    Sessions(Vec<Saved>),
    Tree(Vec<Node>),
    Packages(Vec<Holder>),
    Search(Found),
    Inspect(Box<Contents>),
    Describe(Vec<super::Right>),
}

/// A stretch of the current branch.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page {
    pub messages: Vec<Said>,
    pub has_earlier: bool,
}

/// What a model was given.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sent {
    pub system_prompt: Arc<str>,
    #[schemars(with = "Vec<Tool>")]
    pub tools: Vec<Arc<ToolSpec>>,
    #[schemars(with = "Vec<shapes::Message>")]
    pub messages: Vec<Arc<Message>>,
    /// How many come before these.
    pub earlier: usize,
}

/// A tool as the model sees it.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it describes `ToolSpec`")]
struct Tool {
    name: String,
    description: String,
    parameters: serde_json::Value,
}

/// A session in a list.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Saved {
    pub id: String,
    pub path: String,
    pub name: Option<String>,
    /// The start of the user's first message.
    pub opening: String,
    pub workspace: String,
    /// In milliseconds since 1970.
    pub modified: u64,
    pub messages: usize,
}

/// An entry of the tree that is worth going to. A parent comes before its children.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Node {
    pub id: String,
    /// The position of the nearest ancestor that is listed.
    pub parent: Option<usize>,
    /// `you`, `model`, `shell`, `package`, `branch summary`, `compaction`, or a tool's name.
    pub speaker: String,
    pub text: String,
    pub label: Option<String>,
    pub is_prompt: bool,
    pub is_summary: bool,
    /// Whether it is on the current branch.
    pub is_current: bool,
}

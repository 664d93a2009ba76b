//! What an entry says, in the shapes of Pi's session format.

use std::path::PathBuf;
use std::sync::Arc;

use pinfold_ai::{Extra, Message, ThinkingLevel, Usage, UserContent};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The first line of a session file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "session", rename_all = "camelCase")]
pub struct Header {
    /// The format's version; files of the first have none.
    #[serde(default = "first_version")]
    pub version: u32,
    pub id: String,
    #[serde(default)]
    pub timestamp: String,
    /// The workspace that the session was started in.
    #[serde(default)]
    pub cwd: PathBuf,
    /// The file that this one was forked from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session: Option<PathBuf>,
}

fn first_version() -> u32 {
    1
}

/// The content of an entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum Body {
    /// A message of the conversation.
    Message { message: Arc<Message> },
    /// The user chose a model.
    ModelChange { provider: String, model_id: String },
    /// The user chose a thinking level.
    ThinkingLevelChange { thinking_level: ThinkingLevel },
    /// Model work outside the conversation, such as a package's completion.
    Usage(Box<UsageRecord>),
    /// A summary that stands in for everything before the first kept entry.
    Compaction {
        first_kept_entry_id: Option<String>,
        #[serde(default)]
        tokens_before: u64,
        #[serde(flatten)]
        summary: Box<Summary>,
        /// The prompt and tools at this point.
        #[serde(skip_serializing_if = "Option::is_none")]
        system_message: Option<Arc<Message>>,
    },
    /// Changes what the model sees of an earlier entry; with no replacement, hides it.
    ContextEdit {
        target_id: String,
        replacement: Option<Replacement>,
    },
    /// A summary of the branch that the user left.
    BranchSummary {
        from_id: Option<String>,
        #[serde(flatten)]
        summary: Box<Summary>,
    },
    /// An extension's data, which the model never sees.
    Custom {
        custom_type: String,
        #[serde(default, skip_serializing_if = "Value::is_null")]
        data: Value,
        /// Other fields, such as the package that it belongs to.
        #[serde(flatten, deserialize_with = "own_fields")]
        extra: Extra,
    },
    /// An extension's message to the model.
    CustomMessage {
        custom_type: String,
        content: Option<UserContent>,
        #[serde(default)]
        display: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        details: Option<Value>,
        /// Other fields, such as the package that sent it.
        #[serde(flatten, deserialize_with = "own_fields")]
        extra: Extra,
    },
    /// Sets or clears the bookmark on an entry.
    Label {
        target_id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        label: Option<String>,
    },
    /// Sets or clears the session's name.
    SessionInfo {
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
    /// A kind that this version does not know, or cannot read. It stays in the file and the tree.
    #[serde(other)]
    Unknown,
}

/// The fields of an entry that are not those which every entry has.
fn own_fields<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Extra, D::Error> {
    let mut fields = Extra::deserialize(deserializer)?;
    fields.retain(|name, _| !matches!(name.as_str(), "id" | "parentId" | "timestamp"));
    Ok(fields)
}

/// What compactions and branch summaries have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub summary: String,
    /// The files read and changed, or an extension's own data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
    /// What writing it cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// Whether an extension wrote it.
    #[serde(default)]
    pub from_hook: bool,
}

/// New content for an earlier message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub content: UserContent,
}

/// Tokens spent outside the conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct UsageRecord {
    /// What they were spent on, such as `completion` or `subagent`.
    pub kind: String,
    pub provider: String,
    pub model: String,
    pub usage: Usage,
    /// The package that spent them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
}

impl From<Arc<Message>> for Body {
    /// The entry that records `message`. An extension's message has a kind of its own.
    fn from(message: Arc<Message>) -> Self {
        match &*message {
            Message::Custom(custom) => Self::CustomMessage {
                custom_type: custom.custom_type.clone(),
                content: Some(custom.content.clone()),
                display: custom.display,
                details: custom.details.clone(),
                extra: custom.extra.clone(),
            },
            _ => Self::Message { message },
        }
    }
}

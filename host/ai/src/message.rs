//! Messages, which serialise to Pi's JSON.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Content, Extra, Model, ThinkingLevel, ToolCall, ToolSpec, Usage, UserContent, text_of,
};

/// The time now, as messages record it: milliseconds since 1970.
pub fn now_millis() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Anything in a conversation. Providers turn the last four roles into user text themselves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "camelCase")]
pub enum Message {
    /// A record of the prompt and tools. Providers skip it and send the [`Context`](crate::Context)'s own.
    System(SystemMessage),
    User(UserMessage),
    Assistant(AssistantMessage),
    ToolResult(ToolResultMessage),
    BashExecution(BashExecutionMessage),
    Custom(CustomMessage),
    BranchSummary(BranchSummaryMessage),
    CompactionSummary(CompactionSummaryMessage),
    /// An unknown role, or a known one in a shape we cannot read: kept in files, never sent to a model.
    #[serde(untagged)]
    Other(Value),
}

impl Message {
    /// A user's message, stamped now.
    pub fn user(content: impl Into<UserContent>) -> Self {
        Self::User(UserMessage {
            content: content.into(),
            timestamp: now_millis(),
            extra: Extra::new(),
        })
    }

    /// The blocks that the user, a tool or a package shows to the model. Text that is a bare string has none.
    #[doc(hidden)]
    pub fn shown_blocks(&self) -> &[Content] {
        match self {
            Self::User(UserMessage {
                content: UserContent::Blocks(blocks),
                ..
            })
            | Self::Custom(CustomMessage {
                content: UserContent::Blocks(blocks),
                ..
            })
            | Self::ToolResult(ToolResultMessage {
                content: blocks, ..
            }) => blocks,
            _ => &[],
        }
    }

    /// The message, if a model wrote it.
    pub fn as_assistant(&self) -> Option<&AssistantMessage> {
        match self {
            Self::Assistant(message) => Some(message),
            _ => None,
        }
    }
}

/// A change to the system prompt or the tool set, as sessions record it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SystemMessage {
    pub content: UserContent,
    /// Named parts of the prompt; `null` removes one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sections: Option<Extra>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools_added: Option<Vec<ToolSpec>>,
    /// Objects with a `name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools_removed: Option<Vec<Value>>,
    pub timestamp: i64,
    #[serde(flatten)]
    pub extra: Extra,
}

/// What the user said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct UserMessage {
    pub content: UserContent,
    pub timestamp: i64,
    #[serde(flatten)]
    pub extra: Extra,
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StopReason {
    /// Still streaming.
    Pending,
    #[default]
    Stop,
    Length,
    ToolUse,
    Error,
    Aborted,
    Deferred,
}

impl StopReason {
    /// Whether the reply failed or was aborted. Its calls never run, and it is not sent back to a model.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Error | Self::Aborted)
    }
}

/// A model's reply, whole or in part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AssistantMessage {
    pub content: Vec<Content>,
    pub api: String,
    pub provider: String,
    pub model: String,
    pub usage: Usage,
    pub stop_reason: StopReason,
    pub timestamp: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response_model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw_stop_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking_level: Option<ThinkingLevel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// How long the server asked us to wait before trying again. It is not stored.
    #[serde(skip)]
    pub retry_after: Option<std::time::Duration>,
    #[serde(flatten)]
    pub extra: Extra,
}

impl AssistantMessage {
    /// An empty reply from `model`, about to stream.
    pub fn pending(model: &Model) -> Self {
        Self {
            api: model.api.clone(),
            provider: model.provider.clone(),
            model: model.id.clone(),
            stop_reason: StopReason::Pending,
            timestamp: now_millis(),
            ..Self::default()
        }
    }

    /// An empty reply from `model` that ended with `reason` and this error.
    pub fn failed(model: &Model, reason: StopReason, error: impl Into<String>) -> Self {
        Self {
            stop_reason: reason,
            error_message: Some(error.into()),
            ..Self::pending(model)
        }
    }

    /// The text, without thinking or calls.
    pub fn text(&self) -> String {
        text_of(&self.content)
    }

    /// The tool calls, in order.
    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.content.iter().filter_map(Content::as_tool_call)
    }
}

/// What a tool answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ToolResultMessage {
    pub tool_call_id: String,
    pub tool_name: String,
    pub content: Vec<Content>,
    /// For front ends; never sent to a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
    /// Model work that the tool did itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    pub is_error: bool,
    pub timestamp: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(flatten)]
    pub extra: Extra,
}

impl ToolResultMessage {
    /// The answer to `call`, stamped now.
    pub fn new(call: &ToolCall, content: Vec<Content>, is_error: bool) -> Self {
        Self {
            tool_call_id: call.id.clone(),
            tool_name: call.name.clone(),
            content,
            is_error,
            timestamp: now_millis(),
            ..Self::default()
        }
    }
}

/// A shell command that the user ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct BashExecutionMessage {
    pub command: String,
    pub output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    pub cancelled: bool,
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full_output_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude_from_context: Option<bool>,
    pub timestamp: i64,
    #[serde(flatten)]
    pub extra: Extra,
}

/// Context that an extension added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CustomMessage {
    pub custom_type: String,
    pub content: UserContent,
    pub display: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
    pub timestamp: i64,
    #[serde(flatten)]
    pub extra: Extra,
}

/// What happened on a branch that the user left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct BranchSummaryMessage {
    pub summary: String,
    pub from_id: Option<String>,
    pub timestamp: i64,
    #[serde(flatten)]
    pub extra: Extra,
}

/// What stands in for the messages that compaction removed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CompactionSummaryMessage {
    pub summary: String,
    pub tokens_before: u64,
    pub timestamp: i64,
    #[serde(flatten)]
    pub extra: Extra,
}

//! What a provider reports while a reply streams.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{AssistantMessage, Content, StopReason, ToolCall};

/// One step of a reply, in the shape of Pi's `assistantMessageEvent`.
///
/// A stream is `Start`, then block events, then exactly one `Done` or `Error`. Blocks may overlap.
/// A request that fails before the server accepts it is an `Error` alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum StreamEvent {
    Start,
    TextStart {
        content_index: usize,
    },
    TextDelta {
        content_index: usize,
        delta: String,
    },
    TextEnd {
        content_index: usize,
        content: String,
    },
    ThinkingStart {
        content_index: usize,
    },
    ThinkingDelta {
        content_index: usize,
        delta: String,
    },
    ThinkingEnd {
        content_index: usize,
        content: String,
    },
    #[serde(rename = "toolcall_start")]
    ToolCallStart {
        content_index: usize,
        id: String,
        tool_name: String,
    },
    /// A piece of the arguments' JSON text.
    #[serde(rename = "toolcall_delta")]
    ToolCallDelta {
        content_index: usize,
        delta: String,
    },
    #[serde(rename = "toolcall_end")]
    ToolCallEnd {
        content_index: usize,
        #[serde(serialize_with = "as_block")]
        tool_call: Box<ToolCall>,
    },
    Done {
        reason: StopReason,
        message: Box<AssistantMessage>,
    },
    /// The reply failed or was aborted; the message holds what had arrived.
    Error {
        reason: StopReason,
        error: Box<AssistantMessage>,
    },
}

fn as_block<S: serde::Serializer>(call: &ToolCall, serializer: S) -> Result<S::Ok, S::Error> {
    Content::ToolCall(call.clone()).serialize(serializer)
}

impl StreamEvent {
    /// The last event of the stream that produced `message`.
    pub fn end(message: AssistantMessage) -> Self {
        let (reason, message) = (message.stop_reason, Box::new(message));
        if reason.is_failure() {
            Self::Error {
                reason,
                error: message,
            }
        } else {
            Self::Done { reason, message }
        }
    }

    /// The finished reply if this is the last event, or else the event again.
    pub fn into_message(self) -> Result<AssistantMessage, Self> {
        match self {
            Self::Done { message, .. } | Self::Error { error: message, .. } => Ok(*message),
            event => Err(event),
        }
    }

    /// Brings `partial` up to date. A call's arguments stay `{}` until its end.
    pub fn apply(&self, partial: &mut AssistantMessage) {
        let blocks = &mut partial.content;
        match self {
            Self::Start | Self::ToolCallDelta { .. } => {}
            Self::TextStart { .. } => blocks.push(Content::text("")),
            Self::ThinkingStart { .. } => blocks.push(Content::thinking("")),
            Self::ToolCallStart { id, tool_name, .. } => {
                blocks.push(Content::ToolCall(ToolCall::new(id, tool_name, json!({}))));
            }
            Self::TextDelta {
                content_index,
                delta,
            }
            | Self::ThinkingDelta {
                content_index,
                delta,
            } => {
                if let Some(text) = blocks.get_mut(*content_index).and_then(words) {
                    text.push_str(delta);
                }
            }
            Self::TextEnd {
                content_index,
                content,
            }
            | Self::ThinkingEnd {
                content_index,
                content,
            } => {
                if let Some(text) = blocks.get_mut(*content_index).and_then(words) {
                    text.clone_from(content);
                }
            }
            Self::ToolCallEnd {
                content_index,
                tool_call,
            } => {
                if let Some(block) = blocks.get_mut(*content_index) {
                    *block = Content::ToolCall((**tool_call).clone());
                }
            }
            Self::Done { message, .. } | Self::Error { error: message, .. } => {
                partial.clone_from(message)
            }
        }
    }
}

fn words(block: &mut Content) -> Option<&mut String> {
    match block {
        Content::Text(block) => Some(&mut block.text),
        Content::Thinking(block) => Some(&mut block.thinking),
        _ => None,
    }
}

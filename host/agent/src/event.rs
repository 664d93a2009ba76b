//! What the loop reports.

use std::sync::Arc;

use pinfold_ai::{Message, StreamEvent, Usage};
use serde::Serialize;
use serde_json::Value;

use crate::ToolResult;

/// One step of a run. It serialises as in Pi's JSON mode.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum AgentEvent {
    /// A run begins.
    AgentStart,
    /// A run ends, having added these messages.
    AgentEnd { messages: Vec<Arc<Message>> },
    /// A turn begins: one reply, and the calls that it makes.
    TurnStart,
    /// A turn ends.
    TurnEnd {
        message: Arc<Message>,
        tool_results: Vec<Arc<Message>>,
    },
    /// A message begins. A reply is still empty; any other is whole.
    MessageStart { message: Arc<Message> },
    /// A piece of the reply. [`StreamEvent::apply`] adds it to the message that began.
    MessageUpdate {
        usage: Usage,
        assistant_message_event: StreamEvent,
    },
    /// A message is finished, and now part of the conversation.
    MessageEnd { message: Arc<Message> },
    /// A call begins, with its arguments as the gates will see them.
    ToolExecutionStart {
        tool_call_id: String,
        tool_name: String,
        args: Arc<Value>,
    },
    /// A running call's result so far.
    ToolExecutionUpdate {
        tool_call_id: String,
        tool_name: String,
        args: Arc<Value>,
        partial_result: ToolResult,
    },
    /// A call ends. It has no duration if it never ran.
    ToolExecutionEnd {
        tool_call_id: String,
        tool_name: String,
        result: ToolResult,
        is_error: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        duration_ms: Option<u64>,
    },
}

//! The steps of the agent's loop.

use std::sync::Arc;

use pinfold_agent::ToolResult;
use pinfold_ai::{Message, StreamEvent, Usage};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Rule;
use crate::shapes;

const RUN_OUTLINE: Rule = Rule::Outline(&["aborted"]);
const TURN_OUTLINE: Rule = Rule::Outline(&["turnIndex", "timestamp"]);

events! {
    /// A run of the loop began.
    "agent_start" => AgentStart {},
    heard: RUN_OUTLINE;

    /// A run of the loop ended. A retry may follow.
    "agent_end" => AgentEnd {
        /// Those that it added.
        #[schemars(with = "Vec<shapes::Message>")]
        messages: Vec<Arc<Message>>,
    },
    heard: RUN_OUTLINE;

    /// The run is about to end, with nothing queued.
    "agent_before_settle" => AgentBeforeSettle {
        /// `completed` or `error`.
        outcome: &'static str,
    } -> SettleAnswer,
    heard: Rule::Steerable;

    /// Nothing more will happen by itself.
    "agent_settled" => AgentSettled { aborted: bool },
    heard: RUN_OUTLINE;

    /// A request to the model is about to be made.
    "turn_start" => TurnStart {
        turn_index: u32,
        /// In milliseconds since 1970.
        timestamp: i64,
    },
    heard: TURN_OUTLINE;

    /// A reply and its tool calls are done.
    "turn_end" => TurnEnd {
        #[schemars(with = "shapes::Message")]
        message: Arc<Message>,
        #[schemars(with = "Vec<shapes::Message>")]
        tool_results: Vec<Arc<Message>>,
        turn_index: u32,
        /// In milliseconds since 1970.
        timestamp: i64,
    },
    heard: TURN_OUTLINE;

    /// A message began.
    "message_start" => MessageStart {
        #[schemars(with = "shapes::Message")]
        message: Arc<Message>,
    },
    heard: Rule::Conversation;

    /// A reply grew.
    "message_update" => MessageUpdate {
        #[schemars(with = "shapes::Usage")]
        usage: Usage,
        #[schemars(with = "shapes::StreamEvent")]
        assistant_message_event: StreamEvent,
        /// The reply so far.
        #[schemars(with = "shapes::Message")]
        message: Message,
    },
    frequent: true,
    heard: Rule::Conversation;

    /// A message is whole, and not yet saved.
    "message_end" => MessageEnd { message: shapes::Message } -> MessageAnswer,
    heard: Rule::Steerable;

    /// A tool call began.
    "tool_execution_start" => ToolExecutionStart {
        tool_call_id: String,
        tool_name: String,
        args: Arc<Value>,
    },
    heard: Rule::ToolTraffic;

    /// A tool reported progress.
    "tool_execution_update" => ToolExecutionUpdate {
        tool_call_id: String,
        tool_name: String,
        args: Arc<Value>,
        #[schemars(with = "shapes::ToolResult")]
        partial_result: ToolResult,
    },
    frequent: true,
    heard: Rule::ToolTraffic;

    /// A tool call ended.
    "tool_execution_end" => ToolExecutionEnd {
        tool_call_id: String,
        tool_name: String,
        #[schemars(with = "shapes::ToolResult")]
        result: ToolResult,
        is_error: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        duration_ms: Option<u64>,
    },
    heard: Rule::ToolTraffic;
}

/// A whole message of the same role, to take the other's place. It counts with `steer`, and with
/// `tool:<name>` for each call that it adds or changes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct MessageAnswer {
    pub message: Option<shapes::Message>,
}

/// With `steer`, a hook that has added a message may have the model answer it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct SettleAnswer {
    #[serde(rename = "continue")]
    pub goes_on: Option<bool>,
}

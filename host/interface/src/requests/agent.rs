//! Acting on the session's agent.

use pinfold_ai::{Content, ThinkingLevel, UserContent};
use pinfold_policy::Capability::{Conversation, Steer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Need;
use crate::shapes;

requests! {
    /// Sends the model a message as the user would, and starts a turn if the agent is idle.
    "agent.send_message" => fn send_message(AgentSendMessage {
        #[schemars(with = "shapes::TextOrParts")]
        content: UserContent,
        deliver_as: Option<Delivery>,
    }) -> (),
    needs: Need::Grant(Steer, "send a message");

    /// Adds a message of the package's own type.
    "agent.send_custom" => fn send_custom(AgentSendCustom {
        custom_type: String,
        #[schemars(with = "shapes::TextOrParts")]
        content: UserContent,
        /// Whether the user sees it.
        display: Option<bool>,
        /// Kept in the session; the model does not see it.
        details: Option<Value>,
        deliver_as: Option<Delivery>,
        /// Whether it starts a turn if the agent is idle.
        trigger_turn: Option<bool>,
    }) -> (),
    needs: Need::Grant(Steer, "send a message");

    /// Calls a tool through every hook and gate.
    "agent.call_tool" => fn call_tool(AgentCallTool {
        name: String,
        arguments: Value,
    }) -> ToolOutput,
    waits: Always,
    needs: Need::Tool(|request| &request.name);

    /// The tools that the user left available.
    "agent.tools" => fn tools(AgentTools {}) -> Vec<Tool>,
    needs: Need::Nothing;

    /// Offers the model just these tools, of those that the user left available.
    "agent.set_tools" => fn set_tools(AgentSetTools { names: Vec<String> }) -> (),
    needs: Need::ToolChoice(|request| &request.names);

    /// The extensions' commands, the prompt templates and the skills.
    "agent.commands" => fn commands(AgentCommands {}) -> Vec<Command>,
    needs: Need::Nothing;

    /// The system prompt.
    "agent.system_prompt" => fn system_prompt(AgentSystemPrompt {}) -> String,
    needs: Need::Grant(Conversation, "read the system prompt");

    /// Selects a model for this session, and says whether that was done.
    "agent.set_model" => fn set_model(AgentSetModel {
        /// `provider/id`.
        model: String,
    }) -> bool,
    needs: Need::Grant(Steer, "switch the model");

    /// Selects a thinking level for this session.
    "agent.set_thinking" => fn set_thinking(AgentSetThinking { level: ThinkingLevel }) -> (),
    needs: Need::Grant(Steer, "change the thinking level");

    /// Stops the run under way.
    "agent.abort" => fn abort(AgentAbort {}) -> (),
    needs: Need::Grant(Steer, "stop the agent");

    /// Asks the front end to quit.
    "agent.shutdown" => fn shutdown(AgentShutdown {}) -> (),
    needs: Need::Grant(Steer, "quit");

    /// Does what `/reload` does.
    "agent.reload" => fn reload(AgentReload {}) -> (),
    waits: Always,
    needs: Need::Grant(Steer, "reload");

    /// Starts a compaction.
    "agent.compact" => fn compact(AgentCompact { custom_instructions: Option<String> }) -> (),
    waits: Always,
    needs: Need::Grant(Steer, "compact the conversation");

    /// Ends once the agent is idle.
    "agent.wait_idle" => fn wait_idle(AgentWaitIdle {}) -> (),
    waits: InACommand,
    needs: Need::Nothing;
}

/// When a message reaches a busy agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Delivery {
    /// After the tool calls under way.
    #[default]
    Steer,
    /// When the agent would otherwise stop.
    FollowUp,
    /// With the user's next prompt.
    NextTurn,
}

/// What a tool gave back.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolOutput {
    #[schemars(with = "Vec<shapes::Part>")]
    pub content: Vec<Content>,
    pub details: Option<Value>,
    pub is_error: bool,
}

/// A tool of the agent's.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
    /// Whether the model is offered it now.
    pub active: bool,
}

/// Something that `/name` runs.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Command {
    pub name: String,
    pub description: String,
    /// `extension`, `prompt` or `skill`.
    pub source: String,
}

//! Between the user's words and a request to the model.

use std::sync::Arc;

use pinfold_ai::{Content, Message};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Rule;
use crate::requests::agent::AgentSendCustom;
use crate::shapes;

events! {
    /// A prompt has come, and its template or skill is not yet expanded.
    "input" => Input {
        text: String,
        #[schemars(with = "Vec<shapes::Part>")]
        images: Vec<Content>,
        source: InputSource,
    } -> InputAnswer,
    heard: Rule::Steerable;

    /// A run is about to start.
    "before_agent_start" => BeforeAgentStart {
        /// Always `user`.
        message_type: &'static str,
        prompt: String,
        /// As the hooks before this one left it.
        system_prompt: String,
    } -> StartAnswer,
    heard: Rule::Steerable;

    /// A request is about to be sent.
    "context" => Context {
        #[schemars(with = "Vec<shapes::Message>")]
        messages: Vec<Arc<Message>>,
    } -> ContextAnswer,
    heard: Rule::Steerable;

    /// The same, after every `context` hook, with the system prompt as the first message.
    "context_with_system" => ContextWithSystem {
        #[schemars(with = "Vec<shapes::Message>")]
        messages: Vec<Arc<Message>>,
    } -> ContextAnswer,
    heard: Rule::Steerable;

    /// The user is about to run a shell command. The tool concerned is `bash`.
    "user_bash" => UserBash {
        command: String,
        exclude_from_context: bool,
        cwd: String,
    } -> UserBashAnswer,
    heard: Rule::Tool;
}

/// Where a prompt came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InputSource {
    /// The terminal or the command line.
    #[default]
    Interactive,
    /// An RPC client.
    Rpc,
    /// A package.
    Extension,
}

/// What becomes of a prompt: `transform` needs `text`. It counts with `steer`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum InputAnswer {
    Continue,
    Transform {
        text: String,
        #[schemars(with = "Option<Vec<shapes::Part>>")]
        images: Option<Vec<Content>>,
    },
    Handled,
}

/// Changes to one run. They count with `steer`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartAnswer {
    pub system_prompt: Option<String>,
    /// Added after the user's.
    pub message: Option<AgentSendCustom>,
    /// More of them.
    #[serde(default)]
    pub messages: Vec<AgentSendCustom>,
}

/// The messages to send instead. They count with `steer`, and the session keeps its own.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ContextAnswer {
    #[schemars(with = "Option<Vec<shapes::Message>>")]
    pub messages: Option<Vec<Arc<Message>>>,
}

/// With a result, the command is not run.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct UserBashAnswer {
    pub result: Option<shapes::ShellResult>,
}

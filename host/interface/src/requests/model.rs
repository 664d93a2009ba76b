//! Completions that the host makes for a package.

use std::sync::Arc;

use pinfold_ai::{Message, ThinkingLevel};
use pinfold_policy::Capability;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Need;
use crate::shapes;

requests! {
    /// Makes one completion, of `messages` and then `text`, within the package's budget.
    "model.complete" => fn complete(ModelComplete {
        /// `provider/id`; none for the session's model.
        model: Option<String>,
        /// The system prompt.
        system: Option<String>,
        text: Option<String>,
        #[schemars(with = "Option<Vec<shapes::Message>>")]
        messages: Option<Vec<Arc<Message>>>,
        tools: Option<Vec<ToolDeclaration>>,
        max_tokens: Option<u64>,
        temperature: Option<f64>,
        thinking: Option<ThinkingLevel>,
        /// Whether to yield the reply as it comes.
        stream: Option<bool>,
    }) -> Completion,
    yields: shapes::StreamEvent,
    needs: Need::Grant(Capability::Model, "ask a model");

    /// The models that can be used.
    "model.list" => fn list(ModelList {}) -> Vec<shapes::Model>,
    needs: Need::Nothing;
}

/// A tool that a completion may ask for. The host does not run it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToolDeclaration {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

/// A model's answer.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Completion {
    pub text: String,
    /// As `provider/id`.
    pub model: String,
    /// What was charged to the package's budget.
    pub tokens: u64,
    #[schemars(with = "shapes::Message")]
    pub message: Message,
}

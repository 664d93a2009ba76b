//! Tool calls and their results.

use serde_json::Value;

use crate::bindings::pinfold::extension::types;
pub use types::{Content, Image, Suggestion, Verdict};

/// A request to run a tool, as a hook sees it.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// Identifies the call in hooks and events.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// A JSON object.
    pub arguments: Value,
}

impl TryFrom<types::ToolCall> for Call {
    type Error = serde_json::Error;

    fn try_from(call: types::ToolCall) -> Result<Self, Self::Error> {
        Ok(Self {
            id: call.id,
            name: call.name,
            arguments: serde_json::from_str(&call.arguments)?,
        })
    }
}

/// What a tool gives back. A string converts into one.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Output {
    /// What the model reads.
    pub content: Vec<Content>,
    /// Kept in the session for front ends and hooks; the model does not see it.
    pub details: Option<Value>,
    /// Whether the model is told that the call failed.
    pub is_error: bool,
}

impl Output {
    /// Adds details.
    #[must_use]
    pub fn with_details(mut self, details: Value) -> Self {
        self.details = Some(details);
        self
    }

    /// Its text, without images.
    pub fn text(&self) -> String {
        let texts = self.content.iter().filter_map(|part| match part {
            Content::Text(text) => Some(text.as_str()),
            Content::Image(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self {
            content: vec![Content::Text(text)],
            ..Self::default()
        }
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        value.to_string().into()
    }
}

impl From<Output> for types::ToolOutput {
    fn from(output: Output) -> Self {
        let details = output.details.map(|details| details.to_string());
        Self {
            content: output.content,
            details,
            is_error: output.is_error,
        }
    }
}

impl From<types::ToolOutput> for Output {
    fn from(output: types::ToolOutput) -> Self {
        let details = output
            .details
            .and_then(|details| serde_json::from_str(&details).ok());
        Self {
            content: output.content,
            details,
            is_error: output.is_error,
        }
    }
}

impl From<&str> for Suggestion {
    fn from(value: &str) -> Self {
        Self {
            value: value.to_owned(),
            label: None,
            description: None,
        }
    }
}

//! The blocks that messages are made of.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Fields that this version does not know, kept so that they are written back.
pub type Extra = Map<String, Value>;

/// One block of a message. Users and tools send text and images; models send text, thinking and calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Content {
    Text(Text),
    Image(Image),
    Thinking(Thinking),
    ToolCall(ToolCall),
    /// A block of an unknown kind: kept in files, never sent to a model.
    #[serde(untagged)]
    Other(Value),
}

impl Content {
    /// A plain text block.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(Text {
            text: text.into(),
            ..Text::default()
        })
    }

    /// An image block from base64 data.
    pub fn image(data: impl Into<String>, mime_type: impl Into<String>) -> Self {
        Self::Image(Image {
            data: data.into(),
            mime_type: mime_type.into(),
            extra: Extra::new(),
        })
    }

    /// A thinking block with no signature.
    pub fn thinking(thinking: impl Into<String>) -> Self {
        Self::Thinking(Thinking {
            thinking: thinking.into(),
            ..Thinking::default()
        })
    }

    /// The text, if this is a text block.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(block) => Some(&block.text),
            _ => None,
        }
    }

    /// The call, if this is a tool call.
    pub fn as_tool_call(&self) -> Option<&ToolCall> {
        match self {
            Self::ToolCall(call) => Some(call),
            _ => None,
        }
    }
}

/// The text blocks among `blocks`, joined by newlines.
pub fn text_of(blocks: &[Content]) -> String {
    blocks
        .iter()
        .filter_map(Content::as_text)
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Text, with the provider's opaque signature if it gave one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Text {
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text_signature: Option<String>,
    #[serde(flatten)]
    pub extra: Extra,
}

/// An image, as base64.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub data: String,
    pub mime_type: String,
    #[serde(flatten)]
    pub extra: Extra,
}

/// A model's reasoning. When it is redacted, the signature holds the encrypted payload.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thinking {
    pub thinking: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking_signature: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redacted: Option<bool>,
    #[serde(flatten)]
    pub extra: Extra,
}

/// A model's request to run a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// Always an object when a provider made it.
    #[serde(default)]
    pub arguments: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thought_signature: Option<String>,
    /// Why the arguments could not be read. The call must not run; this goes back as its error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments_error: Option<String>,
    #[serde(flatten)]
    pub extra: Extra,
}

impl ToolCall {
    /// A call with no signature.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Value) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            arguments,
            ..Self::default()
        }
    }
}

/// Content that may be written as a bare string.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum UserContent {
    Text(String),
    Blocks(Vec<Content>),
}

impl UserContent {
    /// The content as blocks, however it was written.
    pub fn blocks(&self) -> Cow<'_, [Content]> {
        match self {
            Self::Text(text) => Cow::Owned(vec![Content::text(text)]),
            Self::Blocks(blocks) => Cow::Borrowed(blocks),
        }
    }

    /// The text, without images.
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Blocks(blocks) => text_of(blocks),
        }
    }
}

impl Default for UserContent {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl From<Vec<Content>> for UserContent {
    fn from(blocks: Vec<Content>) -> Self {
        Self::Blocks(blocks)
    }
}

impl From<String> for UserContent {
    fn from(text: String) -> Self {
        Self::Blocks(vec![Content::text(text)])
    }
}

impl From<&str> for UserContent {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

//! What the interface passes on in Pi's own JSON, and does not describe further.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

macro_rules! shapes {
    ($(#[doc = $doc:literal] $name:ident,)+) => {$(
        #[doc = $doc]
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        pub struct $name(pub Value);

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "object", "additionalProperties": true, "description": $doc.trim()})
            }
        }
    )+};
}

shapes! {
    /// A message, as a session file has it.
    Message,
    /// A part of a message: `{type: "text", text}` or `{type: "image", data, mimeType}`.
    Part,
    /// An entry of the session file.
    Entry,
    /// A model as in `models.json`, without its address.
    Model,
    /// What a tool gave: `{content, details}`.
    ToolResult,
    /// One step of a streamed reply, such as `{type: "text_delta", contentIndex, delta}`.
    StreamEvent,
    /// The tokens and the cost of a request.
    Usage,
    /// A theme file.
    Theme,
    /// `{summary, details?}`, and for a compaction perhaps `firstKeptEntryId`.
    Summary,
    /// The end of a shell command: `{output, exitCode, cancelled?, truncated?}`.
    ShellResult,
}

/// Plain text, or parts.
#[derive(JsonSchema)]
#[serde(untagged)]
pub enum TextOrParts {
    Text(String),
    Parts(Vec<Part>),
}

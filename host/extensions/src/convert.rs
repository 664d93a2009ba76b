//! Between the interface's types and the agent's.

use std::sync::Arc;

use pinfold_agent::ToolResult;
use pinfold_ai::{Content, Context, Message, Model, ToolCall};
use pinfold_base::text::{one_line, printable};
use pinfold_interface::shapes;
use pinfold_sandbox::wit;
use serde_json::{Value, json};

/// A session file wraps a guest's JSON in its own, and must stay within the parser's 128 levels.
pub(crate) const DEEPEST_JSON: usize = 100;

/// How deeply arrays and objects nest.
pub(crate) fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Reads a guest's JSON.
pub(crate) fn parse(json: &str) -> Result<Value, String> {
    let value = serde_json::from_str(json).map_err(|error| format!("it is not JSON: {error}"))?;
    if depth(&value) > DEEPEST_JSON {
        return Err(format!("it nests more than {DEEPEST_JSON} levels deep"));
    }
    Ok(value)
}

/// The start of a guest's text, where all of it could flood a screen or a prompt.
pub(crate) fn clip(text: &str) -> &str {
    const LONGEST: usize = 16 << 10;
    &text[..text.floor_char_boundary(LONGEST)]
}

/// A guest's text, clipped and safe to show inside one line.
pub(crate) fn line(text: &str) -> String {
    one_line(clip(text)).into_owned()
}

/// A guest's text, clipped and safe to show, with its line ends.
pub(crate) fn paragraph(text: &str) -> String {
    printable(clip(text)).into_owned()
}

pub(crate) fn call_for_guest(call: &ToolCall) -> wit::ToolCall {
    wit::ToolCall {
        id: call.id.clone(),
        name: call.name.clone(),
        arguments: call.arguments.to_string(),
    }
}

pub(crate) fn output_for_guest(result: &ToolResult) -> wit::ToolOutput {
    let part = |part: &Content| match part {
        Content::Text(block) => Some(wit::Content::Text(block.text.clone())),
        Content::Image(image) => Some(wit::Content::Image(wit::Image {
            data: image.data.clone(),
            mime_type: image.mime_type.clone(),
        })),
        _ => None,
    };
    wit::ToolOutput {
        content: result.content.iter().filter_map(part).collect(),
        details: result.details.as_ref().map(Value::to_string),
        is_error: result.is_error,
    }
}

pub(crate) fn result_from_guest(output: wit::ToolOutput) -> Result<ToolResult, String> {
    let part = |part| match part {
        wit::Content::Text(text) => Content::text(text),
        wit::Content::Image(image) => Content::image(image.data, image.mime_type),
    };
    let content: Vec<_> = output.content.into_iter().map(part).collect();
    check_content(&content)?;
    let details = output.details.as_deref().map(parse).transpose();
    Ok(ToolResult {
        content,
        details: details.map_err(|cause| format!("`details` cannot be used: {cause}"))?,
        is_error: output.is_error,
        ..ToolResult::default()
    })
}

/// A part that a provider refuses would stay in the conversation and fail every later request.
pub(crate) fn check_content(content: &[Content]) -> Result<(), String> {
    use base64::prelude::{BASE64_STANDARD, Engine as _};
    const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
    content.iter().try_for_each(|part| match part {
        Content::Text(_) => Ok(()),
        Content::Image(image) if !IMAGE_TYPES.contains(&&*image.mime_type) => Err(format!(
            "an image must be one of {}",
            IMAGE_TYPES.join(", ")
        )),
        Content::Image(image) => BASE64_STANDARD
            .decode(&image.data)
            .map(drop)
            .map_err(|error| format!("an image's data is not base64: {error}")),
        _ => Err("content holds only text and images".into()),
    })
}

/// The conversation without the session's records of its system prompt, which guests get apart.
pub(crate) fn messages_for_guest(context: &Context) -> Vec<Arc<Message>> {
    let messages = context.messages.iter();
    messages
        .filter(|message| !matches!(***message, Message::System(_)))
        .cloned()
        .collect()
}

/// A model without its address, which can hold a credential.
pub(crate) fn model_for_guest(model: &Model) -> shapes::Model {
    shapes::Model(json!(Model {
        base_url: String::new(),
        ..model.clone()
    }))
}

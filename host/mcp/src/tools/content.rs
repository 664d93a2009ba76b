//! What a server sends, made fit for the model and for the user.

use std::io::{Cursor, Write};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use pinfold_agent::ToolResult;
use pinfold_ai::{Content, text_of};
use pinfold_base::text::one_line;
use pinfold_policy::{Limit, Limits};
use pinfold_tools::{Picture, ToolOptions, Toolbox};
use serde_json::Value;

use crate::Server;

const LONGEST_MESSAGE: usize = 2000;
const MOST_BLOCKS: usize = 4096;
const MOST_FILES: usize = 16;

pub(crate) fn clipped(text: &str, longest: usize) -> String {
    text[..text.floor_char_boundary(longest)].to_owned()
}

/// A server's words, for a line of ours.
pub(crate) fn shown(text: &str) -> String {
    one_line(&clipped(text, LONGEST_MESSAGE)).into()
}

/// A page of an MCP App, which nothing here can show.
pub(super) fn is_app(resource: &Value) -> bool {
    let text = |key| resource[key].as_str().unwrap_or_default();
    [text("uri"), text("uriTemplate")]
        .iter()
        .any(|uri| uri.starts_with("ui://"))
        || text("mimeType").contains("profile=mcp-app")
}

impl Server {
    pub(super) fn tool_result(&self, mut answer: Value, limits: &Limits) -> ToolResult {
        let structured = answer.get_mut("structuredContent").map(Value::take);
        let blocks = answer["content"].as_array().map_or(&[][..], Vec::as_slice);
        let mut content = self.content(blocks);
        if let Some(data) = structured.as_ref().filter(|_| text_of(&content).is_empty()) {
            content.insert(0, Content::text(data.to_string()));
        }
        ToolResult {
            content: self.limited(content, limits),
            structured_content: structured,
            is_error: answer["isError"] == true,
            ..ToolResult::default()
        }
    }

    /// Takes content blocks, and the contents of resources.
    pub(super) fn content(&self, blocks: &[Value]) -> Vec<Content> {
        let mut room = MOST_FILES;
        let shown = blocks.iter().take(MOST_BLOCKS);
        let mut content: Vec<_> = shown
            .filter_map(|block| self.block(block, &mut room))
            .collect();
        let rest = blocks
            .len()
            .checked_sub(MOST_BLOCKS)
            .filter(|rest| *rest > 0);
        content
            .extend(rest.map(|rest| Content::text(format!("[{rest} more parts are left out.]"))));
        content
    }

    fn block(&self, block: &Value, room: &mut usize) -> Option<Content> {
        let block = block.get("resource").unwrap_or(block);
        let text = |key| block[key].as_str();
        if is_app(block) {
            return None;
        }
        Some(
            match (text("text"), text("data").or(text("blob")), text("uri")) {
                (Some(text), ..) => Content::text(text),
                (_, Some(_), _) if *room == 0 => {
                    Content::text(format!("[Only {MOST_FILES} images and files are kept.]"))
                }
                (_, Some(data), _) => {
                    *room -= 1;
                    let kind = shown(text("mimeType").unwrap_or("application/octet-stream"));
                    (self.binary(data, &kind)).unwrap_or_else(|cause| {
                        Content::text(format!("[Data of type {kind} is left out: {cause}]"))
                    })
                }
                (_, _, Some(uri)) => Content::text(format!(
                    "[Resource {} {uri}: read it with read_mcp_resource, from the server {}]",
                    text("name").unwrap_or_default(),
                    self.config.name
                )),
                _ => Content::text(block.to_string()),
            },
        )
    }

    /// An image is checked, since one that a provider refuses would fail every later request.
    fn binary(&self, data: &str, kind: &str) -> Result<Content, Box<dyn std::error::Error>> {
        let bytes = BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""))?;
        if Picture::is_image(&bytes) {
            let picture = Picture::prepare(Cursor::new(bytes), true)?;
            return Ok(Content::image(
                BASE64_STANDARD.encode(picture.bytes),
                picture.mime_type,
            ));
        }
        let folder = self.host.options.confinement.temporary_folder()?;
        let mut file = tempfile::Builder::new()
            .prefix("mcp-")
            .tempfile_in(folder)?;
        file.write_all(&bytes)?;
        let (size, path) = (bytes.len(), file.keep()?.1);
        Ok(Content::text(format!(
            "[{size} bytes of type {kind} are in {}]",
            path.display()
        )))
    }

    /// Holds all the text, together, to the server's limits. The rest goes to a file.
    pub(super) fn limited(&self, mut content: Vec<Content>, limits: &Limits) -> Vec<Content> {
        let [lines, bytes] =
            [Limit::OutputLines, Limit::OutputBytes].map(|it| limits.get(it) as usize);
        let text = text_of(&content);
        if text.len() > bytes || text.lines().count() > lines {
            let toolbox = Toolbox::new(
                self.host.options.confinement.clone(),
                ToolOptions::default(),
            );
            content.retain(|part| part.as_text().is_none());
            content.insert(0, Content::text(toolbox.limit_text(text, lines, bytes)));
        }
        content
    }
}

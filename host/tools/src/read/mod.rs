//! The `read` tool.

mod picture;
mod text;

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pinfold_agent::{CallContext, ToolResult};
use pinfold_ai::{Content, ToolSpec};
use pinfold_policy::Access;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::picture::LARGEST_IMAGE;
pub use self::picture::Picture;
use crate::arguments::Count;
use crate::error::ToolError;
use crate::toolbox::Call;
use crate::{MAX_BYTES, Toolbox, as_utf8};

const BUFFER_BYTES: usize = 64 * 1024;

#[derive(Deserialize)]
pub(crate) struct Read {
    path: String,
    offset: Option<Count>,
    limit: Option<Count>,
}

impl Call for Read {
    fn spec(_: &Toolbox) -> ToolSpec {
        ToolSpec::new(
            "read",
            "Show a text file, or look at an image (PNG, JPEG, GIF, WebP, BMP). One call gives at \
             most 2000 lines or 50 KB, and then names the offset at which to go on.",
            json!({
                "type": "object",
                "properties": {
                    "path": {"type": "string", "description": "Absolute, or from the workspace"},
                    "offset": {"type": "number", "description": "The first line to show, counted from 1"},
                    "limit": {"type": "number", "description": "How many lines to show"},
                },
                "required": ["path"],
            }),
        )
    }

    async fn run(self, toolbox: &Toolbox, context: CallContext) -> Result<ToolResult, ToolError> {
        let source = toolbox
            .admit(&self.path, Access::Read, &context.cancel)
            .await?;
        let shown = source.work(move |source| {
            let reader = BufReader::with_capacity(BUFFER_BYTES, source.open()?);
            let resize = source.toolbox.options.auto_resize_images;
            self.show(reader, resize, &context.cancel)
                .map_err(ToolError::at(&source.path))
        });
        shown.await
    }
}

impl Read {
    fn show(
        &self,
        mut reader: BufReader<File>,
        resize: bool,
        cancel: &CancellationToken,
    ) -> io::Result<ToolResult> {
        let start = reader.fill_buf()?;
        if Picture::is_image(start) {
            return show_image(reader, resize);
        }
        let reader = BufReader::with_capacity(BUFFER_BYTES, as_utf8(reader));
        let first = Count::or(self.offset, 1).max(1);
        let limit = Count::or(self.limit, usize::MAX).max(1);
        let text::Selection {
            truncation,
            file_lines,
        } = text::select(reader, first - 1, limit, cancel)?;
        if first > file_lines.max(1) {
            let cause = format!("offset {first} is past the end, which is line {file_lines}");
            return Err(io::Error::other(cause));
        }

        let mut text = truncation.content.clone();
        let last = first - 1 + truncation.total_lines;
        let last = if truncation.truncated {
            first - 1 + truncation.output_lines
        } else {
            last
        };
        if truncation.first_line_exceeds_limit {
            text += &format!(
                "\n\n[Line {first} is longer than {} KB, and this is its start. Use bash for the rest of it.]",
                MAX_BYTES / 1024
            );
        }
        if last < file_lines {
            let next = last + 1;
            text +=
                &format!("\n\n[Lines {first}-{last} of {file_lines}. Go on with offset={next}.]");
        }
        let details = truncation
            .truncated
            .then(|| json!({"truncation": truncation}));
        Ok(ToolResult {
            details,
            structured_content: Some(json!(text)),
            ..ToolResult::text(text)
        })
    }
}

fn show_image(reader: BufReader<File>, resize: bool) -> io::Result<ToolResult> {
    if reader.get_ref().metadata()?.len() > LARGEST_IMAGE {
        return Err(io::Error::other(
            "read takes images up to 32 MiB; scale it down first",
        ));
    }
    let picture = Picture::prepare(reader, resize)
        .map_err(|error| io::Error::other(format!("this image cannot be read: {error}")))?;
    let mut note = format!("An image of type {}", picture.mime_type);
    if let Some([(width, height), (new_width, new_height)]) = picture.scaled {
        note += &format!(", scaled from {width}x{height} to {new_width}x{new_height}");
    }
    let data = BASE64_STANDARD.encode(&picture.bytes);
    Ok(ToolResult {
        structured_content: Some(
            json!({"type": "image", "data": data, "mimeType": picture.mime_type, "note": note}),
        ),
        content: vec![Content::text(note), Content::image(data, picture.mime_type)],
        ..ToolResult::default()
    })
}

//! The `edit` tool.

mod diff;
mod replace;

use std::io::{self, Read};

use pinfold_agent::{CallContext, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_policy::Access;
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::replace::EditError;
use crate::Toolbox;
use crate::encoding::Encoding;
use crate::error::ToolError;
use crate::files::Admitted;
use crate::toolbox::Call;

const LARGEST_FILE: u64 = 64 << 20;

#[derive(Deserialize)]
pub(crate) struct EditFile {
    path: String,
    edits: Vec<replace::Edit>,
}

impl Call for EditFile {
    fn spec(_: &Toolbox) -> ToolSpec {
        ToolSpec::new(
            "edit",
            "Replace passages of one file. Every oldText is looked up in the file as it was before \
             the call, must occur exactly once, and must not overlap another. Either all \
             replacements are made or none.",
            json!({
                "type": "object",
                "properties": {
                    "path": {"type": "string", "description": "Absolute, or from the workspace"},
                    "edits": {
                        "type": "array",
                        "description": "The replacements; put all those for this file in one call",
                        "items": {
                            "type": "object",
                            "properties": {
                                "oldText": {"type": "string", "description": "Copied from the file, just long enough to be unique"},
                                "newText": {"type": "string", "description": "What takes its place"},
                            },
                            "required": ["oldText", "newText"],
                        },
                    },
                },
                "required": ["path", "edits"],
            }),
        )
    }

    /// Models also send `edits` as JSON in a string, as one edit, or as two fields beside `path`.
    fn prepare(mut arguments: Value) -> Value {
        let Some(fields) = arguments.as_object_mut() else {
            return arguments;
        };
        if let Some(edits) = fields.get_mut("edits") {
            if let Some(parsed) = edits
                .as_str()
                .and_then(|text| serde_json::from_str(text).ok())
            {
                *edits = parsed;
            }
            if edits.is_object() {
                *edits = json!([edits.take()]);
            }
        }
        if fields.contains_key("oldText") && fields.contains_key("newText") {
            let edit = json!({"oldText": fields.shift_remove("oldText"), "newText": fields.shift_remove("newText")});
            if let Value::Array(edits) = fields.entry("edits").or_insert(json!([])) {
                edits.push(edit);
            }
        }
        arguments
    }

    async fn run(self, toolbox: &Toolbox, context: CallContext) -> Result<ToolResult, ToolError> {
        let _turn = toolbox.turn_to_write.lock().await;
        let target = toolbox
            .admit(&self.path, Access::Write, &context.cancel)
            .await?;
        target.work(move |target| self.apply(target)).await
    }
}

impl EditFile {
    fn apply(&self, target: &Admitted) -> Result<ToolResult, ToolError> {
        let failed = ToolError::at(&target.path);
        let alone = target.exclude_other_agents();
        let mut file = target.open()?;
        if file.metadata().map_err(failed)?.len() > LARGEST_FILE {
            return Err(failed(io::Error::other(
                "edit takes files up to 64 MiB; use bash",
            )));
        }
        let mut original = Vec::new();
        file.read_to_end(&mut original).map_err(failed)?;
        let (encoding, original) = Encoding::decode(original).map_err(failed)?;
        let edited = replace::apply(&original, &self.edits).map_err(|cause| ToolError::Edit {
            path: self.path.as_str().into(),
            cause,
        })?;
        target.save_over(&file, &encoding.encode(&edited))?;
        drop(alone);
        let summary = match self.edits.len() {
            1 => format!("Made 1 replacement in {}", self.path),
            count => format!("Made {count} replacements in {}", self.path),
        };
        Ok(ToolResult::text(summary)
            .with_details(json!(diff::describe(&self.path, &original, &edited))))
    }
}

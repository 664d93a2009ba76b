//! The `write` tool.

use pinfold_agent::{CallContext, ToolResult};
use pinfold_ai::ToolSpec;
use serde::Deserialize;
use serde_json::json;

use crate::Toolbox;
use crate::error::ToolError;
use crate::toolbox::Call;

#[derive(Deserialize)]
pub(crate) struct WriteFile {
    path: String,
    content: String,
}

impl Call for WriteFile {
    fn spec(_: &Toolbox) -> ToolSpec {
        ToolSpec::new(
            "write",
            "Save a whole file, replacing what it held and making any missing folders. \
             To change part of a file, use edit.",
            json!({
                "type": "object",
                "properties": {
                    "path": {"type": "string", "description": "Absolute, or from the workspace"},
                    "content": {"type": "string", "description": "All of the file's new text"},
                },
                "required": ["path", "content"],
            }),
        )
    }

    async fn run(self, toolbox: &Toolbox, context: CallContext) -> Result<ToolResult, ToolError> {
        let _turn = toolbox.turn_to_write.lock().await;
        let target = toolbox.admit_new(&self.path, &context.cancel).await?;
        let written = target.work(move |target| {
            let _alone = target.exclude_other_agents();
            target.save(self.content.as_bytes())?;
            Ok(ToolResult::text(format!(
                "Wrote {} bytes to {}",
                self.content.len(),
                self.path
            )))
        });
        written.await
    }
}

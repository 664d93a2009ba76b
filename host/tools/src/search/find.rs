//! The `find` tool.

use std::ops::ControlFlow;
use std::path::Path;

use globset::GlobBuilder;
use ignore::overrides::Override;
use pinfold_agent::{CallContext, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_policy::Access;
use pinfold_process::exact;
use rustix::fs::AtFlags;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::report::Report;
use super::walk::{closed_note, is_folder, walk};
use crate::Toolbox;
use crate::arguments::Count;
use crate::error::ToolError;
use crate::files::Admitted;
use crate::toolbox::Call;

const DEFAULT_LIMIT: usize = 1000;

#[derive(Deserialize)]
pub(crate) struct Find {
    pattern: String,
    path: Option<String>,
    limit: Option<Count>,
}

impl Call for Find {
    fn spec(_: &Toolbox) -> ToolSpec {
        ToolSpec::new(
            "find",
            "List the files and folders whose names fit a glob, leaving out what git ignores. \
             Paths are given from the folder that was searched.",
            json!({
                "type": "object",
                "properties": {
                    "pattern": {"type": "string", "description": "A glob. `*.rs` fits names at any depth; one with a slash, like `src/**/*.rs`, fits whole paths"},
                    "path": {"type": "string", "description": "The folder to search; the workspace by default"},
                    "limit": {"type": "number", "description": "The most results to give; 1000 by default"},
                },
                "required": ["pattern"],
            }),
        )
    }

    async fn run(self, toolbox: &Toolbox, context: CallContext) -> Result<ToolResult, ToolError> {
        let path = self.path.as_deref().unwrap_or(".");
        let root = toolbox.admit(path, Access::Read, &context.cancel).await?;
        root.work(move |root| self.search(root, &context.cancel))
            .await
    }
}

impl Find {
    fn search(&self, root: &Admitted, cancel: &CancellationToken) -> Result<ToolResult, ToolError> {
        let pattern = self.pattern.trim_start_matches("./");
        let glob = GlobBuilder::new(pattern)
            .literal_separator(true)
            .case_insensitive(!pattern.chars().any(char::is_uppercase))
            .build()
            .map_err(|error| ToolError::Invalid(error.to_string()))?
            .compile_matcher();
        let limit = Count::or(self.limit, DEFAULT_LIMIT).max(1);
        let (mut report, mut found) = (Report::default(), 0);
        let closed = walk(root, Override::empty(), cancel, |entry| {
            let relative = entry
                .path()
                .strip_prefix(&root.path)
                .unwrap_or(entry.path());
            let subject = match pattern.find('/') {
                Some(0) => entry.path(),
                Some(_) => relative,
                None => Path::new(entry.file_name()),
            };
            if entry.depth() == 0 || !glob.is_match(subject) || !is_really_there(entry.path()) {
                return ControlFlow::Continue(());
            }
            if found == limit {
                report.reached("resultLimitReached", limit);
                return ControlFlow::Break(());
            }
            found += 1;
            let slash = if is_folder(entry) { "/" } else { "" };
            report.push(&format!("{}{slash}", relative.display()));
            if report.is_full() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        closed_note(closed)
            .into_iter()
            .for_each(|note| report.note(note));
        Ok(report.finish("Nothing fits that pattern."))
    }
}

/// The walk lists folders by name, so one swapped for a link could have shown another's entries.
fn is_really_there(path: &Path) -> bool {
    exact::parent(path, |_| false).is_ok_and(|(folder, name)| {
        rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).is_ok()
    })
}

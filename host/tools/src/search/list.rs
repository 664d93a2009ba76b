//! The `ls` tool.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use pinfold_agent::{CallContext, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_policy::Access;
use pinfold_process::exact;
use rustix::fs::{Dir, FileType, OFlags};
use serde::Deserialize;
use serde_json::json;

use super::report::Report;
use crate::Toolbox;
use crate::arguments::Count;
use crate::error::ToolError;
use crate::toolbox::Call;

const DEFAULT_LIMIT: usize = 500;

#[derive(Deserialize)]
pub(crate) struct List {
    path: Option<String>,
    limit: Option<Count>,
}

impl Call for List {
    fn spec(_: &Toolbox) -> ToolSpec {
        ToolSpec::new(
            "ls",
            "Name everything in one folder, hidden entries too, in alphabetical order. A folder's \
             name ends in a slash.",
            json!({
                "type": "object",
                "properties": {
                    "path": {"type": "string", "description": "The folder; the workspace by default"},
                    "limit": {"type": "number", "description": "The most entries to give; 500 by default"},
                },
            }),
        )
    }

    async fn run(self, toolbox: &Toolbox, context: CallContext) -> Result<ToolResult, ToolError> {
        let path = self.path.as_deref().unwrap_or(".");
        let folder = toolbox.admit(path, Access::Read, &context.cancel).await?;
        let names = folder.work(|folder| names(&folder.path).map_err(ToolError::at(&folder.path)));
        let names = names.await?;
        let limit = Count::or(self.limit, DEFAULT_LIMIT).max(1);
        let mut report = Report::default();
        names.iter().take(limit).for_each(|name| report.push(name));
        if names.len() > limit {
            report.reached("entryLimitReached", limit);
        }
        Ok(report.finish("The folder is empty."))
    }
}

fn names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in Dir::new(exact::open(folder, OFlags::RDONLY | OFlags::DIRECTORY)?)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let is_folder = match entry.file_type() {
            FileType::Symlink | FileType::Unknown => folder.join(name).is_dir(),
            kind => kind == FileType::Directory,
        };
        if name != "." && name != ".." {
            names.push(format!(
                "{}{}",
                name.display(),
                if is_folder { "/" } else { "" }
            ));
        }
    }
    names.sort_by_cached_key(|name| name.trim_end_matches('/').to_lowercase());
    Ok(names)
}

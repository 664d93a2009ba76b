//! The `grep` tool.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{
    BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkContextKind, SinkMatch,
};
use ignore::overrides::{Override, OverrideBuilder};
use pinfold_agent::{CallContext, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_policy::Access;
use pinfold_process::exact;
use rustix::fs::OFlags;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::report::Report;
use super::walk::{closed_note, walk};
use crate::arguments::Count;
use crate::error::ToolError;
use crate::files::Admitted;
use crate::toolbox::Call;
use crate::{MAX_LINES, Toolbox};

const DEFAULT_LIMIT: usize = 100;
const LONGEST_LINE: usize = 500;
/// A line is searched whole, so this is also the longest one that can be.
const SEARCH_BUFFER_BYTES: usize = 32 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Grep {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    ignore_case: Option<bool>,
    literal: Option<bool>,
    context: Option<Count>,
    limit: Option<Count>,
}

impl Call for Grep {
    fn spec(_: &Toolbox) -> ToolSpec {
        ToolSpec::new(
            "grep",
            "Find the lines that match a regular expression, as `path:line: text`, leaving out \
             binary files and what git ignores. Lines are cut at 500 characters.",
            json!({
                "type": "object",
                "properties": {
                    "pattern": {"type": "string", "description": "A regular expression in ripgrep's syntax"},
                    "path": {"type": "string", "description": "A file or folder; the workspace by default"},
                    "glob": {"type": "string", "description": "Only files that fit this, like `*.rs` or `src/**/*.rs`"},
                    "ignoreCase": {"type": "boolean", "description": "Treat upper and lower case alike"},
                    "literal": {"type": "boolean", "description": "Take the pattern as plain text"},
                    "context": {"type": "number", "description": "How many lines to add on each side of a match"},
                    "limit": {"type": "number", "description": "The most matches to give; 100 by default"},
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

impl Grep {
    fn search(&self, root: &Admitted, cancel: &CancellationToken) -> Result<ToolResult, ToolError> {
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(self.ignore_case.unwrap_or_default())
            .fixed_strings(self.literal.unwrap_or_default())
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(&self.pattern)
            .map_err(|error| {
                ToolError::Invalid(format!("{error}\nSet literal to search for plain text."))
            })?;
        let context = Count::or(self.context, 0).min(MAX_LINES);
        let mut searcher = SearcherBuilder::new()
            .before_context(context)
            .after_context(context)
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(SEARCH_BUFFER_BYTES))
            .build();
        let globs = self
            .globs(&root.path)
            .map_err(|error| ToolError::Invalid(error.to_string()))?;
        let judge = root
            .toolbox
            .confinement
            .policy()
            .file_judge(&root.toolbox.principal);
        let mut found = Matches {
            limit: Count::or(self.limit, DEFAULT_LIMIT).max(1),
            ..Matches::default()
        };
        let (mut closed_files, mut unreadable) = (0, 0);
        let mut search_file = |path: &Path, found: &mut Matches| {
            let file = exact::open(path, OFlags::RDONLY)?;
            let identity = (&file.metadata()?).into();
            if root.toolbox.is_confined() && !judge.allows_file(path, Access::Read, identity) {
                closed_files += 1;
                return Ok(());
            }
            searcher.search_file(&matcher, &file, found)
        };
        let closed_folders = walk(root, globs, cancel, |entry| {
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                let relative = entry
                    .path()
                    .strip_prefix(&root.path)
                    .ok()
                    .filter(|_| entry.depth() > 0);
                found.file = relative
                    .unwrap_or(entry.file_name().as_ref())
                    .display()
                    .to_string();
                unreadable += usize::from(search_file(entry.path(), &mut found).is_err());
            }
            if found.is_done() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;

        let mut report = found.report;
        if found.count > found.limit {
            report.reached("matchLimitReached", found.limit);
        }
        if found.has_cut_lines {
            report.note(format!(
                "Lines are cut at {LONGEST_LINE} characters; read shows them whole."
            ));
            report.detail("linesTruncated", true);
        }
        closed_note(closed_files + closed_folders)
            .into_iter()
            .for_each(|note| report.note(note));
        if unreadable > 0 {
            report.note(format!("Files that could not be searched: {unreadable}."));
        }
        Ok(report.finish("No line matches."))
    }

    fn globs(&self, root: &Path) -> Result<Override, ignore::Error> {
        let mut globs = OverrideBuilder::new(root);
        if let Some(glob) = &self.glob {
            globs.add(glob.trim_start_matches("./"))?;
        }
        globs.build()
    }
}

#[derive(Default)]
struct Matches {
    report: Report,
    file: String,
    count: usize,
    limit: usize,
    has_cut_lines: bool,
}

impl Matches {
    fn is_done(&self) -> bool {
        self.count > self.limit || self.report.is_full()
    }

    fn push(&mut self, mark: char, number: Option<u64>, line: &[u8]) {
        let line = String::from_utf8_lossy(&line[..line.len().min(8 * LONGEST_LINE)]);
        let line = line.trim_end_matches(['\r', '\n']);
        let cut = line.char_indices().nth(LONGEST_LINE).map(|(end, _)| end);
        self.has_cut_lines |= cut.is_some();
        let (text, more) = cut.map_or((line, ""), |end| (&line[..end], "…"));
        let number = number.unwrap_or_default();
        self.report
            .push(&format!("{}{mark}{number}{mark} {text}{more}", self.file));
    }
}

impl Sink for Matches {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        self.count += 1;
        if self.count <= self.limit {
            self.push(':', line.line_number(), line.bytes());
        }
        Ok(!self.is_done())
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        // Lines that lead up to a match past the limit are of no use without it.
        if self.count < self.limit || *line.kind() == SinkContextKind::After {
            self.push('-', line.line_number(), line.bytes());
        }
        Ok(!self.is_done())
    }
}

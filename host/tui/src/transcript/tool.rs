//! A tool call and its result, or a `!command` and its output.

use std::ops::Range;

use serde_json::Value;

use super::diff;
use crate::keys::Action;
use crate::look::Look;
use crate::text::{self, Row, ansi, gap, label, span};
use crate::theme::Role;

/// The lines shown while output is folded.
const FOLDED_OUTPUT: usize = 6;
const FOLDED_DIFF: usize = 40;
const FOLDED_TITLE: usize = 4;

/// How far a call has got.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Progress {
    #[default]
    Waiting,
    Running,
    Done,
    Failed,
}

/// What is known of a call.
#[derive(Clone, Default)]
pub struct Tool {
    pub id: String,
    pub name: String,
    pub arguments: Value,
    /// The package that provides the tool.
    pub package: Option<String>,
    pub progress: Progress,
    /// How many bytes of the arguments have arrived, while they stream.
    pub streamed: usize,
    pub output: String,
    pub details: Value,
    /// Shown at the right of the title, such as the time taken.
    pub remark: String,
}

impl Tool {
    fn argument(&self, name: &str) -> &str {
        self.arguments[name].as_str().unwrap_or("")
    }

    /// The name of a built-in tool, which has a layout of its own.
    fn builtin(&self) -> &str {
        if self.package.is_none() {
            &self.name
        } else {
            ""
        }
    }

    /// The title, then the body unless a package draws that.
    pub fn rows(&self, with_body: bool, width: usize, look: &Look) -> Vec<Row> {
        let (mark, role, background) = match self.progress {
            Progress::Waiting => ("○", Role::Dim, Role::ToolPendingBg),
            Progress::Running => ("●", Role::Warning, Role::ToolPendingBg),
            Progress::Done => ("✓", Role::Success, Role::ToolSuccessBg),
            Progress::Failed => ("✗", Role::Error, Role::ToolErrorBg),
        };
        let inside = width.saturating_sub(4);
        let mut rows = self.title(inside, look);
        if with_body {
            rows.extend(self.body(inside, look));
        }
        let rows = text::hanging(span(format!(" {mark} "), look.fg(role)), rows);
        rows.into_iter()
            .map(|row| text::fill(row, width, look.theme.bg(background)))
            .collect()
    }

    fn title(&self, width: usize, look: &Look) -> Vec<Row> {
        let name = if self.builtin() == "bash" {
            "$"
        } else {
            &self.name
        };
        let name = label(&format!("{name} "), look.fg(Role::ToolTitle).bold());
        let mut remark = vec![label(&self.remark, look.fg(Role::Dim))];
        if let Some(package) = &self.package {
            remark.push(label(
                &format!(" package {package}"),
                look.fg(Role::CustomMessageLabel),
            ));
        }
        let taken = text::width(&name.content) + text::row_width(&remark) + 2;
        let room = width.saturating_sub(taken).max(8);
        let mut rows = text::paragraph(&self.subject(), look.fg(Role::Accent), room);
        if rows.len() > FOLDED_TITLE && !look.tools_expanded {
            let hidden = rows.split_off(FOLDED_TITLE - 1).len();
            rows.push(folded(hidden, "more", look));
        }
        let first = text::prefixed(name.clone(), rows.first().cloned().unwrap_or_default());
        let rest = text::hanging(name, rows).into_iter().skip(1);
        std::iter::once(text::spread(first, remark, width))
            .chain(rest)
            .collect()
    }

    /// The arguments, in a few words.
    fn subject(&self) -> String {
        let path = self.argument("path");
        match self.builtin() {
            "bash" => self.argument("command").into(),
            "edit" | "write" | "ls" => path.into(),
            "read" => match self.arguments["offset"].as_u64() {
                Some(offset) => format!("{path}:{offset}"),
                None => path.into(),
            },
            "grep" | "find" if path.is_empty() => self.argument("pattern").into(),
            "grep" | "find" => format!("{} in {path}", self.argument("pattern")),
            _ => {
                let arguments = self.arguments.as_object().into_iter().flatten();
                arguments
                    .map(|(name, value)| format!("{name}={value}"))
                    .collect::<Vec<_>>()
                    .join(" ")
            }
        }
    }

    fn body(&self, width: usize, look: &Look) -> Vec<Row> {
        let kind = if self.progress == Progress::Done {
            self.builtin()
        } else {
            ""
        };
        let diff = self.details["diff"].as_str().filter(|_| kind == "edit");
        let source = match kind {
            "read" if !look.tools_expanded => "",
            "write" => self.argument("content"),
            _ => diff.unwrap_or(&self.output),
        };
        let lines: Vec<_> = source.trim_end().lines().collect();
        let most = match diff {
            _ if look.tools_expanded => usize::MAX,
            Some(_) => FOLDED_DIFF,
            None => FOLDED_OUTPUT,
        };
        let hidden = lines.len().saturating_sub(most);
        // A command's last lines matter most.
        let from_end = self.builtin() == "bash";
        let shown: Range<usize> = if from_end {
            hidden..lines.len()
        } else {
            0..lines.len() - hidden
        };
        let mut rows = match diff {
            Some(_) => diff::rows(&lines[shown], width, look),
            None => self.output_rows(kind, &lines[shown], width, look),
        };
        match (hidden, from_end) {
            (0, _) => {}
            (_, true) => rows.insert(0, folded(hidden, "earlier", look)),
            (_, false) => rows.push(folded(hidden, "more", look)),
        }
        rows
    }

    fn output_rows(&self, kind: &str, lines: &[&str], width: usize, look: &Look) -> Vec<Row> {
        let rows: Vec<_> = if matches!(kind, "read" | "write") {
            let language = self
                .argument("path")
                .rsplit(['.', '/'])
                .next()
                .unwrap_or("");
            let code: String = lines.iter().map(|line| ansi::plain(line) + "\n").collect();
            look.highlight(language, &code)
        } else {
            lines
                .iter()
                .map(|line| ansi::styled(line, look.fg(Role::ToolOutput)))
                .collect()
        };
        // The end of a refusal is its hint, which must not be cut off.
        let most = if self.progress == Progress::Failed {
            FOLDED_TITLE
        } else {
            1
        };
        let fit = |row| match (look.tools_expanded, most) {
            (true, _) => text::wrap(row, width),
            (false, 1) => vec![text::clip(row, width)],
            (false, _) => text::wrap(text::clip(row, most * width), width),
        };
        rows.into_iter().flat_map(fit).collect()
    }
}

fn folded(hidden: usize, which: &str, look: &Look) -> Row {
    let lines = text::count(hidden, &format!("{which} line"));
    let mut row = vec![span(format!("… {lines} ·"), look.fg(Role::Dim)), gap(1)];
    row.extend(look.hints(&[(Action::ExpandTools, "to unfold")]));
    row
}

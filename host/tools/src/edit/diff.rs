//! Describes an edit for front ends, in the two forms that Pi's clients draw.

use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, DiffTag, TextDiff};

const CONTEXT_LINES: usize = 4;
/// After this the diff is still right, only no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Details {
    /// Each line has a sign and a line number before it.
    diff: String,
    /// A unified diff.
    patch: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_changed_line: Option<usize>,
}

pub(super) fn describe(path: &str, old: &[u8], new: &[u8]) -> Details {
    let [old, new] = [old, new].map(|bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n"));
    let changes = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(old.as_str(), new.as_str());
    let longest = old.split('\n').count().max(new.split('\n').count());
    let width = longest.to_string().len();
    let gap = format!(" {:width$} ...", "");

    let mut lines = Vec::new();
    let mut shown_until = 0;
    for operation in changes.grouped_ops(CONTEXT_LINES).iter().flatten() {
        if operation.old_range().start > shown_until {
            lines.push(gap.clone());
        }
        shown_until = shown_until.max(operation.old_range().end);
        for change in changes.iter_changes(operation) {
            let (sign, index) = match change.tag() {
                ChangeTag::Equal => (' ', change.old_index()),
                ChangeTag::Delete => ('-', change.old_index()),
                ChangeTag::Insert => ('+', change.new_index()),
            };
            let number = index.unwrap_or_default() + 1;
            let text = change.value().trim_end_matches('\n');
            lines.push(format!("{sign}{number:width$} {text}"));
        }
    }
    if shown_until < changes.old_len() {
        lines.push(gap);
    }
    let mut operations = changes.ops().iter();
    let first_change = operations.find(|operation| operation.tag() != DiffTag::Equal);
    Details {
        diff: lines.join("\n"),
        patch: changes
            .unified_diff()
            .context_radius(CONTEXT_LINES)
            .header(path, path)
            .to_string(),
        first_changed_line: first_change.map(|operation| operation.new_range().start + 1),
    }
}

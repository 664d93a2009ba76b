//! Colours the numbered diff that `edit` reports, and marks the words that changed.

use ratatui::style::Style;
use similar::{ChangeTag, TextDiff};

use crate::look::Look;
use crate::text::{self, Row, ansi, span};
use crate::theme::Role;

/// Longer lines are not compared word by word.
const LONGEST_COMPARED: usize = 500;

/// Lays out lines such as `-12 old` and `+12 new`.
pub fn rows(lines: &[&str], width: usize, look: &Look) -> Vec<Row> {
    let lines: Vec<_> = lines.iter().map(|line| ansi::plain(line)).collect();
    let sign = |index: Option<usize>| index.and_then(|index| lines.get(index)?.chars().next());
    // A removed line and an added one, with no other change beside them.
    let pair_at = |index: usize| {
        (sign(Some(index)), sign(Some(index + 1))) == (Some('-'), Some('+'))
            && sign(index.checked_sub(1)) != Some('-')
            && sign(Some(index + 2)) != Some('+')
    };
    let mut rows = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let (role, partner) = match sign(Some(index)) {
            Some('-') => (Role::ToolDiffRemoved, pair_at(index).then_some(index + 1)),
            Some('+') => (
                Role::ToolDiffAdded,
                index.checked_sub(1).filter(|at| pair_at(*at)),
            ),
            _ => (Role::ToolDiffContext, None),
        };
        let (style, (gutter, code)) = (look.fg(role), split(line));
        let code = match partner.map(|partner| split(&lines[partner]).1) {
            Some(other) if code.len().max(other.len()) < LONGEST_COMPARED => {
                marked(code, other, style)
            }
            _ => vec![span(code, style)],
        };
        let wrapped = text::wrap(code, width.saturating_sub(gutter.len()));
        rows.extend(text::hanging(span(gutter, style), wrapped));
    }
    rows
}

/// The sign and line number, and the code.
fn split(line: &str) -> (&str, &str) {
    let number = line.get(1..).unwrap_or("").trim_start_matches(' ');
    let code = number.trim_start_matches(|character: char| character.is_ascii_digit());
    line.split_at(line.len() - code.strip_prefix(' ').unwrap_or(code).len())
}

fn marked(code: &str, other: &str, style: Style) -> Row {
    let diff = TextDiff::from_words(code, other);
    let mut row = Row::new();
    for change in diff.iter_all_changes() {
        match change.tag() {
            ChangeTag::Equal => text::append(&mut row, change.value(), style),
            ChangeTag::Delete => text::append(&mut row, change.value(), style.bold().underlined()),
            ChangeTag::Insert => {}
        }
    }
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_only_the_changed_word() {
        let look = Look::for_tests();
        let rows = rows(&["- 9 let x = 1;", "+ 9 let x = 2;"], 40, &look);
        let added = look.fg(Role::ToolDiffAdded);
        let changed = span("2;", added.bold().underlined());
        assert_eq!(
            rows[1],
            [span("+ 9 ", added), span("let x = ", added), changed]
        );
    }
}

//! The limits on text passed to the model, and Pi's record of a cut.

use serde::Serialize;

/// The most lines of one result that reach the model.
pub const MAX_LINES: usize = 2000;
/// The most bytes of one result that reach the model.
pub const MAX_BYTES: usize = 50 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Limit {
    Lines,
    Bytes,
}

/// What was kept of a text, and how much there was.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Truncation {
    pub(crate) content: String,
    pub(crate) truncated: bool,
    truncated_by: Option<Limit>,
    pub(crate) total_lines: usize,
    pub(crate) total_bytes: usize,
    pub(crate) output_lines: usize,
    output_bytes: usize,
    pub(crate) last_line_partial: bool,
    pub(crate) first_line_exceeds_limit: bool,
    max_lines: usize,
    max_bytes: usize,
}

impl Truncation {
    /// Keeps whole lines from the start, or the start of a first line that is too long.
    pub(crate) fn head(text: &str, max_lines: usize, max_bytes: usize) -> Self {
        let (length, limit) = fitting(text.split_inclusive('\n'), max_lines, max_bytes);
        let partial = length == 0 && limit.is_some();
        let end = if partial {
            text.floor_char_boundary(max_bytes)
        } else {
            length
        };
        Self {
            first_line_exceeds_limit: partial,
            max_lines,
            max_bytes,
            ..Self::new(text, &text[..end], limit)
        }
    }

    /// Keeps whole lines from the end, or the end of a last line that is too long.
    pub(crate) fn tail(text: &str) -> Self {
        let (length, limit) = fitting(text.split_inclusive('\n').rev(), MAX_LINES, MAX_BYTES);
        let mut start = text.len() - length;
        let partial = limit == Some(Limit::Bytes) && text[start..].trim().is_empty();
        if partial {
            start = text.ceil_char_boundary(text.len() - MAX_BYTES);
        }
        Self {
            last_line_partial: partial,
            ..Self::new(text, &text[start..], limit)
        }
    }

    fn new(text: &str, kept: &str, limit: Option<Limit>) -> Self {
        let content = match limit {
            Some(_) => kept.strip_suffix('\n').unwrap_or(kept),
            None => kept,
        };
        Self {
            content: content.to_owned(),
            truncated: limit.is_some(),
            truncated_by: limit,
            total_lines: text.lines().count(),
            total_bytes: text.len(),
            output_lines: kept.lines().count(),
            output_bytes: content.len(),
            last_line_partial: false,
            first_line_exceeds_limit: false,
            max_lines: MAX_LINES,
            max_bytes: MAX_BYTES,
        }
    }
}

/// The length of the leading `lines` that fit, and the limit that stopped them.
fn fitting<'a>(
    lines: impl Iterator<Item = &'a str>,
    max_lines: usize,
    max_bytes: usize,
) -> (usize, Option<Limit>) {
    let mut length = 0;
    for (index, line) in lines.enumerate() {
        if index == max_lines {
            return (length, Some(Limit::Lines));
        }
        if length + line.len() > max_bytes {
            return (length, Some(Limit::Bytes));
        }
        length += line.len();
    }
    (length, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_at_the_limits_is_whole() {
        for text in [
            "x\n".repeat(MAX_LINES),
            "x".repeat(MAX_BYTES),
            String::new(),
        ] {
            assert_eq!(Truncation::head(&text, MAX_LINES, MAX_BYTES).content, text);
            assert!(!Truncation::tail(&text).truncated);
        }
    }

    #[test]
    fn one_line_too_many_is_dropped_from_the_far_end() {
        let text: String = (0..=MAX_LINES).map(|line| format!("{line}\n")).collect();
        assert!(
            Truncation::head(&text, MAX_LINES, MAX_BYTES)
                .content
                .ends_with("\n1999")
        );
        let tail = Truncation::tail(&text);
        assert!(tail.content.starts_with("1\n2\n"));
        assert_eq!((tail.output_lines, tail.total_lines), (2000, 2001));
        assert_eq!(tail.truncated_by, Some(Limit::Lines));
    }

    #[test]
    fn a_huge_line_is_cut_between_characters() {
        let text = "€".repeat(MAX_BYTES);
        let kept = "€".repeat(MAX_BYTES / 3);
        let (head, tail) = (
            Truncation::head(&text, MAX_LINES, MAX_BYTES),
            Truncation::tail(&text),
        );
        assert!(head.first_line_exceeds_limit && head.content == kept);
        assert!(tail.last_line_partial && tail.content == kept);
    }
}

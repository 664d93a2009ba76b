//! Finds and replaces text in a file's bytes, leaving every other byte as it is.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

/// Characters that a model tends to retype as the plain one that comes first.
const LOOKALIKES: [&str; 4] = [
    "'\u{2018}\u{2019}\u{201a}\u{201b}",
    "\"\u{201c}\u{201d}\u{201e}\u{201f}",
    "-\u{2010}\u{2011}\u{2012}\u{2013}\u{2014}\u{2015}\u{2212}",
    " \u{a0}\u{2002}\u{2003}\u{2007}\u{2009}\u{200a}\u{202f}\u{205f}\u{3000}",
];
const MAX_PATTERN_BYTES: usize = 64 << 20;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Edit {
    old_text: String,
    new_text: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum EditError {
    #[error("`edits` is empty; give at least one replacement")]
    NoEdits,
    #[error("edits[{0}].oldText is empty; use `write` to replace a whole file")]
    Empty(usize),
    #[error("edits[{0}].oldText is too long; quote less of the file")]
    TooLong(usize),
    #[error("edits[{0}].oldText is not in the file; read it again and copy the text exactly")]
    NotFound(usize),
    #[error("edits[{0}].oldText is in the file more than once; quote more of its surroundings")]
    Ambiguous(usize),
    #[error("edits[{0}] and edits[{1}] cover some of the same text; make them one edit")]
    Overlap(usize, usize),
    #[error("the replacements leave the file as it is")]
    Unchanged,
}

struct Replacement {
    index: usize,
    matched: Range<usize>,
    changed: Range<usize>,
    text: String,
}

/// Applies all of `edits`, each matched against `original`, or none.
pub(super) fn apply(original: &[u8], edits: &[Edit]) -> Result<Vec<u8>, EditError> {
    if edits.is_empty() {
        return Err(EditError::NoEdits);
    }
    let located = edits.iter().enumerate();
    let mut replacements = located
        .map(|(index, edit)| locate(original, edit, index))
        .collect::<Result<Vec<_>, _>>()?;
    replacements.sort_by_key(|replacement| replacement.matched.start);
    for [first, second] in replacements.array_windows() {
        if first.matched.end > second.matched.start {
            return Err(EditError::Overlap(first.index, second.index));
        }
    }
    let mut edited = Vec::with_capacity(original.len());
    let mut position = 0;
    for Replacement { changed, text, .. } in replacements {
        edited.extend_from_slice(&original[position..changed.start]);
        edited.extend(
            text.replace('\n', line_ending(original, changed.start))
                .bytes(),
        );
        position = changed.end;
    }
    edited.extend_from_slice(&original[position..]);
    if edited == original {
        return Err(EditError::Unchanged);
    }
    Ok(edited)
}

fn locate(original: &[u8], edit: &Edit, index: usize) -> Result<Replacement, EditError> {
    let [old, new] = [&edit.old_text, &edit.new_text].map(|text| text.replace("\r\n", "\n"));
    if old.is_empty() {
        return Err(EditError::Empty(index));
    }
    // What the edit only quotes is not rewritten, so it keeps bytes the model cannot spell.
    let before = shared_length(old.chars(), new.chars());
    let after = shared_length(old[before..].chars().rev(), new[before..].chars().rev());
    let changed = before..old.len() - after;
    for loose in [false, true] {
        let pattern = pattern(&old, &changed, loose).map_err(|_| EditError::TooLong(index))?;
        let found = pattern.captures(original);
        let Some((whole, part)) = found.and_then(|found| found.get(0).zip(found.get(1))) else {
            continue;
        };
        // A match may begin later in the same line ending, and is then still the same match.
        let blank = original[whole.range()].iter();
        let skipped = blank.take_while(|byte| b" \t\r".contains(byte)).count();
        let next = whole.start() + 1 + if old.starts_with('\n') { skipped } else { 0 };
        if pattern.is_match_at(original, next.min(original.len())) {
            return Err(EditError::Ambiguous(index));
        }
        return Ok(Replacement {
            index,
            matched: whole.range(),
            changed: part.range(),
            text: new[before..new.len() - after].to_owned(),
        });
    }
    Err(EditError::NotFound(index))
}

fn shared_length(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    let shared = one.zip(other).take_while(|(one, other)| one == other);
    shared.map(|(character, _)| character.len_utf8()).sum()
}

/// Matches `text` with either line ending, capturing its `changed` part. A `loose` pattern also
/// forgives blanks at the ends of lines, lookalike punctuation and bytes that are not UTF-8.
fn pattern(text: &str, changed: &Range<usize>, loose: bool) -> Result<Regex, regex::Error> {
    let mut pattern = String::new();
    for (position, character) in text.char_indices().chain([(text.len(), '\0')]) {
        if position == changed.start {
            pattern.push('(');
        }
        if position == changed.end {
            pattern.push(')');
        }
        let rest = &text[position..];
        let lookalikes = LOOKALIKES.iter().find(|set| set.contains(character));
        match (character, lookalikes) {
            _ if rest.is_empty() => {}
            ('\n', _) if loose => pattern.push_str(r"[ \t]*\r?\n"),
            ('\n', _) => pattern.push_str(r"\r?\n"),
            (' ' | '\t', _) if loose && rest.trim_start_matches([' ', '\t']).starts_with('\n') => {}
            ('\u{fffd}', _) if loose => pattern.push_str(r"(?-u:[\x80-\xff]{1,3}?)"),
            (_, Some(set)) if loose => pattern.extend(["[", &regex::escape(set), "]"]),
            _ => pattern.push_str(&regex::escape(character.encode_utf8(&mut [0; 4]))),
        }
    }
    RegexBuilder::new(&pattern)
        .size_limit(MAX_PATTERN_BYTES)
        .build()
}

/// The ending of the line at `position`, or of the one before an unfinished last line.
fn line_ending(bytes: &[u8], position: usize) -> &'static str {
    let feed = memchr::memchr(b'\n', &bytes[position..])
        .map(|offset| position + offset)
        .or_else(|| memchr::memrchr(b'\n', bytes));
    match feed {
        Some(feed) if bytes[..feed].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(original: &[u8], edits: &[(&str, &str)]) -> Result<Vec<u8>, EditError> {
        let edits = edits.iter().map(|(old, new)| Edit {
            old_text: old.to_string(),
            new_text: new.to_string(),
        });
        apply(original, &edits.collect::<Vec<_>>())
    }

    #[test]
    fn a_mark_line_endings_and_foreign_bytes_stay() {
        let original = b"\xef\xbb\xbfone\r\ntwo\ncaf\xe9 = 1\r\nend";
        assert_eq!(
            edited(
                original,
                &[
                    ("one\ntwo", "one\nmore\ntwo"),
                    ("caf\u{fffd} = 1", "caf\u{fffd} = 2")
                ]
            ),
            Ok(b"\xef\xbb\xbfone\r\nmore\ntwo\ncaf\xe9 = 2\r\nend".to_vec())
        );
        assert_eq!(
            edited(b"a\r\nb\r\n", &[("\nb", "\nc\nd")]),
            Ok(b"a\r\nc\r\nd\r\n".to_vec())
        );
    }

    #[test]
    fn a_loose_match_changes_only_what_the_edit_changes() {
        assert_eq!(
            edited(
                "say “hi”  \nx = 1\n".as_bytes(),
                &[("say \"hi\"\nx = 1", "say \"hi\"\nx = 2")]
            ),
            Ok("say “hi”  \nx = 2\n".into())
        );
    }

    #[test]
    fn edits_are_matched_against_the_original_in_any_order() {
        assert_eq!(
            edited(b"a b", &[("b", "a"), ("a", "b")]),
            Ok(b"b a".to_vec())
        );
    }

    #[test]
    fn each_fault_is_named() {
        assert_eq!(edited(b"a", &[]), Err(EditError::NoEdits));
        assert_eq!(edited(b"a", &[("", "b")]), Err(EditError::Empty(0)));
        assert_eq!(
            edited(b"a", &[("a", "b"), (".", "c")]),
            Err(EditError::NotFound(1))
        );
        assert_eq!(edited(b"aaa", &[("aa", "b")]), Err(EditError::Ambiguous(0)));
        assert_eq!(
            edited(b"abc", &[("ab", "x"), ("bc", "y")]),
            Err(EditError::Overlap(0, 1))
        );
        assert_eq!(edited(b"a", &[("a", "a")]), Err(EditError::Unchanged));
    }
}

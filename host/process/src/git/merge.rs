//! Whether a file is what merging known versions of it can give, and holds nothing else.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

type Lines<'a> = Vec<&'a [u8]>;

/// Longer files are not compared, which would take too long.
const MOST_LINES: usize = 5000;
const MARKER_LENGTH: usize = 7;

/// Whether, from one of `versions`, each change that gives `merged` is a change that gives another.
/// Where it has conflicts, that must hold for each side.
pub(super) fn is_merge_of(merged: &[u8], versions: &[Vec<u8>]) -> bool {
    let mut versions: Vec<_> = versions.iter().map(|version| lines(version)).collect();
    versions.retain(|version| version.len() <= MOST_LINES);
    let sides = sides(lines(merged)).filter(|sides| sides.iter().all(|s| s.len() <= MOST_LINES));
    let Some(sides) = sides else { return false };
    versions.iter().any(|base| {
        let known: HashSet<_> = (versions.iter().flat_map(|other| changes(base, other))).collect();
        let mut made = sides.iter().flat_map(|side| changes(base, side));
        made.all(|change| known.contains(&change))
    })
}

fn lines(text: &[u8]) -> Lines<'_> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Each range of `base` that is replaced, with what replaces it.
fn changes<'a>(base: &Lines<'a>, other: &Lines<'a>) -> Vec<(Range<usize>, Lines<'a>)> {
    let steps = capture_diff_slices(Algorithm::Myers, base, other);
    let steps = steps.iter().map(similar::DiffOp::as_tag_tuple);
    let changed = steps.filter(|(tag, ..)| *tag != DiffTag::Equal);
    (changed.map(|(_, old, new)| (old, other[new].to_vec()))).collect()
}

/// The file with every conflict settled for one side, for the base if it is shown, and for the other.
fn sides(lines: Lines<'_>) -> Option<Vec<Lines<'_>>> {
    const OURS: usize = 0;
    const THEIRS: usize = 1;
    const BASE: usize = 2;
    let (mut sides, mut within, mut has_base) = (vec![Lines::new(); 3], None, false);
    for line in lines {
        match (within, marker(line)) {
            (None, Some(b'<')) => within = Some(OURS),
            (Some(OURS), Some(b'|')) => (within, has_base) = (Some(BASE), true),
            (Some(OURS | BASE), Some(b'=')) => within = Some(THEIRS),
            (Some(THEIRS), Some(b'>')) => within = None,
            (Some(side), _) => sides[side].push(line),
            (None, _) => sides.iter_mut().for_each(|side| side.push(line)),
        }
    }
    sides.truncate(if has_base { 3 } else { 2 });
    within.is_none().then_some(sides)
}

/// A marker's label is a branch's name or a commit's subject, which the agent chooses. So it may hold
/// no quote and nothing that a shell acts on.
fn marker(line: &[u8]) -> Option<u8> {
    let (signs, label) = line.split_at_checked(MARKER_LENGTH)?;
    let is_plain =
        |byte: &u8| byte.is_ascii_alphanumeric() || b" ._-/():,+@#!?~^\r\n".contains(byte);
    (signs.iter().all(|sign| *sign == signs[0]) && label.iter().all(is_plain)).then_some(signs[0])
}

#[cfg(test)]
mod tests {
    use super::is_merge_of;

    #[test]
    fn a_merge_holds_only_what_the_versions_do() {
        let versions = [
            "a\nb\nc\nd\n",
            "A\nb\nc\nd\n",
            "a\nb\nc\nD\n",
            "1\nb\nc\nd\n",
        ];
        let versions = versions.map(|text| text.as_bytes().to_vec());
        for (merged, expected) in [
            ("A\nb\nc\nD\n", true),
            (
                "<<<<<<< HEAD\nA\n=======\n1\n>>>>>>> 1a2b (fix: it)\nb\nc\nD\n",
                true,
            ),
            (
                "<<<<<<< a\nA\n||||||| b\na\n=======\n1\n>>>>>>> c\nb\nc\nd\n",
                true,
            ),
            ("A\nb\nrun\nc\nD\n", false),
            ("A\nb\nD\n", false),
            ("D\nb\nc\nA\n", false),
            ("<<<<<<< HEAD\nA\n=======\nrun\n>>>>>>> b\nb\nc\nd\n", false),
            (
                "<<<<<<< a\nA\n||||||| b\nrun\n=======\n1\n>>>>>>> c\nb\nc\nd\n",
                false,
            ),
            (
                "<<<<<<< HEAD\nA\n=======\n1\n>>>>>>> \"; run\nb\nc\nd\n",
                false,
            ),
        ] {
            assert_eq!(
                is_merge_of(merged.as_bytes(), &versions),
                expected,
                "{merged}"
            );
        }
    }
}

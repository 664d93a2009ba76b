//! Where the editor's text falls on the screen.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::text::{self, ansi::TAB};

/// The byte range of each screen row of `content`.
pub fn rows(content: &str, width: usize) -> Vec<Range<usize>> {
    let (mut rows, mut offset) = (Vec::new(), 0);
    for line in content.split('\n') {
        if line.len() <= width && !line.contains('\t') {
            rows.push(offset..offset + line.len());
            offset += line.len() + 1;
            continue;
        }
        let glyphs: Vec<_> = line
            .graphemes(true)
            .map(|glyph| (glyph, cells(glyph)))
            .collect();
        for range in text::breaks(&glyphs, width) {
            let length: usize = glyphs[range].iter().map(|(glyph, _)| glyph.len()).sum();
            rows.push(offset..offset + length);
            offset += length;
        }
        offset += 1;
    }
    rows
}

/// The row and column of a byte offset.
pub fn position(content: &str, rows: &[Range<usize>], offset: usize) -> (usize, usize) {
    let row = rows
        .iter()
        .rposition(|row| row.start <= offset)
        .unwrap_or(0);
    (row, cells(&content[rows[row].start..offset]))
}

/// The byte offset nearest to `column` that is still drawn on `row`.
pub fn offset(content: &str, row: Range<usize>, column: usize) -> usize {
    let wrapped = !matches!(content.as_bytes().get(row.end), None | Some(b'\n'));
    let mut used = 0;
    for (at, glyph) in content[row.clone()].grapheme_indices(true) {
        used += cells(glyph);
        if used > column || (wrapped && at + glyph.len() == row.len()) {
            return row.start + at;
        }
    }
    row.end
}

fn cells(content: &str) -> usize {
    text::width(content) + content.matches('\t').count() * TAB.len()
}

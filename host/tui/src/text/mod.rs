//! Styled rows of text: measuring, wrapping and cutting them by terminal cells.

pub mod ansi;

use std::ops::Range;

pub use pinfold_session::commands::wording::count;
use ratatui::buffer::CellWidth;
use ratatui::style::Style;
use ratatui::text::Span;
use unicode_segmentation::UnicodeSegmentation;

/// Chinese and Japanese never start a line with one of these.
const CLOSING_MARKS: [&str; 9] = ["，", "。", "、", "！", "？", "：", "；", "）", "」"];

/// One line of the screen. Everything is laid out as rows, and only `screen` writes them.
pub type Row = Vec<Span<'static>>;

/// A run of text in one style.
pub fn span(text: impl Into<String>, style: Style) -> Span<'static> {
    Span::styled(text.into(), style)
}

/// That many spaces.
pub fn gap(cells: usize) -> Span<'static> {
    Span::raw(" ".repeat(cells))
}

/// The user-perceived characters of `text` that can be drawn, each with its width in cells.
pub fn glyphs(text: &str) -> Box<dyn Iterator<Item = (&str, usize)> + '_> {
    if is_simple(text) {
        return Box::new((0..text.len()).map(move |at| (&text[at..=at], 1)));
    }
    let printable = text
        .graphemes(true)
        .filter(|glyph| !glyph.contains(char::is_control));
    let measured = printable.map(|glyph| (glyph, usize::from(glyph.cell_width())));
    Box::new(measured.filter(|(_, cells)| *cells > 0))
}

fn is_simple(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// How many cells `text` takes.
pub fn width(text: &str) -> usize {
    if is_simple(text) {
        return text.len();
    }
    glyphs(text).map(|(_, cells)| cells).sum()
}

/// How many cells `row` takes.
pub fn row_width(row: &[Span]) -> usize {
    row.iter().map(|span| width(&span.content)).sum()
}

/// The text of `row`, without its styles.
pub fn contents(row: &[Span]) -> String {
    row.iter().map(|span| &*span.content).collect()
}

/// Adds `text` to `row`, joining it to the last span if the styles match.
pub fn append(row: &mut Row, text: &str, style: Style) {
    match row.last_mut() {
        Some(last) if last.style == style => last.content.to_mut().push_str(text),
        _ => row.push(span(text, style)),
    }
}

/// Where to break glyphs into rows of `limit` cells: after a space or beside a wide glyph if
/// there is one, and otherwise inside the word. A row keeps the space that ends it.
pub fn breaks(glyphs: &[(&str, usize)], limit: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut used, mut candidate, mut worded) = (0, 0, 0, false);
    for (index, &(glyph, cells)) in glyphs.iter().enumerate() {
        let blank = glyph == " ";
        let may_start = !blank && !CLOSING_MARKS.contains(&glyph);
        if worded && may_start && (cells > 1 || matches!(glyphs[index - 1], (" ", _) | (_, 2..))) {
            candidate = index;
        }
        if used + cells > limit + usize::from(blank) && index > start {
            let end = if candidate > start && !blank {
                candidate
            } else {
                index
            };
            rows.push(start..end);
            start = end;
            used = glyphs[end..index].iter().map(|(_, cells)| cells).sum();
        }
        used += cells;
        worded |= !blank;
    }
    rows.push(start..glyphs.len());
    rows
}

/// Wraps `row` to `limit` cells.
pub fn wrap(row: Row, limit: usize) -> Vec<Row> {
    if row_width(&row) <= limit {
        return vec![row];
    }
    let (all, styles): (Vec<_>, Vec<_>) = row
        .iter()
        .flat_map(|span| glyphs(&span.content).map(|glyph| (glyph, span.style)))
        .unzip();
    let build = |mut range: Range<usize>| {
        if range.end > range.start && all[range.end - 1].0 == " " {
            range.end -= 1;
        }
        let mut piece = Row::new();
        range.for_each(|index| append(&mut piece, all[index].0, styles[index]));
        piece
    };
    breaks(&all, limit.max(2)).into_iter().map(build).collect()
}

/// Untrusted text in one style, wrapped to `limit` cells.
pub fn paragraph(text: &str, style: Style, limit: usize) -> Vec<Row> {
    let text = ansi::plain(text);
    text.lines()
        .flat_map(|line| wrap(vec![span(line, style)], limit))
        .collect()
}

/// Untrusted text on a single line.
pub fn label(text: &str, style: Style) -> Span<'static> {
    span(ansi::plain(text).replace('\n', " "), style)
}

/// The glyphs of `row` that start within `columns`.
pub fn slice(row: &[Span], columns: Range<usize>) -> Row {
    let (mut piece, mut column) = (Row::new(), 0);
    for span in row {
        for (glyph, cells) in glyphs(&span.content) {
            if column >= columns.end {
                return piece;
            }
            if column >= columns.start {
                append(&mut piece, glyph, span.style);
            }
            column += cells;
        }
    }
    piece
}

/// Cuts `row` to `limit` cells, ending it with an ellipsis if anything was lost.
pub fn clip(row: Row, limit: usize) -> Row {
    if row_width(&row) <= limit {
        return row;
    }
    let mut piece = slice(&row, 0..limit.saturating_sub(1));
    if row_width(&piece) >= limit {
        piece = slice(&row, 0..limit.saturating_sub(2));
    }
    let style = piece.last().map(|span| span.style).unwrap_or_default();
    append(&mut piece, "…", style);
    piece
}

/// Pads `row` to `cells` and puts `base` under all of it.
pub fn fill(mut row: Row, cells: usize, base: Style) -> Row {
    row.push(gap(cells.saturating_sub(row_width(&row))));
    row.iter_mut()
        .for_each(|span| span.style = base.patch(span.style));
    row
}

/// Puts `style` over the given columns of `row`.
pub fn restyle(row: &[Span], columns: Range<usize>, style: Style) -> Row {
    let mut result = slice(row, 0..columns.start);
    result.extend(
        slice(row, columns.clone())
            .into_iter()
            .map(|span| span.patch_style(style)),
    );
    result.extend(slice(row, columns.end..usize::MAX));
    result
}

/// `row` with `prefix` before it.
pub fn prefixed(prefix: Span<'static>, mut row: Row) -> Row {
    row.insert(0, prefix);
    row
}

/// `rows` with `marker` before the first, and the others lined up under it.
pub fn hanging(marker: Span<'static>, rows: Vec<Row>) -> Vec<Row> {
    let indent = std::iter::repeat(gap(width(&marker.content)));
    let prefixes = std::iter::once(marker).chain(indent);
    prefixes
        .zip(rows)
        .map(|(prefix, row)| prefixed(prefix, row))
        .collect()
}

/// `left` and `right` at the two ends of `cells`. The left gives way first.
pub fn spread(left: Row, right: Row, cells: usize) -> Row {
    let right = clip(right, cells);
    let room = cells.saturating_sub(row_width(&right));
    let mut row = if room > 2 {
        clip(left, room - 2)
    } else {
        Row::new()
    };
    row.push(gap(room.saturating_sub(row_width(&row))));
    row.extend(right);
    row
}

/// A horizontal line of `cells`, made of `stroke`, with `title` set into it.
pub fn rule(stroke: &str, title: Row, cells: usize, style: Style) -> Row {
    let mut row = Row::new();
    if !title.is_empty() {
        row.push(span(format!("{stroke}{stroke} "), style));
        row.extend(clip(title, cells.saturating_sub(4)));
        row.push(gap(1));
    }
    row.push(span(
        stroke.repeat(cells.saturating_sub(row_width(&row))),
        style,
    ));
    row
}

/// `rows` inside a border of four corners and two strokes, with `title` set into its top.
pub fn boxed(
    strokes: [&str; 6],
    title: Row,
    rows: Vec<Row>,
    cells: usize,
    style: Style,
) -> Vec<Row> {
    let [top_left, top_right, bottom_left, bottom_right, across, side] = strokes;
    let (between, inside) = (cells.saturating_sub(2), cells.saturating_sub(4));
    let edged = |left: &str, mut row: Row, right: &str| {
        row.push(span(right, style));
        prefixed(span(left, style), row)
    };
    let mut result = vec![edged(
        top_left,
        rule(across, title, between, style),
        top_right,
    )];
    for row in rows {
        let row = fill(prefixed(gap(1), clip(row, inside)), between, Style::new());
        result.push(edged(side, row, side));
    }
    result.push(edged(
        bottom_left,
        rule(across, Row::new(), between, style),
        bottom_right,
    ));
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, limit: usize) -> Vec<String> {
        paragraph(text, Style::new(), limit)
            .iter()
            .map(|row| contents(row))
            .collect()
    }

    #[test]
    fn wraps_at_spaces_then_inside_words() {
        assert_eq!(wrapped("one two three", 7), ["one two", "three"]);
        assert_eq!(wrapped("a abcdefghij", 4), ["a", "abcd", "efgh", "ij"]);
        assert_eq!(wrapped("  abcdef", 4), ["  ab", "cdef"]);
    }

    #[test]
    fn never_splits_or_overflows_with_wide_glyphs() {
        assert_eq!(wrapped("你好世界👨‍👩‍👧!", 5), ["你好", "世界", "👨‍👩‍👧!"]);
        assert_eq!(wrapped("你好。", 4), ["你", "好。"]);
        assert_eq!(contents(&clip(vec![Span::raw("你好世界")], 4)), "你…");
    }
}

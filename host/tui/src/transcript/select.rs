//! Selecting text of the transcript, by the mouse or by a search.

use std::ops::Range;

use ratatui::style::Style;

use super::{Mark, Point, Transcript};
use crate::look::Look;
use crate::text::{self, Row};

impl Transcript {
    fn mark_at(&self, row: usize, column: usize) -> Option<Mark> {
        Some((*self.visible.get(row).or(self.visible.last())?, column))
    }

    /// Starts a selection at a cell of the screen, if the transcript is there.
    pub fn press(&mut self, row: usize, column: usize) {
        let mark = self.mark_at(row, column).filter(|_| row < self.height);
        self.selection = mark.map(|mark| mark..mark);
    }

    /// Extends the selection to a cell of the screen, scrolling at the edges.
    pub fn drag(&mut self, row: usize, column: usize, look: &Look) {
        let (Some(mark), Some(selection)) = (self.mark_at(row, column), &mut self.selection) else {
            return;
        };
        selection.end = mark;
        if row == 0 {
            self.scroll(-1, look);
        } else if row >= self.height {
            self.scroll(1, look);
        }
    }

    /// Drops the selection.
    pub fn deselect(&mut self) {
        self.selection = None;
    }

    /// The first and last selected cells.
    fn ends(&self) -> Option<(Mark, Mark)> {
        let Range { start, end } = self.selection.clone()?;
        Some((start.min(end), start.max(end)))
    }

    fn selected_columns(&self, point: Point) -> Option<Range<usize>> {
        let (first, last) = self
            .ends()
            .filter(|(first, last)| (first.0..=last.0).contains(&point))?;
        let end = if point == last.0 {
            last.1 + 1
        } else {
            self.width
        };
        Some(if point == first.0 { first.1.max(1) } else { 1 }..end)
    }

    pub(super) fn marked(&self, point: Point, row: Row) -> Row {
        match self.selected_columns(point) {
            Some(columns) => text::restyle(&row, columns, Style::new().reversed()),
            None => row,
        }
    }

    /// The selected text, without the margin. A mere click selects nothing.
    pub fn selected_text(&mut self, look: &Look) -> Option<String> {
        let (first, last) = self.ends().filter(|(first, last)| first != last)?;
        let (mut point, mut lines) = (first.0, Vec::new());
        while point <= last.0 {
            let columns = self.selected_columns(point)?;
            let row = self.rows(point.entry, look).get(point.row)?;
            lines.push(
                text::contents(&text::slice(row, columns))
                    .trim_end()
                    .to_owned(),
            );
            point = self.forward(point, 1, look);
        }
        Some(lines.join("\n"))
    }

    /// Selects and shows the next row that holds `query`, starting from the selection or else from
    /// the end. Returns whether there is one.
    pub fn find(&mut self, query: &str, backward: bool, look: &Look) -> bool {
        let query = query.to_ascii_lowercase();
        let end = Point {
            entry: self.slots.len(),
            row: 0,
        };
        let from = self.ends().map_or(end, |(first, _)| first.0);
        let entries: Box<dyn Iterator<Item = usize>> = match backward {
            true => Box::new((0..end.entry.min(from.entry + 1)).rev()),
            false => Box::new(from.entry..end.entry),
        };
        for entry in entries {
            if query.is_empty() || !self.slots[entry].entry.mentions(&query) {
                continue;
            }
            let rows = self.rows(entry, look).iter().enumerate();
            let mut matches = rows.filter_map(|(row, spans)| {
                let line = text::contents(spans).to_ascii_lowercase();
                Some((
                    Point { entry, row },
                    text::width(&line[..line.find(&query)?]),
                ))
            });
            let found = match backward {
                true => matches.rfind(|(point, _)| *point < from),
                false => matches.find(|(point, _)| *point > from),
            };
            if let Some((point, column)) = found {
                let last = column + text::width(&query).saturating_sub(1);
                self.selection = Some((point, column)..(point, last));
                self.top = Some(self.back(point, self.height / 2, look));
                return true;
            }
        }
        false
    }
}

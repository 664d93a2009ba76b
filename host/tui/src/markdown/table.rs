//! Markdown tables, with cells wrapped to fit the screen.

use pulldown_cmark::Alignment;
use ratatui::style::Style;

use crate::text::{self, Row, gap, span};

/// The narrowest that a column is made before the grid is given up.
const NARROWEST: usize = 4;

/// The cells of a table, in reading order.
pub struct Table {
    alignments: Vec<Alignment>,
    cells: Vec<Row>,
}

impl Table {
    /// An empty table with a column for each alignment.
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self {
            alignments,
            cells: Vec::new(),
        }
    }

    /// Adds the next cell.
    pub fn push(&mut self, cell: Row) {
        self.cells.push(cell);
    }

    /// The table as a grid, or cell under cell where no grid fits in `width`.
    pub fn rows(self, width: usize, border: Style) -> Vec<Row> {
        let Some(widths) = self.column_widths(width) else {
            let records = self.cells.chunks(self.alignments.len().max(1));
            let divided = records.flat_map(|cells| cells.iter().cloned().chain([Row::new()]));
            return divided.flat_map(|cell| text::wrap(cell, width)).collect();
        };
        let line = |left: &str, middle: &str, right: &str| {
            let strokes: Vec<_> = widths.iter().map(|cells| "─".repeat(cells + 2)).collect();
            vec![span(
                format!("{left}{}{right}", strokes.join(middle)),
                border,
            )]
        };
        let mut rows = vec![line("┌", "┬", "┐")];
        for (index, cells) in self.cells.chunks(widths.len()).enumerate() {
            if index == 1 {
                rows.push(line("├", "┼", "┤"));
            }
            rows.extend(self.record(cells, &widths, border));
        }
        rows.push(line("└", "┴", "┘"));
        rows
    }

    fn column_widths(&self, width: usize) -> Option<Vec<usize>> {
        let columns = self.alignments.len();
        let room = width.checked_sub(3 * columns + 1).filter(|_| columns > 0)?;
        let mut widths = vec![1; columns];
        for (index, cell) in self.cells.iter().enumerate() {
            let widest = &mut widths[index % columns];
            *widest = text::row_width(cell).min(width).max(*widest);
        }
        while widths.iter().sum::<usize>() > room {
            *widths
                .iter_mut()
                .max()
                .filter(|widest| **widest > NARROWEST)? -= 1;
        }
        Some(widths)
    }

    fn record(&self, cells: &[Row], widths: &[usize], border: Style) -> Vec<Row> {
        let wrapped = cells
            .iter()
            .zip(widths)
            .map(|(cell, width)| text::wrap(cell.clone(), *width));
        let wrapped: Vec<_> = wrapped.collect();
        let mut rows =
            vec![vec![span("│", border)]; wrapped.iter().map(Vec::len).max().unwrap_or(0)];
        for ((lines, width), alignment) in wrapped.into_iter().zip(widths).zip(&self.alignments) {
            let lines = lines.into_iter().chain(std::iter::repeat(Row::new()));
            for (row, line) in rows.iter_mut().zip(lines) {
                let spare = width.saturating_sub(text::row_width(&line));
                let before = match alignment {
                    Alignment::Right => spare,
                    Alignment::Center => spare / 2,
                    Alignment::Left | Alignment::None => 0,
                };
                row.push(gap(before + 1));
                row.extend(line);
                row.extend([gap(spare - before + 1), span("│", border)]);
            }
        }
        rows
    }
}

//! The one place where text reaches the terminal. It writes printable characters cell by cell,
//! so nothing in a row can act as an escape code.

use std::io;

use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::queue;
use crossterm::terminal::{BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Cell;

use crate::editor::View;
use crate::text::{self, Row};
use crate::theme::Depth;

/// Draws frames, writing only the rows that differ from the last.
pub struct Painter {
    depth: Depth,
    previous: View,
}

impl Painter {
    /// A painter for a terminal with that many colours.
    pub fn new(depth: Depth) -> Self {
        Self {
            depth,
            previous: View::default(),
        }
    }

    /// Makes the next frame draw every row.
    pub fn forget(&mut self) {
        self.previous = View::default();
    }

    /// Draws `frame`, which has a row for each of the terminal's.
    pub fn paint(&mut self, frame: View, width: u16) -> io::Result<()> {
        if (&frame.rows, frame.cursor) == (&self.previous.rows, self.previous.cursor) {
            return Ok(());
        }
        let mut output = Vec::new();
        queue!(output, BeginSynchronizedUpdate, Hide)?;
        for (y, row) in (0u16..).zip(&frame.rows) {
            if self.previous.rows.get(usize::from(y)) != Some(row) {
                queue!(output, MoveTo(0, y), Clear(ClearType::UntilNewLine))?;
                let cells = self.cells(row, width);
                let placed = cells.iter().map(|(x, cell)| (*x, y, cell));
                CrosstermBackend::new(&mut output).draw(placed)?;
            }
        }
        if let Some((row, column)) = frame.cursor {
            queue!(output, MoveTo(column as u16, row as u16), Show)?;
        }
        queue!(output, EndSynchronizedUpdate)?;
        self.previous = frame;
        super::write(&output)
    }

    fn cells(&self, row: &Row, width: u16) -> Vec<(u16, Cell)> {
        let (mut cells, mut x) = (Vec::new(), 0);
        for span in row {
            let mut cell = Cell::EMPTY;
            cell.set_style(span.style);
            (cell.fg, cell.bg) = (self.depth.fit(cell.fg), self.depth.fit(cell.bg));
            for (glyph, size) in text::glyphs(&span.content) {
                if x + size > usize::from(width) {
                    return cells;
                }
                cells.push((x as u16, cell.set_symbol(glyph).clone()));
                x += size;
            }
        }
        cells
    }
}

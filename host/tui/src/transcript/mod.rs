//! The conversation on screen. Only entries in view are laid out, and each only when it changes,
//! so a frame costs the same however long the session is.

mod diff;
mod entry;
mod feed;
mod select;
mod tool;

use std::ops::Range;

use pinfold_extensions::Rendered;

pub use entry::Entry;
pub use feed::{Feed, as_typed, shell};
pub use tool::{Progress, Tool};

use crate::look::Look;
use crate::text::Row;

/// A row of an entry. Positions are kept so, since counting rows would lay everything out.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    entry: usize,
    row: usize,
}

/// A place in the text: a row and a column.
type Mark = (Point, usize);

struct Slot {
    entry: Entry,
    drawing: Option<Rendered>,
    /// The last request for a drawing. Answers to earlier ones are stale.
    request: u64,
    rows: Vec<Row>,
    /// The `epoch` at which `rows` were laid out, or 0.
    epoch: u64,
    /// The entry is the same, but syntax colours or a drawing have arrived for it.
    retouched: bool,
}

/// Identifies a request for a package's drawing of an entry.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub entry: usize,
    request: u64,
}

/// The entries, and the part of them in view.
#[derive(Default)]
pub struct Transcript {
    slots: Vec<Slot>,
    /// The first row in view, or `None` while following the end.
    top: Option<Point>,
    width: usize,
    height: usize,
    /// Grows whenever every layout goes stale.
    epoch: u64,
    requests: u64,
    tickets: Vec<Ticket>,
    /// The entries that wait for syntax colours.
    uncoloured: Vec<usize>,
    /// The rows last drawn.
    visible: Vec<Point>,
    /// Where a drag or a match starts and ends; it may run backward.
    selection: Option<Range<Mark>>,
}

impl Transcript {
    /// Adds an entry and returns its index.
    pub fn push(&mut self, entry: Entry) -> usize {
        let rows = Vec::new();
        self.slots.push(Slot {
            entry,
            drawing: None,
            request: 0,
            rows,
            epoch: 0,
            retouched: false,
        });
        self.slots.len() - 1
    }

    /// The entry at `index`.
    pub fn get(&self, index: usize) -> Option<&Entry> {
        self.slots.get(index).map(|slot| &slot.entry)
    }

    /// The entry at `index`, which will be laid out again.
    pub fn change(&mut self, index: usize) -> Option<&mut Entry> {
        let slot = self.slots.get_mut(index)?;
        slot.epoch = 0;
        Some(&mut slot.entry)
    }

    /// Removes every entry.
    pub fn clear(&mut self) {
        *self = Self {
            requests: self.requests,
            ..Self::default()
        };
    }

    /// Lays everything out again, as after a change of theme or folding.
    pub fn invalidate(&mut self) {
        self.epoch += 1;
        self.selection = None;
    }

    /// Has packages draw again what is in view.
    pub fn redraw_visible(&mut self) {
        for point in &self.visible {
            let slot = &mut self.slots[point.entry];
            if slot.drawing.is_some() {
                slot.epoch = 0;
            }
        }
    }

    /// Lays out again the entries that were waiting for syntax colours.
    pub fn recolour(&mut self) {
        for index in std::mem::take(&mut self.uncoloured) {
            self.slots[index].retouched = true;
        }
    }

    /// The entries laid out since the last call that a package may want to draw.
    pub fn take_tickets(&mut self) -> Vec<Ticket> {
        std::mem::take(&mut self.tickets)
    }

    /// Takes a package's answer to `ticket`.
    pub fn set_drawing(&mut self, ticket: Ticket, drawing: Option<Rendered>) {
        let slot = self
            .slots
            .get_mut(ticket.entry)
            .filter(|slot| slot.request == ticket.request);
        if let Some(slot) = slot.filter(|slot| slot.drawing.is_some() || drawing.is_some()) {
            slot.drawing = drawing;
            slot.retouched = true;
        }
    }

    fn rows(&mut self, index: usize, look: &Look) -> &[Row] {
        let Some(slot) = self.slots.get_mut(index) else {
            return &[];
        };
        let changed = slot.epoch != self.epoch + 1;
        if changed && slot.entry.is_for_packages(look) {
            self.requests += 1;
            slot.request = self.requests;
            self.tickets.push(Ticket {
                entry: index,
                request: slot.request,
            });
        }
        slot.drawing.take_if(|_| !slot.entry.is_for_packages(look));
        if std::mem::take(&mut slot.retouched) || changed {
            slot.epoch = self.epoch + 1;
            slot.rows = slot.entry.rows(slot.drawing.as_ref(), self.width, look);
            if !slot.rows.is_empty() {
                slot.rows.push(Row::new());
            }
            if look.highlighter.take_missed() {
                self.uncoloured.push(index);
            }
        }
        &slot.rows
    }

    fn back(&mut self, mut point: Point, mut rows: usize, look: &Look) -> Point {
        while rows > point.row && point.entry > 0 {
            rows -= point.row;
            point.entry -= 1;
            point.row = self.rows(point.entry, look).len();
        }
        Point {
            row: point.row.saturating_sub(rows),
            ..point
        }
    }

    fn forward(&mut self, mut point: Point, rows: usize, look: &Look) -> Point {
        point.row += rows;
        while point.entry < self.slots.len() {
            let Some(past) = point.row.checked_sub(self.rows(point.entry, look).len()) else {
                break;
            };
            point = Point {
                entry: point.entry + 1,
                row: past,
            };
        }
        point
    }

    /// The first row in view. On reaching the end, it follows again.
    fn first(&mut self, look: &Look) -> Point {
        let last_page = self.back(
            Point {
                entry: self.slots.len(),
                row: 0,
            },
            self.height,
            look,
        );
        self.top = self.top.filter(|top| *top < last_page);
        let top = self.top.unwrap_or(last_page);
        // Folding may have made the entry shorter.
        Point {
            row: top.row.min(self.rows(top.entry, look).len()),
            ..top
        }
    }

    /// Moves the view by that many rows; negative is up.
    pub fn scroll(&mut self, rows: isize, look: &Look) {
        let first = self.first(look);
        self.top = Some(match usize::try_from(rows) {
            Ok(down) => self.forward(first, down, look),
            Err(_) => self.back(first, rows.unsigned_abs(), look),
        });
    }

    /// The rows in a page, less a few kept for orientation.
    pub fn page(&self) -> isize {
        self.height.saturating_sub(2).max(1).cast_signed()
    }

    /// Goes to the very start.
    pub fn go_to_top(&mut self) {
        self.top = Some(Point::default());
    }

    /// Goes to the end and stays there.
    pub fn follow(&mut self) {
        self.top = None;
    }

    /// Whether the end is in view.
    pub fn is_following(&self) -> bool {
        self.top.is_none()
    }

    /// Goes to the user's next or previous message.
    pub fn go_to_prompt(&mut self, forward: bool, look: &Look) {
        let first = self.first(look);
        let prompts = self.slots.iter().enumerate();
        let mut prompts = prompts
            .filter(|(_, slot)| matches!(slot.entry, Entry::Prompt { .. }))
            .map(|(entry, _)| Point { entry, row: 0 });
        self.top = match forward {
            true => prompts.find(|prompt| *prompt > first),
            false => prompts
                .rfind(|prompt| *prompt < first)
                .or(Some(Point::default())),
        };
    }

    /// Exactly `height` rows.
    pub fn view(&mut self, width: usize, height: usize, look: &Look) -> Vec<Row> {
        if width != self.width {
            self.invalidate();
        }
        (self.width, self.height) = (width, height);
        let mut point = self.first(look);
        let mut rows = Vec::with_capacity(height);
        self.visible.clear();
        while rows.len() < height {
            point = self.forward(point, 0, look);
            let Some(row) = self.rows(point.entry, look).get(point.row).cloned() else {
                break;
            };
            rows.push(self.marked(point, row));
            self.visible.push(point);
            point.row += 1;
        }
        rows.resize(height, Row::new());
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::contents;

    fn long() -> (Transcript, Look) {
        let mut transcript = Transcript::default();
        for number in 0..1_000 {
            transcript.push(Entry::Answer(format!("answer {number}")));
        }
        (transcript, Look::for_tests())
    }

    fn first_row(transcript: &mut Transcript, look: &Look) -> String {
        contents(&transcript.view(20, 4, look)[0])
    }

    #[test]
    fn lays_out_only_what_is_in_view() {
        let (mut transcript, look) = long();
        assert_eq!(first_row(&mut transcript, &look), " answer 998");
        assert_eq!(
            transcript
                .slots
                .iter()
                .filter(|slot| slot.epoch > 0)
                .count(),
            2
        );
    }

    #[test]
    fn stays_put_while_scrolled_up_and_follows_again_at_the_end() {
        let (mut transcript, look) = long();
        first_row(&mut transcript, &look);
        transcript.scroll(-4, &look);
        transcript.push(Entry::Answer("new".into()));
        assert_eq!(first_row(&mut transcript, &look), " answer 996");
        transcript.scroll(100, &look);
        assert_eq!(first_row(&mut transcript, &look), " answer 999");
        assert!(transcript.is_following());
    }
}

//! The multi-line editor: Emacs keys, history, a kill ring and folded pastes.

mod buffer;
pub mod external;
mod layout;

use std::ops::Range;

use crossterm::event::KeyEvent;
use ratatui::style::Style;

use crate::keys::{self, Action, Bindings};
use crate::text::{self, Row, ansi::TAB, span};
use buffer::Buffer;

/// A paste with more lines or bytes than these is shown as a short marker.
const FOLD_LINES: usize = 10;
const FOLD_BYTES: usize = 1_000;

/// Rows to draw, and the cursor's row and column among them.
#[derive(Default)]
pub struct View {
    pub rows: Vec<Row>,
    pub cursor: Option<(usize, usize)>,
}

impl View {
    /// Adds `other` below. Its cursor, if it has one, wins.
    pub fn stack(&mut self, other: Self) {
        let cursor = other
            .cursor
            .map(|(row, column)| (row + self.rows.len(), column));
        self.cursor = cursor.or(self.cursor);
        self.rows.extend(other.rows);
    }
}

/// What the previous key did, where the next one builds on it.
#[derive(Default)]
enum Last {
    #[default]
    Other,
    Kill,
    Yank(Range<usize>),
    Vertical {
        column: usize,
    },
    Jump {
        forward: bool,
    },
}

/// A field of text.
#[derive(Default)]
pub struct Editor {
    buffer: Buffer,
    history: Vec<String>,
    /// The history entry being shown, and the draft that it displaced.
    browsing: Option<(usize, String)>,
    kills: Vec<String>,
    /// Each folded paste's marker and text.
    pastes: Vec<(String, String)>,
    last: Last,
    width: usize,
    scroll: usize,
    /// Draws dots in place of the text.
    pub secret: bool,
}

impl Editor {
    /// The text before the cursor, as shown.
    pub fn before_cursor(&self) -> &str {
        &self.buffer.text()[..self.buffer.cursor()]
    }

    /// The text as shown, with pastes folded.
    pub fn shown(&self) -> &str {
        self.buffer.text()
    }

    /// The text, with pastes in full.
    pub fn text(&self) -> String {
        let shown = self.shown().to_owned();
        self.pastes
            .iter()
            .fold(shown, |text, (marker, paste)| text.replace(marker, paste))
    }

    /// Whether there is no text.
    pub fn is_empty(&self) -> bool {
        self.shown().is_empty()
    }

    /// Replaces all of the text. Undo brings the old text back.
    pub fn set(&mut self, text: &str) {
        self.replace(0..self.shown().len(), text);
    }

    /// Replaces a range of the text as shown.
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        self.last = Last::Other;
        self.buffer.replace(range, &normalized(text));
    }

    /// Puts `text` back before whatever has been typed since.
    pub fn restore(&mut self, text: &str) {
        let separator = if self.is_empty() || text.is_empty() {
            ""
        } else {
            "\n\n"
        };
        self.set(&format!("{text}{separator}{}", self.shown()));
    }

    /// Empties the editor into its history, and returns the text.
    pub fn take(&mut self) -> String {
        let text = self.text().trim().to_owned();
        self.remember(&text);
        self.set("");
        // A draft that history displaced comes back.
        if let Some((_, draft)) = self.browsing.take() {
            self.set(&draft);
        }
        text
    }

    /// Adds an entry to the history.
    pub fn remember(&mut self, text: &str) {
        if !text.is_empty() && self.history.last().is_none_or(|last| last != text) {
            self.history.push(text.to_owned());
        }
    }

    /// Inserts pasted text, as a marker if it is long.
    pub fn paste(&mut self, text: &str) {
        let mut text = normalized(text);
        let lines = text.lines().count();
        if lines > FOLD_LINES || text.len() > FOLD_BYTES {
            let marker = format!(
                "[paste #{}, {}]",
                self.pastes.len() + 1,
                text::count(lines, "line")
            );
            self.pastes
                .push((marker.clone(), std::mem::replace(&mut text, marker)));
        }
        self.replace(self.buffer.cursor()..self.buffer.cursor(), &text);
    }

    /// Applies an editing key. Other keys do nothing.
    pub fn key(&mut self, key: KeyEvent, bindings: &Bindings) {
        let last = std::mem::take(&mut self.last);
        match (
            bindings.find(key, keys::EDITING),
            keys::character(key),
            &last,
        ) {
            (Some(action), ..) => self.act(action, last),
            (None, Some(target), Last::Jump { forward }) => self.jump(target, *forward),
            (None, Some(character), _) => self.buffer.type_character(character),
            (None, None, _) => {}
        }
    }

    fn act(&mut self, action: Action, last: Last) {
        let (buffer, cursor) = (&self.buffer, self.buffer.cursor());
        match action {
            Action::Left => self.buffer.move_to(self.left()),
            Action::Right => self.buffer.move_to(self.right()),
            Action::WordLeft => self.buffer.move_to(buffer.word_left()),
            Action::WordRight => self.buffer.move_to(buffer.word_right()),
            Action::LineStart => self.buffer.move_to(buffer.line_start()),
            Action::LineEnd => self.buffer.move_to(buffer.line_end()),
            Action::Up => self.vertical(-1, &last),
            Action::Down => self.vertical(1, &last),
            Action::HistoryPrevious => self.browse(-1),
            Action::HistoryNext => self.browse(1),
            Action::JumpForward => self.last = Last::Jump { forward: true },
            Action::JumpBackward => self.last = Last::Jump { forward: false },
            Action::Backspace => self.replace(self.left()..cursor, ""),
            Action::Delete => self.replace(cursor..self.right(), ""),
            Action::KillWordLeft => self.kill(buffer.word_left()..cursor, &last),
            Action::KillWordRight => self.kill(cursor..buffer.word_right(), &last),
            Action::KillToStart => self.kill(buffer.line_start().min(buffer.left())..cursor, &last),
            Action::KillToEnd => self.kill(cursor..buffer.line_end().max(buffer.right()), &last),
            Action::Yank => self.yank(cursor..cursor),
            Action::YankPop => {
                if let Last::Yank(range) = last {
                    self.kills.rotate_right(1);
                    self.yank(range);
                }
            }
            Action::Undo => self.buffer.undo(),
            Action::NewLine => self.buffer.type_character('\n'),
            _ => {}
        }
    }

    /// One step back, where a paste's marker is one step.
    fn left(&self) -> usize {
        let marker = self
            .pastes
            .iter()
            .find(|(marker, _)| self.before_cursor().ends_with(marker));
        marker.map_or(self.buffer.left(), |(marker, _)| {
            self.buffer.cursor() - marker.len()
        })
    }

    fn right(&self) -> usize {
        let after = &self.shown()[self.buffer.cursor()..];
        let marker = self
            .pastes
            .iter()
            .find(|(marker, _)| after.starts_with(marker));
        marker.map_or(self.buffer.right(), |(marker, _)| {
            self.buffer.cursor() + marker.len()
        })
    }

    fn jump(&mut self, target: char, forward: bool) {
        let from = self.buffer.right();
        let found = match forward {
            true => self.shown()[from..].find(target).map(|at| from + at),
            false => self.before_cursor().rfind(target),
        };
        self.buffer.move_to(found.unwrap_or(self.buffer.cursor()));
    }

    fn kill(&mut self, range: Range<usize>, last: &Last) {
        let backward = range.start < self.buffer.cursor();
        let killed = self.buffer.replace(range, "");
        match (last, self.kills.last_mut()) {
            (Last::Kill, Some(run)) => {
                run.insert_str(if backward { 0 } else { run.len() }, &killed)
            }
            _ if killed.is_empty() => return,
            _ => self.kills.push(killed),
        }
        self.last = Last::Kill;
    }

    fn yank(&mut self, range: Range<usize>) {
        if let Some(text) = self.kills.last() {
            self.last = Last::Yank(range.start..range.start + text.len());
            self.buffer.replace(range, text);
        }
    }

    fn vertical(&mut self, step: isize, last: &Last) {
        let rows = layout::rows(self.shown(), self.width.max(2));
        let (row, mut column) = layout::position(self.shown(), &rows, self.buffer.cursor());
        if let Last::Vertical { column: wanted } = last {
            column = *wanted;
        }
        match row.checked_add_signed(step).and_then(|row| rows.get(row)) {
            Some(target) => {
                self.buffer
                    .move_to(layout::offset(self.shown(), target.clone(), column));
                self.last = Last::Vertical { column };
            }
            None => self.browse(step),
        }
    }

    fn browse(&mut self, step: isize) {
        let at = self
            .browsing
            .as_ref()
            .map_or(self.history.len(), |(index, _)| *index);
        let Some(next) = at
            .checked_add_signed(step)
            .filter(|next| *next <= self.history.len())
        else {
            return;
        };
        let draft = self
            .browsing
            .take()
            .map_or_else(|| self.shown().to_owned(), |(_, draft)| draft);
        match self.history.get(next).cloned() {
            Some(entry) => {
                self.set(&entry);
                self.browsing = Some((next, draft));
            }
            None => self.set(&draft),
        }
    }

    /// At most `height` rows around the cursor, each after a one-cell margin.
    pub fn view(&mut self, width: usize, height: usize, style: Style) -> View {
        // One more cell is kept free for the cursor and for the space that ends a row.
        self.width = width.saturating_sub(3).max(2);
        let rows = layout::rows(self.shown(), self.width);
        let (row, column) = layout::position(self.shown(), &rows, self.buffer.cursor());
        let height = height.clamp(1, rows.len());
        self.scroll = self
            .scroll
            .clamp((row + 1).saturating_sub(height), row)
            .min(rows.len() - height);
        let draw = |range: &Range<usize>| {
            let line = self.shown()[range.clone()].replace('\t', TAB);
            let line = if self.secret {
                "•".repeat(text::width(&line))
            } else {
                line
            };
            vec![text::gap(1), span(line, style)]
        };
        let rows = rows[self.scroll..][..height].iter().map(draw).collect();
        View {
            rows,
            cursor: Some((row - self.scroll, column + 1)),
        }
    }
}

/// Terminals paste line ends as carriage returns.
fn normalized(text: &str) -> String {
    pinfold_base::text::printable(&text.replace("\r\n", "\n").replace('\r', "\n")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Types each word, or presses it if it is in angle brackets.
    fn press(editor: &mut Editor, input: &[&str]) {
        let bindings = Bindings::default();
        for word in input {
            match word
                .strip_prefix('<')
                .and_then(|name| name.strip_suffix('>'))
            {
                Some(name) => editor.key(keys::parse(name).unwrap(), &bindings),
                None => word.chars().for_each(|character| {
                    editor.key(crossterm::event::KeyCode::Char(character).into(), &bindings);
                }),
            }
            editor.view(20, 5, Style::new());
        }
    }

    fn after(input: &[&str]) -> String {
        let mut editor = Editor::default();
        press(&mut editor, input);
        editor.text()
    }

    #[test]
    fn deletes_whole_characters_and_undoes_whole_words() {
        assert_eq!(after(&["a👨‍👩‍👧e\u{301}", "<backspace>", "<backspace>"]), "a");
        assert_eq!(after(&["one two", "<ctrl+->"]), "one");
    }

    #[test]
    fn kills_join_and_yank_back() {
        assert_eq!(
            after(&["a b c", "<ctrl+w>", "<ctrl+w>", "<home>", "<ctrl+y>"]),
            "b ca "
        );
        assert_eq!(
            after(&["a", "<ctrl+u>", "b", "<ctrl+u>", "<ctrl+y>", "<alt+y>"]),
            "a"
        );
    }

    #[test]
    fn moves_up_by_screen_columns() {
        assert_eq!(
            after(&["你好世界", "<ctrl+j>", "abcd", "<up>", "|"]),
            "你好|世界\nabcd"
        );
    }

    #[test]
    fn history_keeps_the_draft() {
        let mut editor = Editor::default();
        editor.remember("earlier");
        press(&mut editor, &["draft", "<up>"]);
        assert_eq!(editor.text(), "earlier");
        press(&mut editor, &["<down>"]);
        assert_eq!(editor.text(), "draft");
    }

    #[test]
    fn a_long_paste_is_folded_and_sent_whole() {
        let mut editor = Editor::default();
        editor.paste(&"\tline\r".repeat(20));
        assert_eq!(editor.shown(), "[paste #1, 20 lines]");
        assert_eq!(editor.text(), "\tline\n".repeat(20));
        press(&mut editor, &["<backspace>"]);
        assert!(editor.is_empty());
    }
}

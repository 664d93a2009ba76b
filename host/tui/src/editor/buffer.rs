//! Text with a cursor. It moves by user-perceived characters and undoes by words.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

const MOST_UNDO_STEPS: usize = 200;

/// The text being edited.
#[derive(Default)]
pub struct Buffer {
    text: String,
    /// A byte offset.
    cursor: usize,
    undo: Vec<(String, usize)>,
    /// Where the word being typed ends. More letters there join its undo step.
    typing_at: Option<usize>,
}

impl Buffer {
    /// All of the text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The cursor's byte offset.
    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// Puts the cursor at a byte offset.
    pub fn move_to(&mut self, offset: usize) {
        self.cursor = offset;
    }

    /// Inserts a typed character.
    pub fn type_character(&mut self, character: char) {
        if self.typing_at != Some(self.cursor) || character.is_whitespace() {
            self.remember();
        }
        self.text.insert(self.cursor, character);
        self.cursor += character.len_utf8();
        self.typing_at = Some(self.cursor);
    }

    /// Replaces `range` as one undo step, and returns what was there.
    pub fn replace(&mut self, range: Range<usize>, text: &str) -> String {
        let removed = self.text[range.clone()].to_owned();
        if removed != text {
            self.remember();
        }
        self.cursor = range.start + text.len();
        self.text.replace_range(range, text);
        removed
    }

    /// Takes back the last step.
    pub fn undo(&mut self) {
        if let Some(earlier) = self.undo.pop() {
            (self.text, self.cursor) = earlier;
            self.typing_at = None;
        }
    }

    fn remember(&mut self) {
        if self.undo.len() == MOST_UNDO_STEPS {
            self.undo.remove(0);
        }
        self.undo.push((self.text.clone(), self.cursor));
        self.typing_at = None;
    }

    /// The offset one character back.
    pub fn left(&self) -> usize {
        self.cursor
            - self.text[..self.cursor]
                .graphemes(true)
                .next_back()
                .map_or(0, str::len)
    }

    /// The offset one character on.
    pub fn right(&self) -> usize {
        self.cursor
            + self.text[self.cursor..]
                .graphemes(true)
                .next()
                .map_or(0, str::len)
    }

    /// The start of the word before the cursor.
    pub fn word_left(&self) -> usize {
        self.cursor - word_length(self.text[..self.cursor].graphemes(true).rev())
    }

    /// The end of the word after the cursor.
    pub fn word_right(&self) -> usize {
        self.cursor + word_length(self.text[self.cursor..].graphemes(true))
    }

    /// The start of the cursor's line.
    pub fn line_start(&self) -> usize {
        self.text[..self.cursor]
            .rfind('\n')
            .map_or(0, |newline| newline + 1)
    }

    /// The end of the cursor's line.
    pub fn line_end(&self) -> usize {
        self.text[self.cursor..]
            .find('\n')
            .map_or(self.text.len(), |newline| self.cursor + newline)
    }
}

/// The bytes in any blanks, and then in one run of either letters or punctuation.
fn word_length<'a>(glyphs: impl Iterator<Item = &'a str>) -> usize {
    let mut run = None;
    let within = glyphs.take_while(|glyph| {
        if glyph.trim().is_empty() {
            return run.is_none();
        }
        let letter = glyph.starts_with(|first: char| first.is_alphanumeric() || first == '_');
        *run.get_or_insert(letter) == letter
    });
    within.map(str::len).sum()
}

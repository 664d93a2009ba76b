//! Turns text that may hold escape codes into styled rows. Only colours and emphasis survive.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};
use ratatui::style::{Color, Modifier, Style};

use super::{Row, append};

/// What a tab is drawn as.
pub const TAB: &str = "    ";

/// `text` with its control characters spelled out, newlines aside.
pub fn plain(text: &str) -> String {
    pinfold_base::text::printable(text).replace('\t', TAB)
}

/// One line of a program's output or of an extension's drawing, with its SGR styles over `base`.
pub fn styled(line: &str, base: Style) -> Row {
    let mut reader = Reader {
        row: Row::new(),
        base,
        style: base,
        returned: false,
    };
    let mut parser = Parser::<DefaultCharAccumulator>::new();
    line.bytes()
        .for_each(|byte| parser.advance(&mut reader, byte));
    reader.row
}

struct Reader {
    row: Row,
    base: Style,
    style: Style,
    /// A carriage return came last, so what follows replaces the line, as a progress bar expects.
    returned: bool,
}

impl Perform for Reader {
    fn print(&mut self, character: char) {
        if std::mem::take(&mut self.returned) {
            self.row.clear();
        }
        if !character.is_control() {
            append(
                &mut self.row,
                character.encode_utf8(&mut [0; 4]),
                self.style,
            );
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\t' => TAB.chars().for_each(|space| self.print(space)),
            b'\n' => self.print(' '),
            b'\r' => self.returned = true,
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: u8) {
        if action != b'm' || ignore || !intermediates.is_empty() {
            return;
        }
        let mut groups = params.iter();
        while let Some(group) = groups.next() {
            let code = group.first().copied().unwrap_or(0);
            let mut extended = || match group {
                [_] => extended_color(&mut groups.by_ref().flatten().copied()),
                // The colon form may name a colour space before the channels.
                [_, 2, _, red, green, blue] => {
                    extended_color(&mut [2, *red, *green, *blue].into_iter())
                }
                _ => extended_color(&mut group.iter().skip(1).copied()),
            };
            let style = &mut self.style;
            match code {
                0 => *style = self.base,
                30..=37 => style.fg = palette_color(code - 30),
                40..=47 => style.bg = palette_color(code - 40),
                90..=97 => style.fg = palette_color(code - 82),
                100..=107 => style.bg = palette_color(code - 92),
                38 => style.fg = extended(),
                48 => style.bg = extended(),
                39 => style.fg = self.base.fg,
                49 => style.bg = self.base.bg,
                58 => _ = extended(),
                22 => style.add_modifier -= Modifier::BOLD | Modifier::DIM,
                23..=29 => style.add_modifier -= emphasis(code - 20),
                _ => style.add_modifier |= emphasis(code),
            }
        }
    }
}

/// Blinking and concealed text are left out on purpose.
fn emphasis(code: u16) -> Modifier {
    match code {
        1 => Modifier::BOLD,
        2 => Modifier::DIM,
        3 => Modifier::ITALIC,
        4 => Modifier::UNDERLINED,
        7 => Modifier::REVERSED,
        9 => Modifier::CROSSED_OUT,
        _ => Modifier::empty(),
    }
}

fn palette_color(index: u16) -> Option<Color> {
    u8::try_from(index).ok().map(Color::Indexed)
}

fn extended_color(values: &mut dyn Iterator<Item = u16>) -> Option<Color> {
    let mut next = || u8::try_from(values.next()?).ok();
    match next()? {
        5 => Some(Color::Indexed(next()?)),
        2 => Some(Color::Rgb(next()?, next()?, next()?)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{contents, span};

    #[test]
    fn keeps_colours_and_emphasis() {
        let row = styled("\x1b[1;38;2;1;2;3ma\x1b[22;38:5:9mb\x1b[mc", Style::new());
        let expected = [
            span("a", Style::new().bold().fg(Color::Rgb(1, 2, 3))),
            span("b", Style::new().fg(Color::Indexed(9))),
            span("c", Style::new()),
        ];
        assert_eq!(row, expected);
    }

    #[test]
    fn drops_every_other_sequence() {
        let line =
            "a\x1b[2J\x1b]0;t\x07b\x1b]52;c;eA==\x1b\\c\x1b_pi:c\x1b\\\x1bPq\x1b\\\u{9b}\x08d";
        assert_eq!(contents(&styled(line, Style::new())), "abcd");
    }

    #[test]
    fn a_progress_bar_shows_its_last_state() {
        assert_eq!(contents(&styled("10%\r100%\r", Style::new())), "100%");
    }
}

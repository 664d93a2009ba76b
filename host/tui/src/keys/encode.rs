//! Spells a key as a terminal would send it, which is how extensions' components take keys.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// The bytes of `key`: xterm's where it has some, and otherwise the Kitty protocol's.
pub fn encode(key: KeyEvent) -> Option<String> {
    if let Some(character) = super::character(key) {
        return Some(character.into());
    }
    let KeyEvent {
        code, modifiers, ..
    } = super::canonical(key);
    let bits = [
        KeyModifiers::SHIFT,
        KeyModifiers::ALT,
        KeyModifiers::CONTROL,
        KeyModifiers::SUPER,
    ];
    let held = bits
        .iter()
        .enumerate()
        .filter(|(_, bit)| modifiers.contains(**bit));
    let parameter = 1 + held.map(|(place, _)| 1 << place).sum::<u8>();
    let sequence = |number: u8, last: char| match (parameter, last) {
        (1, '~') => format!("\x1b[{number}~"),
        (1, 'P'..='S') => format!("\x1bO{last}"),
        (1, _) => format!("\x1b[{last}"),
        _ => format!("\x1b[{number};{parameter}{last}"),
    };
    let byte = |character: char| match (modifiers, character) {
        (KeyModifiers::NONE, _) => character.to_string(),
        (KeyModifiers::ALT, _) => format!("\x1b{character}"),
        (KeyModifiers::SHIFT, '\t') => "\x1b[Z".into(),
        (KeyModifiers::CONTROL, 'a'..='z') => char::from(character as u8 & 0x1f).into(),
        _ => format!("\x1b[{};{parameter}u", u32::from(character)),
    };
    Some(match code {
        KeyCode::Char(character) => byte(character),
        KeyCode::Enter => byte('\r'),
        KeyCode::Tab => byte('\t'),
        KeyCode::Esc => byte('\x1b'),
        KeyCode::Backspace => byte('\x7f'),
        KeyCode::Up => sequence(1, 'A'),
        KeyCode::Down => sequence(1, 'B'),
        KeyCode::Right => sequence(1, 'C'),
        KeyCode::Left => sequence(1, 'D'),
        KeyCode::End => sequence(1, 'F'),
        KeyCode::Home => sequence(1, 'H'),
        KeyCode::Insert => sequence(2, '~'),
        KeyCode::Delete => sequence(3, '~'),
        KeyCode::PageUp => sequence(5, '~'),
        KeyCode::PageDown => sequence(6, '~'),
        KeyCode::F(number @ 1..=4) => sequence(1, char::from(b'O' + number)),
        KeyCode::F(number @ 5..=12) => sequence(
            [15, 17, 18, 19, 20, 21, 23, 24][usize::from(number - 5)],
            '~',
        ),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_get_their_usual_bytes() {
        let names = [
            "x",
            "ctrl+c",
            "alt+b",
            "up",
            "ctrl+left",
            "shift+tab",
            "shift+enter",
            "f5",
        ];
        let bytes = names.map(|name| super::encode(crate::keys::parse(name).unwrap()).unwrap());
        let expected = [
            "x",
            "\x03",
            "\x1bb",
            "\x1b[A",
            "\x1b[1;5D",
            "\x1b[Z",
            "\x1b[13;2u",
            "\x1b[15~",
        ];
        assert_eq!(bytes, expected);
    }
}

//! Shortcuts on keyboard layouts that have no Latin letters.
//!
//! Under the Kitty protocol, Ctrl+C comes as Ctrl and the layout's own letter. The protocol can name the
//! key's place as well, but crossterm drops that, so the places are listed here.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// Each layout's characters, above those of the same keys on a US keyboard.
const LAYOUTS: [(&str, &str); 7] = [
    // Russian, then the keys on which Ukrainian and Belarusian, and Serbian, have letters of their own.
    (
        "йцукенгшщзхъфывапролджэячсмитьбю",
        "qwertyuiop[]asdfghjkl;'zxcvbnm,.",
    ),
    ("іїўљњ", "s]oqw"),
    ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),
    ("קראטוןםפשדגכעיחלךזסבהנמצ", "ertyuiopasdfghjklzxcvbnm"),
    ("ضصثقفغعهخحشسيبلاتنمئءؤرىة", "qwertyuiopasdfghjklzxcvnm"),
    (
        "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ",
        "qwertyuiopasdfghjklzxcvbnm",
    ),
    (
        "ๆไำพะ\u{e31}\u{e35}รนยฟหกดเ\u{e49}\u{e48}าสผปแอ\u{e34}\u{e37}ท",
        "qwertyuiopasdfghjklzxcvbnm",
    ),
];

/// `key` with the Latin letter of its place, if it is a shortcut. What is typed stays as it is.
pub fn in_latin(key: KeyEvent) -> KeyEvent {
    let is_shortcut = key
        .modifiers
        .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT | KeyModifiers::SUPER);
    let Some(letter) = key
        .code
        .as_char()
        .filter(|letter| is_shortcut && !letter.is_ascii())
    else {
        return key;
    };
    let small = letter.to_lowercase().next().unwrap_or(letter);
    let mut places = LAYOUTS
        .iter()
        .flat_map(|(own, latin)| own.chars().zip(latin.chars()));
    let Some((_, latin)) = places.find(|(own, _)| *own == small) else {
        return key;
    };
    let latin = if small == letter {
        latin
    } else {
        latin.to_ascii_uppercase()
    };
    KeyEvent {
        code: KeyCode::Char(latin),
        ..key
    }
}

//! Key bindings, and Pi's `keybindings.json`.

mod action;
mod encode;
mod layout;

use std::collections::BTreeMap;
use std::path::Path;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;

pub use action::{ACTIONS, APPLICATION, Action, EDITING, Group, LISTS, SCROLLING};
pub use encode::encode;
pub use layout::in_latin;

/// The keys of each action, with the names they were given by.
pub struct Bindings(Vec<Vec<(KeyEvent, String)>>);

impl Default for Bindings {
    fn default() -> Self {
        let keys = |names: &str| {
            names
                .split_whitespace()
                .filter_map(|name| Some((parse(name)?, name.into())))
                .collect()
        };
        Self(ACTIONS.iter().map(|(_, _, names, _)| keys(names)).collect())
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Names {
    One(String),
    Many(Vec<String>),
}

impl Bindings {
    /// The defaults with the file's changes, and a message for each thing wrong with it.
    /// Actions that only Pi has are passed over, so that one file can serve both.
    pub fn read(path: &Path) -> (Self, Vec<String>) {
        let (mut bindings, mut problems) = (Self::default(), Vec::new());
        let mut file = match pinfold_base::json::read::<BTreeMap<String, Names>>(path) {
            Ok(file) => file.unwrap_or_default(),
            Err(error) => return (bindings, vec![error.to_string()]),
        };
        for ((_, id, ..), keys) in ACTIONS.iter().zip(&mut bindings.0) {
            let names = match file.remove(*id) {
                Some(Names::One(name)) => vec![name],
                Some(Names::Many(names)) => names,
                None => continue,
            };
            match names
                .into_iter()
                .map(|name| Ok((parse(&name).ok_or(name.clone())?, name)))
                .collect()
            {
                Ok(parsed) => *keys = parsed,
                Err::<_, String>(name) => problems.push(format!(
                    "{}: `{name}` for `{id}` is not a key; write one like `ctrl+shift+x`",
                    path.display()
                )),
            }
        }
        (bindings, problems)
    }

    /// The first action of `group` that `key` is bound to.
    pub fn find(&self, key: KeyEvent, group: Group) -> Option<Action> {
        let key = canonical(key);
        (group.0 as usize..=group.1 as usize)
            .find(|index| self.0[*index].iter().any(|(bound, _)| *bound == key))
            .map(|index| ACTIONS[index].0)
    }

    /// The names of the keys bound to `action`.
    pub fn names(&self, action: Action) -> impl Iterator<Item = &str> {
        self.0[action as usize]
            .iter()
            .map(|(_, name)| name.as_str())
    }

    /// The key to mention in a hint.
    pub fn name(&self, action: Action) -> &str {
        self.names(action).next().unwrap_or("(no key)")
    }
}

/// Reads a name such as `ctrl+shift+x`.
pub fn parse(name: &str) -> Option<KeyEvent> {
    let name = name.replace(' ', "").to_lowercase();
    let (mut rest, mut modifiers) = (name.as_str(), KeyModifiers::NONE);
    while let Some((modifier, after)) = rest.split_once('+').filter(|_| rest != "+") {
        modifiers |= match modifier {
            "ctrl" => KeyModifiers::CONTROL,
            "shift" => KeyModifiers::SHIFT,
            "alt" => KeyModifiers::ALT,
            "super" => KeyModifiers::SUPER,
            _ => return None,
        };
        rest = after;
    }
    let code = match rest {
        "escape" | "esc" => KeyCode::Esc,
        "enter" | "return" => KeyCode::Enter,
        "tab" => KeyCode::Tab,
        "space" => KeyCode::Char(' '),
        "backspace" => KeyCode::Backspace,
        "delete" => KeyCode::Delete,
        "insert" => KeyCode::Insert,
        "clear" => KeyCode::KeypadBegin,
        "home" => KeyCode::Home,
        "end" => KeyCode::End,
        "pageup" => KeyCode::PageUp,
        "pagedown" => KeyCode::PageDown,
        "up" => KeyCode::Up,
        "down" => KeyCode::Down,
        "left" => KeyCode::Left,
        "right" => KeyCode::Right,
        _ => match rest.parse() {
            Ok(character) => KeyCode::Char(character),
            Err(_) => KeyCode::F(rest.strip_prefix('f')?.parse().ok()?),
        },
    };
    Some(canonical(KeyEvent::new(code, modifiers)))
}

/// One spelling for keys that terminals report in several.
pub fn canonical(key: KeyEvent) -> KeyEvent {
    let key = in_latin(key);
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    let (code, shift) = match key.code {
        KeyCode::BackTab => (KeyCode::Tab, KeyModifiers::SHIFT),
        KeyCode::Char(letter @ 'A'..='Z') => (
            KeyCode::Char(letter.to_ascii_lowercase()),
            KeyModifiers::SHIFT,
        ),
        // Without the Kitty protocol, these share their bytes.
        KeyCode::Char('7' | '_') if control => (KeyCode::Char('-'), KeyModifiers::NONE),
        KeyCode::Char('5') if control => (KeyCode::Char(']'), KeyModifiers::NONE),
        code => (code, KeyModifiers::NONE),
    };
    KeyEvent::new(code, key.modifiers | shift)
}

/// The character that `key` types, if it is not a shortcut.
pub fn character(key: KeyEvent) -> Option<char> {
    let plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
    key.code
        .as_char()
        .filter(|character| plain && !character.is_control())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_key_parses() {
        let names = ACTIONS
            .iter()
            .flat_map(|(_, _, names, _)| names.split_whitespace());
        assert_eq!(
            names
                .filter(|name| parse(name).is_none())
                .collect::<Vec<_>>(),
            [""; 0]
        );
    }

    #[test]
    fn a_file_replaces_defaults_and_a_bad_key_keeps_them() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("keybindings.json");
        let text = "\u{feff}{\"app.session.new\": \"Ctrl + N\",\r\n\"app.exit\": [],\r\n\
                    \"app.clear\": \"ctl+c\", \"$schema\": \"x\"}";
        std::fs::write(&path, text).unwrap();
        let (bindings, problems) = Bindings::read(&path);
        let find = |name| bindings.find(parse(name).unwrap(), APPLICATION);
        assert_eq!(find("ctrl+n"), Some(Action::NewSession));
        assert_eq!(find("ctrl+d"), None);
        assert_eq!(find("ctrl+c"), Some(Action::Clear));
        assert!(matches!(&problems[..], [only] if only.contains("`ctl+c` for `app.clear`")));
    }
}

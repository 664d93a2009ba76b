//! Themes, in Pi's file format.

mod color;
mod role;

use std::collections::HashMap;
use std::path::PathBuf;

use ratatui::style::{Color, Style};
use serde::Deserialize;
use serde_json::json;

pub use color::Depth;
pub use role::Role;

/// Why a theme cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ThemeError {
    #[error("there is no theme named `{name}`; the themes are {}", known.join(", "))]
    Unknown { name: String, known: Vec<String> },
    #[error("{}: `{value}` is not a colour, nor a name in `vars` that leads to one", path.display())]
    Color { path: PathBuf, value: String },
}

/// The kind of background that a terminal has, or that a theme is made for.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Appearance {
    Dark,
    Light,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Value {
    Index(u8),
    Text(String),
}

#[derive(Default, Deserialize)]
struct ThemeFile {
    #[serde(skip)]
    path: PathBuf,
    name: String,
    appearance: Option<Appearance>,
    #[serde(default)]
    vars: HashMap<String, Value>,
    colors: HashMap<Role, Value>,
}

impl ThemeFile {
    fn builtin(appearance: Appearance) -> Self {
        let text = match appearance {
            Appearance::Dark => include_str!("../../themes/dark.json"),
            Appearance::Light => include_str!("../../themes/light.json"),
        };
        serde_json::from_str(text).unwrap_or_default()
    }

    fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<Color, ThemeError> {
        // A chain longer than `vars` is a loop.
        let mut steps = 0..self.vars.len();
        loop {
            let text = match value {
                Value::Index(index) => return Ok(Color::Indexed(*index)),
                Value::Text(text) => text,
            };
            match self.vars.get(text.trim()) {
                Some(next) if steps.next().is_some() => value = next,
                _ => {
                    let (path, value) = (self.path.clone(), text.clone());
                    return color::parse(text).ok_or(ThemeError::Color { path, value });
                }
            }
        }
    }

    fn over(&self, mut theme: Theme) -> Result<Theme, ThemeError> {
        theme.name.clone_from(&self.name);
        for (role, value) in &self.colors {
            theme.colors[*role as usize] = self.resolve(value)?;
        }
        Ok(theme)
    }
}

/// A colour for each role.
#[derive(Clone)]
pub struct Theme {
    name: String,
    colors: [Color; Role::Other as usize + 1],
}

impl Theme {
    const BLANK: Self = Self {
        name: String::new(),
        colors: [Color::Reset; Role::Other as usize + 1],
    };

    /// Our own theme for that kind of background.
    pub fn builtin(appearance: Appearance) -> Self {
        ThemeFile::builtin(appearance)
            .over(Self::BLANK)
            .unwrap_or(Self::BLANK)
    }

    /// The theme as a theme file, for packages that draw.
    pub fn to_json(&self) -> serde_json::Value {
        let value = |role: Role| match self.colors[role as usize] {
            Color::Indexed(index) => json!(index),
            color @ Color::Rgb(..) => json!(color.to_string()),
            _ => json!(""),
        };
        let roles = ThemeFile::builtin(Appearance::Dark).colors.into_keys();
        let colors: HashMap<_, _> = roles.map(|role| (role, value(role))).collect();
        json!({ "name": self.name, "colors": colors })
    }

    /// Text in the colour of `role`.
    pub fn fg(&self, role: Role) -> Style {
        Style::new().fg(self.colors[role as usize])
    }

    /// A background in the colour of `role`.
    pub fn bg(&self, role: Role) -> Style {
        Style::new().bg(self.colors[role as usize])
    }
}

/// The themes to choose from: the user's files, then our two.
pub struct Themes(Vec<ThemeFile>);

impl Themes {
    /// Reads `paths`. A file that is no theme is left out, with a message for it.
    pub fn read(paths: impl IntoIterator<Item = PathBuf>) -> (Self, Vec<String>) {
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        for path in paths {
            match pinfold_base::json::read::<ThemeFile>(&path) {
                Ok(file) => files.extend(file.map(|file| ThemeFile { path, ..file })),
                Err(error) => problems.push(error.to_string()),
            }
        }
        files.extend([Appearance::Dark, Appearance::Light].map(ThemeFile::builtin));
        (Self(files), problems)
    }

    /// What the `theme` setting may name.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.0.iter().map(|file| file.name.clone()).collect();
        names.sort();
        names.dedup();
        names.insert(0, "system".into());
        names
    }

    /// The theme that a package names, or gives as the JSON of its file.
    pub fn named_or_given(
        &self,
        wanted: serde_json::Value,
        terminal: Appearance,
    ) -> Result<Theme, String> {
        let theme = match wanted.as_str() {
            Some(name) => self.select(name, terminal),
            None => {
                let file = ThemeFile::deserialize(wanted).map_err(|error| error.to_string())?;
                file.over(Theme::builtin(file.appearance.unwrap_or(terminal)))
            }
        };
        theme.map_err(|error| error.to_string())
    }

    /// The theme for a setting: a name, `system`, or a pair such as `light/dark`.
    /// Roles that its file leaves out keep our colours.
    pub fn select(&self, setting: &str, terminal: Appearance) -> Result<Theme, ThemeError> {
        let name = match (setting.split_once('/'), terminal) {
            (Some((light, _)), Appearance::Light) => light.trim(),
            (Some((_, dark)), Appearance::Dark) => dark.trim(),
            (None, _) => setting.trim(),
        };
        if name == "system" {
            return Ok(Theme::builtin(terminal));
        }
        let unknown = || ThemeError::Unknown {
            name: name.into(),
            known: self.names(),
        };
        let file = self
            .0
            .iter()
            .find(|file| file.name == name)
            .ok_or_else(unknown)?;
        file.over(Theme::builtin(file.appearance.unwrap_or(terminal)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(text: &str) -> Result<Theme, ThemeError> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mine.json");
        std::fs::write(&path, text).unwrap();
        Themes::read([path])
            .0
            .select("light/mine", Appearance::Dark)
    }

    #[test]
    fn our_themes_colour_every_role() {
        for appearance in [Appearance::Dark, Appearance::Light] {
            let file = ThemeFile::builtin(appearance);
            assert_eq!(file.colors.len(), Role::Other as usize);
            assert!(file.over(Theme::BLANK).is_ok());
        }
    }

    #[test]
    fn follows_variables_in_a_file_saved_on_windows() {
        let text = "\u{feff}{\"name\": \"mine\",\r\n\"vars\": {\"a\": \"b\", \"b\": 39},\r\n\
                    \"colors\": {\"accent\": \"a\", \"scrollbarThumb\": \"#fff\"}}\r\n";
        assert_eq!(
            select(text).unwrap().fg(Role::Accent).fg,
            Some(Color::Indexed(39))
        );
    }

    #[test]
    fn names_a_variable_that_loops() {
        let text = r#"{"name": "mine", "vars": {"a": "a"}, "colors": {"accent": "a"}}"#;
        let message = select(text).err().unwrap().to_string();
        assert!(
            message.contains("mine.json: `a` is not a colour"),
            "{message}"
        );
    }
}

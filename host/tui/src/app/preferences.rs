//! The settings, theme and keys that shape the screen, and the words that it opens with.

use pinfold_base::Diagnostic;
use pinfold_packages::settings::values::Or;

use super::App;
use crate::footer::home_relative;
use crate::keys::{ACTIONS, Action, Bindings};
use crate::terminal;
use crate::theme::Themes;
use crate::transcript::Entry;

const MOST_LISTED: usize = 12;

impl App {
    /// Reads the theme and the keys. What is wrong with them is shown, and left as it was.
    pub fn read_preferences(&mut self) {
        let (bindings, mut problems) =
            Bindings::read(&self.session.dirs().agent.join("keybindings.json"));
        let (themes, unreadable) = Themes::read(
            self.session
                .resources()
                .themes
                .iter()
                .map(|theme| theme.path.clone()),
        );
        problems.extend(unreadable);
        let name =
            (self.chosen_theme.clone()).unwrap_or(self.session.resources().settings.theme.clone());
        match themes.select(&name, self.appearance) {
            Ok(theme) => self.own_theme = theme,
            Err(error) => problems.push(error.to_string()),
        }
        problems
            .into_iter()
            .for_each(|problem| self.handle.screen().warn(Diagnostic::new(problem)));
        self.look.bindings = bindings;
        self.handle.snapshot.lock().themes = Some((themes, self.appearance));
        self.apply_theme();
    }

    /// Names the window after the session or its folder.
    pub fn show_title(&self) {
        let dirs = self.session.dirs();
        let name = self.session.tree(|tree| tree.name().map(str::to_owned));
        terminal::set_title(&format!(
            "pinfold: {}",
            name.unwrap_or_else(|| home_relative(&dirs.workspace, &dirs))
        ));
    }

    /// Lists every action that has a key.
    pub fn show_hotkeys(&mut self) {
        let keys = |action: &Action| {
            self.look
                .bindings
                .names(*action)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let facts = ACTIONS
            .iter()
            .map(|(action, _, _, meaning)| (keys(action), (*meaning).to_owned()));
        let facts = facts.filter(|(keys, _)| !keys.is_empty()).collect();
        self.transcript.push(Entry::Facts {
            title: "Keys".into(),
            facts,
        });
    }

    /// Opens the transcript with what is loaded, and with the way to a model if there is none.
    pub(super) fn greet(&mut self) {
        let (resources, dirs) = (self.session.resources(), self.session.dirs());
        let listed = |name: &str, mut values: Vec<String>| {
            if values.len() > MOST_LISTED {
                let more = values.split_off(MOST_LISTED).len();
                values.push(format!("and {more} more"));
            }
            (name.to_owned(), values.join(", "))
        };
        let mut facts = vec![
            (
                "Type".into(),
                "/ for commands, @ for files, ! for the shell, /hotkeys for keys".into(),
            ),
            listed(
                "Context",
                resources
                    .context_files
                    .iter()
                    .map(|file| home_relative(&file.path, &dirs))
                    .collect(),
            ),
            listed(
                "Packages",
                resources
                    .packages
                    .iter()
                    .map(|package| package.name.clone())
                    .collect(),
            ),
            listed(
                "Skills",
                resources
                    .skills
                    .iter()
                    .map(|skill| skill.name.clone())
                    .collect(),
            ),
        ];
        facts.retain(|(_, values)| !values.is_empty());
        let quiet = resources.settings.quiet_startup;
        if quiet.value().is_none() {
            facts.truncate(1);
        }
        if quiet != Or::Value(true) {
            self.transcript.push(Entry::Facts {
                title: concat!("pinfold ", env!("CARGO_PKG_VERSION")).into(),
                facts,
            });
        }
        if self.session.model().is_none() {
            let models = home_relative(&dirs.agent.join("models.json"), &dirs);
            let ways = [
                (
                    "With an API key",
                    "type /login, or set a variable such as ANTHROPIC_API_KEY".into(),
                ),
                (
                    "With a local model",
                    format!("add its server to {models}, then type /model"),
                ),
                (
                    "Coming from Pi",
                    "run `pinfold import` to bring your keys and settings".into(),
                ),
                (
                    "Just looking",
                    "run `pinfold demo`, which needs no key".into(),
                ),
            ];
            let facts = ways.map(|(way, how)| (way.to_owned(), how)).into();
            self.transcript.push(Entry::Facts {
                title: "No model is set up yet".into(),
                facts,
            });
        }
    }
}

//! What the user's settings forbid. A project may add to it, and nothing takes from it unseen.

use pinfold_base::{Diagnostic, Dirs, Problem, json};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Layers, Settings, assign, lookup};
use crate::Scope;

const VERSION: u32 = 1;
const BLOCK_IMAGES: &str = "images.blockImages";
const RESTRICTING: [&str; 3] = ["defaultTools", "enabledModels", BLOCK_IMAGES];

/// The restricting keys that the user's file had when a session last read it.
#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    keys: Vec<String>,
}

/// One scope's `defaultTools`.
struct ToolChoice {
    /// The built-in tools that replace the selection, if it names any or is empty.
    only: Option<Vec<String>>,
    changes: Vec<String>,
}

impl ToolChoice {
    fn allows(&self, name: &str, is_builtin: bool) -> bool {
        match self.changes.iter().rfind(|change| change[1..] == *name) {
            Some(change) => change.starts_with('+'),
            None => {
                let is_named = |only: &Vec<String>| only.iter().any(|one| one == name);
                !is_builtin || self.only.as_ref().is_none_or(is_named)
            }
        }
    }
}

impl Settings {
    /// `defaultTools`: plain names replace the selection, then `+name` and `-name` change it.
    /// A project's cannot bring back what the user's leaves out.
    pub fn default_tools(&self, defaults: &[&str]) -> Vec<String> {
        let mut tools: Vec<String> = defaults.iter().map(|name| (*name).to_owned()).collect();
        for ToolChoice { only, changes } in self.tool_choices() {
            tools = only.unwrap_or(tools);
            for change in changes {
                tools.retain(|name| *name != change[1..]);
                tools.extend(change.strip_prefix('+').map(str::to_owned));
            }
        }
        tools.retain(|name| self.allows_tool(name, true));
        tools
    }

    /// Whether `defaultTools` leaves a tool available. Plain names choose among the built-in ones only.
    pub fn allows_tool(&self, name: &str, is_builtin: bool) -> bool {
        self.tool_choices()
            .all(|choice| choice.allows(name, is_builtin))
    }

    /// The same settings, as they are outside the project.
    #[must_use]
    pub fn without_project(&self) -> Self {
        let layers = Layers {
            user: self.layers.user.clone(),
            merged: self.layers.user.clone(),
            ..Layers::default()
        };
        Self::of(layers, Vec::new())
    }

    /// Fails if the user's file restricted something when a session last read it, and is now gone
    /// or blank. Otherwise notes what it restricts, and tells of each restriction that has left it.
    pub fn check_restrictions(&self, dirs: &Dirs) -> Result<Vec<Diagnostic>, Problem> {
        let (file, path) = (
            Self::path(dirs, Scope::User),
            dirs.agent.join("protections/settings.json"),
        );
        let before = match json::read::<Record>(&path) {
            Ok(Some(record)) if record.version > VERSION => return Ok(Vec::new()),
            Ok(Some(record)) => record.keys,
            Ok(None) | Err(_) => Vec::new(),
        };
        let keys: Vec<String> = RESTRICTING
            .into_iter()
            .filter(|key| lookup(&self.layers.user, key).is_some_and(|value| value != false))
            .map(str::to_owned)
            .collect();
        if keys == before {
            return Ok(Vec::new());
        }
        if self.layers.user.is_empty() && json::read::<Value>(&file)?.is_none() {
            return Err(Problem::new(
                format!(
                    "{} is gone or empty, and with it your `{}`",
                    file.display(),
                    before.join("`, `")
                ),
                r#"restore it, or write {"packages": []} to it to start afresh"#,
            ));
        }
        let warnings = before
            .iter()
            .filter(|key| lookup(&self.layers.user, key).is_none())
            .map(|key| Diagnostic::new(format!("`{key}` is no longer set")).at(&file));
        let record = Record {
            version: VERSION,
            keys,
        };
        // Sessions can be kept elsewhere, so an agent directory may be read-only by design.
        _ = json::write(&path, &record);
        Ok(warnings.collect())
    }

    /// Takes out of the project's settings, or reports, whatever would widen the user's.
    pub(super) fn refuse_widening(&mut self) -> Vec<Diagnostic> {
        let mut refused = Vec::new();
        let blocks = |values: &Map<String, Value>| lookup(values, BLOCK_IMAGES)?.as_bool();
        if blocks(&self.layers.user) == Some(true) && blocks(&self.layers.project) == Some(false) {
            assign(&mut self.layers.project, BLOCK_IMAGES, Value::Null);
            refused.push(format!("`{BLOCK_IMAGES}` is ignored"));
        }
        let personal = self.without_project();
        for entry in self.strings(Scope::Project, "defaultTools") {
            let name = entry.trim_start_matches('+');
            if !entry.starts_with('-') && !personal.allows_tool(name, true) {
                refused.push(format!("`{name}` in `defaultTools` is ignored"));
            }
        }
        let explain =
            |what| Diagnostic::new(format!("{what}: a project may not widen your settings"));
        refused.into_iter().map(explain).collect()
    }

    /// The user's, then the project's.
    fn tool_choices(&self) -> impl Iterator<Item = ToolChoice> {
        [
            (Scope::User, &self.layers.user),
            (Scope::Project, &self.layers.project),
        ]
        .into_iter()
        .filter(|(_, values)| values.get("defaultTools").is_some_and(Value::is_array))
        .map(|(scope, _)| {
            let (changes, plain): (Vec<_>, Vec<_>) = self
                .strings(scope, "defaultTools")
                .into_iter()
                .partition(|entry| entry.starts_with(['+', '-']));
            ToolChoice {
                only: (changes.is_empty() || !plain.is_empty()).then_some(plain),
                changes,
            }
        })
    }
}

//! Pi's `settings.json`: the user's, with a trusted project's laid over it.

mod checks;
mod declaration;
mod definitions;
mod derived;
mod key;
mod restrictions;
mod unused;
pub mod values;

use std::mem::take;
use std::path::PathBuf;

use pinfold_base::{Diagnostic, Dirs, FileError, json};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub(crate) use declaration::Declaration;
pub use definitions::Settings;
pub use derived::CompactionSettings;
pub use key::Key;
pub use unused::{PI_ONLY, Unused, unused};

use crate::{Scope, project};

/// What the files say.
#[derive(Debug, Clone, Default, PartialEq)]
struct Layers {
    user: Map<String, Value>,
    project: Map<String, Value>,
    merged: Map<String, Value>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::of(Layers::default(), Vec::new())
    }
}

impl Settings {
    /// Reads the user's settings, and the project's if it is trusted.
    pub fn load(dirs: &Dirs, project_trusted: bool) -> Result<Self, FileError> {
        let mut settings = Self::default();
        settings.layers.user = settings.read(dirs, Scope::User)?;
        settings.merge();
        if project_trusted {
            settings.add_project(dirs)?;
        }
        Ok(settings)
    }

    pub(crate) fn add_project(&mut self, dirs: &Dirs) -> Result<(), FileError> {
        let path = Self::path(dirs, Scope::Project);
        if !path.is_file() || !project::has_own_folder(dirs) {
            return Ok(());
        }
        if let Err(problem) = project::confine(dirs, Scope::Project, &path) {
            self.diagnostics.push(Diagnostic::from_error(problem));
            return Ok(());
        }
        let mut values = self.read(dirs, Scope::Project)?;
        let mut refused = checks::remove_personal(&mut values, dirs);
        checks::remove_unusable(&mut values);
        self.layers.project = values;
        refused.extend(self.refuse_widening());
        self.diagnostics
            .extend(refused.into_iter().map(|warning| warning.at(&path)));
        self.merge();
        Ok(())
    }

    /// The file that holds a scope's settings.
    pub fn path(dirs: &Dirs, scope: Scope) -> PathBuf {
        scope.folder(dirs).join("settings.json")
    }

    /// The value of a key such as `compaction.enabled`, if it is set and of this type.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(lookup(&self.layers.merged, key)?).ok()
    }

    /// Saves a value in the user's settings, or removes the key for `null`.
    ///
    /// Everything else in the file stays, including what another process has written meanwhile.
    pub fn set(
        &mut self,
        dirs: &Dirs,
        key: &str,
        value: impl Into<Value>,
    ) -> Result<(), FileError> {
        let value = value.into();
        json::update(
            &Self::path(dirs, Scope::User),
            |stored: &mut Map<String, Value>| {
                assign(stored, key, value.clone());
                Ok::<_, FileError>(())
            },
        )?;
        assign(&mut self.layers.user, key, value);
        self.refuse_widening();
        self.merge();
        Ok(())
    }

    /// What a key comes to, if it is set anywhere or has a default.
    #[doc(hidden)]
    pub fn value(&self, key: &Key) -> Value {
        let given = lookup(&self.layers.merged, key.name).filter(|value| key.fits(value));
        given.cloned().unwrap_or_else(|| key.default_value())
    }

    /// Whether the project's value hides the user's.
    #[doc(hidden)]
    pub fn is_set_by_project(&self, key: &Key) -> bool {
        lookup(&self.layers.project, key.name).is_some()
    }

    /// What is set, of the keys that any package may read.
    #[doc(hidden)]
    pub fn for_packages(&self) -> Map<String, Value> {
        let mut shown = Map::new();
        for key in Self::keys().filter(|key| key.is_for_packages) {
            if let Some(value) = lookup(&self.layers.merged, key.name).filter(|one| key.fits(one)) {
                assign(&mut shown, key.name, value.clone());
            }
        }
        shown
    }

    /// The keys in a scope's file that have no effect.
    #[doc(hidden)]
    pub fn unused(&self, scope: Scope) -> Vec<Unused> {
        unused(self.values(scope))
    }

    /// One scope's own list, for the lists that add up instead of replacing each other.
    pub(crate) fn list(&self, scope: Scope, key: &str) -> &[Value] {
        self.values(scope)
            .get(key)
            .and_then(Value::as_array)
            .map_or(&[], Vec::as_slice)
    }

    /// Whether a scope's file has a list of packages, even an empty one.
    pub(crate) fn lists_packages(&self, scope: Scope) -> bool {
        self.values(scope)
            .get("packages")
            .is_some_and(Value::is_array)
    }

    fn values(&self, scope: Scope) -> &Map<String, Value> {
        if scope == Scope::Project {
            &self.layers.project
        } else {
            &self.layers.user
        }
    }

    pub(crate) fn strings(&self, scope: Scope, key: &str) -> Vec<String> {
        let strings = self.list(scope, key).iter().filter_map(Value::as_str);
        strings.map(|text| text.trim().to_owned()).collect()
    }

    fn read(&mut self, dirs: &Dirs, scope: Scope) -> Result<Map<String, Value>, FileError> {
        let path = Self::path(dirs, scope);
        let values = json::read(&path)?.unwrap_or_default();
        self.diagnostics.extend(
            checks::mistyped(&values)
                .chain(checks::misspelt(&values))
                .map(|warning| warning.at(&path)),
        );
        Ok(values)
    }

    fn merge(&mut self) {
        self.layers.merged = self.layers.user.clone();
        overlay(&mut self.layers.merged, &self.layers.project);
        *self = Self::of(take(&mut self.layers), take(&mut self.diagnostics));
    }
}

fn lookup<'a>(values: &'a Map<String, Value>, key: &str) -> Option<&'a Value> {
    match key.split_once('.') {
        Some((first, rest)) => lookup(values.get(first)?.as_object()?, rest),
        None => values.get(key).filter(|value| !value.is_null()),
    }
}

/// The entries of a table that are not what a `fits` table holds.
fn unfit_entries(value: &Value, fits: impl Fn(&Value) -> bool) -> Option<Vec<&String>> {
    let table = value.as_object().filter(|_| fits(&Map::new().into()))?;
    let is_unfit = |name: &&String| !fits(&json!({*name: table[*name]}));
    Some(table.keys().filter(is_unfit).collect())
}

/// A setting's value. One bad entry does not cost a table its others.
fn typed<T: DeserializeOwned>(value: &Value) -> Option<T> {
    let mut usable = value.clone();
    for name in unfit_entries(value, |value| T::deserialize(value).is_ok()).unwrap_or_default() {
        usable.as_object_mut()?.shift_remove(name);
    }
    T::deserialize(usable).ok()
}

fn assign(values: &mut Map<String, Value>, key: &str, value: Value) {
    match key.split_once('.') {
        Some((first, rest)) => {
            let slot = values.entry(first).or_insert(Value::Null);
            let mut inner = slot.as_object().cloned().unwrap_or_default();
            assign(&mut inner, rest, value);
            *slot = inner.into();
        }
        None if value.is_null() => drop(values.shift_remove(key)),
        None => drop(values.insert(key.to_owned(), value)),
    }
}

fn overlay(base: &mut Map<String, Value>, over: &Map<String, Value>) {
    for (key, value) in over {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(over)) => overlay(base, over),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

//! Pi's `settings.json`: the user's, with a trusted project's laid over it.

mod declaration;
mod keys;
mod restrictions;
mod typed;

use std::env;
use std::path::PathBuf;

use pinfold_base::{Diagnostic, Dirs, FileError, json};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) use declaration::Declaration;
pub use typed::CompactionSettings;

use crate::{Scope, project};

/// The settings in force.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings {
    user: Map<String, Value>,
    project: Map<String, Value>,
    merged: Map<String, Value>,
    /// Values that were passed over, and why.
    pub diagnostics: Vec<Diagnostic>,
}

impl Settings {
    /// Reads the user's settings, and the project's if it is trusted.
    pub fn load(dirs: &Dirs, project_trusted: bool) -> Result<Self, FileError> {
        let mut settings = Self::default();
        settings.user = settings.read(dirs, Scope::User)?;
        settings.merge();
        if settings.user.contains_key("httpProxy")
            && !["HTTPS_PROXY", "https_proxy"]
                .iter()
                .any(|name| env::var_os(name).is_some())
        {
            let warning = Diagnostic::new("`httpProxy` is ignored")
                .with_hint("set HTTPS_PROXY and HTTP_PROXY");
            settings
                .diagnostics
                .push(warning.at(Self::path(dirs, Scope::User)));
        }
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
        let mut refused = keys::remove_personal(&mut values, dirs);
        keys::remove_unusable(&mut values);
        self.project = values;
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
        T::deserialize(lookup(&self.merged, key)?).ok()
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
        assign(&mut self.user, key, value);
        self.merge();
        Ok(())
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
            &self.project
        } else {
            &self.user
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
            keys::mistyped(&values)
                .chain(keys::misspelt(&values))
                .map(|warning| warning.at(&path)),
        );
        Ok(values)
    }

    fn merge(&mut self) {
        self.merged = self.user.clone();
        overlay(&mut self.merged, &self.project);
    }
}

fn lookup<'a>(values: &'a Map<String, Value>, key: &str) -> Option<&'a Value> {
    match key.split_once('.') {
        Some((first, rest)) => lookup(values.get(first)?.as_object()?, rest),
        None => values.get(key).filter(|value| !value.is_null()),
    }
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

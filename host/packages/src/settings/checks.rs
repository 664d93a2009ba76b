//! Finds what is wrong in a settings file, and takes out of a project's what it may not say.

use pinfold_base::text::meant_key;
use pinfold_base::{Diagnostic, Dirs};
use serde_json::{Map, Value};

use super::{Settings, assign, lookup, unfit_entries};
use crate::project;

fn names() -> impl Iterator<Item = &'static str> + Clone {
    Settings::keys().map(|key| key.name)
}

/// Whether keys are nested in it, as in `retry`.
pub(super) fn is_group(name: &str) -> bool {
    names().any(|key| {
        key.strip_prefix(name)
            .is_some_and(|rest| rest.starts_with('.'))
    })
}

/// Each known key whose value is of the wrong kind, with the right kind.
fn unfit(values: &Map<String, Value>) -> Vec<(String, String)> {
    let keys = Settings::keys().flat_map(|key| {
        let Some(value) = lookup(values, key.name).filter(|value| !key.fits(value)) else {
            return Vec::new();
        };
        let Some(entries) = unfit_entries(value, |value| key.fits(value)) else {
            return vec![(key.name.to_owned(), key.shape())];
        };
        let shape = "as docs/settings.md describes";
        let name = |entry| (format!("{}.{entry}", key.name), shape.to_owned());
        entries.into_iter().map(name).collect()
    });
    let groups = (values.iter())
        .filter(|(name, value)| !value.is_null() && !value.is_object() && is_group(name))
        .map(|(name, _)| (name.clone(), "an object".to_owned()));
    keys.chain(groups).collect()
}

/// A warning for each known key whose value is of the wrong kind.
pub(super) fn mistyped(values: &Map<String, Value>) -> impl Iterator<Item = Diagnostic> {
    let warn = |(key, shape)| Diagnostic::new(format!("`{key}` is ignored: it must be {shape}"));
    unfit(values).into_iter().map(warn)
}

/// A warning for each key that is a slip for a known one, or has its dot where nesting belongs.
/// Other keys may be a package's, or Pi's, so only `doctor` and `import` name them.
pub(super) fn misspelt(values: &Map<String, Value>) -> impl Iterator<Item = Diagnostic> {
    values.keys().filter_map(move |key| {
        let groups = names().filter_map(|name| Some(name.split_once('.')?.0));
        let fix = match key.split_once('.') {
            Some((outer, inner)) if names().any(|one| one == key) => {
                format!(r#""{outer}": {{ "{inner}": … }}"#)
            }
            _ if names().any(|one| one == key) => return None,
            _ => format!("`{}`", meant_key(key, names().chain(groups))?),
        };
        Some(Diagnostic::new(format!("`{key}` is ignored")).with_hint(format!("write {fix}")))
    })
}

/// Takes out nulls and values of the wrong kind, which would otherwise hide the user's.
pub(super) fn remove_unusable(values: &mut Map<String, Value>) {
    for (key, _) in unfit(values) {
        assign(values, &key, Value::Null);
    }
    remove_nulls(values);
}

fn remove_nulls(values: &mut Map<String, Value>) {
    values.retain(|_, value| !value.is_null());
    values
        .values_mut()
        .filter_map(Value::as_object_mut)
        .for_each(remove_nulls);
}

/// Takes out of a project's settings what only the user may decide.
pub(super) fn remove_personal(values: &mut Map<String, Value>, dirs: &Dirs) -> Vec<Diagnostic> {
    let sessions = values.get("sessionDir").and_then(Value::as_str);
    let misplaced = sessions.and_then(|path| project::unfit_for_sessions(dirs, &dirs.expand(path)));
    let refused: Vec<_> = Settings::keys()
        .filter(|key| !key.is_for_projects && lookup(values, key.name).is_some())
        .map(|key| (key.name, "set it"))
        .chain(misplaced.map(|reason| ("sessionDir", reason)))
        .collect();
    let remove = |(key, reason)| {
        assign(values, key, Value::Null);
        Diagnostic::new(format!("`{key}` is ignored: a project may not {reason}")).with_hint(
            format!("set it in {}", dirs.agent.join("settings.json").display()),
        )
    };
    refused.into_iter().map(remove).collect()
}

//! The writes that make an install or a removal count, ordered so that a crash splits nothing.

use std::collections::HashSet;
use std::path::PathBuf;

use pinfold_base::files::FileLock;
use pinfold_base::{Dirs, FileError, Problem, json};
use serde_json::{Map, Value};

use crate::builtin::Builtin;
use crate::lock::{Lock, LockedPackage};
use crate::settings::Declaration;
use crate::source::Source;
use crate::store::Store;
use crate::{Scope, Settings, fetch, project};

type Object = Map<String, Value>;

/// One process at a time changes settings, locks and grants together.
pub(super) fn exclusive(dirs: &Dirs) -> Result<FileLock, FileError> {
    FileLock::acquire(&dirs.agent.join("install"))
}

/// Fails now, before anything is fetched or written, if the scope's files could not be changed.
pub(super) fn check_writable(dirs: &Dirs, scope: Scope) -> Result<(), Problem> {
    if scope == Scope::Project && !project::has_own_folder(dirs) {
        return Err(Problem::new(
            "this folder's .pinfold is the agent directory",
            "leave out -l",
        ));
    }
    let path = Settings::path(dirs, scope);
    for file in [&path, &Lock::path(dirs, scope)] {
        project::confine(dirs, scope, file)?;
    }
    entries(&mut json::read(&path)?.unwrap_or_default(), dirs, scope)?;
    Lock::read(dirs, scope)?;
    Ok(())
}

/// Locks a package and declares it, in place of any other version.
///
/// The lock keeps the old source's entry until settings name the new one, so one write decides.
pub(super) fn declare(
    dirs: &Dirs,
    scope: Scope,
    source: &str,
    locked: LockedPackage,
) -> Result<(), Problem> {
    if scope == Scope::Project {
        Store::new(dirs).add_project(&dirs.workspace)?;
    }
    Lock::change(dirs, scope, |lock| {
        drop(lock.packages.insert(source.to_owned(), locked))
    })?;
    let key = key_of(&source.into(), dirs, scope);
    change_declarations(dirs, scope, |entries| {
        match entries
            .iter_mut()
            .find(|entry| key_of(entry, dirs, scope) == key)
        {
            Some(Value::Object(entry)) => drop(entry.insert("source".to_owned(), source.into())),
            Some(entry) => *entry = source.into(),
            None => entries.push(source.into()),
        }
    })
}

/// Removes every declaration of the package that `source` names.
pub(super) fn undeclare(dirs: &Dirs, scope: Scope, source: &str) -> Result<(), Problem> {
    let key = key_of(&source.into(), dirs, scope);
    change_declarations(dirs, scope, |entries| {
        entries.retain(|entry| key_of(entry, dirs, scope) != key)
    })
}

fn change_declarations(
    dirs: &Dirs,
    scope: Scope,
    change: impl Fn(&mut Vec<Value>),
) -> Result<(), Problem> {
    let path = Settings::path(dirs, scope);
    let apply = |settings: &mut Object| {
        let entries = entries(settings, dirs, scope)?;
        change(entries);
        let declarations = entries
            .iter()
            .filter_map(|entry| Declaration::parse(entry, scope).ok());
        Ok::<HashSet<String>, Problem>(declarations.map(|declaration| declaration.source).collect())
    };
    // A file that needs no change keeps its layout, and may be read-only.
    let before: Object = json::read(&path)?.unwrap_or_default();
    let mut after = before.clone();
    let mut sources = apply(&mut after)?;
    if after != before && scope == Scope::Project {
        // Only installs write it, one at a time, so no lock need lie about in the repository.
        json::write(&path, &after)?;
    } else if after != before {
        sources = json::update(&path, apply)?;
    }
    Ok(Lock::change(dirs, scope, |lock| {
        lock.packages.retain(|source, _| sources.contains(source))
    })?)
}

fn entries<'a>(
    settings: &'a mut Object,
    dirs: &Dirs,
    scope: Scope,
) -> Result<&'a mut Vec<Value>, Problem> {
    let entries = settings
        .entry("packages")
        .or_insert_with(|| Value::Array(Vec::new()));
    entries.as_array_mut().ok_or_else(|| {
        let message = format!(
            "`packages` in {} is not a list",
            Settings::path(dirs, scope).display()
        );
        Problem::new(message, "correct the file; it was left untouched")
    })
}

fn key_of(entry: &Value, dirs: &Dirs, scope: Scope) -> Option<String> {
    let text = Declaration::parse(entry, scope).ok()?.source;
    Some(
        text.parse::<Source>()
            .map_or(text, |source| source.key(dirs, scope)),
    )
}

/// Deletes what no lock file names. Whatever stops this, the next install or removal tries again.
pub(super) fn clean(dirs: &Dirs) {
    let store = Store::new(dirs);
    let _ = store.clean(|| {
        fetch::clean_cache(dirs);
        let mut used = used_by(dirs, Scope::User, &store)?;
        for workspace in store.projects()? {
            used.extend(used_by(
                &Dirs {
                    workspace,
                    ..dirs.clone()
                },
                Scope::Project,
                &store,
            )?);
        }
        Ok(used)
    });
}

fn used_by(dirs: &Dirs, scope: Scope, store: &Store) -> Result<HashSet<PathBuf>, FileError> {
    let entry = |(source, locked): (String, LockedPackage)| match source.parse().ok()? {
        Source::Builtin(name) => Some(Builtin::named(&name).ok()?.entry(store)),
        source => Some(store.entry(
            &source.id(dirs, scope, locked.pin.registry.as_deref()),
            locked.pin.digest?,
        )),
    };
    Ok(Lock::read(dirs, scope)?
        .packages
        .into_iter()
        .filter_map(entry)
        .collect())
}

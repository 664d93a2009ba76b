//! What a scope's settings and lock file say of a package, and the edits that change it.

use std::collections::BTreeMap;

use pinfold_base::files::{FileLock, Replacement};
use pinfold_base::{Dirs, Problem, json};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::lock::{Lock, LockedPackage};
use crate::settings::Declaration;
use crate::source::Source;
use crate::{Scope, Settings, project};

type Object = Map<String, Value>;

/// What one scope has recorded of one package, in any version or spelling.
#[derive(PartialEq)]
pub(super) struct Recorded {
    /// Its sources in the settings.
    pub declared: Vec<String>,
    /// Its entries in the lock file, by source.
    pub locked: BTreeMap<String, LockedPackage>,
}

impl Recorded {
    pub fn read(dirs: &Dirs, scope: Scope, source: &str) -> Result<Self, Problem> {
        let own_key = key(source, dirs, scope);
        let is_its_own = |source: &String| key(source, dirs, scope) == own_key;
        let (mut declared, mut locked) =
            (declared(dirs, scope)?, Lock::read(dirs, scope)?.packages);
        declared.retain(is_its_own);
        locked.retain(|source, _| is_its_own(source));
        Ok(Self { declared, locked })
    }
}

/// A change to a scope's settings and lock file. Making it twice is the same as making it once.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Edit {
    /// Locks a package and declares it, in place of any other version.
    Declare {
        source: String,
        locked: Box<LockedPackage>,
    },
    /// Removes every declaration of the package that `source` names.
    Undeclare { source: String },
}

/// The files that an edit changes, ready to be put in place.
pub(super) struct Staged {
    pub files: Vec<Replacement>,
    _settings_lock: Option<FileLock>,
}

impl Edit {
    /// The caller holds the lock on installing.
    pub fn stage(&self, dirs: &Dirs, scope: Scope) -> Result<Staged, Problem> {
        let path = Settings::path(dirs, scope);
        let edited = || {
            let before: Object = json::read(&path)?.unwrap_or_default();
            let mut after = before.clone();
            self.apply(entries(&mut after, dirs, scope)?, dirs, scope);
            Ok::<_, Problem>((after != before, after))
        };
        // A file that needs no change keeps its layout, and may be read-only. Only installs write
        // a project's, one at a time, so no lock need lie about in the repository.
        let (mut has_changed, mut settings) = edited()?;
        let mut _settings_lock = None;
        if has_changed && scope != Scope::Project {
            _settings_lock = Some(FileLock::acquire(&path)?);
            (has_changed, settings) = edited()?;
        }

        let before = Lock::read(dirs, scope)?;
        let mut lock = before.clone();
        if let Self::Declare { source, locked } = self {
            lock.packages.insert(source.clone(), (**locked).clone());
        }
        let sources = sources(entries(&mut settings, dirs, scope)?, scope);
        let (Self::Declare { source: edited, .. } | Self::Undeclare { source: edited }) = self;
        let key = |source: &String| key(source, dirs, scope);
        // A tag that was edited by hand must still find the signing key when its own turn comes.
        let awaits = |source: &String| {
            key(source) != key(edited) && sources.iter().any(|one| key(one) == key(source))
        };
        lock.packages.retain(|source, locked| {
            sources.contains(source) || locked.pin.key.is_some() && awaits(source)
        });

        let mut files = Vec::new();
        if lock != before {
            files.push(json::stage(&Lock::path(dirs, scope), &lock)?);
        }
        if has_changed {
            files.push(json::stage(&path, &settings)?);
        }
        Ok(Staged {
            files,
            _settings_lock,
        })
    }

    fn apply(&self, entries: &mut Vec<Value>, dirs: &Dirs, scope: Scope) {
        let (Self::Declare { source, .. } | Self::Undeclare { source }) = self;
        let own_key = key(source, dirs, scope);
        let is_its_own = |entry: &Value| {
            Declaration::parse(entry, scope)
                .is_ok_and(|declaration| key(&declaration.source, dirs, scope) == own_key)
        };
        if let Self::Undeclare { .. } = self {
            return entries.retain(|entry| !is_its_own(entry));
        }
        let source = Value::from(source.as_str());
        match entries.iter_mut().find(|entry| is_its_own(entry)) {
            Some(Value::Object(entry)) => drop(entry.insert("source".to_owned(), source)),
            Some(entry) => *entry = source,
            None => entries.push(source),
        }
    }
}

/// Fails now, before anything is fetched or written, if the scope's files could not be changed.
pub(super) fn check_writable(dirs: &Dirs, scope: Scope) -> Result<(), Problem> {
    if scope == Scope::Project && !project::has_own_folder(dirs) {
        return Err(Problem::new(
            "this folder's .pinfold is the agent directory",
            "leave out -l",
        ));
    }
    for file in [Settings::path(dirs, scope), Lock::path(dirs, scope)] {
        project::confine(dirs, scope, &file)?;
    }
    declared(dirs, scope)?;
    Lock::read(dirs, scope)?;
    Ok(())
}

/// The sources in a scope's settings.
pub(super) fn declared(dirs: &Dirs, scope: Scope) -> Result<Vec<String>, Problem> {
    let mut settings = json::read(&Settings::path(dirs, scope))?.unwrap_or_default();
    Ok(sources(entries(&mut settings, dirs, scope)?, scope))
}

fn sources(entries: &[Value], scope: Scope) -> Vec<String> {
    let declarations = entries
        .iter()
        .filter_map(|entry| Declaration::parse(entry, scope).ok());
    declarations.map(|declaration| declaration.source).collect()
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

/// What every version and spelling of a source has in common.
pub(super) fn key(source: &str, dirs: &Dirs, scope: Scope) -> String {
    source
        .parse::<Source>()
        .map_or_else(|_| source.to_owned(), |source| source.key(dirs, scope))
}

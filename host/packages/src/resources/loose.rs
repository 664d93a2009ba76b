//! Resources outside any package: in the usual folders, or named by settings and flags.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use pinfold_base::{Diagnostic, Dirs};

use crate::discover::{self, Cache, Entry, Found, Kind, Patterns, Scan, is_glob, is_override};
use crate::{Origin, Scope, Settings, project};

/// A file or folder to look in.
struct Place<'a> {
    kind: Kind,
    path: &'a Path,
    scope: Scope,
    /// Named by a setting or a flag, and so searched to any depth.
    is_named: bool,
    filters: &'a [String],
}

/// What a flag names.
pub(super) fn flagged(
    dirs: &Dirs,
    cache: &mut Cache,
    kind: Kind,
    paths: &[PathBuf],
) -> Vec<(Origin, Found)> {
    let look = |path: &PathBuf| {
        let path = &dirs.expand(path);
        Place {
            kind,
            path,
            scope: Scope::Run,
            is_named: true,
            filters: &[],
        }
        .look(dirs, cache, "cli")
    };
    paths.iter().filter_map(look).collect()
}

/// What a scope's settings name, then what is in its usual folders.
pub(super) fn configured(
    dirs: &Dirs,
    cache: &mut Cache,
    settings: &Settings,
    scope: Scope,
    kind: Kind,
) -> Vec<(Origin, Found)> {
    let mut entries = settings.strings(scope, kind.key());
    // These switch Pi's own built-in extensions.
    entries.retain(|entry| {
        !entry
            .trim_start_matches(['+', '-', '!'])
            .starts_with("builtin:")
    });
    let (filters, paths): (Vec<_>, Vec<_>) = entries
        .into_iter()
        .partition(|entry| is_override(entry) || is_glob(entry));
    let overrides: Vec<String> = filters
        .iter()
        .filter(|entry| is_override(entry))
        .cloned()
        .collect();

    let mut found = Vec::new();
    for path in paths {
        let path = &scope.resolve(dirs, path);
        let place = Place {
            kind,
            path,
            scope,
            is_named: true,
            filters: &filters,
        };
        found.extend(place.look(dirs, cache, "local"));
    }
    for path in &project::usual_folders(dirs, scope, kind) {
        let place = Place {
            kind,
            path,
            scope,
            is_named: false,
            filters: &overrides,
        };
        found.extend(place.look(dirs, cache, "auto"));
    }
    found
}

impl Place<'_> {
    fn look(&self, dirs: &Dirs, cache: &mut Cache, source: &str) -> Option<(Origin, Found)> {
        let found = if self.path.exists() {
            let base = self.scope.folder(dirs);
            let key = format!(
                "{:?}",
                (self.kind, self.path, self.is_named, self.filters, &base)
            );
            let boundary = project::boundary(dirs, self.scope);
            let Ok(found) = cache.scan(key, boundary, |scan| {
                Ok::<_, Infallible>(self.scan(scan, &base))
            });
            found
        } else if self.is_named {
            let message = format!("named for {}, but it does not exist", self.kind.key());
            Found {
                diagnostics: vec![Diagnostic::new(message).at(self.path)],
                ..Found::default()
            }
        } else {
            return None;
        };
        Some((
            Origin {
                scope: self.scope,
                source: source.to_owned(),
                package: None,
            },
            found,
        ))
    }

    fn scan(&self, scan: &mut Scan, base: &Path) -> Found {
        let files = match scan.resolve(self.path) {
            Some(start) if self.kind == Kind::Extensions => self.extensions(scan, start),
            Some(start) => discover::find(scan, self.kind, start, self.is_named),
            None => Vec::new(),
        };
        let (filters, mut found) = (Patterns::new(self.filters), Found::default());
        for file in files
            .into_iter()
            .filter(|file| filters.allows(&file.path, base))
        {
            found.add(scan, self.kind, file);
        }
        found.diagnostics = scan.take_diagnostics();
        found
    }

    /// Each file, and each folder with an index or a manifest, is a package with grants of its own.
    fn extensions(&self, scan: &mut Scan, start: Entry) -> Vec<Entry> {
        let is_package = |scan: &mut Scan, entry: &Entry| {
            if !entry.is_folder {
                return discover::is_extension(entry.name());
            }
            let marks = scan.list(entry, |name| {
                name == "package.json" || name.starts_with("index.")
            });
            discover::index_file(&marks).is_some()
                || marks.iter().any(|file| file.name() == "package.json")
        };
        if self.is_named && (!start.is_folder || is_package(scan, &start)) {
            return vec![start];
        }
        let mut children = discover::children(scan, &start);
        children.retain(|child| is_package(scan, child));
        children
    }
}

//! Packages that ought to run and cannot. Whether that may stop the work depends on what they registered.

use std::path::Path;

use pinfold_base::{Dirs, Problem};
use pinfold_policy::{Capability, Grants};
use serde_json::Value;

use super::inventory::{self, Item};
use super::{Opened, ResourceOptions};
use crate::discover::{Kind, is_glob, is_override};
use crate::lock::{Lock, Pointer};
use crate::settings::Declaration;
use crate::source::key_of_id;
use crate::store::Store;
use crate::{Package, Scope, Settings, Trust};

/// A package of the user's or the project's whose code is not among the resources.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Unloaded {
    /// As [`Package::id`].
    pub id: String,
    /// Its name, or else its source.
    pub name: String,
    /// Whose it is.
    pub scope: Scope,
    /// What its manifest asks for, as far as that can be read.
    pub asks: Vec<Capability>,
    /// False if only a record of its hooks can show that it is missed.
    pub may_have_code: bool,
    /// Why it does not run.
    pub problem: Problem,
}

/// Those among `items`, and those that the settings have lost.
pub(super) fn find(
    dirs: &Dirs,
    settings: &Settings,
    trust: Trust,
    options: &ResourceOptions,
    items: &[Item],
) -> Vec<Unloaded> {
    if options.no_extensions {
        return Vec::new();
    }
    let opened = |item: &Item| {
        item.opened
            .as_ref()
            .map(|opened| opened.package.name.clone())
    };
    // To try a namesake with `-e` is the user's word to go without the installed one.
    let tried: Vec<_> = items
        .iter()
        .filter(|item| item.declaration.scope == Scope::Run)
        .filter_map(opened)
        .collect();
    let mut found: Vec<_> = items
        .iter()
        .filter(|item| item.declaration.scope != Scope::Run && !item.is_replaced)
        .filter(|item| !matches!(item.declaration.filter(Kind::Extensions), Some([])))
        .filter_map(|item| of_item(dirs, item))
        .collect();
    if trust == Trust::Undecided {
        found.extend(distrusted(dirs));
    }
    for scope in inventory::scopes(dirs, trust == Trust::Trusted, Kind::Extensions) {
        found.extend(undeclared(dirs, settings, scope, items));
        found.extend(missing_files(dirs, settings, scope));
    }
    let loading = items
        .iter()
        .filter(|item| item.problem.is_none() && !item.is_replaced);
    let running: Vec<_> = loading
        .filter_map(|item| item.opened.as_ref())
        .filter(|opened| opened.package.has_code())
        .collect();
    found.retain(|one| {
        !tried.contains(&one.name) && running.iter().all(|other| other.package.id != one.id)
    });
    found
}

fn of_item(dirs: &Dirs, item: &Item) -> Option<Unloaded> {
    let declaration = &item.declaration;
    let Some(Opened { package, .. }) = &item.opened else {
        return unread(dirs, declaration, item.problem.clone()?);
    };
    let is_filtered =
        declaration.filter(Kind::Extensions).is_some() || declaration.autoload == Some(false);
    // Only an update, which the user has seen, takes the code out of a fetched package.
    let has_lost_code = !package.has_code() && package.is_local() && !is_filtered;
    let problem = match &item.problem {
        Some(problem) if package.has_code() => problem.clone(),
        _ if has_lost_code => Problem::new(
            format!("{} no longer holds any code", package.root.display()),
            format!(
                "restore it, or let it go with `pinfold revoke {} --all`",
                package.name
            ),
        ),
        _ => return None,
    };
    Some(Unloaded {
        id: package.id.clone(),
        name: package.name.clone(),
        scope: declaration.scope,
        asks: package.capabilities.clone().unwrap_or_default(),
        may_have_code: !has_lost_code,
        problem,
    })
}

/// A package that cannot be opened, as the grants know it. The lock may be what is lost.
fn unread(dirs: &Dirs, declaration: &Declaration, problem: Problem) -> Option<Unloaded> {
    let (key, grants) = (
        declaration.key(dirs)?,
        Grants::load(dirs).unwrap_or_default(),
    );
    let known = grants.iter().find(|(id, _)| key_of_id(id) == key);
    Some(Unloaded {
        id: known.map_or(key.as_str(), |(id, _)| id).to_owned(),
        name: known
            .map_or(&declaration.source, |(_, record)| &record.name)
            .clone(),
        scope: declaration.scope,
        asks: Vec::new(),
        may_have_code: true,
        problem,
    })
}

/// What a scope's lock names, where the list in the settings is lost or cannot be read whole.
fn undeclared(dirs: &Dirs, settings: &Settings, scope: Scope, items: &[Item]) -> Vec<Unloaded> {
    let is_valid =
        |entry: &Value| Declaration::parse(entry, scope).is_ok_and(|one| one.key(dirs).is_some());
    if settings.lists_packages(scope) && settings.list(scope, "packages").iter().all(is_valid) {
        return Vec::new();
    }
    let problem = Problem::new(
        format!(
            "{} has lost its entry",
            Settings::path(dirs, scope).display()
        ),
        r#"restore the file, or install the package again; to go without, write "packages": [] there"#,
    );
    let is_declared = |locked: &Declaration| {
        let declared = items.iter().map(|item| &item.declaration);
        declared
            .filter(|one| one.scope == scope)
            .any(|one| one.key(dirs) == locked.key(dirs))
    };
    let lock = Lock::read_as::<Pointer>(dirs, scope).unwrap_or_default();
    lock.packages
        .keys()
        .map(|source| Declaration::new(source, scope))
        .filter(|locked| !is_declared(locked))
        .filter_map(|locked| unread(dirs, &locked, problem.clone()))
        .collect()
}

/// The project's packages, where no decision on trust is left to load them by.
fn distrusted(dirs: &Dirs) -> Vec<Unloaded> {
    let problem = Problem::new(
        "trust.json has no decision for this project",
        "pass --approve to trust it for one run, or --no-approve to go without",
    );
    // An untrusted project's settings are read only where the user has installed something.
    let projects = Store::new(dirs).projects().unwrap_or_default();
    let settings = Settings::load(dirs, projects.contains(&dirs.workspace)).unwrap_or_default();
    let entries = settings.list(Scope::Project, "packages").iter();
    let declared = entries.filter_map(|entry| Declaration::parse(entry, Scope::Project).ok());
    let (grants, folder) = (Grants::load(dirs).unwrap_or_default(), dirs.project());
    let loose = grants.iter().filter_map(|(id, _)| {
        let path = id.strip_prefix("path:")?;
        let is_here = Path::new(path).starts_with(folder.join(Kind::Extensions.key()));
        (is_here && Path::new(path).exists()).then(|| Declaration::new(path, Scope::Project))
    });
    declared
        .filter(|one| !matches!(one.filter(Kind::Extensions), Some([])))
        .chain(loose)
        .filter_map(|declaration| unread(dirs, &declaration, problem.clone()))
        // Only what is known to have guarded stops a run in a project that is not trusted.
        .map(|one| Unloaded {
            may_have_code: false,
            ..one
        })
        .collect()
}

/// What the `extensions` setting names, and is not there.
fn missing_files(dirs: &Dirs, settings: &Settings, scope: Scope) -> Vec<Unloaded> {
    let entries = settings.strings(scope, Kind::Extensions.key());
    entries
        .iter()
        .filter(|entry| !is_override(entry) && !is_glob(entry) && !entry.starts_with("builtin:"))
        .map(|entry| scope.resolve(dirs, entry))
        .filter(|path| !path.exists())
        .filter_map(|path| {
            let problem = Problem::new(
                format!("{} does not exist", path.display()),
                "restore it, or take it out of the `extensions` setting",
            );
            unread(
                dirs,
                &Declaration::new(&path.to_string_lossy(), scope),
                problem,
            )
        })
        .collect()
}

impl Package {
    /// Whether it was declared when it loaded, and has since been taken out of a list that is otherwise whole.
    pub fn was_removed(&self, dirs: &Dirs) -> bool {
        let scope = self.origin.scope;
        if scope == Scope::Run || self.origin.package.is_none() {
            return false;
        }
        let is_other = |entry: &Value| {
            let key = Declaration::parse(entry, scope).map(|one| one.key(dirs));
            key.is_ok_and(|key| key.is_some_and(|key| key != key_of_id(&self.id)))
        };
        Settings::load(dirs, scope == Scope::Project).is_ok_and(|settings| {
            settings.lists_packages(scope) && settings.list(scope, "packages").iter().all(is_other)
        })
    }
}

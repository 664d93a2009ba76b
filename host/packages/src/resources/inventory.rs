//! Every package that flags, settings and loose folders name, and whether each may load.

use std::collections::{HashMap, HashSet};

use pinfold_base::{Diagnostic, Dirs, Problem};

use super::packages::{Opened, Opener};
use super::{ResourceOptions, loose};
use crate::discover::Kind;
use crate::settings::Declaration;
use crate::{Scope, Settings, project};

/// One mention of a package.
pub(crate) struct Item {
    pub declaration: Declaration,
    /// Found in an `extensions` folder or setting, and not in `packages`.
    pub is_loose: bool,
    pub opened: Option<Opened>,
    /// Why it does not load.
    pub problem: Option<Problem>,
    /// The same package loads from a mention that counts for more.
    pub is_replaced: bool,
}

/// The scopes whose settings and folders count, the project first.
pub(super) fn scopes(
    dirs: &Dirs,
    project_trusted: bool,
    kind: Kind,
) -> impl Iterator<Item = Scope> {
    let is_shared = matches!(kind, Kind::Skills | Kind::Prompts);
    let has_project = project_trusted && (is_shared || project::has_own_folder(dirs));
    has_project
        .then_some(Scope::Project)
        .into_iter()
        .chain([Scope::User])
}

/// The mentions by flag, then the project's, then the user's.
pub(crate) fn inventory(
    opener: &mut Opener,
    settings: &Settings,
    project_trusted: bool,
    options: &ResourceOptions,
) -> (Vec<Item>, Vec<Diagnostic>) {
    let (dirs, mut diagnostics) = (opener.dirs, Vec::new());
    let flagged = options
        .extensions
        .iter()
        .map(|source| Declaration::new(source, Scope::Run));
    let mut mentions: Vec<(Declaration, bool)> = flagged.map(|flag| (flag, false)).collect();
    for scope in scopes(dirs, project_trusted, Kind::Extensions) {
        for entry in settings.list(scope, "packages") {
            match Declaration::parse(entry, scope) {
                Ok(declaration) => mentions.push((declaration, false)),
                Err(problem) => diagnostics
                    .push(Diagnostic::from_error(problem).at(Settings::path(dirs, scope))),
            }
        }
        if !options.no_extensions {
            for (_, found) in
                loose::configured(dirs, &mut opener.cache, settings, scope, Kind::Extensions)
            {
                let paths = found.extensions.iter().map(|path| path.to_string_lossy());
                mentions.extend(paths.map(|path| (Declaration::new(&path, scope), true)));
                diagnostics.extend(found.diagnostics);
            }
        }
    }

    let mut deltas = take_deltas(dirs, &mut mentions);
    for delta in deltas.values_mut() {
        let adding = delta.only_adding();
        if adding != *delta {
            diagnostics.push(overruled(dirs, delta));
        }
        *delta = adding;
    }
    let open = |(declaration, is_loose): (Declaration, bool)| {
        let (mut opened, problem) = match opener.open(&declaration) {
            Ok(opened) => {
                let problem = opener.check_consent(&opened.package).err();
                (Some(opened), problem)
            }
            Err(problem) => (None, Some(problem)),
        };
        if let Some(opened) = &mut opened {
            let delta =
                (declaration.scope == Scope::User).then(|| deltas.remove(&declaration.source));
            let delta = delta.flatten();
            opened.narrow(
                &[Some(&declaration), delta.as_ref()]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>(),
            );
            if is_loose {
                opened.package.origin.package = None;
            }
        }
        Item {
            declaration,
            is_loose,
            opened,
            problem,
            is_replaced: false,
        }
    };
    let mut items: Vec<Item> = mentions.into_iter().map(open).collect();
    diagnostics.extend(defer_to_user(dirs, &mut items));
    settle_repeats(&mut items);
    settle_names(&mut items);
    (items, diagnostics)
}

/// Takes out the project's `autoload: false` entries that only add to one of the user's.
fn take_deltas(
    dirs: &Dirs,
    mentions: &mut Vec<(Declaration, bool)>,
) -> HashMap<String, Declaration> {
    let key = |one: &Declaration| one.key(dirs);
    let mut deltas = HashMap::new();
    for index in (0..mentions.len()).rev() {
        let delta = &mentions[index].0;
        if delta.scope == Scope::Project && delta.autoload == Some(false) {
            let mut personal = mentions
                .iter()
                .map(|(one, _)| one)
                .filter(|one| one.scope == Scope::User);
            if let Some(source) = personal
                .find(|one| key(one) == key(delta))
                .map(|one| one.source.clone())
            {
                deltas.insert(source, mentions.remove(index).0);
            }
        }
    }
    deltas
}

/// Sets aside the project's mentions of the user's packages, whether or not the user's load.
fn defer_to_user(dirs: &Dirs, items: &mut [Item]) -> Vec<Diagnostic> {
    let (mut shared, personal): (Vec<_>, Vec<_>) = items
        .iter_mut()
        .filter(|item| item.declaration.scope != Scope::Run)
        .partition(|item| item.declaration.scope == Scope::Project);
    let mut warnings = Vec::new();
    for item in &mut shared {
        let Some(Opened { package, .. }) = &item.opened else {
            continue;
        };
        let is_same = |own: &&&mut Item| match &own.opened {
            Some(own) => own.package.id == package.id,
            None => own.declaration.key(dirs) == item.declaration.key(dirs),
        };
        let Some(own) = personal.iter().find(is_same) else {
            continue;
        };
        let root = own.opened.as_ref().map(|own| &own.package.root);
        if item.declaration.has_filters() || root != Some(&package.root) {
            warnings.push(overruled(dirs, &item.declaration));
        }
        (item.is_replaced, item.problem) = (true, None);
    }
    warnings
}

fn overruled(dirs: &Dirs, declaration: &Declaration) -> Diagnostic {
    let message = format!(
        "your own entry for {} stands: a project may not filter or replace your packages",
        declaration.source
    );
    Diagnostic::new(message).at(Settings::path(dirs, Scope::Project))
}

fn settle_repeats(items: &mut [Item]) {
    let mut loading = HashSet::new();
    for item in items.iter_mut().filter(|item| !item.is_replaced) {
        let Some(opened) = &item.opened else { continue };
        if loading.contains(&opened.package.id) {
            (item.is_replaced, item.problem) = (true, None);
        } else if item.problem.is_none() {
            loading.insert(opened.package.id.clone());
        }
    }
}

/// A name opens `config/<name>.json`, so a project cannot take one from the user's packages.
fn settle_names(items: &mut [Item]) {
    let mut owners: HashMap<String, (String, String)> = HashMap::new();
    for scope in [Scope::Run, Scope::User, Scope::Project] {
        for item in items
            .iter_mut()
            .filter(|item| item.declaration.scope == scope)
        {
            let Some(Opened { package, .. }) = &item.opened else {
                continue;
            };
            let claim = || (package.id.clone(), item.declaration.source.clone());
            let (owner, source) = owners
                .entry(package.name.to_ascii_lowercase())
                .or_insert_with(claim);
            if *owner != package.id {
                item.problem = Some(Problem::new(
                    format!("{} has the same name as {source}", item.declaration.source),
                    "remove or rename one of them",
                ));
            }
        }
    }
}

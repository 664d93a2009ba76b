//! The extent of the project, and whether the user trusts it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_base::{Dirs, FileError, Problem, json};
use pinfold_policy::{Access, Act, Policy, Principal, Reason, has_protected_name};

use crate::discover::Kind;
use crate::settings::values::ProjectTrust;
use crate::{Scope, Settings};

/// The repository that holds `folder`, or else the folder. A home folder kept in git is no project.
pub(crate) fn root_of<'a>(dirs: &Dirs, folder: &'a Path) -> &'a Path {
    let mut candidates = folder
        .ancestors()
        .take_while(|folder| !dirs.home.starts_with(folder));
    candidates
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(folder)
}

/// The folder that nothing a scope names may lead out of.
pub(crate) fn boundary(dirs: &Dirs, scope: Scope) -> Option<&Path> {
    (scope == Scope::Project).then(|| root_of(dirs, &dirs.workspace))
}

/// The real path of something that a scope names, which for a project lies inside it.
pub(crate) fn confine(dirs: &Dirs, scope: Scope, path: &Path) -> Result<PathBuf, Problem> {
    let real = real_path(path);
    if boundary(dirs, scope).is_some_and(|root| !real.starts_with(root)) {
        return Err(Problem::new(
            format!("{} leads out of the project", path.display()),
            "a project names only its own files: move it inside, or use your own settings",
        ));
    }
    Ok(real)
}

/// Why a project may not keep sessions in a folder, in words that follow "may not".
pub(crate) fn unfit_for_sessions(dirs: &Dirs, folder: &Path) -> Option<&'static str> {
    let Ok(real) = confine(dirs, Scope::Project, folder) else {
        return Some("point it outside itself");
    };
    // The usual place, and one part of `.pinfold` that nothing loads from.
    if real.starts_with(dirs.project().join("sessions")) {
        return None;
    }
    let inside = real.strip_prefix(root_of(dirs, &dirs.workspace));
    let is_closed = |policy: &Policy| {
        policy
            .foresee(&Principal::Agent, Act::Write(&real))
            .is_err_and(|denial| denial.reason != Reason::NotGranted)
    };
    let is_protected = inside.is_ok_and(|inside| has_protected_name(inside, Access::Write))
        || Policy::load(dirs).map_or(true, |policy| is_closed(&policy));
    is_protected.then_some("point it at a protected path")
}

/// In the home folder, `.pinfold` is the agent directory and belongs to no project.
pub(crate) fn has_own_folder(dirs: &Dirs) -> bool {
    real_path(&dirs.project()) != dirs.agent
}

/// The usual folders of one kind of resource, nearest first. Other agents' are only ever read.
pub(crate) fn usual_folders(dirs: &Dirs, scope: Scope, kind: Kind) -> Vec<PathBuf> {
    let mut folders = vec![scope.folder(dirs)];
    match (scope, kind) {
        (_, Kind::Extensions | Kind::Themes) => {}
        (Scope::Project, _) => {
            let root = root_of(dirs, &dirs.workspace);
            let inside = dirs
                .workspace
                .ancestors()
                .take_while(|folder| folder.starts_with(root));
            folders.push(dirs.workspace.join(".pi"));
            folders.extend(inside.map(|folder| folder.join(".agents")));
            folders.retain(|folder| *folder != dirs.agent && *folder != dirs.home.join(".agents"));
        }
        _ => folders.extend([dirs.pi_agent(), dirs.home.join(".agents")]),
    }
    folders
        .into_iter()
        .map(|folder| folder.join(kind.key()))
        .collect()
}

/// Whether a project's settings, packages, skills and prompts may load.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// They load.
    Trusted,
    /// They do not, or there are none.
    Untrusted,
    /// There are some, and the user has not been asked. They do not load.
    Undecided,
}

type Decisions = BTreeMap<PathBuf, Option<bool>>;

impl Trust {
    /// `--approve` or `--no-approve`, else the nearest saved decision, else `defaultProjectTrust`.
    pub fn of(dirs: &Dirs, settings: &Settings, approve: Option<bool>) -> Result<Self, FileError> {
        let decision = match approve {
            Some(_) => approve,
            None => {
                let saved: Decisions = json::read(&path(dirs))?.unwrap_or_default();
                dirs.workspace
                    .ancestors()
                    .find_map(|folder| *saved.get(folder)?)
            }
        };
        Ok(match (decision, settings.default_project_trust) {
            (Some(true), _) | (None, ProjectTrust::Always) => Self::Trusted,
            (Some(false), _) | (None, ProjectTrust::Never) => Self::Untrusted,
            (None, _) if has_resources(dirs) => Self::Undecided,
            (None, _) => Self::Untrusted,
        })
    }

    /// Remembers a decision for a folder and everything below it.
    pub fn save(dirs: &Dirs, folder: &Path, trusted: bool) -> Result<(), FileError> {
        json::update(&path(dirs), |saved: &mut Decisions| {
            saved.insert(real_path(folder), Some(trusted));
            Ok(())
        })
    }
}

fn path(dirs: &Dirs) -> PathBuf {
    dirs.agent.join("trust.json")
}

fn has_resources(dirs: &Dirs) -> bool {
    let own = [
        "settings.json",
        "mcp.json",
        "SYSTEM.md",
        "APPEND_SYSTEM.md",
        "agents",
        "extensions",
        "themes",
    ];
    let shared =
        [Kind::Skills, Kind::Prompts].map(|kind| usual_folders(dirs, Scope::Project, kind));
    shared.iter().flatten().any(|path| path.exists())
        || dirs.workspace.join(".pi/mcp.json").exists()
        || own.iter().any(|name| dirs.project().join(name).exists()) && has_own_folder(dirs)
}

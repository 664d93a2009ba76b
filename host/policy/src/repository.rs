//! The repository around the workspace, which git must be able to write as a whole.

use std::path::{Path, PathBuf};

use pinfold_base::Dirs;
use pinfold_base::files::real_path;
use pinfold_base::git;

/// It is found once, so that nothing written later can move it.
#[derive(Debug, Default)]
pub(crate) struct Repository {
    /// The top of the checkout and its git folder, as far as they lie outside the workspace.
    pub(crate) outside: Vec<PathBuf>,
    /// The folder with its settings and hooks, whatever that is called.
    pub(crate) common: Option<PathBuf>,
}

impl Repository {
    /// `stores` are credential stores. A checkout that holds one, such as `~/.config`, is no project.
    pub(crate) fn around(dirs: &Dirs, stores: &[PathBuf]) -> Self {
        let Some((top, own)) = git::checkout(&dirs.workspace) else {
            return Self::default();
        };
        let common = common_folder(&real_path(&own));
        let holds_secrets = |folder: &Path| stores.iter().any(|store| store.starts_with(folder));
        let is_project = |folder: &Path| {
            !dirs.home.starts_with(folder) && (folder == dirs.workspace || !holds_secrets(folder))
        };
        let mut outside = Vec::new();
        if is_project(top) {
            outside.push(top.to_owned());
            if !common.starts_with(top) && is_project(&common) && points_back(top, &own) {
                outside.push(common.clone());
            }
        }
        outside.retain(|folder| !folder.starts_with(&dirs.workspace));
        Self {
            outside,
            common: is_git_folder(&common).then_some(common),
        }
    }
}

/// Whether a folder holds a repository's objects and refs.
pub fn is_git_folder(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

/// The folder that a checkout's own git folder shares with the repository's other worktrees.
pub fn common_folder(own: &Path) -> PathBuf {
    let records = own.parent().filter(|up| up.ends_with("worktrees"));
    let common = records.and_then(Path::parent);
    let common = common.filter(|_| own.join("commondir").is_file());
    common.unwrap_or(own).to_owned()
}

/// An unpacked archive can point anywhere, so the repository must know of this checkout: as a
/// linked worktree, or as a submodule.
fn points_back(top: &Path, own: &Path) -> bool {
    let own = real_path(own);
    let leads_to = |path: &str, end: &Path| own.join(path).canonicalize().is_ok_and(|at| at == end);
    let as_worktree = || {
        git::read_line(&own.join("gitdir")).is_some_and(|back| leads_to(&back, &top.join(".git")))
    };
    let as_submodule = || {
        let settings = crate::setup::read_git_settings(&own.join("config"));
        let mut settings = settings.iter().flatten();
        settings.any(|entry| entry.is("core", "worktree") && leads_to(&entry.value, top))
    };
    is_git_folder(&common_folder(&own)) && (as_worktree() || as_submodule())
}

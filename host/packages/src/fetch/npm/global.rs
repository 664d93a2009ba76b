//! Where npm keeps the settings that are for every user of a machine.

use std::env;
use std::path::{Path, PathBuf};

use pinfold_base::Dirs;

/// The file inside npm itself, where a distribution names the global one or its prefix.
pub(super) fn builtin_file(dirs: &Dirs) -> Option<PathBuf> {
    Some(program(dirs, "npm")?.parent()?.parent()?.join("npmrc"))
}

/// The folder whose `etc/npmrc` is global, unless a setting names another.
pub(super) fn default_prefix(dirs: &Dirs) -> Option<PathBuf> {
    let chosen = env::var_os("PREFIX").map(PathBuf::from);
    let beside_node = || Some(program(dirs, "node")?.parent()?.parent()?.to_owned());
    chosen
        .filter(|folder| folder.is_absolute())
        .or_else(beside_node)
}

/// Never one in the project, whose settings would then pass for the user's.
fn program(dirs: &Dirs, name: &str) -> Option<PathBuf> {
    let is_the_projects =
        |path: &Path| path.starts_with(&dirs.workspace) && !dirs.home.starts_with(&dirs.workspace);
    let path = env::var_os("PATH")?;
    let folders =
        env::split_paths(&path).filter(|folder| folder.is_absolute() && !is_the_projects(folder));
    let mut found = folders.filter_map(|folder| folder.join(name).canonicalize().ok());
    found.find(|program| !is_the_projects(program))
}

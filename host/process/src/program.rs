//! Finds programs where no principal can have put them.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pinfold_policy::{Access, Policy, Principal};

const SYSTEM_PATH: &str = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin";

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(target_os = "linux")]
pub(crate) fn find_system(name: &str) -> Option<PathBuf> {
    env::split_paths(SYSTEM_PATH)
        .map(|folder| folder.join(name))
        .find(|path| is_executable(path))
}

/// The folders of `PATH`, then the system's.
pub(crate) fn search_path() -> Vec<PathBuf> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&inherited).chain(env::split_paths(SYSTEM_PATH));
    folders.filter(|folder| folder.is_absolute()).collect()
}

/// Finds a program by name or absolute path, outside whatever the agent or `principal` may write.
pub fn find_installed(policy: &Policy, principal: &Principal, name: &str) -> Option<PathBuf> {
    if name.contains('/') && !name.starts_with('/') {
        return None;
    }
    let roots = [principal, &Principal::Agent].map(|who| policy.roots(who));
    let is_safe = |path: &Path| {
        let mut writable = roots
            .iter()
            .flatten()
            .filter(|root| root.access == Access::Write);
        // A grant of everything leaves nothing to protect, and no program would be left to run.
        path.canonicalize().is_ok_and(|real| {
            !writable.any(|root| root.path.parent().is_some() && real.starts_with(&root.path))
        })
    };
    let mut candidates = search_path().into_iter().map(|folder| folder.join(name));
    candidates.find(|path| is_executable(path) && path.ancestors().take(2).all(is_safe))
}

//! Where a path starts, for a guest that believes itself to be in `/`.
//!
//! Many C libraries never ask for the initial folder, and hand over `notes.txt` and `/notes.txt`
//! alike. Our SDKs change folder first; other components cannot be told to.

use std::path::{Component, Path};

use crate::package::Package;

pub(super) enum Start {
    Root,
    Workspace,
    /// Both have its first name, and nothing else decides.
    Either,
}

/// Where a path that was named from the root is meant from.
///
/// Only the names in `/` and in the workspace are looked at, so the answer reveals no other file.
pub(super) fn start_of(package: &Package, path: &str) -> Start {
    let (root, workspace) = (Path::new("/"), package.workspace());
    let mut parts = Path::new(path).components();
    let Some(Component::Normal(first)) = parts.find(|part| *part != Component::CurDir) else {
        return Start::Workspace;
    };
    let has = |folder: &Path| folder.join(first).symlink_metadata().is_ok();
    if !has(root) {
        return Start::Workspace;
    }
    let (absolute, open) = (root.join(path), package.policy.roots(&package.principal));
    let mut known = open.iter().map(|open| &*open.path).chain([workspace]);
    match has(workspace) && !known.any(|folder| folder != root && absolute.starts_with(folder)) {
        true => Start::Either,
        false => Start::Root,
    }
}

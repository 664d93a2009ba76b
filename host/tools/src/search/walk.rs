//! Walks a folder as ripgrep does, keeping out of what the agent may not read.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ignore::overrides::Override;
use ignore::{DirEntry, WalkBuilder};
use pinfold_policy::Act;
use tokio_util::sync::CancellationToken;

use crate::error::ToolError;
use crate::files::Admitted;

/// Visits `root` and what is below it, in order of name, and counts the protected folders that it
/// stayed out of. It follows no link, and leaves out `.git` and what git ignores.
pub(super) fn walk(
    root: &Admitted,
    globs: Override,
    cancel: &CancellationToken,
    mut visit: impl FnMut(&DirEntry) -> ControlFlow<()>,
) -> Result<usize, ToolError> {
    root.path
        .symlink_metadata()
        .map_err(ToolError::at(&root.path))?;
    let closed = Arc::new(AtomicUsize::new(0));
    let (toolbox, counter) = (root.toolbox.clone(), closed.clone());
    let may_enter = move |folder: &Path| {
        let policy = toolbox.confinement.policy();
        let is_open =
            !toolbox.is_confined() || policy.allows(&toolbox.principal, Act::Read(folder));
        counter.fetch_add(usize::from(!is_open), Ordering::Relaxed);
        is_open
    };
    let entries = WalkBuilder::new(&root.path)
        .hidden(false)
        .require_git(
            root.path
                .ancestors()
                .any(|folder| folder.join(".git").exists()),
        )
        .overrides(globs)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| {
            entry.file_name() != ".git" && (!is_folder(entry) || may_enter(entry.path()))
        })
        .build();
    // What cannot be listed holds no results.
    for entry in entries.flatten() {
        if cancel.is_cancelled() {
            return Err(ToolError::Aborted);
        }
        if visit(&entry).is_break() {
            break;
        }
    }
    Ok(closed.load(Ordering::Relaxed))
}

pub(super) fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

pub(super) fn closed_note(closed: usize) -> Option<String> {
    (closed > 0).then(|| format!("Protected paths that were not searched: {closed}."))
}

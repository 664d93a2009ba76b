//! Reads a repository's files directly, since `git` would obey the repository's own settings.

use std::fs;
use std::path::{Path, PathBuf};

const LONGEST_LINE: u64 = 4_096;

/// A file's bytes, unless it is a link, a pipe or larger than `largest`.
pub fn read_plain_file(path: &Path, largest: u64) -> Option<Vec<u8>> {
    let file = fs::symlink_metadata(path).ok()?;
    (file.is_file() && file.len() <= largest).then(|| fs::read(path).ok())?
}

/// The one line of a file such as `HEAD`.
pub fn read_line(path: &Path) -> Option<String> {
    let text = String::from_utf8(read_plain_file(path, LONGEST_LINE)?).ok()?;
    Some(text.trim().to_owned())
}

/// Where the `.git` file of a submodule or a linked worktree leads.
pub fn linked_folder(root: &Path) -> Option<PathBuf> {
    let line = read_line(&root.join(".git"))?;
    Some(root.join(line.strip_prefix("gitdir:")?.trim()))
}

/// The top of the checkout that holds `folder`, and the folder with its `HEAD` and index.
pub fn checkout(folder: &Path) -> Option<(&Path, PathBuf)> {
    let root = folder.ancestors().find(|top| top.join(".git").exists())?;
    let own = linked_folder(root).unwrap_or_else(|| root.join(".git"));
    Some((root, own))
}

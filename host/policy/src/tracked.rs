//! Whether git holds a file's content, in which case it is no secret from whoever reads the repository.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use pinfold_base::git::{self, read_plain_file};
use sha1::{Digest, Sha1};
use sha2::Sha256;

const LARGEST_FILE: u64 = 1 << 20;
const LARGEST_INDEX: u64 = 256 << 20;

/// Remembers its answers, so that a tracked file stays open after it is edited.
#[derive(Debug, Default)]
pub(crate) struct TrackedFiles(Mutex<HashSet<PathBuf>>);

impl TrackedFiles {
    pub fn contains(&self, path: &Path) -> bool {
        let mut known = self.0.lock();
        known.contains(path) || content_is_in_index(path) == Some(true) && known.insert(path.into())
    }
}

/// The repository of a workspace that is a subfolder, a submodule or a linked worktree of it.
pub(crate) fn outer_git_folder(workspace: &Path, home: &Path) -> Option<PathBuf> {
    let folders = workspace.ancestors();
    for folder in folders.take_while(|folder| !home.starts_with(folder)) {
        let entry = folder.join(".git");
        if fs::symlink_metadata(&entry).is_ok_and(|entry| entry.is_dir()) {
            return (folder != workspace).then_some(entry);
        }
        // An unpacked archive can point anywhere, so the repository must point back.
        if let Some(own) = git::linked_folder(folder).and_then(|own| own.canonicalize().ok())
            && let Some(back) = git::read_line(&own.join("gitdir"))
            && own
                .join(back)
                .canonicalize()
                .is_ok_and(|back| back == entry)
        {
            let common = own.parent()?.parent()?;
            return common.ends_with(".git").then(|| common.to_owned());
        }
    }
    None
}

/// Looks for the content's object id under the file's name. The name alone will not do: the agent
/// may write the index, but cannot know the id of content that it has not seen. Nor will the id
/// alone: a fresh copy of `.env.example` has a tracked id, and is about to be given secrets.
fn content_is_in_index(path: &Path) -> Option<bool> {
    let content = read_plain_file(path, LARGEST_FILE)?;
    let (repository, git_folder) = git::checkout(path.parent()?)?;
    let index = read_plain_file(&git_folder.join("index"), LARGEST_INDEX)?;
    let object = [format!("blob {}\0", content.len()).as_bytes(), &content].concat();
    let name = path.strip_prefix(repository).ok()?;
    let name = name.as_os_str().as_encoded_bytes();
    let is_compressed = index.get(7) == Some(&4);
    let holds = |id: &[u8]| {
        memchr::memmem::find_iter(&index, id)
            .any(|start| is_entry_of(&index[start + id.len()..], name, is_compressed) == Some(true))
    };
    Some(holds(&Sha1::digest(&object)) || holds(&Sha256::digest(&object)))
}

/// Whether what follows an id in the index names this file: flags that hold the name's length, then
/// the name. Version 4 gives a count, and only the end that differs from the name before.
fn is_entry_of(rest: &[u8], name: &[u8], is_compressed: bool) -> Option<bool> {
    const EXTENDED: u16 = 0x4000;
    const LENGTH: u16 = 0x0fff;
    let flags = u16::from_be_bytes(*rest.first_chunk::<2>()?);
    let flag_bytes: usize = if flags & EXTENDED == 0 { 2 } else { 4 };
    let stored = rest.get(flag_bytes + usize::from(is_compressed)..)?;
    let stored = &stored[..memchr::memchr(0, stored)?];
    Some(usize::from(flags & LENGTH) == name.len() && name.ends_with(stored))
}

//! Whether git holds an `.env` file's content, in which case it is no secret from whoever reads the
//! repository.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use parking_lot::Mutex;
use pinfold_base::files::{Stamp, stamp};
use pinfold_base::git::{self, read_plain_file};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::git_index::{Index, SHA256_BYTES};

const LARGEST_FILE: u64 = 1 << 20;
const LARGEST_INDEX: u64 = 256 << 20;

/// A file as git's index has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Indexed {
    /// Its whole path.
    pub path: PathBuf,
    /// Its mode, as git writes it.
    pub mode: u32,
    /// The id of its content.
    pub id: String,
}

#[derive(Debug, Default)]
pub(crate) struct TrackedFiles {
    indexes: Mutex<HashMap<PathBuf, (Stamp, Index)>>,
    /// Files that a principal has written, which stay open although git does not hold that content.
    /// Once the writing is over they have a stamp, since the next change may be the user's.
    edited: Mutex<HashMap<PathBuf, Option<Stamp>>>,
}

impl TrackedFiles {
    /// The name alone will not do: the agent may write the index, but cannot know the id of content
    /// that it has not seen.
    pub(crate) fn contains(&self, path: &Path) -> bool {
        let is_unchanged = |Indexed { id, .. }: &Indexed| {
            read_plain_file(path, LARGEST_FILE)
                .is_some_and(|content| object_id("blob", &content, id) == *id)
        };
        let edited = self.edited.lock().get(path).copied();
        edited.is_some_and(|left| left.is_none() || left == stamp_of(path))
            || !path.is_dir()
                && self
                    .under(path)
                    .unwrap_or_default()
                    .iter()
                    .any(is_unchanged)
    }

    pub(crate) fn keep_open(&self, path: &Path) {
        self.edited.lock().insert(path.to_owned(), None);
    }

    pub(crate) fn settle(&self, is_written: impl Fn(&Path) -> bool) {
        for (path, left) in self.edited.lock().iter_mut() {
            if left.is_none() && is_written(path) {
                *left = Some(stamp_of(path).unwrap_or_default());
            }
        }
    }

    /// What the index has at a path, or in it.
    pub(crate) fn under(&self, path: &Path) -> Option<Vec<Indexed>> {
        let (top, own) = git::checkout(path.parent()?)?;
        let index = own.join("index");
        let current = stamp_of(&index)?;
        let mut indexes = self.indexes.lock();
        if indexes.get(&index).is_none_or(|known| known.0 != current) {
            let bytes = read_plain_file(&index, LARGEST_INDEX).unwrap_or_default();
            indexes.insert(index.clone(), (current, Index::parse(&bytes)));
        }
        let listed = indexes[&index]
            .1
            .under(path.strip_prefix(top).ok()?.as_os_str().as_bytes());
        // The agent may have written the index, with any names.
        let indexed = listed.filter_map(|(name, mode, id)| {
            let name = Path::new(OsStr::from_bytes(name));
            let is_plain = name
                .components()
                .all(|step| matches!(step, Component::Normal(_)));
            let path = top.iter().chain(name).collect();
            is_plain.then_some(Indexed { path, mode, id })
        });
        Some(indexed.collect())
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    fs::symlink_metadata(path).ok().as_ref().map(stamp)
}

/// The id that git gives an object, in a repository whose ids are as long as `like`.
pub fn object_id(kind: &str, content: &[u8], like: &str) -> String {
    let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
    match like.len() / 2 {
        SHA256_BYTES => hex::encode(Sha256::digest(&object)),
        _ => hex::encode(Sha1::digest(&object)),
    }
}

//! Whether git holds an `.env` file's content, in which case it is no secret from whoever reads the
//! repository.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use pinfold_base::files::{Stamp, stamp};
use pinfold_base::git::{self, read_plain_file};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::protected::is_env_name;

const LARGEST_FILE: u64 = 1 << 20;
const LARGEST_INDEX: u64 = 256 << 20;
const SHA1_BYTES: usize = 20;
const SHA256_BYTES: usize = 32;

/// The object id of each `.env` file in an index, by its name there.
type Listed = HashMap<PathBuf, String>;

#[derive(Debug, Default)]
pub(crate) struct TrackedFiles {
    indexes: Mutex<HashMap<PathBuf, (Stamp, Listed)>>,
    /// Files that a principal has written, which stay open although git does not hold that content.
    /// Once the writing is over they have a stamp, since the next change may be the user's.
    edited: Mutex<HashMap<PathBuf, Option<Stamp>>>,
}

impl TrackedFiles {
    /// The name alone will not do: the agent may write the index, but cannot know the id of content
    /// that it has not seen.
    pub(crate) fn contains(&self, path: &Path) -> bool {
        let is_unchanged = |id: String| {
            read_plain_file(path, LARGEST_FILE)
                .is_some_and(|content| object_id("blob", &content, &id) == id)
        };
        let edited = self.edited.lock().get(path).copied();
        edited.is_some_and(|left| left.is_none() || left == stamp_of(path))
            || self.id_of(path).is_some_and(is_unchanged)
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

    /// The id of what the index holds under this file's name.
    pub(crate) fn id_of(&self, path: &Path) -> Option<String> {
        let (top, own) = git::checkout(path.parent()?)?;
        let index = own.join("index");
        let current = stamp_of(&index)?;
        let mut indexes = self.indexes.lock();
        if indexes.get(&index).is_none_or(|known| known.0 != current) {
            let bytes = read_plain_file(&index, LARGEST_INDEX).unwrap_or_default();
            let listed = list(&bytes, SHA1_BYTES).or_else(|| list(&bytes, SHA256_BYTES));
            indexes.insert(index.clone(), (current, listed.unwrap_or_default()));
        }
        indexes[&index].1.get(path.strip_prefix(top).ok()?).cloned()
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

/// Reads an index whose ids have this many bytes. With the wrong number, the lengths do not add up.
fn list(index: &[u8], id_bytes: usize) -> Option<Listed> {
    const STATUS_BYTES: usize = 40;
    const EXTENDED: u16 = 0x4000;
    const LENGTH: u16 = 0x0fff;
    let (&[version, count], mut rest) = {
        let (header, rest) = index.strip_prefix(b"DIRC")?.split_at_checked(8)?;
        (header.as_chunks::<4>().0.first_chunk::<2>()?, rest)
    };
    let is_compressed = u32::from_be_bytes(version) == 4;
    let (mut listed, mut name) = (Listed::new(), Vec::new());
    for _ in 0..u32::from_be_bytes(count) {
        let (id, after) = rest.get(STATUS_BYTES..)?.split_at_checked(id_bytes)?;
        let flags = u16::from_be_bytes(*after.first_chunk()?);
        let mut after = after.get(if flags & EXTENDED == 0 { 2 } else { 4 }..)?;
        // Version 4 gives only the end that differs from the name before.
        let dropped = match is_compressed {
            true => variable_number(&mut after)?,
            false => name.len(),
        };
        name.truncate(name.len().checked_sub(dropped)?);
        let end = memchr::memchr(0, after)?;
        name.extend_from_slice(&after[..end]);
        if usize::from(flags & LENGTH) != name.len().min(LENGTH.into()) || name.is_empty() {
            return None;
        }
        let last = memchr::memrchr(b'/', &name).map_or(0, |slash| slash + 1);
        if is_env_name(OsStr::from_bytes(&name[last..])) {
            listed.insert(OsStr::from_bytes(&name).into(), hex::encode(id));
        }
        let used = rest.len() - after.len() + end + 1;
        rest = rest.get(used.next_multiple_of(if is_compressed { 1 } else { 8 })..)?;
    }
    Some(listed)
}

fn variable_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0usize;
    loop {
        let byte = *bytes.split_off_first()?;
        number = number.checked_add(usize::from(byte & 0x7f))?;
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}

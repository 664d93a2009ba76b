//! Remembers what is in each folder, so that searching a tree again takes one `stat` per folder.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use pinfold_policy::may_be_protected;

/// Fetched or generated trees, too large to search before every command.
const UNSEARCHED: [&str; 4] = ["node_modules", "target", "__pycache__", ".venv"];
const UNSEARCHED_IN_GIT: [&str; 4] = ["objects", "refs", "logs", "lfs"];
/// A second change this soon after the first may leave the folder's time as it was.
const SETTLING_SECONDS: i64 = 2;

/// Changes whenever the file does. Unlike the time of modification, it cannot be set.
pub(crate) type Stamp = (u64, i64, i64);

pub(crate) fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

/// The entries of one folder that matter to confinement.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// The folders worth searching.
    pub(crate) folders: Vec<PathBuf>,
    /// What the policy may protect for its name.
    pub(crate) named: Vec<PathBuf>,
    /// Files with several names, one of which may be protected.
    pub(crate) linked: Vec<PathBuf>,
}

#[derive(Debug, Default)]
pub(crate) struct Listings(HashMap<(OsString, bool), (Stamp, Arc<Listing>)>);

impl Listings {
    /// Lists a folder. Finding `links` takes a `stat` of each file, whenever the folder changes.
    pub(crate) fn get(&mut self, folder: &Path, links: bool) -> io::Result<Arc<Listing>> {
        let metadata = fs::symlink_metadata(folder)?;
        if !metadata.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let key = (folder.into(), links);
        if let Some((_, listing)) = self.0.get(&key).filter(|known| known.0 == stamp(&metadata)) {
            return Ok(listing.clone());
        }
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let listing = Arc::new(list(folder, links)?);
        if metadata.ctime() + SETTLING_SECONDS <= now.as_secs().cast_signed() {
            self.0.insert(key, (stamp(&metadata), listing.clone()));
        }
        Ok(listing)
    }
}

fn list(folder: &Path, links: bool) -> io::Result<Listing> {
    let is_git_folder = is_in_git(folder) && folder.join("HEAD").is_file();
    let unsearched = if is_git_folder {
        UNSEARCHED_IN_GIT
    } else {
        UNSEARCHED
    };
    let mut listing = Listing::default();
    if is_git_folder {
        listing.named.push(folder.join("objects/info/alternates"));
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder && !unsearched.iter().any(|name| path.ends_with(name)) {
            listing.folders.push(path.clone());
        }
        if may_be_protected(&path) {
            listing.named.push(path);
        } else if links && !is_folder && entry.metadata().is_ok_and(|file| file.nlink() > 1) {
            listing.linked.push(path);
        }
    }
    Ok(listing)
}

pub(crate) fn is_in_git(path: &Path) -> bool {
    path.iter().any(|name| name.eq_ignore_ascii_case(".git"))
}

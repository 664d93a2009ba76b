//! Remembers what is in each folder, so that searching a tree again lists only what has changed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use pinfold_base::files::{Stamp, stamp};
use pinfold_policy::{UNSEARCHED, may_be_protected};

use crate::system::Changes;

const UNSEARCHED_IN_GIT: [&str; 4] = ["objects", "refs", "logs", "lfs"];
/// A second change this soon after the first may leave the folder's time as it was.
const SETTLING_SECONDS: i64 = 2;
/// Below this many folders, a `stat` of each costs less than the kernel takes to end a watch.
const WORTH_WATCHING: usize = 48;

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

#[derive(Debug)]
struct Known {
    listing: Arc<Listing>,
    has_links: bool,
    /// Absent if the folder had only just changed.
    stamp: Option<Stamp>,
    /// Whether a change would have been reported.
    is_watched: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Listings {
    known: HashMap<OsString, Known>,
    changes: Option<Changes>,
}

impl Listings {
    /// Catches up with the file system. Each search must begin with this.
    pub(crate) fn refresh(&mut self) {
        if self.changes.is_none() && self.known.len() >= WORTH_WATCHING {
            self.changes = Changes::new();
        }
        match self.changes.as_mut().and_then(Changes::take) {
            Some(changed) => changed
                .iter()
                .for_each(|folder| drop(self.known.remove(folder.as_os_str()))),
            None => self
                .known
                .values_mut()
                .for_each(|known| known.is_watched = false),
        }
    }

    /// Lists a folder. Finding `links` takes a `stat` of each file, whenever the folder changes.
    pub(crate) fn get(&mut self, folder: &Path, links: bool) -> io::Result<Arc<Listing>> {
        let known = self
            .known
            .get(folder.as_os_str())
            .filter(|known| known.has_links || !links);
        if let Some(known) = known.filter(|known| known.is_watched) {
            return Ok(known.listing.clone());
        }
        // Watched before it is looked at, so that no change falls between the two.
        let is_watched = self
            .changes
            .as_mut()
            .is_some_and(|changes| changes.watch(folder));
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let metadata = fs::symlink_metadata(folder)?;
        if !metadata.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let (listing, has_links) = match known.filter(|known| known.stamp == Some(stamp(&metadata)))
        {
            Some(known) => (known.listing.clone(), known.has_links),
            None => (Arc::new(list(folder, links)?), links),
        };
        let has_settled = metadata.ctime() + SETTLING_SECONDS <= now.as_secs().cast_signed();
        let known = Known {
            listing: listing.clone(),
            has_links,
            stamp: has_settled.then(|| stamp(&metadata)),
            is_watched,
        };
        self.known.insert(folder.into(), known);
        Ok(listing)
    }
}

fn list(folder: &Path, links: bool) -> io::Result<Listing> {
    // A folder may be open to listing and yet closed to entering.
    fs::metadata(folder.join("."))?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watched_tree_shows_new_files_and_swapped_folders() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        let mut folders: Vec<_> = (0..WORTH_WATCHING)
            .map(|index| at(&format!("{index}/inner")))
            .collect();
        folders
            .iter()
            .for_each(|folder| fs::create_dir_all(folder).unwrap());
        folders.push(root.path().into());
        let mut listings = Listings::default();
        let mut named = || {
            listings.refresh();
            let all = folders
                .iter()
                .map(|folder| listings.get(folder, true).unwrap());
            all.flat_map(|listing| listing.named.clone())
                .collect::<Vec<_>>()
        };
        assert!(named().is_empty() && named().is_empty());
        fs::write(at("1/inner/.env"), "").unwrap();
        assert_eq!(named(), [at("1/inner/.env")]);
        for (from, to) in [("1", "spare"), ("2", "1"), ("spare", "2")] {
            fs::rename(at(from), at(to)).unwrap();
        }
        assert_eq!(named(), [at("2/inner/.env")]);
        fs::write(at("1/inner/.envrc"), "").unwrap();
        assert_eq!(named(), [at("1/inner/.envrc"), at("2/inner/.env")]);
    }
}

//! Remembers what is in each folder of a tree, so that a search looks only at what has changed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use pinfold_base::files::{Stamp, stamp};
use pinfold_policy::{UNSEARCHED, is_git_control_name, may_be_protected};

use crate::exact;
use crate::system::Changes;

const UNSEARCHED_IN_GIT: [&str; 4] = ["objects", "refs", "logs", "lfs"];
/// A second change this soon after the first may leave the folder's time as it was.
const SETTLING_SECONDS: i64 = 2;
/// Below this many folders, a `stat` of each costs less than the kernel takes to end a watch.
const WORTH_WATCHING: usize = 48;

/// How a tree is searched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reach {
    pub(crate) depth: usize,
    pub(crate) folders: usize,
    /// Whether files with several names are looked for, which takes a `stat` of each.
    pub(crate) links: bool,
    /// Whether a command may have locked a folder, which is then unlocked.
    pub(crate) is_writable: bool,
    /// Its hidden folders are left out.
    pub(crate) home: PathBuf,
    pub(crate) left_out: Vec<PathBuf>,
    /// Git folders that are not called `.git`.
    pub(crate) git_folders: Vec<PathBuf>,
}

/// The entries of one folder that matter to confinement.
#[derive(Debug, Default)]
pub(crate) struct Notable {
    /// What the policy may protect for its name.
    pub(crate) named: Vec<PathBuf>,
    /// Files with several names, one of which may be protected.
    pub(crate) linked: Vec<PathBuf>,
    /// Whether it cannot be listed, and so may hold anything.
    pub(crate) is_opaque: bool,
}

#[derive(Debug, Default)]
struct Folder {
    /// The folders in it, with their inodes.
    inner: BTreeSet<(PathBuf, u64)>,
    /// Absent if it had only just changed.
    stamp: Option<Stamp>,
}

#[derive(Debug)]
pub(crate) struct Tree {
    root: PathBuf,
    root_inode: Option<u64>,
    pub(crate) reach: Reach,
    folders: BTreeMap<PathBuf, Folder>,
    /// The folders whose changes nobody would report.
    unwatched: BTreeSet<PathBuf>,
    changes: Option<Changes>,
    pub(crate) notable: BTreeMap<PathBuf, Notable>,
    /// Whether there were more folders than are searched.
    pub(crate) is_cut_short: bool,
}

impl Tree {
    pub(crate) fn new(root: &Path, reach: Reach) -> Self {
        Self {
            root: root.to_owned(),
            root_inode: None,
            reach,
            folders: BTreeMap::new(),
            unwatched: BTreeSet::new(),
            changes: None,
            notable: BTreeMap::new(),
            is_cut_short: false,
        }
    }

    pub(crate) fn has(&self, folder: &Path) -> bool {
        self.folders.contains_key(folder)
    }

    /// Catches up with the file system.
    pub(crate) fn refresh(&mut self) {
        let root = fs::symlink_metadata(&self.root)
            .ok()
            .filter(fs::Metadata::is_dir);
        let root = root.map(|root| root.ino());
        let reported = self
            .changes
            .as_mut()
            .map_or(Some(Vec::new()), Changes::take);
        // Folders that did not fit are forgotten, so room that is made takes a new search.
        let has_room = self.is_cut_short && self.folders.len() < self.reach.folders * 9 / 10;
        let mut due = match reported {
            Some(reported) if root == self.root_inode && !has_room => BTreeSet::from_iter(reported),
            _ => {
                *self = Self::new(&self.root, self.reach.clone());
                self.root_inode = root;
                return self.add(root.map(|_| self.root.clone()));
            }
        };
        for folder in self.unwatched.clone() {
            self.watch(&folder);
            let current = fs::symlink_metadata(&folder).ok().as_ref().map(stamp);
            if current.is_none() || current != self.folders[&folder].stamp {
                due.insert(folder);
            }
        }
        // All that has gone is forgotten first, since a moved folder takes its watch along.
        let mut new = Vec::new();
        for folder in due {
            let Some(before) = self.folders.remove(&folder) else {
                continue;
            };
            let now = self.list(&folder);
            for (gone, _) in before.inner.difference(&now) {
                self.forget(gone);
            }
            new.extend(now.difference(&before.inner).map(|(path, _)| path.clone()));
        }
        self.add(new);
    }

    fn add(&mut self, folders: impl IntoIterator<Item = PathBuf>) {
        let mut queue = VecDeque::from_iter(folders);
        while let Some(folder) = queue.pop_front() {
            if self.folders.len() >= self.reach.folders {
                return self.is_cut_short = true;
            }
            queue.extend(self.list(&folder).into_iter().map(|(path, _)| path));
        }
    }

    fn forget(&mut self, top: &Path) {
        let Some(folder) = self.folders.remove(top) else {
            return;
        };
        self.notable.remove(top);
        self.unwatched.remove(top);
        self.changes.iter_mut().for_each(|all| all.forget(top));
        folder.inner.iter().for_each(|(path, _)| self.forget(path));
    }

    fn watch(&mut self, folder: &Path) {
        if self.changes.is_none() && self.folders.len() == WORTH_WATCHING {
            self.changes = Changes::new();
        }
        if self.changes.as_mut().is_some_and(|all| all.watch(folder)) {
            self.unwatched.remove(folder);
        } else if !self.unwatched.contains(folder) {
            self.unwatched.insert(folder.to_owned());
        }
    }

    /// Reads one folder, and gives the folders in it that are worth searching.
    fn list(&mut self, folder: &Path) -> BTreeSet<(PathBuf, u64)> {
        // Watched before it is looked at, so that no change falls between the two.
        self.watch(folder);
        let is_locked = |error: &io::Error| error.kind() == ErrorKind::PermissionDenied;
        let mut listing = self.read(folder);
        if self.reach.is_writable && listing.as_ref().is_err_and(is_locked) {
            listing = exact::unlock(folder).and_then(|()| self.read(folder));
        }
        let (known, notable) = listing.unwrap_or_else(|error| {
            let notable = Notable {
                is_opaque: self.reach.is_writable && folder.is_dir() && is_locked(&error),
                ..Notable::default()
            };
            (Folder::default(), notable)
        });
        if notable.named.is_empty() && notable.linked.is_empty() && !notable.is_opaque {
            self.notable.remove(folder);
        } else {
            self.notable.insert(folder.to_owned(), notable);
        }
        let inner = known.inner.clone();
        self.folders.insert(folder.to_owned(), known);
        inner
    }

    fn read(&self, folder: &Path) -> io::Result<(Folder, Notable)> {
        let reach = &self.reach;
        let metadata = fs::symlink_metadata(folder)?;
        if !metadata.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        // A folder may be open to listing and yet closed to entering.
        fs::metadata(folder.join("."))?;
        let is_in_git = folder.iter().any(|name| name.eq_ignore_ascii_case(".git"))
            || reach.git_folders.iter().any(|git| folder.starts_with(git));
        let is_git_folder = is_in_git && folder.join("HEAD").is_file();
        let (mut inner, mut notable) = (BTreeSet::new(), Notable::default());
        let mut unsearched = UNSEARCHED;
        if is_git_folder {
            unsearched = UNSEARCHED_IN_GIT;
            notable.named.push(folder.join("objects/info/alternates"));
        }
        let is_deepest = folder.iter().count() - self.root.iter().count() >= reach.depth;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder && !is_deepest && !unsearched.iter().any(|listed| name == *listed) {
                let is_hidden = folder == reach.home && name.as_encoded_bytes().starts_with(b".");
                let path = entry.path();
                if !is_hidden && !reach.left_out.iter().any(|out| out.as_os_str() == path) {
                    inner.insert((path, entry.ino()));
                }
            }
            if may_be_protected(name.as_ref()) || is_in_git && is_git_control_name(&name) {
                notable.named.push(entry.path());
            } else if reach.links && !is_folder && entry.metadata().is_ok_and(|f| f.nlink() > 1) {
                notable.linked.push(entry.path());
            }
        }
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        let now = now.unwrap_or_default().as_secs().cast_signed();
        let stamp = (metadata.ctime() + SETTLING_SECONDS <= now).then(|| stamp(&metadata));
        Ok((Folder { inner, stamp }, notable))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(root: &Path) -> Tree {
        let reach = Reach {
            depth: usize::MAX,
            folders: 1000,
            links: true,
            is_writable: true,
            home: PathBuf::new(),
            left_out: Vec::new(),
            git_folders: Vec::new(),
        };
        Tree::new(root, reach)
    }

    fn named(tree: &mut Tree) -> Vec<PathBuf> {
        tree.refresh();
        let all = tree.notable.values();
        all.flat_map(|notable| notable.named.clone()).collect()
    }

    #[test]
    fn a_watched_tree_shows_what_a_new_search_would() {
        let root = tempfile::tempdir().unwrap();
        let mut random = fastrand::Rng::with_seed(12);
        let mut place = || {
            let names = (0..random.usize(1..4)).map(|_| random.u8(..3).to_string());
            root.path().join(names.collect::<PathBuf>())
        };
        for index in 0..WORTH_WATCHING {
            fs::create_dir(root.path().join(format!("spare-{index}"))).unwrap();
        }
        let (mut watched, mut found) = (tree(root.path()), 0);
        for round in 0..600 {
            // Many of these fail, as their paths are chosen blindly.
            let _ = match round % 7 {
                0 | 1 => fs::create_dir_all(place()),
                2 | 3 => fs::write(place().join(".env"), ""),
                4 | 5 => fs::rename(place(), place()),
                _ => fs::remove_dir_all(place().join("0")),
            };
            if round % 4 == 0 {
                let expected = named(&mut tree(root.path()));
                found += expected.len();
                assert_eq!(named(&mut watched), expected, "round {round}");
            }
        }
        assert!(found > 100);
    }
}

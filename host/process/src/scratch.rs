//! The agent's temporary folders: the one that `TMPDIR` names, and the one that it sees as `/tmp`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use pinfold_policy::{Policy, Principal};

use crate::view::{Cover, View};

/// Files in the temporary folder whose names begin so outlive the session, whose record names them.
pub const OUTPUT_PREFIX: &str = "output-";
pub(crate) const TMP: &str = "/tmp";

/// Each folder is made on first use.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    temporary: Mutex<Option<PathBuf>>,
    tmp: Mutex<Option<PathBuf>>,
    /// The entries of the user's `/tmp` for which ours has an empty one, to mount them on.
    placeholders: Mutex<BTreeSet<PathBuf>>,
    /// Those that the latest command saw.
    shown: Mutex<BTreeSet<PathBuf>>,
}

impl Scratch {
    pub(crate) fn temporary(&self, policy: &Policy) -> io::Result<PathBuf> {
        made(&self.temporary, "pinfold-", policy)
    }

    /// Whether the agent has the user's own `/tmp`, by a grant or as its workspace.
    pub(crate) fn shares_tmp(policy: &Policy) -> bool {
        let tmp = Path::new(TMP);
        let is_plain = tmp.canonicalize().is_ok_and(|real| real == tmp);
        let names_it = |root: &pinfold_policy::Root| {
            root.path == tmp
                || tmp.starts_with(&root.path) && root.access == pinfold_policy::Access::Write
        };
        !is_plain || policy.roots(&Principal::Agent).iter().any(names_it)
    }

    /// Where the agent's `/tmp` is on the host.
    pub(crate) fn tmp(&self, policy: &Policy) -> io::Result<PathBuf> {
        made(&self.tmp, "pinfold-tmp-", policy)
    }

    /// Gives a view its own `/tmp`, through which the entries that hold `needed` paths show.
    pub(crate) fn cover<'a>(
        &self,
        policy: &Policy,
        view: &mut View,
        needed: impl Iterator<Item = &'a Path>,
    ) -> io::Result<()> {
        let source = self.tmp(policy)?;
        let mut shown: BTreeSet<_> = needed.filter_map(entry_of).map(Path::to_owned).collect();
        shown.retain(|entry| *entry != source && entry.exists() && !entry.is_symlink());
        let mut placeholders = self.placeholders.lock();
        for entry in &shown {
            let place = inside(&source, entry);
            let kind = |path: &Path| path.symlink_metadata().map(|found| found.file_type()).ok();
            if kind(&place)
                .is_some_and(|kind| !kind.is_symlink() && kind.is_dir() == entry.is_dir())
            {
                continue;
            }
            let _ = fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place));
            match entry.is_dir() {
                true => fs::create_dir(&place)?,
                false => drop(File::create_new(&place)?),
            }
            placeholders.insert(entry.clone());
        }
        self.shown.lock().clone_from(&shown);
        view.cover(Path::new(TMP), Cover { source, shown });
        Ok(())
    }

    /// When nothing is running, since a mount goes with the entry that it is on.
    pub(crate) fn remove_placeholders(&self) {
        let Some(source) = &*self.tmp.lock() else {
            return;
        };
        for entry in std::mem::take(&mut *self.placeholders.lock()) {
            let place = inside(source, &entry);
            let _ = fs::remove_dir(&place).or_else(|_| fs::remove_file(&place));
        }
    }

    /// The path in the agent's own `/tmp` that `path` means, unless it is granted or only the user's has it.
    pub(crate) fn own_place(&self, policy: &Policy, path: &Path) -> Option<PathBuf> {
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        let entry = entry_of(path).or((path == Path::new(TMP)).then_some(path))?;
        if entry == Path::new(TMP) {
            return self.tmp(policy).ok();
        }
        let roots = policy
            .roots(&Principal::Agent)
            .into_iter()
            .map(|root| root.path);
        if (roots.chain([policy.dirs().home.clone()])).any(|root| root.starts_with(entry)) {
            return None;
        }
        if exists(entry) {
            let source = self.tmp.lock().clone()?;
            let is_own =
                exists(&inside(&source, entry)) && !self.placeholders.lock().contains(entry);
            return is_own.then(|| inside(&source, path));
        }
        Some(inside(&self.tmp(policy).ok()?, path))
    }

    pub(crate) fn hides(&self, path: &Path) -> bool {
        let has_own = |source: &PathBuf| inside(source, path).exists();
        entry_of(path).is_some_and(|entry| !self.shown.lock().contains(entry))
            && path.exists()
            && !self.tmp.lock().as_ref().is_some_and(has_own)
    }

    /// What cannot be removed is left to the system's own cleaning of its temporary files.
    pub(crate) fn remove(&self) {
        if let Some(folder) = self.tmp.lock().take() {
            let _ = fs::remove_dir_all(folder);
        }
        let Some(folder) = self.temporary.lock().take() else {
            return;
        };
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if !entry
                .file_name()
                .to_string_lossy()
                .starts_with(OUTPUT_PREFIX)
            {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
        let _ = fs::remove_dir(folder);
    }
}

fn made(slot: &Mutex<Option<PathBuf>>, prefix: &str, policy: &Policy) -> io::Result<PathBuf> {
    let mut slot = slot.lock();
    if let Some(folder) = &*slot {
        return Ok(folder.clone());
    }
    let private = fs::Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new()
        .prefix(prefix)
        .permissions(private)
        .tempdir()?;
    let folder = folder.keep().canonicalize()?;
    policy.add_scratch_folder(folder.clone());
    Ok(slot.insert(folder).clone())
}

/// The entry of `/tmp` that holds a path.
fn entry_of(path: &Path) -> Option<&Path> {
    let entry = path
        .ancestors()
        .find(|above| above.parent() == Some(Path::new(TMP)));
    entry.filter(|entry| entry.file_name().is_some())
}

fn inside(source: &Path, path: &Path) -> PathBuf {
    source.iter().chain(path.iter().skip(2)).collect()
}

/// The paths in `/tmp` that a variable or a file of settings names.
pub(crate) fn paths_named_in(text: &str) -> impl Iterator<Item = &Path> {
    let words = text.split(|letter: char| letter.is_whitespace() || ":=,;\"'".contains(letter));
    let paths = words.map(|word| Path::new(word.strip_prefix("//").unwrap_or(word)));
    paths.filter(|path| path.starts_with(TMP))
}

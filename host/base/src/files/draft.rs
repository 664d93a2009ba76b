//! Temporary files and folders, and the sweep of those that a killed process left.
//!
//! A draft is locked for as long as its maker lives, so one that can be locked is abandoned.

use std::fs::{self, DirEntry, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use tempfile::{Builder, NamedTempFile, TempDir};

use super::FileError;

/// How the name of every draft begins.
pub const DRAFT_PREFIX: &str = ".pinfold-draft-";
/// Without a lock, only its age tells that nobody is working on a temporary file.
const UNLOCKED_IN_USE: Duration = Duration::from_secs(60 * 60);

/// A private file in `folder` to append to, which is deleted unless it is persisted.
pub fn draft_file(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        let draft = Builder::new()
            .prefix(DRAFT_PREFIX)
            .append(true)
            .tempfile_in(folder)?;
        if claim(draft.as_file())? {
            return Ok(draft);
        }
    }
}

/// A folder to work in, which is deleted with this.
#[derive(Debug)]
pub struct DraftFolder {
    folder: TempDir,
    _claim: File,
}

impl DraftFolder {
    /// Makes one in `parent`.
    pub fn new(parent: &Path) -> io::Result<Self> {
        loop {
            let folder = Builder::new().prefix(DRAFT_PREFIX).tempdir_in(parent)?;
            match File::open(folder.path()) {
                Ok(_claim) if claim(&_claim)? && folder.path().exists() => {
                    return Ok(Self { folder, _claim });
                }
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    /// Makes one among the system's temporary files, and deletes the user's abandoned ones there.
    pub fn temporary() -> Result<Self, FileError> {
        let parent = std::env::temp_dir();
        let failed = |cause| FileError::writing(&parent)(cause);
        let draft = Self::new(&parent).map_err(failed)?;
        let user = draft.path().metadata().map_err(failed)?.uid();
        // The folder is shared, and another user could put anything in the place of their own entry.
        let is_own = |entry: &DirEntry| entry.metadata().is_ok_and(|one| one.uid() == user);
        sweep(&parent, |entry| is_draft(entry) && is_own(entry));
        Ok(draft)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Locks a new draft. False if a sweep took it first.
fn claim(draft: &File) -> io::Result<bool> {
    // Where the file system has no locks, no sweep gets one either.
    Ok(draft.lock().is_err() || draft.metadata()?.nlink() > 0)
}

/// Deletes the abandoned drafts in `folder`. One that is missed costs only space, so errors pass.
pub fn sweep_drafts(folder: &Path) {
    sweep(folder, is_draft);
}

/// Also deletes old temporary files of the usual name, `.tmpXXXXXX`, from a folder that is ours alone.
pub fn sweep_own_folder(folder: &Path) {
    sweep(folder, |entry| is_draft(entry) || is_stale(entry));
}

fn is_draft(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name.as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes())
}

fn is_stale(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let random = name.as_encoded_bytes().strip_prefix(b".tmp");
    let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    random.is_some_and(|end| end.len() == 6 && end.iter().all(u8::is_ascii_alphanumeric))
        && age().is_some_and(|age| age > UNLOCKED_IN_USE)
}

fn sweep(folder: &Path, is_temporary: impl Fn(&DirEntry) -> bool) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_temporary(&entry) {
            drop(remove_unclaimed(&entry));
        }
    }
}

fn remove_unclaimed(entry: &DirEntry) -> io::Result<()> {
    let (kind, path) = (entry.file_type()?, entry.path());
    if !kind.is_file() && !kind.is_dir() {
        return Ok(());
    }
    let draft = File::open(&path)?;
    draft.try_lock()?;
    if kind.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_only_the_drafts_that_nobody_holds() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let (file, work) = (draft_file(root).unwrap(), DraftFolder::new(root).unwrap());
        let abandoned = draft_file(root).unwrap().keep().unwrap().1;
        sweep_drafts(root);
        assert!(file.path().exists() && work.path().exists() && !abandoned.exists());
    }
}

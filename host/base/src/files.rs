//! Reading text, and replacing files so that a crash or a second writer loses nothing.

mod draft;
mod linkless;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Hint;
pub use draft::{DRAFT_PREFIX, DraftFolder, draft_file, sweep_drafts, sweep_own_folder};
pub use linkless::open_without_links;

/// Changes whenever a file or a folder's listing does. Unlike the time of modification, it cannot be set.
pub type Stamp = (u64, u64, i64, i64);

/// The stamp of a file as `metadata` found it.
pub fn stamp(metadata: &fs::Metadata) -> Stamp {
    (
        metadata.ino(),
        metadata.len(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    )
}

/// A file that could not be read, understood or written.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// The file could not be written; its old content is intact.
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// The file is not the JSON that was expected. The cause names the line.
    #[error("{} is not valid: {cause}", path.display())]
    Json {
        path: PathBuf,
        cause: serde_json::Error,
    },
    /// The file is in a format from a later release.
    #[error("{} has format version {found}, and this Pinfold reads up to {supported}", path.display())]
    Newer {
        path: PathBuf,
        found: u32,
        supported: u32,
    },
}

impl FileError {
    /// For `map_err` on a read.
    pub fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Read {
            path: path.to_owned(),
            cause,
        }
    }

    /// For `map_err` on a write.
    pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Write {
            path: path.to_owned(),
            cause,
        }
    }
}

impl Hint for FileError {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Json { .. } => "correct the file at that line; it was left untouched",
            Self::Newer { .. } => "upgrade Pinfold; the file was left untouched",
            Self::Read { cause, .. } | Self::Write { cause, .. } => match cause.kind() {
                io::ErrorKind::InvalidData => "save the file as UTF-8",
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "free some disk space and try again"
                }
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                    "check the permissions of the file and its folder"
                }
                _ => return None,
            },
        };
        Some(hint.to_owned())
    }
}

/// Reads a UTF-8 file without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let mut text = fs::read_to_string(path).map_err(FileError::reading(path))?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// Like [`read_text`], with `None` for a file that does not exist.
pub fn read_optional_text(path: &Path) -> Result<Option<String>, FileError> {
    match read_text(path) {
        Err(FileError::Read { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Resolves the links in the part of an absolute path that exists, and appends the rest.
///
/// The answer can be stale at once, so it must not guard an open that someone untrusted can race.
pub fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = fs::canonicalize(path) {
        return real;
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = fs::canonicalize(&real).unwrap_or(real);
        }
    }
    real
}

/// Creates a folder and its missing parents, for the user's eyes only.
pub fn create_private_folder(path: &Path) -> Result<(), FileError> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .map_err(FileError::writing(path))
}

/// Replaces a file in one step. A link to it and its mode are kept; a new file is private.
pub fn write_atomic(path: &Path, content: &[u8]) -> Result<(), FileError> {
    Replacement::stage(path, content)?.commit()
}

/// A file's next content, written beside it, so that putting it in place takes no more room.
#[derive(Debug)]
pub struct Replacement {
    path: PathBuf,
    target: PathBuf,
    draft: NamedTempFile,
}

impl Replacement {
    /// Writes the content, and leaves `path` as it is.
    pub fn stage(path: &Path, content: &[u8]) -> Result<Self, FileError> {
        let target = real_path(path);
        let folder = target.parent().unwrap_or(Path::new("/"));
        create_private_folder(folder)?;
        let write = || {
            let mut draft = draft_file(folder)?;
            draft.as_file_mut().write_all(content)?;
            if let Ok(old) = fs::metadata(&target) {
                draft.as_file().set_permissions(old.permissions())?;
            }
            draft.as_file().sync_data()?;
            Ok(draft)
        };
        Ok(Self {
            draft: write().map_err(FileError::writing(path))?,
            path: path.to_owned(),
            target,
        })
    }

    /// The file that it is for.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the content waits, which is in the file's real folder.
    pub fn draft_path(&self) -> &Path {
        self.draft.path()
    }

    /// Replaces the file, as [`write_atomic`] does. After a failure the draft stays until this is dropped.
    pub fn commit(&mut self) -> Result<(), FileError> {
        fs::rename(self.draft.path(), &self.target).map_err(FileError::writing(&self.path))?;
        self.draft.disable_cleanup(true);
        Ok(())
    }
}

/// A lock among processes, held until it is dropped or its process ends.
#[derive(Debug)]
pub struct FileLock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl FileLock {
    /// Waits for the exclusive lock that guards `path`. It is taken on a file beside it, because
    /// `path` itself is replaced by rename.
    pub fn acquire(path: &Path) -> Result<Self, FileError> {
        let lock_path = lock_path(path);
        create_private_folder(lock_path.parent().unwrap_or(Path::new("/")))?;
        let file = File::options().create(true).append(true).open(&lock_path);
        let file = file.map_err(FileError::writing(path))?;
        file.lock().map_err(FileError::writing(path))?;
        Ok(Self(file))
    }

    /// Waits to share that lock with other readers. It writes nothing, so there is none to share
    /// before the first writer.
    pub fn share(path: &Path) -> Option<Self> {
        let file = File::open(lock_path(path)).ok()?;
        file.lock_shared().ok().map(|()| Self(file))
    }
}

fn lock_path(path: &Path) -> PathBuf {
    let target = real_path(path);
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    target.with_file_name(format!(".{name}.lock"))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn replacing_keeps_the_link_and_the_mode() {
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();

        write_atomic(&link, b"new").unwrap();

        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "new");
        assert_eq!(
            fs::metadata(&real).unwrap().permissions().mode() & 0o777,
            0o640
        );
    }

    #[test]
    fn a_missing_tail_is_appended_to_the_real_folder() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("real")).unwrap();
        symlink("real", root.join("link")).unwrap();
        assert_eq!(
            real_path(&root.join("gone/../link/a/b")),
            root.join("real/a/b")
        );
    }
}

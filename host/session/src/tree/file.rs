//! The one writer of a session file.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::TreeError;

/// Appends lines under a lock, which the operating system drops when the process ends.
#[derive(Debug)]
pub(super) struct Writer {
    path: PathBuf,
    /// None until there is a conversation to keep.
    file: Option<File>,
    /// What has not reached the file. After a failure, such as a full disk, the next write carries on from here.
    unsaved: Vec<u8>,
}

impl Writer {
    /// A writer that creates `path` at its first [`Self::flush`].
    pub fn later(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            unsaved: Vec::new(),
        }
    }

    /// Takes the lock on an existing file, and reads it.
    pub fn open(path: &Path) -> Result<(Self, Vec<u8>), TreeError> {
        let failed = |source| TreeError::Read {
            path: path.into(),
            source,
        };
        let mut file = OpenOptions::new()
            .read(true)
            .append(true)
            .open(path)
            .map_err(failed)?;
        lock(&file, path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        let torn = bytes.last().is_some_and(|byte| *byte != b'\n');
        let unsaved = if torn { b"\n".to_vec() } else { Vec::new() };
        Ok((
            Self {
                path: path.into(),
                file: Some(file),
                unsaved,
            },
            bytes,
        ))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    /// Adds a line to those waiting.
    pub fn queue(&mut self, line: &[u8]) {
        self.unsaved.extend_from_slice(line);
        self.unsaved.push(b'\n');
    }

    /// Hands the waiting lines to the operating system, where they outlive the process.
    pub fn flush(&mut self) -> Result<(), TreeError> {
        let failed = |source| TreeError::Write {
            path: self.path.clone(),
            source,
        };
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = create(&self.path).map_err(failed)?;
                lock(&file, &self.path)?;
                self.file.insert(file)
            }
        };
        while !self.unsaved.is_empty() {
            match file.write(&self.unsaved) {
                Ok(0) => return Err(failed(io::ErrorKind::WriteZero.into())),
                Ok(written) => drop(self.unsaved.drain(..written)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(failed(error)),
            }
        }
        self.unsaved.shrink_to(64 * 1024);
        Ok(())
    }

    /// Swaps the whole file in one step. The new one is locked before it takes the name.
    pub fn replace(&mut self, bytes: &[u8]) -> Result<(), TreeError> {
        let failed = |source| TreeError::Write {
            path: self.path.clone(),
            source,
        };
        let target = self.path.canonicalize().map_err(failed)?;
        let mut file =
            tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target)).map_err(failed)?;
        lock(file.as_file(), &self.path)?;
        file.write_all(bytes)
            .and_then(|()| file.as_file().sync_all())
            .map_err(failed)?;
        self.file = Some(file.persist(&target).map_err(|error| failed(error.error))?);
        self.unsaved.clear();
        Ok(())
    }
}

/// Conversations hold source code and command output, so only their owner may read them.
fn create(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
    }
    OpenOptions::new()
        .append(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
}

fn lock(file: &File, path: &Path) -> Result<(), TreeError> {
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => TreeError::InUse { path: path.into() },
        TryLockError::Error(source) => TreeError::Write {
            path: path.into(),
            source,
        },
    })
}

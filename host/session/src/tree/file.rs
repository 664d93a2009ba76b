//! The one writer of a session file.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use pinfold_base::files::{Stamp, draft_file, real_path, stamp, sweep_drafts};

use super::{TreeError, bulk};

/// Appends lines under a lock, which the operating system drops when the process ends.
#[derive(Debug)]
pub(super) struct Writer {
    path: PathBuf,
    /// None until there is a conversation to keep.
    held: Option<Held>,
    /// All that the file should hold, each piece less its line feed. The entries share these bytes.
    pieces: Vec<Bytes>,
    /// What has not reached the file. After a failure, such as a full disk, the next write carries on from here.
    unsaved: Vec<u8>,
}

/// The open file, as this process left it.
#[derive(Debug)]
struct Held {
    file: File,
    real_path: PathBuf,
    length: u64,
    stamp: Option<Stamp>,
}

/// What a flush found at the path.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Found {
    /// The file as it was left.
    Intact,
    /// No file, so the whole session was written again.
    Deleted,
    /// A copy with nothing new in it, so the whole session was written in its place.
    Copy,
    /// Somebody else's content. Nothing was written.
    Foreign,
}

impl Held {
    fn new(file: File, path: &Path, length: usize) -> Self {
        Self {
            stamp: file.metadata().ok().as_ref().map(stamp),
            file,
            real_path: real_path(path),
            length: length as u64,
        }
    }

    fn is(&self, found: &fs::Metadata) -> bool {
        let own = self.file.metadata();
        own.is_ok_and(|own| (own.dev(), own.ino()) == (found.dev(), found.ino()))
    }

    fn append(&mut self, unsaved: &mut Vec<u8>) -> io::Result<()> {
        while !unsaved.is_empty() {
            match self.file.write(unsaved) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => {
                    unsaved.drain(..written);
                    self.length += written as u64;
                    self.stamp = self.file.metadata().ok().as_ref().map(stamp);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        unsaved.shrink_to(64 * 1024);
        Ok(())
    }
}

impl Writer {
    /// A writer that creates `path` at its first [`Self::flush`].
    pub fn later(path: PathBuf) -> Self {
        Self {
            path,
            held: None,
            pieces: Vec::new(),
            unsaved: Vec::new(),
        }
    }

    /// Takes the lock on an existing file, and reads it.
    pub fn open(path: &Path) -> Result<(Self, Bytes), TreeError> {
        let failed = |source| TreeError::Read {
            path: path.into(),
            source,
        };
        let file = OpenOptions::new()
            .read(true)
            .append(true)
            .open(path)
            .map_err(failed)?;
        lock(&file, path)?;
        let bytes = bulk::read_whole(&file).map_err(failed)?;
        let mut writer = Self::later(path.into());
        writer.hold(file, &bytes);
        real_path(path).parent().into_iter().for_each(sweep_drafts);
        Ok((writer, bytes))
    }

    /// Goes on from a file that holds `content`.
    fn hold(&mut self, file: File, content: &Bytes) {
        self.held = Some(Held::new(file, &self.path, content.len()));
        (self.pieces, self.unsaved) = match content.last() {
            None => (Vec::new(), Vec::new()),
            Some(b'\n') => (vec![content.slice(..content.len() - 1)], Vec::new()),
            Some(_) => (vec![content.clone()], b"\n".to_vec()),
        };
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn exists(&self) -> bool {
        self.held.is_some()
    }

    /// Adds a line to those waiting.
    pub fn queue(&mut self, line: Bytes) {
        self.unsaved.extend_from_slice(&line);
        self.unsaved.push(b'\n');
        self.pieces.push(line);
    }

    /// Hands the waiting lines to the operating system, where they outlive the process.
    pub fn flush(&mut self) -> Result<Found, TreeError> {
        self.try_flush().map_err(|source| TreeError::Write {
            path: self.path.clone(),
            source,
        })
    }

    fn try_flush(&mut self) -> io::Result<Found> {
        let found = match fs::metadata(&self.path) {
            Ok(found) => found,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return self.create(),
            Err(error) => return Err(error),
        };
        let Some(held) = &self.held else {
            return Ok(Found::Foreign);
        };
        let is_untouched = held.stamp == Some(stamp(&found));
        let is_whole = found.len() == held.length && (is_untouched || held.is(&found));
        if !(is_whole && is_untouched) {
            // A new link is not followed: it could lead the conversation into any empty file.
            if !found.is_file() || real_path(&self.path) != held.real_path {
                return Ok(Found::Foreign);
            }
            let (other, whole) = (File::open(&self.path)?, self.whole());
            let is_in_use = !held.is(&found) && other.try_lock().is_err();
            if is_in_use || !is_start_of(&other, &whole)? {
                return Ok(Found::Foreign);
            }
            if !is_whole {
                let file = swap(&held.real_path, &whole)?;
                self.held = Some(Held::new(file, &self.path, whole.len()));
                self.unsaved.clear();
                return Ok(Found::Copy);
            }
        }
        self.append().map(|()| Found::Intact)
    }

    fn append(&mut self) -> io::Result<()> {
        let held = self.held.as_mut();
        held.map_or(Ok(()), |held| held.append(&mut self.unsaved))
    }

    fn create(&mut self) -> io::Result<Found> {
        let file = match create(&self.path) {
            Ok(file) => file,
            Err(_) if self.path.symlink_metadata().is_ok() => return Ok(Found::Foreign),
            Err(error) => return Err(error),
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(Found::Foreign),
            locked => locked?,
        }
        let mut found = Found::Intact;
        if self.held.replace(Held::new(file, &self.path, 0)).is_some() {
            (found, self.unsaved) = (Found::Deleted, self.whole());
        }
        self.append().map(|()| found)
    }

    fn whole(&self) -> Vec<u8> {
        let lines = self.pieces.iter().flat_map(|piece| [&piece[..], b"\n"]);
        lines.collect::<Vec<_>>().concat()
    }

    /// Gives the file other content, in one step.
    pub fn replace(&mut self, content: &Bytes) -> Result<(), TreeError> {
        let file = swap(&real_path(&self.path), content).map_err(|source| TreeError::Write {
            path: self.path.clone(),
            source,
        })?;
        self.hold(file, content);
        Ok(())
    }
}

fn is_start_of(file: &File, whole: &[u8]) -> io::Result<bool> {
    let mut content = Vec::new();
    file.take(whole.len() as u64 + 1)
        .read_to_end(&mut content)?;
    Ok(whole.starts_with(&content))
}

/// A draft is locked from the start, so the new file is ours before it takes the name.
fn swap(target: &Path, content: &[u8]) -> io::Result<File> {
    let mut draft = draft_file(target.parent().unwrap_or(target))?;
    draft.as_file_mut().write_all(content)?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(target)?)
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

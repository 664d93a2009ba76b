//! Looks at files on discovery's behalf: keeps inside a boundary, and notes what it saw.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pinfold_base::files::read_text;
use pinfold_base::{Diagnostic, FileError};
use pinfold_policy::{Access, has_protected_name};

use crate::Digest;

/// The most that a skill, prompt, theme, manifest or context file may hold.
const MAX_TEXT_BYTES: u64 = 4 << 20;

/// A regular file or a folder.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    /// The way it was reached.
    pub path: PathBuf,
    pub real: PathBuf,
    pub is_folder: bool,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.path
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }
}

/// One look at some files. Its result holds for as long as [`Self::watched`] stay as they are.
#[derive(Default)]
pub(crate) struct Scan {
    pub boundary: Option<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
    /// Links and names that led out of the boundary, or to a secret inside it.
    pub escapes: Vec<PathBuf>,
    pub(super) watched: Vec<PathBuf>,
    pub(super) state: DefaultHasher,
    /// Something changed so lately that a further change might leave its times as they are.
    pub(super) is_unsettled: bool,
}

/// Adds what tells one state of a file from the next. Nobody can set a change time.
pub(super) fn hash_state(file: Option<&Metadata>, state: &mut DefaultHasher) {
    file.map(|file| {
        (
            file.dev(),
            file.ino(),
            file.len(),
            file.ctime(),
            file.ctime_nsec(),
        )
    })
    .hash(state);
}

fn is_unsettled(file: &Metadata) -> bool {
    // Times in whole seconds come from a file system that keeps no finer ones.
    let tick = Duration::from_millis(if file.ctime_nsec() == 0 { 2_000 } else { 20 });
    let changed = UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    SystemTime::now() < changed + tick
}

impl Scan {
    pub fn within(boundary: Option<&Path>) -> Self {
        Self {
            boundary: boundary.map(Path::to_owned),
            ..Self::default()
        }
    }

    fn watch(&mut self, path: &Path) -> Option<Metadata> {
        let file = fs::metadata(path).ok();
        if self.watched.last().is_some_and(|last| last == path) {
            return file;
        }
        self.is_unsettled |= file.as_ref().is_some_and(is_unsettled);
        hash_state(file.as_ref(), &mut self.state);
        self.watched.push(path.to_owned());
        file
    }

    pub fn warn(&mut self, path: &Path, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(message).at(path));
    }

    /// What is at a path, if it is a regular file or a folder inside the boundary.
    pub fn resolve(&mut self, path: &Path) -> Option<Entry> {
        let file = self
            .watch(path)
            .filter(|file| file.is_dir() || file.is_file())?;
        let real = path.canonicalize().ok()?;
        let is_open = |inside: &Path| {
            !has_protected_name(inside, Access::Read) && !inside.iter().any(|name| name == ".git")
        };
        if self
            .boundary
            .as_ref()
            .is_some_and(|root| !real.strip_prefix(root).is_ok_and(is_open))
        {
            self.escapes.push(path.to_owned());
            return None;
        }
        Some(Entry {
            path: path.to_owned(),
            real,
            is_folder: file.is_dir(),
        })
    }

    /// The entries of a folder whose names are `wanted`, in order of name.
    pub fn list(&mut self, folder: &Entry, wanted: impl Fn(&str) -> bool) -> Vec<Entry> {
        self.watch(&folder.path);
        let listing = fs::read_dir(&folder.real).map_err(|error| {
            self.warn(&folder.path, format!("cannot be read: {error}"));
        });
        let mut children: Vec<_> = listing.into_iter().flatten().flatten().collect();
        children.sort_by_cached_key(fs::DirEntry::file_name);
        let entry = |child: fs::DirEntry| {
            let name = child
                .file_name()
                .into_string()
                .ok()
                .filter(|name| wanted(name))?;
            let (path, kind) = (folder.path.join(&name), child.file_type().ok()?);
            if kind.is_symlink() {
                return self.resolve(&path);
            }
            let entry = Entry {
                path,
                real: folder.real.join(name),
                is_folder: kind.is_dir(),
            };
            (kind.is_dir() || kind.is_file()).then_some(entry)
        };
        children.into_iter().filter_map(entry).collect()
    }

    /// A text file, with plain line ends.
    pub fn try_read(&mut self, file: &Entry) -> Result<String, FileError> {
        self.watch(&file.path);
        read_bounded(&file.real)
    }

    /// Like [`Self::try_read`], with a warning in place of the error.
    pub fn read(&mut self, file: &Entry) -> Option<String> {
        self.try_read(file)
            .map_err(|error| self.diagnostics.push(Diagnostic::from_error(error)))
            .ok()
    }

    pub fn digest(&mut self, file: &Entry) -> Result<Digest, FileError> {
        self.watch(&file.path);
        Digest::of_file(&file.real).map_err(FileError::reading(&file.path))
    }

    /// The warnings, with one for each thing that led outside.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        for path in std::mem::take(&mut self.escapes) {
            self.warn(
                &path,
                "skipped: it leads out of the project, or to a protected file",
            );
        }
        self.diagnostics.dedup();
        std::mem::take(&mut self.diagnostics)
    }
}

/// Reads a text file of bounded size, with plain line ends.
pub(crate) fn read_bounded(path: &Path) -> Result<String, FileError> {
    if fs::metadata(path).map_err(FileError::reading(path))?.len() > MAX_TEXT_BYTES {
        let cause = std::io::Error::other("it is larger than the limit of 4 MiB");
        return Err(FileError::reading(path)(cause));
    }
    Ok(read_text(path)?.replace("\r\n", "\n"))
}

/// The same for a real path, which fails if a link has come to stand anywhere in it.
pub(crate) fn read_without_links(path: &Path) -> Result<String, FileError> {
    let read = || {
        let file = pinfold_base::files::open_without_links(path)?;
        match file.metadata()? {
            found if found.is_file() && found.len() <= MAX_TEXT_BYTES => {
                std::io::read_to_string(file)
            }
            _ => Err(std::io::Error::other(
                "it is not a file within the limit of 4 MiB",
            )),
        }
    };
    let text = read().map_err(FileError::reading(path))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

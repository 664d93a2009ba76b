//! The audit log: what each principal was allowed and refused, with no content and no secrets.
//!
//! Each principal has its own files, and refusals have theirs, so that no flood of records pushes
//! out another package's, and no flood of allowed acts hides a refusal.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use pinfold_base::files::create_private_folder;
use pinfold_base::{Dirs, FileError};
use serde::{Deserialize, Serialize};

use crate::{Capability, Principal};

const VERSION: u32 = 1;

/// A file past this size replaces the older one beside it.
const LARGEST_FILE: u64 = 512 * 1024;
const MOST_OPEN_FILES: usize = 32;

/// How an act was decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// A grant or a default covered it.
    Allowed,
    /// Nothing did.
    Refused,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Allowed => "allowed",
            Self::Refused => "refused",
        })
    }
}

/// One line of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The version of this format.
    pub version: u32,
    /// When, in RFC 3339 with microseconds, in UTC.
    pub time: String,
    /// The name of the package, or `agent`.
    pub package: String,
    /// How it was decided.
    pub outcome: Outcome,
    /// The capability that allowed it, or that would have.
    pub capability: Option<String>,
    /// What was tried.
    pub act: String,
}

/// Hears of each decision that goes into the log, as it is made.
pub trait Watcher: Send + Sync + std::fmt::Debug {
    /// `capability` allowed the act, or would have.
    fn decided(
        self: Arc<Self>,
        principal: &Principal,
        act: &str,
        outcome: Outcome,
        capability: Option<&Capability>,
        started: Instant,
    );
}

fn folder(dirs: &Dirs) -> PathBuf {
    dirs.agent.join("audit")
}

/// The records of one name, or of all, oldest first. A line torn by a crash is passed over.
pub fn read(dirs: &Dirs, name: Option<&str>) -> Result<Vec<Record>, FileError> {
    let folder = folder(dirs);
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(FileError::reading(&folder))?,
    };
    let mut records = Vec::new();
    for entry in entries {
        let path = entry.map_err(FileError::reading(&folder))?.path();
        let content = fs::read(&path).map_err(FileError::reading(&path))?;
        let lines = content.split(|byte| *byte == b'\n');
        let parsed = lines.filter_map(|line| serde_json::from_slice::<Record>(line).ok());
        records.extend(parsed.filter(|record| name.is_none_or(|name| record.package == name)));
    }
    records.sort_by(|first, second| first.time.cmp(&second.time));
    Ok(records)
}

#[derive(Debug)]
pub(crate) struct Log {
    folder: PathBuf,
    open: Mutex<HashMap<(Principal, Outcome), (PathBuf, File)>>,
}

impl Log {
    pub fn new(dirs: &Dirs) -> Self {
        Self {
            folder: folder(dirs),
            open: Mutex::default(),
        }
    }

    pub fn record(
        &self,
        principal: &Principal,
        outcome: Outcome,
        capability: Option<Capability>,
        act: String,
    ) -> Result<(), FileError> {
        let record = Record {
            version: VERSION,
            time: format!("{:.6}", jiff::Timestamp::now()),
            package: principal.name().to_owned(),
            outcome,
            capability: capability.map(String::from),
            act,
        };
        let mut open = self.open.lock();
        if open.len() > MOST_OPEN_FILES {
            open.clear();
        }
        let (path, file) = match open.entry((principal.clone(), outcome)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                create_private_folder(&self.folder)?;
                let path = self
                    .folder
                    .join(format!("{}.{outcome}.jsonl", principal.storage_key()));
                let file = open_for_append(&path).map_err(FileError::writing(&path))?;
                entry.insert((path, file))
            }
        };
        append(path, file, &record).map_err(FileError::writing(path))
    }
}

fn open_for_append(path: &Path) -> io::Result<File> {
    File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
}

fn append(path: &Path, file: &mut File, record: &Record) -> io::Result<()> {
    let held = file.metadata()?;
    if held.len() > LARGEST_FILE || held.nlink() == 0 {
        // Another process may have set this file aside already.
        if fs::metadata(path).is_ok_and(|current| current.ino() == held.ino()) {
            fs::rename(path, path.with_extension("old.jsonl"))?;
        }
        *file = open_for_append(path)?;
    }
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    file.write_all(&line)
}

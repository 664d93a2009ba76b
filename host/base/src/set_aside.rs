//! Content that Pinfold keeps for the user to bring back.
//!
//! An entry is `set-aside/<id>/<file name>` in the agent directory, with the record
//! `set-aside/<id>.json`. The content comes last and goes first, so it is whole and has its record
//! whenever it is there.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{create_private_folder, draft_file, real_path, sweep_drafts};
use crate::{Dirs, FileError, json};

const VERSION: u32 = 1;

/// Where an entry came from.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// The path that it had.
    pub path: String,
    /// Why it was set aside.
    pub reason: String,
    /// When, in RFC 3339.
    pub time: String,
}

/// One thing that was set aside. It stays unless it is discarded.
#[derive(Debug)]
pub struct Entry {
    folder: PathBuf,
    content: PathBuf,
}

impl Entry {
    /// Saves a copy of `file`, which is open for reading and has the absolute `path`.
    pub fn save_copy(
        dirs: &Dirs,
        path: &Path,
        mut file: &File,
        reason: &str,
    ) -> Result<Self, FileError> {
        let shelf = shelf(dirs);
        create_private_folder(&shelf)?;
        sweep_drafts(&shelf);
        let mut copy = || {
            let mut draft = draft_file(&shelf)?;
            file.rewind()?;
            io::copy(&mut file, &mut draft)?;
            let permissions = file.metadata()?.permissions();
            draft.as_file().set_permissions(permissions)?;
            draft.as_file().sync_data()?;
            Ok(draft)
        };
        let draft = copy().map_err(FileError::writing(&shelf))?;
        Self::fill(dirs, path, reason, |place| {
            draft
                .persist(place)
                .map(drop)
                .map_err(|failure| failure.error)
        })
    }

    /// Makes an entry for `path`, whose content `put` moves to the place that it is given.
    pub fn fill(
        dirs: &Dirs,
        path: &Path,
        reason: &str,
        put: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<Self, FileError> {
        let folder = shelf(dirs).join(uuid::Uuid::now_v7().to_string());
        let entry = Self {
            content: folder.join(path.file_name().unwrap_or("file".as_ref())),
            folder,
        };
        let record = Record {
            version: VERSION,
            path: path.to_string_lossy().into_owned(),
            reason: reason.to_owned(),
            time: format!("{:.3}", jiff::Timestamp::now()),
        };
        let shelve = || {
            create_private_folder(&entry.folder)?;
            json::write(&entry.record_path(), &record)?;
            put(&entry.content).map_err(FileError::writing(&entry.content))
        };
        match shelve() {
            Ok(()) => Ok(entry),
            Err(error) => {
                entry.discard();
                Err(error)
            }
        }
    }

    /// Every entry, the oldest first.
    pub fn all(dirs: &Dirs) -> Vec<Self> {
        let folders = shelf(dirs).read_dir().into_iter().flatten().flatten();
        let entry = |folder: PathBuf| {
            let content = folder.read_dir().ok()?.next()?.ok()?.path();
            Some(Self { folder, content })
        };
        let mut entries: Vec<_> = folders.filter_map(|folder| entry(folder.path())).collect();
        entries.sort_by(|one, other| one.folder.cmp(&other.folder));
        entries
    }

    /// The name by which it is asked for.
    pub fn id(&self) -> String {
        let name = self.folder.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// Where it came from. What release 0.1.0 set aside has no record.
    pub fn record(&self) -> Result<Option<Record>, FileError> {
        let path = self.record_path();
        let record: Option<Record> = json::read(&path)?;
        json::check_version(
            &path,
            record.as_ref().map_or(VERSION, |one| one.version),
            VERSION,
        )?;
        Ok(record)
    }

    /// Brings the content to `path`. What is there now is set aside in its turn, and returned.
    pub fn restore(self, dirs: &Dirs, path: &Path) -> Result<Option<Self>, FileError> {
        const REASON: &str = "`pinfold restore` replaced it";
        let failed = || FileError::writing(path);
        let folder = path.parent().unwrap_or(path);
        // A command may have laid the link since, to have its file brought somewhere else.
        if real_path(folder) != folder {
            return Err(failed()(io::Error::other(
                "a folder on the way to it is now a link",
            )));
        }
        fs::create_dir_all(folder).map_err(failed())?;
        let is_file = |path: &Path| path.symlink_metadata().map(|found| found.is_file());
        let replaced = match (is_file(path), is_file(&self.content)) {
            // In place, which keeps its other names.
            (Ok(true), Ok(true)) => {
                let current = File::open(path).map_err(FileError::reading(path))?;
                let replaced = Self::save_copy(dirs, path, &current, REASON)?;
                fs::copy(&self.content, path).map_err(failed())?;
                self.discard();
                return Ok(Some(replaced));
            }
            (Ok(_), _) => Some(Self::fill(dirs, path, REASON, |place| carry(path, place))?),
            (Err(_), _) => None,
        };
        carry(&self.content, path).map_err(failed())?;
        self.discard();
        Ok(replaced)
    }

    /// Where the content is kept.
    pub fn content_path(&self) -> &Path {
        &self.content
    }

    /// Deletes it. What is missed costs only space, so errors pass.
    pub fn discard(self) {
        drop(fs::remove_dir_all(&self.folder));
        if !self.folder.exists() {
            drop(fs::remove_file(self.record_path()));
        }
    }

    fn record_path(&self) -> PathBuf {
        self.folder.with_extension("json")
    }
}

fn shelf(dirs: &Dirs) -> PathBuf {
    dirs.agent.join("set-aside")
}

/// Moves anything within a file system, and a file or a link between two.
fn carry(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            match from.read_link() {
                Ok(target) => symlink(target, to)?,
                Err(_) => drop(fs::copy(from, to)?),
            }
            fs::remove_file(from)
        }
        moved => moved,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn a_copy_is_kept_with_its_record_until_it_is_discarded() {
        let home = tempfile::tempdir().unwrap();
        let dirs = Dirs::new(home.path(), &home.path().join("agent"), home.path());
        let path = dirs.workspace.join("notes.txt");
        fs::write(&path, "old").unwrap();

        let entry = Entry::save_copy(&dirs, &path, &File::open(&path).unwrap(), "why").unwrap();

        assert!(entry.content_path().ends_with("notes.txt"));
        assert_eq!(fs::read_to_string(entry.content_path()).unwrap(), "old");
        let record: Value = json::read(&entry.record_path()).unwrap().unwrap();
        assert_eq!(record["version"], 1);
        assert_eq!(record["path"], path.to_str().unwrap());
        assert_eq!(record["reason"], "why");
        let time = record["time"].as_str().unwrap();
        time.parse::<jiff::Timestamp>().unwrap();

        entry.discard();
        let shelf = dirs.agent.join("set-aside");
        assert_eq!(fs::read_dir(shelf).unwrap().count(), 0);
    }
}

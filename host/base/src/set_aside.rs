//! Content that Pinfold keeps for the user to bring back.
//!
//! An entry is `set-aside/<id>/<file name>` in the agent directory, with the record
//! `set-aside/<id>.json`. The content comes last and goes first, so it is whole and has its record
//! whenever it is there.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::files::{create_private_folder, draft_file, sweep_drafts};
use crate::{Dirs, FileError, json};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Record<'a> {
    version: u32,
    path: &'a str,
    reason: &'a str,
    time: String,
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
        let shelf = dirs.agent.join("set-aside");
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

        let folder = shelf.join(uuid::Uuid::now_v7().to_string());
        let entry = Self {
            content: folder.join(path.file_name().unwrap_or("file".as_ref())),
            folder,
        };
        let record = Record {
            version: VERSION,
            path: &path.to_string_lossy(),
            reason,
            time: format!("{:.3}", jiff::Timestamp::now()),
        };
        let shelve = || {
            json::write(&entry.record_path(), &record)?;
            create_private_folder(&entry.folder)?;
            let moved = draft.persist(&entry.content);
            moved.map_err(|failure| FileError::writing(&entry.content)(failure.error))
        };
        match shelve() {
            Ok(_) => Ok(entry),
            Err(error) => {
                entry.discard();
                Err(error)
            }
        }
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

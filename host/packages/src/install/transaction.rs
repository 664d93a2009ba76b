//! Changes grants, a lock file and settings as one, whatever runs beside it or kills it.
//!
//! All three are first written beside their files, and the change is noted in a journal. It counts
//! from the moment that the grants take their place, and whoever comes next completes it. A
//! revocation, which knows nothing of the journal, is thus never undone by it.

use std::fs;
use std::path::{Path, PathBuf};

use pinfold_base::files::{FileLock, Replacement, real_path, write_atomic};
use pinfold_base::{Dirs, FileError, Problem, json};
use pinfold_policy::Grants;
use serde::{Deserialize, Serialize};

use super::records::{self, Edit};
use crate::Scope;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Journal {
    version: u32,
    /// While a file of this name lies beside the grants, the change does not count.
    grants_draft: String,
    /// The workspace whose files change, unless they are the user's.
    project: Option<PathBuf>,
    edit: Edit,
}

/// In the store, which no grant opens for writing.
fn journal_path(dirs: &Dirs) -> PathBuf {
    dirs.store().join("pending-change.json")
}

fn guarded(dirs: &Dirs) -> PathBuf {
    dirs.agent.join("install")
}

/// Whether a change was cut short, and could not yet be completed. Ask under either lock.
pub(super) fn is_pending(dirs: &Dirs) -> bool {
    journal_path(dirs).exists()
}

/// Keeps out every other reader and writer of settings, locks and grants as a whole.
pub(super) fn exclusive(dirs: &Dirs) -> Result<FileLock, Problem> {
    let lock = FileLock::acquire(&guarded(dirs))?;
    recover(dirs).map_err(|Problem { message, hint }| Problem {
        message: format!(
            "cannot complete the interrupted change in {}: {message}",
            journal_path(dirs).display()
        ),
        hint,
    })?;
    Ok(lock)
}

/// While this is held, settings, locks and grants agree.
///
/// If an interrupted change cannot be completed, they are read as they are; the next writer says why.
pub(crate) fn reading(dirs: &Dirs) -> Option<FileLock> {
    loop {
        let shared = FileLock::share(&guarded(dirs));
        if !is_pending(dirs) {
            return shared;
        }
        drop(shared);
        if exclusive(dirs).is_err() {
            return FileLock::share(&guarded(dirs));
        }
    }
}

/// A change under way. If it is dropped, nothing has changed.
pub(crate) struct Transaction<'a> {
    dirs: &'a Dirs,
    pub grants: Grants,
    _locks: [FileLock; 2],
}

impl<'a> Transaction<'a> {
    /// Until its end this process must not call [`reading`], which would wait for it.
    pub fn begin(dirs: &'a Dirs) -> Result<Self, Problem> {
        let _locks = [exclusive(dirs)?, FileLock::acquire(&Grants::path(dirs))?];
        Ok(Self {
            dirs,
            grants: Grants::load(dirs)?,
            _locks,
        })
    }

    /// Stores the grants alone.
    pub fn commit_grants(self) -> Result<(), Problem> {
        Ok(json::write(&Grants::path(self.dirs), &self.grants)?)
    }

    /// Stores the grants together with an edit of the scope's lock file and settings.
    pub(super) fn commit(self, scope: Scope, edit: Edit) -> Result<(), Problem> {
        let (dirs, path) = (self.dirs, journal_path(self.dirs));
        let mut staged = edit.stage(dirs, scope)?;
        if staged.files.is_empty() {
            return self.commit_grants();
        }
        let grants = json::stage(&Grants::path(dirs), &self.grants)?;
        let draft = grants.draft_path().file_name().unwrap_or_default();
        let journal = Journal {
            version: VERSION,
            grants_draft: draft.to_string_lossy().into_owned(),
            project: (scope == Scope::Project).then(|| dirs.workspace.clone()),
            edit,
        };
        json::write(&path, &journal)?;
        staged.files.insert(0, grants);
        let replaced = replace_all(&mut staged.files);
        close(&path)?;
        Ok(replaced?)
    }
}

/// If one file cannot be replaced, such as a mounted one, those before it get their content back.
fn replace_all(files: &mut [Replacement]) -> Result<(), FileError> {
    let mut replaced: Vec<(PathBuf, Option<Vec<u8>>)> = Vec::new();
    for file in files {
        let old = fs::read(file.path()).ok();
        if let Err(error) = file.commit() {
            for (path, old) in replaced.into_iter().rev() {
                match old {
                    Some(old) => drop(write_atomic(&path, &old)),
                    None => drop(fs::remove_file(path)),
                }
            }
            return Err(error);
        }
        replaced.push((file.path().to_owned(), old));
    }
    Ok(())
}

fn recover(dirs: &Dirs) -> Result<(), Problem> {
    let path = journal_path(dirs);
    if !path.exists() {
        return Ok(());
    }
    if let Some(journal) = json::read::<Journal>(&path)? {
        json::check_version(&path, journal.version, VERSION)?;
        let draft = real_path(&Grants::path(dirs)).with_file_name(&journal.grants_draft);
        let (scope, workspace) = match journal.project {
            Some(workspace) => (Scope::Project, workspace),
            None => (Scope::User, dirs.agent.clone()),
        };
        if !draft.exists() && workspace.is_dir() {
            let dirs = &Dirs {
                workspace,
                ..dirs.clone()
            };
            records::check_writable(dirs, scope)?;
            replace_all(&mut journal.edit.stage(dirs, scope)?.files)?;
        }
    }
    Ok(close(&path)?)
}

fn close(journal: &Path) -> Result<(), FileError> {
    fs::remove_file(journal).map_err(FileError::writing(journal))
}

//! Installed packages, each in a folder named by a digest of its identity and its content.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pinfold_base::files::{DraftFolder, create_private_folder};
use pinfold_base::{Dirs, FileError, Problem, json};
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::fetch::oci::PublicKey;

const VERSION: u32 = 1;

/// While any process holds one, nothing is deleted from the store.
pub(crate) type Lease = Arc<File>;

/// The store of one agent directory.
#[derive(Debug)]
pub(crate) struct Store {
    root: PathBuf,
    lease: OnceLock<Lease>,
}

/// The projects whose lock files keep packages in the store.
#[derive(Default, Serialize, Deserialize)]
struct Projects {
    version: u32,
    workspaces: BTreeSet<PathBuf>,
}

impl Store {
    pub fn new(dirs: &Dirs) -> Self {
        Self {
            root: dirs.store(),
            lease: OnceLock::new(),
        }
    }

    /// The identity is part of the name, so no lock file can give one package another's grants.
    pub fn entry(&self, id: &str, content: Digest) -> PathBuf {
        let name = Digest::of_parts([id, &content.hex()]).hex();
        self.root.join("packages").join(&name[..32])
    }

    /// An empty file, which says that a key's signature on an entry has been verified.
    pub fn signature_mark(&self, id: &str, content: Digest, key: &PublicKey) -> PathBuf {
        let name = Digest::of_parts([id, &content.hex(), key.text()]).hex();
        self.root.join("signed-v1").join(name)
    }

    pub fn libraries(&self, pins: Digest) -> PathBuf {
        self.root.join("libraries").join(&pins.hex()[..32])
    }

    /// Keeps the store from being cleaned until this and every clone of the lease is dropped.
    pub fn lease(&self) -> Result<Lease, FileError> {
        if let Some(lease) = self.lease.get() {
            return Ok(Arc::clone(lease));
        }
        let file = self.open_lease()?;
        file.lock_shared().map_err(FileError::reading(&self.root))?;
        Ok(Arc::clone(self.lease.get_or_init(|| Arc::new(file))))
    }

    fn open_lease(&self) -> Result<File, FileError> {
        let path = self.root.join("in-use");
        File::open(&path).or_else(|_| {
            create_private_folder(&self.root)?;
            File::create(&path).map_err(FileError::writing(&path))
        })
    }

    /// A folder to work in, on the store's file system.
    pub fn scratch(&self) -> Result<DraftFolder, FileError> {
        self.lease()?;
        let folder = self.root.join("scratch");
        create_private_folder(&folder)?;
        let real = folder.canonicalize().map_err(FileError::reading(&folder))?;
        DraftFolder::new(&real).map_err(FileError::writing(&folder))
    }

    /// Moves a finished folder in. If another process was first, its copy is the same.
    pub fn admit(&self, finished: &Path, entry: &Path) -> Result<(), FileError> {
        create_private_folder(entry.parent().unwrap_or(&self.root))?;
        match fs::rename(finished, entry) {
            Err(_) if entry.is_dir() => Ok(()),
            moved => moved.map_err(FileError::writing(entry)),
        }
    }

    /// Takes an entry out in one step, so that a crash leaves no half of it.
    pub fn evict(&self, entry: &Path) -> Result<(), FileError> {
        fs::rename(entry, self.scratch()?.path().join("evicted")).map_err(FileError::writing(entry))
    }

    pub fn add_project(&self, workspace: &Path) -> Result<(), FileError> {
        self.change_projects(|workspaces| {
            workspaces.insert(workspace.to_owned());
        })
    }

    /// The workspaces that have installed packages of their own, and still exist.
    pub fn projects(&self) -> Result<BTreeSet<PathBuf>, FileError> {
        let path = self.root.join("projects.json");
        let projects: Projects = json::read(&path)?.unwrap_or_default();
        json::check_version(&path, projects.version, VERSION)?;
        Ok(projects
            .workspaces
            .into_iter()
            .filter(|workspace| workspace.is_dir())
            .collect())
    }

    fn change_projects(
        &self,
        change: impl FnOnce(&mut BTreeSet<PathBuf>),
    ) -> Result<(), FileError> {
        let path = self.root.join("projects.json");
        json::update(&path, |projects: &mut Projects| {
            json::check_version(&path, projects.version, VERSION)?;
            projects.version = VERSION;
            projects.workspaces.retain(|workspace| workspace.is_dir());
            change(&mut projects.workspaces);
            Ok(())
        })
    }

    /// Deletes the entries that `used` does not name, unless the store is leased.
    pub fn clean(
        &self,
        used: impl FnOnce() -> Result<HashSet<PathBuf>, Problem>,
    ) -> Result<(), Problem> {
        let exclusive = self.open_lease()?;
        if exclusive.try_lock().is_err() {
            return Ok(());
        }
        let (used, scratch) = (used()?, self.root.join("scratch"));
        // What is here now was left by an install that was killed.
        let _ = fs::remove_dir_all(&scratch);
        create_private_folder(&scratch)?;
        let unused = DraftFolder::new(&scratch).map_err(FileError::writing(&scratch))?;
        for entry in fs::read_dir(self.root.join("packages"))
            .into_iter()
            .flatten()
            .flatten()
        {
            if !used.contains(&entry.path()) {
                fs::rename(entry.path(), unused.path().join(entry.file_name()))
                    .map_err(FileError::writing(&entry.path()))?;
            }
        }
        Ok(fs::remove_dir_all(&scratch).map_err(FileError::writing(&scratch))?)
    }
}

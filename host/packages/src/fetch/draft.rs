//! A package that is being put together in a scratch folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_base::FileError;

use super::archive::{self, Budget};
use super::integrity::Integrity;
use super::{FetchError, Goal, blocking, git};
use crate::lock::Pin;
use crate::source::GitSource;

pub(super) struct Draft {
    pub scratch: PathBuf,
    /// The folder that moves into the store.
    pub root: PathBuf,
    pub budget: Arc<Budget>,
    pub pin: Pin,
    /// The registry's word, which counts for more than the manifest's.
    pub version: Option<String>,
}

impl Draft {
    pub fn new(scratch: &Path) -> Self {
        Self {
            scratch: scratch.to_owned(),
            root: scratch.join("package"),
            budget: Arc::default(),
            pin: Pin::default(),
            version: None,
        }
    }

    /// npm's tarballs always have a folder around the package; others may.
    pub async fn unpack(
        &mut self,
        tarball: PathBuf,
        what: String,
        from_npm: bool,
    ) -> Result<(), FetchError> {
        if !from_npm {
            let integrity =
                Integrity::of_file(&tarball, None).map_err(FileError::reading(&tarball))?;
            self.pin.integrity = Some(integrity.to_string());
        }
        let (root, budget) = (self.root.clone(), Arc::clone(&self.budget));
        let unpacked = blocking(move || {
            let wrapped = archive::survey(archive::open(&tarball)?)? || from_npm;
            archive::unpack(archive::open(&tarball)?, &root, wrapped, &budget)
        });
        unpacked
            .await
            .map_err(|cause| FetchError::unpacking(what, &self.scratch, cause))
    }

    pub async fn export(&mut self, source: GitSource, goal: Goal<'_>) -> Result<(), FetchError> {
        let locked = match goal {
            Goal::Locked(locked) => locked.pin.commit.clone(),
            Goal::Newest(_) => None,
        };
        let (folder, root, budget) = (
            self.scratch.join("git"),
            self.root.clone(),
            Arc::clone(&self.budget),
        );
        let exported = blocking(move || {
            let repository = git::Repository::create(folder)?;
            let commit = repository.fetch(&source, locked.as_deref())?;
            repository.export(&commit, &root, &budget).map(|()| commit)
        });
        let failed = |cause| FetchError::cloning(&self.scratch, cause);
        self.pin.commit = Some(exported.await.map_err(failed)?);
        Ok(())
    }
}

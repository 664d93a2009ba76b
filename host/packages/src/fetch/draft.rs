//! A package that is being put together in a scratch folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_base::FileError;
use tempfile::NamedTempFile;

use super::archive::{self, ArchiveError, Budget};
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
    pub warnings: Vec<String>,
}

impl Draft {
    pub fn new(scratch: &Path) -> Self {
        Self {
            scratch: scratch.to_owned(),
            root: scratch.join("package"),
            budget: Arc::default(),
            pin: Pin::default(),
            version: None,
            warnings: Vec::new(),
        }
    }

    /// Pins the draft to a file's checksum.
    pub fn pin_to(&mut self, file: &Path) -> Result<(), FileError> {
        let integrity = Integrity::of_file(file, None).map_err(FileError::reading(file))?;
        self.pin.integrity = Some(integrity.to_string());
        Ok(())
    }

    /// Makes it a package of one component, which is named after the end of `place`.
    pub fn add_component(&self, file: NamedTempFile, place: &str) -> Result<(), FetchError> {
        let name = crate::package::derived_name(place, false);
        self.add_file(file, &Path::new("extensions").join(format!("{name}.wasm")))
    }

    pub fn add_file(&self, file: NamedTempFile, name: &Path) -> Result<(), FetchError> {
        let added = self.vacancy(name).and_then(|destination| {
            self.budget.spend(1, file.as_file().metadata()?.len())?;
            file.as_file()
                .set_permissions(Permissions::from_mode(0o444))?;
            Ok(file
                .persist(destination)
                .map(drop)
                .map_err(|failure| failure.error)?)
        });
        added.map_err(|cause| FetchError::unpacking("the artifact".into(), &self.scratch, cause))
    }

    /// Unpacks a tarball whose entries all start with `name`.
    pub async fn add_folder(&self, tarball: NamedTempFile, name: &Path) -> Result<(), FetchError> {
        let (apart, budget) = (
            tarball.path().with_extension("unpacked"),
            Arc::clone(&self.budget),
        );
        let (destination, name) = (self.vacancy(name), name.to_owned());
        let added = blocking(move || {
            // Its links were judged from where they lie in it, so they must stay as deep.
            let destination = destination?;
            archive::unpack(archive::open(tarball.path())?, &apart, false, &budget)?;
            let unpacked = apart.join(&name);
            if unpacked.canonicalize()? != unpacked {
                return Err(ArchiveError::Escapes(name));
            }
            Ok(fs::rename(unpacked, destination)?)
        });
        (added.await)
            .map_err(|cause| FetchError::unpacking("the artifact".into(), &self.scratch, cause))
    }

    /// The place for a name that a registry chose, with its folders made. It leads through no link.
    fn vacancy(&self, name: &Path) -> Result<PathBuf, ArchiveError> {
        let inside = archive::plain(name).filter(|inside| inside.file_name().is_some());
        let destination = inside.map(|inside| self.root.join(inside));
        let is_direct = |path: &PathBuf| !path.ancestors().any(Path::is_symlink);
        let destination = destination.filter(is_direct);
        let destination = destination.ok_or_else(|| ArchiveError::Escapes(name.to_owned()))?;
        fs::create_dir_all(destination.parent().unwrap_or(&self.root))?;
        Ok(destination)
    }

    /// npm's tarballs always have a folder around the package; others may.
    pub async fn unpack(
        &mut self,
        tarball: PathBuf,
        what: String,
        from_npm: bool,
    ) -> Result<(), FetchError> {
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
            Ok((repository.export(&commit, &root, &budget)?, commit))
        });
        let failed = |cause| FetchError::cloning(&self.scratch, cause);
        let (outward, commit) = exported.await.map_err(failed)?;
        self.pin.commit = Some(commit);
        self.warnings.extend(outward.iter().map(|link| {
            format!(
                "the link `{}` was left out, since it leads out of the repository",
                link.display()
            )
        }));
        Ok(())
    }
}

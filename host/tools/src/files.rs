//! The one way from a path that the model wrote to an open file.
//!
//! The path is resolved, decided, and then opened with no link followed, and the file that was
//! opened is decided again. Whatever is swapped in meanwhile makes the call fail.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_policy::{Access, Act, Permit};
use pinfold_process::exact;
use rustix::fs::OFlags;
use tokio_util::sync::CancellationToken;

use crate::error::ToolError;
use crate::{Toolbox, as_stored};

/// A hard link to a protected file can need a grant for each of its names.
const MOST_QUESTIONS: usize = 3;
const MOST_LINKS: usize = 8;

/// A real path that the agent may use, for as long as this lives.
pub(crate) struct Admitted {
    pub(crate) path: PathBuf,
    pub(crate) toolbox: Toolbox,
    access: Access,
    _permits: Vec<Permit>,
}

impl Toolbox {
    /// Decides on the path of something that exists, asking the user if a grant would allow it.
    /// If nothing has that name, the one whose name looks the same is meant.
    pub(crate) async fn admit(
        &self,
        written: &str,
        access: Access,
        cancel: &CancellationToken,
    ) -> Result<Admitted, ToolError> {
        let mut path = self.locate(written)?;
        let policy = self.confinement.policy();
        let may_list = |folder: &Path| {
            !self.is_confined() || policy.allows(&self.principal, Act::Read(&real_path(folder)))
        };
        let mentioned = || {
            let bare = self.locate(written.strip_prefix('@')?).ok()?;
            as_stored(&bare, may_list)
        };
        if path.symlink_metadata().is_err()
            && let Some(stored) = as_stored(&path, may_list).or_else(mentioned)
        {
            path = self.resolve(&stored.to_string_lossy())?;
        }
        self.decide(path, access, cancel).await
    }

    /// Like [`Self::admit`], for a file that is to be written under just this name.
    pub(crate) async fn admit_new(
        &self,
        written: &str,
        cancel: &CancellationToken,
    ) -> Result<Admitted, ToolError> {
        self.decide(self.locate(written)?, Access::Write, cancel)
            .await
    }

    fn locate(&self, written: &str) -> Result<PathBuf, ToolError> {
        match self.folder.as_ref().filter(|_| !written.starts_with('~')) {
            Some(folder) => self.resolve(&folder.join(written).to_string_lossy()),
            None => self.resolve(written),
        }
    }

    async fn decide(
        &self,
        path: PathBuf,
        access: Access,
        cancel: &CancellationToken,
    ) -> Result<Admitted, ToolError> {
        let (policy, approver) = (
            self.confinement.policy(),
            &*self.confinement.options().approver,
        );
        let act = match (fs::symlink_metadata(&path), access) {
            (Ok(file), _) => Act::Open {
                path: &path,
                access,
                file: (&file).into(),
            },
            (Err(_), Access::Read) => Act::Read(&path),
            (Err(_), Access::Write) => Act::Write(&path),
        };
        let mut permits = Vec::new();
        while self.is_confined()
            && let Err(denial) = policy.check(&self.principal, act)
        {
            // A package could ask through its child without end.
            if permits.len() == MOST_QUESTIONS || !self.is_agents() {
                return Err(denial.into());
            }
            let answer = cancel
                .run_until_cancelled(policy.ask(&denial, approver))
                .await;
            permits.push(answer.ok_or(ToolError::Aborted)??.ok_or(denial)?);
        }
        Ok(Admitted {
            path,
            toolbox: self.clone(),
            access,
            _permits: permits,
        })
    }

    /// The real path that the model means.
    pub(crate) fn resolve(&self, written: &str) -> Result<PathBuf, ToolError> {
        let dirs = self.confinement.policy().dirs();
        let mut path = dirs.expand(written);
        if let Ok(inside) = Path::new(written).strip_prefix("$TMPDIR") {
            path = self
                .confinement
                .temporary_folder()
                .map_err(ToolError::at(&path))?
                .join(inside);
        }
        // Models copy the `@` with which the user mentioned a file.
        let mentioned = written.strip_prefix('@').map(|rest| dirs.expand(rest));
        let follow = |path: PathBuf| {
            let own = self.confinement.place_in_own_tmp(&path);
            let real = real_path(&own.unwrap_or(path));
            self.confinement.place_in_own_tmp(&real).unwrap_or(real)
        };
        path = follow(
            mentioned
                .filter(|bare| !path.exists() && bare.exists())
                .unwrap_or(path),
        );
        // A link to a file that is yet to be written is the only kind left.
        for _ in 0..MOST_LINKS {
            let Ok(target) = path.read_link() else { break };
            path.pop();
            path = follow(path.join(target));
        }
        Ok(path)
    }
}

impl Admitted {
    /// Does blocking work with the path, off the threads that run the agent.
    pub(crate) async fn work<T: Send + 'static>(
        self,
        work: impl FnOnce(&Self) -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        let done = tokio::task::spawn_blocking(move || work(&self)).await;
        done.map_err(|_| ToolError::Aborted)?
    }

    /// Opens an ordinary file that exists.
    pub(crate) fn open(&self) -> Result<File, ToolError> {
        let flags = match self.access {
            Access::Read => OFlags::RDONLY,
            Access::Write => OFlags::RDWR,
        };
        self.confirm(exact::open(&self.path, flags))
    }

    /// Opens an ordinary file for writing, making it and its folders if need be.
    pub(crate) fn create(&self) -> Result<File, ToolError> {
        self.confirm(
            exact::parent(&self.path, |_| true).and_then(|(folder, name)| {
                exact::open_in(&folder, name, OFlags::RDWR | OFlags::CREATE)
            }),
        )
    }

    fn confirm(&self, opened: io::Result<File>) -> Result<File, ToolError> {
        let failed = ToolError::at(&self.path);
        let file = opened.map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        if metadata.is_dir() {
            return Err(failed(io::Error::other("this is a folder, not a file")));
        }
        if !metadata.is_file() {
            return Err(failed(io::Error::other(
                "this is a device or a pipe, not a file",
            )));
        }
        if self.toolbox.is_confined() {
            let act = Act::Open {
                path: &self.path,
                access: self.access,
                file: (&metadata).into(),
            };
            self.toolbox
                .confinement
                .policy()
                .foresee(&self.toolbox.principal, act)?;
        }
        Ok(file)
    }
}

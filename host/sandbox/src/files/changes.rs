//! Making, removing, renaming and linking names.

use std::path::{Component, Path};

use pinfold_policy::{Access, Act};
use rustix::fs::{AtFlags, Mode, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};
use wasmtime_wasi::p2::bindings::filesystem::types::{ErrorCode, NewTimestamp};
use wasmtime_wasi::p2::{FsError, FsResult};

use super::resolve::{Place, resolve};
use super::system_error;
use crate::instance::State;

impl State {
    pub(super) fn make_folder(&self, place: &Place) -> FsResult<()> {
        // Creating a path's parents meets folders that exist and may not be written.
        if place.stat().is_ok() && self.is_visible(&place.path) {
            Err(ErrorCode::Exist)?;
        }
        // A granted folder that does not exist yet needs those above it.
        let roots = self.package.policy.roots(&self.package.principal);
        let below = roots
            .iter()
            .find(|root| root.access == Access::Write && root.path.starts_with(&place.path));
        self.require(Act::Write(below.map_or(&place.path, |root| &root.path)))?;
        self.charge_entry(&place.path)?;
        let folder = place.folder().map_err(system_error)?;
        rustix::fs::mkdirat(folder, place.name(), Mode::from_raw_mode(0o777)).map_err(system_error)
    }

    pub(super) fn remove(&self, place: &Place, flags: AtFlags) -> FsResult<()> {
        self.require(Act::Write(&place.path))?;
        let folder = place.folder().map_err(system_error)?;
        rustix::fs::unlinkat(folder, place.name(), flags).map_err(system_error)
    }

    pub(super) fn touch(
        &self,
        place: &Place,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        self.require(Act::Write(&place.path))?;
        let times = Timestamps {
            last_access: system_time(accessed)?,
            last_modification: system_time(modified)?,
        };
        let folder = place.folder().map_err(system_error)?;
        rustix::fs::utimensat(folder, place.name(), &times, AtFlags::SYMLINK_NOFOLLOW)
            .map_err(system_error)
    }

    pub(super) async fn rename(&mut self, from: Place, to: Place) -> FsResult<()> {
        self.require_move(&from.path, &to.path).await?;
        self.require_same_side(&from.path, &to.path)?;
        let rename = || rustix::fs::renameat(from.folder()?, from.name(), to.folder()?, to.name());
        rename().map_err(system_error)
    }

    pub(super) async fn hard_link(&mut self, from: Place, to: Place) -> FsResult<()> {
        self.require_move(&from.path, &to.path).await?;
        self.require_same_side(&from.path, &to.path)?;
        self.charge_entry(&to.path)?;
        let link = || {
            rustix::fs::linkat(
                from.folder()?,
                from.name(),
                to.folder()?,
                to.name(),
                AtFlags::empty(),
            )
        };
        link().map_err(system_error)
    }

    /// Programs with more authority will follow the link, so it may lead only to what the guest
    /// could have moved there.
    pub(super) async fn symbolic_link(&mut self, target: &Path, link: Place) -> FsResult<()> {
        let real = resolve(&link.path.parent().unwrap_or(&link.path).join(target), true).path;
        self.require_move(&real, &link.path).await?;
        // What is protected outside the private folder can be made freely within it.
        self.require_same_side(&real, &link.path)?;
        self.charge_entry(&link.path)?;
        // A link that climbs would lead elsewhere once it was moved.
        let climbs = target.components().any(|part| part == Component::ParentDir);
        let folder = link.folder().map_err(system_error)?;
        rustix::fs::symlinkat(if climbs { &real } else { target }, folder, link.name())
            .map_err(system_error)
    }

    /// The policy looks through a whole folder, which can take a while.
    async fn require_move(&mut self, from: &Path, to: &Path) -> FsResult<()> {
        self.require_phase(Act::Move { from, to })?;
        let (package, from, to) = (self.package.clone(), from.to_owned(), to.to_owned());
        let decision = tokio::task::spawn_blocking(move || {
            package.check(Act::Move {
                from: &from,
                to: &to,
            })
        });
        decision
            .await
            .map_err(FsError::trap)?
            .map_err(|denial| self.deny(denial))
    }

    /// The private folder acts as another disk. Nothing in it is protected, so a folder moved out
    /// could be filled after it was checked; and one moved in would escape the quota.
    fn require_same_side(&self, from: &Path, to: &Path) -> FsResult<()> {
        if self.is_private(from) != self.is_private(to) {
            Err(ErrorCode::CrossDevice)?;
        }
        Ok(())
    }
}

fn system_time(time: NewTimestamp) -> FsResult<Timespec> {
    let (tv_sec, tv_nsec) = match time {
        NewTimestamp::NoChange => (0, UTIME_OMIT),
        NewTimestamp::Now => (0, UTIME_NOW),
        NewTimestamp::Timestamp(time) => (
            time.seconds.try_into().map_err(ErrorCode::from)?,
            time.nanoseconds.into(),
        ),
    };
    Ok(Timespec { tv_sec, tv_nsec })
}

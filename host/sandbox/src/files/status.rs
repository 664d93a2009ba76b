//! Looking at a path without opening it.

use std::path::Path;

use pinfold_policy::Act;
use rustix::fs::{FileType, Stat};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorStat, DescriptorType, MetadataHashValue,
};

use super::resolve::{Place, resolve};
use super::system_error;
use crate::instance::State;

impl State {
    pub(super) fn status(
        &mut self,
        folder: &Resource<Descriptor>,
        path: &str,
        follow: bool,
    ) -> FsResult<Stat> {
        // Every instance changes to the workspace, so this is spared the walk.
        let named = self.join(folder, path)?;
        if self.package.workspace().starts_with(&named) {
            return rustix::fs::stat(&named).map_err(system_error);
        }
        let place = self.locate(folder, path, follow)?;
        self.require_visible(&place)?;
        place.stat().map_err(system_error)
    }

    /// The identity of a folder's entry. C libraries ask it of each name that they list, and end
    /// the listing on an error, so whoever may list a folder gets it for protected entries too.
    pub(super) fn entry_status(
        &mut self,
        folder: &Resource<Descriptor>,
        name: &str,
    ) -> FsResult<Stat> {
        if !name.contains('/') && name != ".." {
            let place = self.locate(folder, name, false)?;
            if place
                .path
                .parent()
                .is_some_and(|parent| self.may_read(parent))
            {
                return place.stat().map_err(system_error);
            }
        }
        self.status(folder, name, false)
    }

    pub(super) fn require_visible(&self, place: &Place) -> FsResult<()> {
        if self.is_visible(&place.path) {
            return Ok(());
        }
        // So is a link that leads to something visible, as `/tmp` does on macOS.
        if place.link_target().is_ok() && self.is_visible(&resolve(&place.path, true).path) {
            return Ok(());
        }
        self.require(Act::Read(&place.path))
    }

    /// Whether a path may be read, or is a folder above one that may: resolving a path and creating
    /// its parents look at each of those.
    pub(super) fn is_visible(&self, path: &Path) -> bool {
        let package = &self.package;
        let leads_to_root = || {
            let roots = package.policy.roots(&package.principal);
            roots
                .iter()
                .any(|root| root.path != path && root.path.starts_with(path))
        };
        package.workspace().starts_with(path) || self.may_read(path) || leads_to_root()
    }

    fn may_read(&self, path: &Path) -> bool {
        let act = Act::Read(path);
        (!self.phase.is_restricted() || self.reads_own_files(act)) && self.package.allows(act)
    }
}

#[allow(
    clippy::unnecessary_cast,
    reason = "the fields' types differ among systems"
)]
pub(super) fn describe(status: &Stat) -> DescriptorStat {
    let time = |seconds: i64, nanoseconds: u32| {
        let seconds = seconds.try_into().ok()?;
        Some(Datetime {
            seconds,
            nanoseconds,
        })
    };
    DescriptorStat {
        type_: match FileType::from_raw_mode(status.st_mode) {
            FileType::RegularFile => DescriptorType::RegularFile,
            FileType::Directory => DescriptorType::Directory,
            FileType::Symlink => DescriptorType::SymbolicLink,
            FileType::Fifo => DescriptorType::Fifo,
            FileType::Socket => DescriptorType::Socket,
            FileType::CharacterDevice => DescriptorType::CharacterDevice,
            FileType::BlockDevice => DescriptorType::BlockDevice,
            FileType::Unknown => DescriptorType::Unknown,
        },
        link_count: status.st_nlink as u64,
        size: status.st_size as u64,
        data_access_timestamp: time(status.st_atime as i64, status.st_atime_nsec as u32),
        data_modification_timestamp: time(status.st_mtime as i64, status.st_mtime_nsec as u32),
        status_change_timestamp: time(status.st_ctime as i64, status.st_ctime_nsec as u32),
    }
}

#[allow(
    clippy::unnecessary_cast,
    reason = "the fields' types differ among systems"
)]
pub(super) fn identity(status: &Stat) -> MetadataHashValue {
    MetadataHashValue {
        lower: status.st_ino as u64,
        upper: status.st_dev as u64,
    }
}

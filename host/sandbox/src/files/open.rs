//! Opening a file or a folder.

use std::fs::File;

use pinfold_policy::{Access, Act};
use rustix::fs::{FileType, OFlags};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{self, Descriptor};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode, OpenFlags};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::resolve::Place;
use super::{folder_handle, system_error};
use crate::instance::State;

impl State {
    pub(super) fn open(
        &mut self,
        place: Place,
        how: OpenFlags,
        usage: DescriptorFlags,
    ) -> FsResult<Resource<Descriptor>> {
        let changes = how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
        let writes = changes || usage.contains(DescriptorFlags::WRITE);
        let path = &place.path;
        let (access, act) = if writes {
            (Access::Write, Act::Write(path))
        } else {
            (Access::Read, Act::Read(path))
        };
        self.require_quietly(act)?;
        self.require_room_to_open()?;
        if changes && how.contains(OpenFlags::DIRECTORY) {
            Err(ErrorCode::Invalid)?;
        }
        match place
            .stat()
            .map(|status| FileType::from_raw_mode(status.st_mode))
        {
            // Merely opening a device or a pipe can have effects, or never return.
            Ok(FileType::RegularFile | FileType::Directory | FileType::Symlink) => {}
            Ok(_) => Err(ErrorCode::Unsupported)?,
            Err(_) if how.contains(OpenFlags::CREATE) => self.charge_entry(path)?,
            Err(errno) => Err(system_error(errno))?,
        }

        let reads = !writes || usage.contains(DescriptorFlags::READ);
        let file = File::from(
            place
                .open(system_flags(how, usage, reads, writes))
                .map_err(system_error)?,
        );
        let metadata = file.metadata()?;
        // Only the open file can tell whether it is a protected one under another name.
        self.require(Act::Open {
            path,
            access,
            file: (&metadata).into(),
        })?;
        if metadata.is_dir() {
            return self.keep_open(Descriptor::Dir(folder_handle(file)), place.path);
        } else if !metadata.is_file() {
            Err(ErrorCode::Unsupported)?;
        }
        if how.contains(OpenFlags::TRUNCATE) {
            file.set_len(0)?;
        }
        let mut mode = OpenMode::empty();
        mode.set(OpenMode::READ, reads);
        mode.set(OpenMode::WRITE, writes);
        let permissions = if writes {
            FsPerms::ReadWrite
        } else {
            FsPerms::ReadOnly
        };
        let file = filesystem::File::new(file, permissions, mode, true);
        if self.is_private(path) {
            self.package.quota().watch(&file.file);
        }
        self.keep_open(Descriptor::File(file), place.path)
    }
}

/// Truncating is left out: it must wait until the open file has been allowed.
fn system_flags(how: OpenFlags, usage: DescriptorFlags, reads: bool, writes: bool) -> OFlags {
    let mut flags = match (reads, writes) {
        (true, true) => OFlags::RDWR,
        (false, true) => OFlags::WRONLY,
        (_, false) => OFlags::RDONLY,
    };
    flags |= OFlags::NONBLOCK | OFlags::NOCTTY;
    flags.set(OFlags::CREATE, how.contains(OpenFlags::CREATE));
    flags.set(
        OFlags::EXCL,
        how.contains(OpenFlags::CREATE | OpenFlags::EXCLUSIVE),
    );
    flags.set(OFlags::DIRECTORY, how.contains(OpenFlags::DIRECTORY));
    let synchronises = DescriptorFlags::FILE_INTEGRITY_SYNC | DescriptorFlags::DATA_INTEGRITY_SYNC;
    flags.set(OFlags::SYNC, usage.intersects(synchronises));
    flags
}

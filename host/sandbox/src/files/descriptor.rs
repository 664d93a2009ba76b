//! `wasi:filesystem/types`. What takes a path or writes is ours; the rest is wasmtime's.

use std::path::Path;

use pinfold_policy::Act;
use rustix::fs::AtFlags;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView as _};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
    ErrorCode, Host, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue, NewTimestamp,
    OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::status::{describe, identity};
use super::{LONGEST_PATH, handle_of, system_error};
use crate::instance::State;

type Handle = Resource<Descriptor>;

/// A path that ends as a folder's does goes through a link whatever the flags say.
fn follows(flags: PathFlags, path: &str) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW) || path.ends_with('/') || path.ends_with("/.")
}

impl Host for State {
    fn convert_error_code(&mut self, error: FsError) -> Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}

impl HostDescriptor for State {
    async fn open_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        path: String,
        mut how: OpenFlags,
        usage: DescriptorFlags,
    ) -> FsResult<Handle> {
        if path.ends_with('/') {
            how |= OpenFlags::DIRECTORY;
        }
        let is_exclusive = how.contains(OpenFlags::CREATE | OpenFlags::EXCLUSIVE);
        let place = self.locate(&folder, &path, follows(flags, &path) && !is_exclusive)?;
        self.open(place, how, usage)
    }

    async fn stat_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        Ok(describe(&self.status(
            &folder,
            &path,
            follows(flags, &path),
        )?))
    }

    async fn metadata_hash_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        let status = if follows(flags, &path) {
            self.status(&folder, &path, true)
        } else {
            self.entry_status(&folder, &path)
        };
        Ok(identity(&status?))
    }

    async fn readlink_at(&mut self, folder: Handle, path: String) -> FsResult<String> {
        let place = self.locate(&folder, &path, false)?;
        self.require_visible(&place)?;
        let target = place.link_target().map_err(system_error)?;
        Ok(target
            .into_os_string()
            .into_string()
            .map_err(|_| ErrorCode::IllegalByteSequence)?)
    }

    async fn set_times_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let place = self.locate(&folder, &path, follows(flags, &path))?;
        self.touch(&place, accessed, modified)
    }

    async fn create_directory_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let place = self.locate(&folder, &path, false)?;
        self.make_folder(&place)
    }

    async fn remove_directory_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let place = self.locate(&folder, &path, false)?;
        self.remove(&place, AtFlags::REMOVEDIR)
    }

    async fn unlink_file_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let place = self.locate(&folder, &path, false)?;
        self.remove(&place, AtFlags::empty())
    }

    async fn rename_at(
        &mut self,
        folder: Handle,
        path: String,
        new_folder: Handle,
        new_path: String,
    ) -> FsResult<()> {
        let from = self.locate(&folder, &path, false)?;
        let to = self.locate(&new_folder, &new_path, false)?;
        self.rename(from, to).await
    }

    async fn link_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        path: String,
        new_folder: Handle,
        new_path: String,
    ) -> FsResult<()> {
        let from = self.locate(&folder, &path, follows(flags, &path))?;
        let to = self.locate(&new_folder, &new_path, false)?;
        self.hard_link(from, to).await
    }

    async fn symlink_at(&mut self, folder: Handle, target: String, path: String) -> FsResult<()> {
        if target.len() > LONGEST_PATH {
            Err(ErrorCode::NameTooLong)?;
        }
        let link = self.locate(&folder, &path, false)?;
        self.symbolic_link(Path::new(&target), link).await
    }

    async fn read_directory(&mut self, folder: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        // The root's handle was never asked for, and a grant may have been revoked since another was.
        self.require_quietly(Act::Read(self.path_of(&folder)?))?;
        self.require_room_to_open()?;
        let listing = self.filesystem().read_directory(folder).await?;
        self.files.listings += 1;
        Ok(listing)
    }

    async fn write(&mut self, file: Handle, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.writer(&file, Some(offset))?.put(&bytes)?;
        Ok(bytes.len() as u64)
    }

    async fn set_size(&mut self, file: Handle, size: u64) -> FsResult<()> {
        Ok(self.writer(&file, None)?.resize(size)?)
    }

    fn write_via_stream(
        &mut self,
        file: Handle,
        offset: u64,
    ) -> FsResult<Resource<DynOutputStream>> {
        let stream: DynOutputStream = Box::new(self.writer(&file, Some(offset))?);
        Ok(self.table.push(stream)?)
    }

    fn append_via_stream(&mut self, file: Handle) -> FsResult<Resource<DynOutputStream>> {
        let stream: DynOutputStream = Box::new(self.writer(&file, None)?);
        Ok(self.table.push(stream)?)
    }

    async fn stat(&mut self, handle: Handle) -> FsResult<DescriptorStat> {
        let status = rustix::fs::fstat(handle_of(self.table.get(&handle)?));
        Ok(describe(&status.map_err(system_error)?))
    }

    async fn metadata_hash(&mut self, handle: Handle) -> FsResult<MetadataHashValue> {
        let status = rustix::fs::fstat(handle_of(self.table.get(&handle)?));
        Ok(identity(&status.map_err(system_error)?))
    }

    fn drop(&mut self, handle: Handle) -> Result<()> {
        self.files.paths.remove(&handle.rep());
        HostDescriptor::drop(&mut self.filesystem(), handle)
    }

    async fn read(&mut self, file: Handle, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        self.filesystem().read(file, length, offset).await
    }

    fn read_via_stream(&mut self, file: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.filesystem().read_via_stream(file, offset)
    }

    async fn advise(
        &mut self,
        file: Handle,
        offset: u64,
        length: u64,
        advice: Advice,
    ) -> FsResult<()> {
        self.filesystem().advise(file, offset, length, advice).await
    }

    async fn set_times(
        &mut self,
        handle: Handle,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        self.filesystem()
            .set_times(handle, accessed, modified)
            .await
    }

    async fn sync(&mut self, handle: Handle) -> FsResult<()> {
        self.filesystem().sync(handle).await
    }

    async fn sync_data(&mut self, handle: Handle) -> FsResult<()> {
        self.filesystem().sync_data(handle).await
    }

    async fn get_flags(&mut self, handle: Handle) -> FsResult<DescriptorFlags> {
        self.filesystem().get_flags(handle).await
    }

    async fn get_type(&mut self, handle: Handle) -> FsResult<DescriptorType> {
        self.filesystem().get_type(handle).await
    }

    async fn is_same_object(&mut self, first: Handle, second: Handle) -> Result<bool> {
        self.filesystem().is_same_object(first, second).await
    }
}

impl HostDirectoryEntryStream for State {
    async fn read_directory_entry(
        &mut self,
        listing: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.filesystem().read_directory_entry(listing).await
    }

    fn drop(&mut self, listing: Resource<DirectoryEntryStream>) -> Result<()> {
        self.table.delete(listing)?;
        self.files.listings -= 1;
        Ok(())
    }
}

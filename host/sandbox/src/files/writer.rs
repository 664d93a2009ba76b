//! Writing to an open file, within the quota if it is in the private folder.

use std::fs::File;
use std::io::{self, Write as _};
use std::os::unix::fs::FileExt as _;
use std::sync::Arc;

use bytes::Bytes;
use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use rustix::io::Errno;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsResult, OutputStream, Pollable, StreamError, StreamResult};

use crate::calls::OpenCalls;
use crate::instance::State;
use crate::package::Package;

const LARGEST_WRITE: usize = 1 << 20;

/// Writes at once, so that nothing is lost or lands late when the instance ends.
pub(super) struct Writer {
    file: Arc<File>,
    /// None to append.
    position: Option<u64>,
    quota: Option<(Arc<Package>, Arc<OpenCalls>)>,
}

impl State {
    pub(super) fn writer(
        &self,
        descriptor: &Resource<Descriptor>,
        position: Option<u64>,
    ) -> FsResult<Writer> {
        let file = match self.table.get(descriptor)? {
            Descriptor::File(file) if !file.perms.write_not_permitted() => file.file.clone(),
            _ => return Err(ErrorCode::BadDescriptor.into()),
        };
        let is_private = self.is_private(self.path_of(descriptor)?);
        Ok(Writer {
            file,
            position,
            quota: is_private.then(|| (self.package.clone(), self.calls.clone())),
        })
    }
}

impl Writer {
    pub fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (file, position, length) = (&*self.file, self.position, bytes.len() as u64);
        self.grow(
            |size| position.unwrap_or(size).saturating_add(length),
            || match position {
                Some(position) => file.write_all_at(bytes, position),
                None => append(file, bytes),
            },
        )?;
        self.position = position.map(|position| position + length);
        Ok(())
    }

    pub fn resize(&self, size: u64) -> io::Result<()> {
        self.grow(|_| size, || self.file.set_len(size))
    }

    fn grow(
        &self,
        new_size: impl FnOnce(u64) -> u64,
        change: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let Some((package, calls)) = &self.quota else {
            return change();
        };
        let size = self.file.metadata()?.len();
        match new_size(size).saturating_sub(size) {
            0 => change(),
            growth => package
                .quota()
                .spend(&package.limits, growth, change)
                .unwrap_or_else(|exceeded| {
                    calls.report(exceeded);
                    Err(Errno::NOSPC.into())
                }),
        }
    }
}

/// Appends as the kernel does, so that two writers never overwrite each other.
fn append(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let flags = fcntl_getfl(file)?;
    fcntl_setfl(file, flags | OFlags::APPEND)?;
    let written = file.write_all(bytes);
    fcntl_setfl(file, flags)?;
    written
}

#[async_trait::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}

impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.put(&bytes)
            .map_err(|error| StreamError::LastOperationFailed(error.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(LARGEST_WRITE)
    }
}

//! Serves from memory what a mount would have put in the place of a hidden file.
#![expect(
    unsafe_code,
    reason = "the kernel's descriptions are passed on as bytes"
)]

use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{AtFlags, MemfdFlags, Mode, OFlags, SealFlags, StatxFlags};
use rustix::io::Errno;

use super::Supervisor;
use super::call::Answer;
use super::request::Request;
use super::resolve::own_link;
use super::signatures::Act;
use crate::view::StandIn;

const MOST_OPENED: usize = 1024;

impl Supervisor {
    /// What a command reads at a path, if that is not the file itself.
    pub(super) fn stand_in(&self, path: &Path) -> Result<Option<OwnedFd>, Errno> {
        let view = &self.view;
        let file = match view.stand_ins.get(path) {
            Some(StandIn::Text(text)) => in_memory(text.as_bytes(), false),
            Some(StandIn::Tracked { .. }) => self.tracked(path)?.ok_or(Errno::NOENT),
            Some(StandIn::Closed { .. }) => return Err(Errno::ACCESS),
            _ if !view.hides(path) || self.root.is_folder(path) => return Ok(None),
            _ if !path.exists() => return Err(Errno::NOENT),
            // In a workspace, an empty stand-in could be committed or copied as the real thing.
            _ if view.is_in_writable(path) => return Err(Errno::ACCESS),
            Some(_) => in_memory(&[], false),
            None if path.parent().is_some_and(|folder| view.hides(folder)) => Err(Errno::NOENT),
            None => in_memory(&[], false),
        };
        let mut opened = self.family.opened.lock();
        if opened.len() < MOST_OPENED {
            opened.insert(path.to_owned());
        }
        file.map(Some)
    }

    /// What git has of a tracked secret: the same file each time, opened anew.
    fn tracked(&self, path: &Path) -> Result<Option<OwnedFd>, Errno> {
        let Some(wanted @ StandIn::Tracked { bytes, is_program }) = self.view.stand_ins.get(path)
        else {
            return Ok(None);
        };
        let mut kept = self.family.tracked.lock();
        if kept.get(path).is_none_or(|(made, _)| made != wanted) {
            kept.insert(
                path.into(),
                (wanted.clone(), in_memory(bytes, *is_program)?),
            );
        }
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        rustix::fs::open(own_link(&kept[path].1), flags, Mode::empty()).map(Some)
    }

    /// Answers a `stat` of a tracked secret. Git would read as many bytes as the real one has.
    pub(super) fn describe_stand_in(&self, request: &Request<'_>) -> Result<Option<Answer>, Errno> {
        let (call, Some(file)) = (request.call, self.tracked(&request.target.path)?) else {
            return Ok(None);
        };
        if request.act == Act::Statx {
            let wanted = StatxFlags::from_bits_retain(request.value(1) as u32);
            let found = rustix::fs::statx(file, "", AtFlags::EMPTY_PATH, wanted)?;
            // SAFETY: this is the kernel's own structure, all of which it has written.
            call.write(request.value(2), unsafe { as_bytes(&found) })?;
        } else {
            let found = rustix::fs::fstat(file)?;
            // SAFETY: as above, on the 64-bit machines that commands run on.
            call.write(request.value(0), unsafe { as_bytes(&found) })?;
        }
        Ok(Some(Answer::Done))
    }
}

fn in_memory(bytes: &[u8], is_program: bool) -> Result<OwnedFd, Errno> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let file = File::from(rustix::fs::memfd_create("stand-in", flags)?);
    file.write_all_at(bytes, 0).map_err(|_| Errno::IO)?;
    // Where programs in memory are forbidden this fails, and only the mode is off.
    let _ = rustix::fs::fchmod(
        &file,
        Mode::from_raw_mode(if is_program { 0o700 } else { 0o600 }),
    );
    rustix::fs::fcntl_add_seals(
        &file,
        SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK,
    )?;
    Ok(file.into())
}

/// # Safety
///
/// Every byte of the value must have been written.
unsafe fn as_bytes<T>(value: &T) -> &[u8] {
    // SAFETY: the bytes are those of a live value, and the caller vouches for them.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }
}

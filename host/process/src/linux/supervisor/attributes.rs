//! Changes modes, times, owners and extended attributes, of which Landlock knows nothing.

use std::os::fd::OwnedFd;
use std::sync::LazyLock;

use rustix::fs::{AtFlags, Gid, Mode, OFlags, Timespec, Timestamps, Uid, XattrFlags};
use rustix::io::Errno;

use super::Supervisor;
use super::call::{Answer, Call};
use super::request::Request;
use super::resolve::own_link;
use super::signatures::Act;
use crate::linux::census::Status;
use crate::view::Access;

const LARGEST_ATTRIBUTE: usize = 1 << 16;

impl Supervisor {
    pub(super) fn change_attributes(&self, request: &Request<'_>) -> Result<Answer, Errno> {
        let (call, file) = (request.call, self.pin_writable(request)?);
        let (link, first) = (own_link(&file), request.value(0));
        call.is_waiting()?;
        match request.act {
            Act::Mode => rustix::fs::chmod(link, Mode::from_raw_mode(first as u32)),
            Act::Times(unit) => {
                rustix::fs::utimensat(&file, "", &times(call, first, unit)?, AtFlags::EMPTY_PATH)
            }
            Act::Owner => {
                let id = |index| Some(request.value(index) as u32).filter(|id| *id != u32::MAX);
                let (user, group) = (id(0).map(Uid::from_raw), id(1).map(Gid::from_raw));
                rustix::fs::chownat(&file, "", user, group, AtFlags::EMPTY_PATH)
            }
            Act::SetAttribute => {
                let length = Some(request.value(2) as usize).filter(|n| *n <= LARGEST_ATTRIBUTE);
                let mut value = vec![0; length.ok_or(Errno::TOOBIG)?];
                call.read(request.value(1), &mut value)?;
                let flags = XattrFlags::from_bits_retain(request.value(3) as u32);
                rustix::fs::setxattr(link, call.path_at(request.rest)?, &value, flags)
            }
            Act::RemoveAttribute => rustix::fs::removexattr(link, call.path_at(request.rest)?),
            _ => Err(Errno::NOSYS),
        }
        .map(|()| Answer::Done)
    }

    fn pin_writable(&self, request: &Request<'_>) -> Result<OwnedFd, Errno> {
        let (call, path) = (request.call, &request.target.path);
        let mut flags = OFlags::PATH | OFlags::NOFOLLOW;
        flags.set(OFlags::DIRECTORY, request.target.is_folder);
        let (file, access) = match path.starts_with("/proc") {
            true => self.pin_in_proc(call, path)?,
            false => (self.root.open(path, flags)?, self.view.access(path)),
        };
        let is_writable = match path.starts_with("/dev") {
            // `touch /dev/null` is common, and harms nobody.
            true if matches!(request.act, Act::Times(_)) && access == Access::Write => true,
            true => self.is_own_device(call, path, &file),
            false => access == Access::Write,
        };
        is_writable.then_some(file).ok_or(Errno::ROFS)
    }
}

/// Two times, each as seconds and perhaps a fraction. Without them, it is now.
fn times(call: &Call, address: u64, unit: Option<i64>) -> Result<Timestamps, Errno> {
    let mut numbers = [[0; size_of::<i64>()]; 4];
    if address != 0 {
        let count = if unit.is_some() { 4 } else { 2 };
        call.read(address, numbers[..count].as_flattened_mut())?;
    }
    let numbers = numbers.map(i64::from_ne_bytes);
    let time = |index: usize| {
        let (tv_sec, tv_nsec) = match unit {
            _ if address == 0 => (0, rustix::fs::UTIME_NOW),
            Some(unit) => (
                numbers[2 * index],
                numbers[2 * index + 1].saturating_mul(unit),
            ),
            None => (numbers[index], 0),
        };
        Timespec { tv_sec, tv_nsec }
    };
    Ok(Timestamps {
        last_access: time(0),
        last_modification: time(1),
    })
}

/// The mode of something that we make for a command. The kernel applies our umask, which a thread
/// cannot have of its own where `unshare` is refused.
pub(super) struct NewMode {
    pub(super) at_first: Mode,
    /// What our umask takes and the command's does not.
    missing: Mode,
}

impl NewMode {
    pub(super) fn of(call: &Call, asked: u32) -> Result<Self, Errno> {
        static OURS: LazyLock<Option<u32>> =
            LazyLock::new(|| Status::of(rustix::process::getpid()).umask());
        let theirs = Status::of(call.process).umask().ok_or(Errno::SRCH)?;
        let ours = OURS.unwrap_or(theirs);
        // What both take is left to the kernel, which spares it in a folder with a default ACL.
        Ok(Self {
            at_first: Mode::from_raw_mode(asked & !(theirs & !ours)),
            missing: Mode::from_raw_mode(asked & ours & !theirs),
        })
    }

    pub(super) fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    pub(super) fn complete(&self, made: &OwnedFd) -> Result<(), Errno> {
        let mode = Mode::from_raw_mode(rustix::fs::fstat(made)?.st_mode);
        rustix::fs::chmod(own_link(made), mode | self.missing)
    }
}

//! Opens a path that was resolved and decided on, failing if a link has been put in its way since.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

/// Passing through a folder takes no right to list it, where the system can say so.
#[cfg(target_os = "linux")]
const PASSAGE: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASSAGE: OFlags = OFlags::RDONLY;

/// Opens an absolute path. It never blocks on a pipe and never takes a terminal.
pub fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    let (folder, name) = parent(path, |_| false)?;
    open_in(&folder, name, flags)
}

/// Opens one name in a folder from [`parent`].
pub fn open_in(folder: &OwnedFd, name: &OsStr, flags: OFlags) -> io::Result<File> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
    Ok(rustix::fs::openat(folder, name, flags, Mode::from_raw_mode(0o666))?.into())
}

/// Opens the folder that holds `path`, making each missing one that `may_create` allows, and
/// returns it with the last name.
pub fn parent(path: &Path, may_create: impl Fn(&Path) -> bool) -> io::Result<(OwnedFd, &OsStr)> {
    let flags = PASSAGE | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut folder = rustix::fs::open("/", flags, Mode::empty())?;
    let steps: Vec<_> = path.ancestors().skip(1).collect();
    for step in steps.into_iter().rev().skip(1) {
        let name = step.file_name().ok_or(Errno::INVAL)?;
        let enter = || rustix::fs::openat(&folder, name, flags, Mode::empty());
        folder = match enter() {
            Err(Errno::NOENT) if may_create(step) => {
                match rustix::fs::mkdirat(&folder, name, Mode::from_raw_mode(0o777)) {
                    Ok(()) | Err(Errno::EXIST) => enter()?,
                    Err(error) => return Err(error.into()),
                }
            }
            entered => entered?,
        };
    }
    Ok((folder, path.file_name().unwrap_or(".".as_ref())))
}

/// Gives the owner back the use of a folder, which a command may have locked to keep us out.
pub(crate) fn unlock(folder: &Path) -> io::Result<()> {
    let (folder, _) = parent(&folder.join("entry"), |_| false)?;
    let mode = Mode::from_raw_mode(rustix::fs::fstat(&folder)?.st_mode) | Mode::RWXU;
    if cfg!(target_os = "linux") {
        // A descriptor that only names a place takes no `fchmod`.
        return Ok(rustix::fs::chmod(
            format!("/proc/self/fd/{}", folder.as_raw_fd()),
            mode,
        )?);
    }
    Ok(rustix::fs::fchmod(folder, mode)?)
}

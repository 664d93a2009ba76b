//! Asks the kernel whether any process can still write a file that it has opened.
#![expect(unsafe_code, reason = "leases have no safe wrapper")]

use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::vfork::checked;
use crate::exact;

const SET_SIGNAL: libc::c_int = 10;

pub(crate) fn is_open_for_writing(path: &Path) -> bool {
    let is_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
    let Some(Ok(file)) = is_file.then(|| exact::open(path, OFlags::RDONLY)) else {
        return false;
    };
    // SAFETY: both requests take a number. A writer who comes before the file is closed again
    // sends us a signal, which is thus one that is ignored rather than one that kills.
    let leased = unsafe {
        checked(libc::fcntl(file.as_raw_fd(), SET_SIGNAL, libc::SIGURG)).and_then(|()| {
            checked(libc::fcntl(
                file.as_raw_fd(),
                libc::F_SETLEASE,
                libc::F_RDLCK,
            ))
        })
    };
    leased == Err(Errno::AGAIN)
}

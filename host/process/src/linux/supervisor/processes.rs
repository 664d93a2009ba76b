//! Finds a file in `/proc` for a command. There we may open much that it may not, our own memory first.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::Pid;

use super::Supervisor;
use super::call::Call;
use super::resolve::{former_name, own_link, read_link};
use crate::linux::census::Status;
use crate::view::Access;

/// What the kernel shows of a process to anybody.
const PUBLIC: [&str; 7] = ["", "cgroup", "cmdline", "comm", "stat", "statm", "status"];

impl Supervisor {
    /// A handle on what a real path in `/proc` leads to, and what the command may do with that.
    pub(super) fn pin_in_proc(&self, call: &Call, path: &Path) -> Result<(OwnedFd, Access), Errno> {
        let mut steps = path.iter().skip(2);
        let (first, inside): (_, PathBuf) =
            (steps.next().and_then(|s| s.to_str()), steps.collect());
        let process = match first.unwrap_or_default() {
            "self" => Status::of(call.process).related("Tgid"),
            "thread-self" => Some(call.process),
            name => match name.parse() {
                Ok(number @ 1..) => Pid::from_raw(number),
                _ => return Ok((self.root.open(path, OFlags::PATH)?, Access::Read)),
            },
        };
        let process = process.ok_or(Errno::NOENT)?;
        // Opened before it is judged: it stays with its process, and the number may not.
        let own = PathBuf::from(format!("/proc/{}", process.as_raw_pid()));
        let own = self.root.open(&own, OFlags::PATH)?;
        let is_caller = matches!(first, Some("self" | "thread-self"));
        let is_family = is_caller || self.family.keeper_of(process).is_some();
        call.is_waiting()?;
        if !is_family && !PUBLIC.iter().any(|name| inside == Path::new(name)) {
            return Err(Errno::ACCESS);
        }
        let (flags, inside) = (OFlags::PATH | OFlags::CLOEXEC, Path::new(".").join(inside));
        let strictly = |path: &Path| {
            rustix::fs::openat2(&own, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)
        };
        match (strictly(&inside), inside.parent().zip(inside.file_name())) {
            // Only the last step is followed, since only the kernel's own links lead no further.
            (Err(Errno::LOOP), Some((folder, name))) => {
                let file = rustix::fs::openat(strictly(folder)?, name, flags, Mode::empty())?;
                let access = self.access_without_name(&file)?;
                Ok((file, access))
            }
            (found, _) => Ok((found?, Access::Read)),
        }
    }

    /// A file that has a name is reached by that, so here it has been swapped in.
    fn access_without_name(&self, file: &OwnedFd) -> Result<Access, Errno> {
        let (text, found) = (read_link(CWD, &own_link(file))?, rustix::fs::fstat(file)?);
        let kind = FileType::from_raw_mode(found.st_mode);
        Ok(match former_name(&text).filter(|_| found.st_nlink == 0) {
            None if text.is_absolute() => return Err(Errno::LOOP),
            None if matches!(kind, FileType::Fifo | FileType::Socket) => Access::Write,
            None => Access::Read,
            Some(_) if kind != FileType::RegularFile => Access::None,
            Some(name) if name.as_os_str().as_encoded_bytes().starts_with(b"/memfd:") => {
                Access::Write
            }
            Some(name) if self.is_own_memory(name, found.st_ino) => Access::Write,
            Some(name) => self.view.access(name),
        })
    }
}

//! Opens a command's own terminals and shared memory, in folders that also hold the user's.

use std::ffi::c_int;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use rustix::io::Errno;
use rustix::process::Pid;

use super::Supervisor;
use super::call::{Answer, Call};
use super::family::descriptors;
use crate::activity::{Effect, Write};

pub(super) const SHARED_MEMORY: &str = "/dev/shm";
const TERMINALS: &str = "/dev/pts";

impl Supervisor {
    /// What is not done here goes ahead, for Landlock to refuse.
    pub(super) fn use_device(
        &self,
        call: &Call,
        write: &Write,
        flags: Option<c_int>,
    ) -> Result<Answer, Errno> {
        let is_in = |folder: &str, path: &Path| path.parent() == Some(Path::new(folder));
        let (path, flags) = (
            &write.path,
            flags.map(|bits| OFlags::from_bits_retain(bits.cast_unsigned())),
        );
        let is_own = |path: &Path| {
            let found = rustix::fs::lstat(path)
                .ok()
                .filter(|_| is_in(SHARED_MEMORY, path));
            found.is_some_and(|found| self.family.shared_memory.lock().contains(&found.st_ino))
        };
        let opened = match (write.effect, flags, &write.source) {
            (Effect::Content, Some(flags), _) if is_in(TERMINALS, path) => {
                self.terminal(call, path, flags)?
            }
            (Effect::Content, Some(flags), _) if is_in(SHARED_MEMORY, path) => {
                self.memory(path, flags)?
            }
            (Effect::Remove, ..) if is_own(path) => {
                return rustix::fs::unlink(path).map(|()| Answer::Done);
            }
            (Effect::Link, _, Some(source)) if is_own(source) && is_in(SHARED_MEMORY, path) => {
                return rustix::fs::linkat(CWD, source, CWD, path, AtFlags::empty())
                    .map(|()| Answer::Done);
            }
            _ => None,
        };
        match opened.zip(flags) {
            Some((file, flags)) => call
                .give(&file, flags.contains(OFlags::CLOEXEC))
                .map(|_| Answer::Given),
            None => Ok(Answer::GoAhead),
        }
    }

    fn terminal(&self, call: &Call, path: &Path, flags: OFlags) -> Result<Option<OwnedFd>, Errno> {
        let line = format!(
            "tty-index:\t{}",
            path.file_name().unwrap_or_default().display()
        );
        let holds_other_end = |process: &Pid| {
            descriptors(*process).iter().any(|number| {
                let facts = std::fs::read_to_string(format!(
                    "/proc/{}/fdinfo/{number}",
                    process.as_raw_pid()
                ));
                facts.is_ok_and(|facts| facts.lines().any(|fact| fact == line))
            })
        };
        let is_own =
            || holds_other_end(&call.process) || self.family.members().iter().any(holds_other_end);
        if !is_own() {
            return Ok(None);
        }
        let flags = flags & (OFlags::RWMODE | OFlags::NONBLOCK) | OFlags::NOCTTY;
        // Again, since the number may have passed to a new terminal of the user's.
        Ok(Some(self.root.open(path, flags)?).filter(|_| is_own()))
    }

    fn memory(&self, path: &Path, flags: OFlags) -> Result<Option<OwnedFd>, Errno> {
        let plain = flags & (OFlags::RWMODE | OFlags::APPEND)
            | OFlags::NOFOLLOW
            | OFlags::NONBLOCK
            | OFlags::CLOEXEC;
        let mut own = self.family.shared_memory.lock();
        if flags.contains(OFlags::CREATE) {
            match rustix::fs::open(
                path,
                plain | OFlags::CREATE | OFlags::EXCL,
                Mode::RUSR | Mode::WUSR,
            ) {
                Err(Errno::EXIST) if !flags.contains(OFlags::EXCL) => {}
                made => {
                    let file = made?;
                    own.insert(rustix::fs::fstat(&file)?.st_ino);
                    return Ok(Some(file));
                }
            }
        }
        let is_own = |found: rustix::fs::Stat| own.contains(&found.st_ino);
        if !is_own(rustix::fs::lstat(path)?) {
            return Ok(None);
        }
        let file = rustix::fs::open(path, plain, Mode::empty())?;
        if !is_own(rustix::fs::fstat(&file)?) {
            return Ok(None);
        }
        if flags.contains(OFlags::TRUNC) {
            rustix::fs::ftruncate(&file, 0)?;
        }
        Ok(Some(file))
    }
}

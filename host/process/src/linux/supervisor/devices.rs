//! Opens a command's own terminals and shared memory, in folders that also hold the user's.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use rustix::io::Errno;
use rustix::process::Pid;

use super::Supervisor;
use super::call::{Answer, Call};
use super::family::descriptors;
use super::files::is_read_only;
use super::opens::hand_over;
use super::request::Request;
use super::signatures::Act;
use crate::linux::charge::Reads;
use crate::view::Access;

pub(super) const SHARED_MEMORY: &str = "/dev/shm";
const TERMINALS: &str = "/dev/pts";
const TERMINALS_MAJOR: u32 = 136;

impl Supervisor {
    /// What is not done here is left to Landlock.
    pub(super) fn use_device(&self, request: &Request<'_>) -> Result<Option<Answer>, Errno> {
        let (call, path) = (request.call, &request.target.path);
        let is_own = |path: &Path| {
            rustix::fs::lstat(path).is_ok_and(|found| self.is_own_memory(path, found.st_ino))
        };
        let opened = match (request.act, request.flags, &request.source) {
            (_, Some(flags), _) if is_in(TERMINALS, path) => self.terminal(call, path, flags)?,
            (_, Some(flags), _) if is_in(SHARED_MEMORY, path) => self.memory(path, flags)?,
            (_, Some(flags), _) if self.charge.reads == Reads::Ours && is_read_only(flags) => {
                // To us, this name means the user's terminal.
                if path == Path::new("/dev/tty") {
                    let terminal = controlling_terminal(call.process).ok_or(Errno::NXIO)?;
                    self.terminal(call, &terminal, flags)?
                } else if self.view.access(path) > Access::None {
                    return self
                        .open(request, flags - OFlags::CREATE - OFlags::TRUNC)
                        .map(Some);
                } else {
                    None
                }
            }
            (Act::Unlink, ..) if is_own(path) => {
                return rustix::fs::unlink(path).map(|()| Some(Answer::Done));
            }
            (Act::Link, _, Some(source)) if is_own(&source.path) && is_in(SHARED_MEMORY, path) => {
                return rustix::fs::linkat(CWD, &source.path, CWD, path, AtFlags::empty())
                    .map(|()| Some(Answer::Done));
            }
            _ => None,
        };
        let give = |(file, flags)| hand_over(call, &file, flags);
        opened.zip(request.flags).map(give).transpose()
    }

    /// Whether `file`, which is at `path`, is a terminal or memory that commands have made.
    pub(super) fn is_own_device(&self, call: &Call, path: &Path, file: &OwnedFd) -> bool {
        is_in(TERMINALS, path) && self.is_own_terminal(call, path)
            || rustix::fs::fstat(file).is_ok_and(|found| self.is_own_memory(path, found.st_ino))
    }

    pub(super) fn is_own_memory(&self, path: &Path, inode: u64) -> bool {
        is_in(SHARED_MEMORY, path) && self.family.shared_memory.lock().contains(&inode)
    }

    fn is_own_terminal(&self, call: &Call, path: &Path) -> bool {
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
        holds_other_end(&call.process) || self.family.members().iter().any(holds_other_end)
    }

    fn terminal(&self, call: &Call, path: &Path, flags: OFlags) -> Result<Option<OwnedFd>, Errno> {
        if !self.is_own_terminal(call, path) {
            return Ok(None);
        }
        let flags = flags & (OFlags::RWMODE | OFlags::NONBLOCK) | OFlags::NOCTTY;
        // Again, since the number may have passed to a new terminal of the user's.
        Ok(Some(self.root.open(path, flags)?).filter(|_| self.is_own_terminal(call, path)))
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

fn is_in(folder: &str, path: &Path) -> bool {
    path.parent() == Some(Path::new(folder))
}

fn controlling_terminal(process: Pid) -> Option<PathBuf> {
    let facts = std::fs::read(format!("/proc/{}/stat", process.as_raw_pid())).ok()?;
    let facts = String::from_utf8_lossy(&facts);
    // After the name come the state, the parent, the group and the session.
    let device = facts.rsplit_once(") ")?.1.split(' ').nth(4)?.parse().ok()?;
    (rustix::fs::major(device) == TERMINALS_MAJOR)
        .then(|| Path::new(TERMINALS).join(rustix::fs::minor(device).to_string()))
}

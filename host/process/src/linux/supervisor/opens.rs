//! Opens a file for a command, and hands it over.

use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::Errno;
use rustix::pipe::{SpliceFlags, tee};

use super::Supervisor;
use super::attributes::NewMode;
use super::call::{Answer, Call};
use super::files::is_read_only;
use super::request::Request;
use super::resolve::own_link;
use super::signatures::Act;
use crate::linux::census::Status;
use crate::linux::charge::Reads;
use crate::view::Access;

const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// The kernel's `ERESTARTSYS`, which it turns into what the signal's handler asked for.
const RESTART_OR_INTERRUPT: i32 = 512;
/// `open` passes over flags that it does not know, and `openat2` does not.
const KNOWN: OFlags = OFlags::RWMODE
    .union(OFlags::APPEND)
    .union(OFlags::CREATE)
    .union(OFlags::DIRECT)
    .union(OFlags::EXCL)
    .union(OFlags::NOATIME)
    .union(OFlags::SYNC)
    .union(OFlags::TMPFILE)
    .union(OFlags::TRUNC);
/// One call must not hold up the others, nor give us a terminal.
const AT_ONCE: OFlags = OFlags::NONBLOCK
    .union(OFlags::NOCTTY)
    .union(OFlags::CLOEXEC);

impl Supervisor {
    pub(super) fn open_to_read(
        &self,
        request: &Request<'_>,
        flags: OFlags,
    ) -> Result<Option<Answer>, Errno> {
        let (path, is_ours) = (&request.target.path, self.charge.reads == Reads::Ours);
        if path.starts_with("/proc") {
            return if is_ours {
                self.reopen(request, flags)
            } else {
                Ok(None)
            };
        }
        if path.starts_with("/dev") {
            return self.use_device(request);
        }
        if let Some(file) = self.stand_in(path)? {
            return hand_over(request.call, &file, flags).map(Some);
        }
        match self.view.access(path) {
            _ if !is_ours => Ok(None),
            Access::Read | Access::Write => self.open(request, flags).map(Some),
            // Landlock lets a hidden folder be listed too.
            Access::None if self.view.hides(path) => {
                self.open(request, flags | OFlags::DIRECTORY).map(Some)
            }
            Access::None => self.root.open(path, OFlags::PATH).map(|_| None),
        }
    }

    /// Opens a path that the view allows to be opened so.
    pub(super) fn open(&self, request: &Request<'_>, mut flags: OFlags) -> Result<Answer, Errno> {
        let (call, path) = (request.call, &request.target.path);
        if request.target.is_folder && flags.contains(OFlags::CREATE) {
            return Err(Errno::ISDIR);
        } else if request.target.is_folder {
            flags |= OFlags::DIRECTORY;
        }
        let is_unnamed = flags.contains(OFlags::TMPFILE);
        let mode = (is_unnamed || flags.contains(OFlags::CREATE)).then(|| {
            let asked = request.value(usize::from(request.act != Act::Creat));
            NewMode::of(call, asked as u32)
        });
        let mode = mode.transpose()?;
        let at_first = mode.as_ref().map_or(Mode::empty(), |mode| mode.at_first);
        let unfinished = mode.filter(|mode| !mode.is_complete() && (is_unnamed || !path.exists()));
        if !is_read_only(flags) || flags.intersects(OFlags::CREATE | OFlags::TRUNC) {
            call.is_waiting()?;
        }
        let file = match self.root.make(path, flags & KNOWN | AT_ONCE, at_first) {
            // A named pipe has no reader yet, or somebody has a lease.
            Err(error @ (Errno::NXIO | Errno::AGAIN)) if !flags.contains(OFlags::NONBLOCK) => {
                let pinned = self.root.open(path, OFlags::PATH)?;
                if error == Errno::NXIO && kind(&pinned)? != FileType::Fifo {
                    return Err(error);
                }
                return later(call, flags, move || match open_again(&pinned, flags) {
                    Err(Errno::NXIO | Errno::AGAIN) => Ok(None),
                    opened => opened.map(Some),
                });
            }
            opened => opened?,
        };
        unfinished
            .iter()
            .try_for_each(|mode| mode.complete(&file))?;

        let found = rustix::fs::fstat(&file)?;
        let is_proc =
            || rustix::fs::fstatfs(&file).is_ok_and(|at| at.f_type == rustix::fs::PROC_SUPER_MAGIC);
        match FileType::from_raw_mode(found.st_mode) {
            // In another `/dev` or `/proc`, as a chroot has, these could be our terminal or our memory.
            FileType::CharacterDevice | FileType::BlockDevice if !path.starts_with("/dev") => {
                Err(Errno::ACCESS)
            }
            FileType::RegularFile if found.st_size == 0 && is_read_only(flags) && is_proc() => {
                Err(Errno::ACCESS)
            }
            FileType::Fifo if is_read_only(flags) && !flags.contains(OFlags::NONBLOCK) => {
                let mut file = Some(file);
                later(call, flags, move || {
                    Ok(file.take_if(|file| has_had_writer(file)))
                })
            }
            // While we had it open, the command could not run what it has written.
            FileType::RegularFile if !is_read_only(flags) && found.st_mode & 0o111 != 0 => {
                give_up(call, file, flags)
            }
            _ => hand_over(call, &file, flags),
        }
    }

    /// Opens a file of `/proc`, or the pipe or deleted file that a link there stands for.
    pub(super) fn reopen(
        &self,
        request: &Request<'_>,
        flags: OFlags,
    ) -> Result<Option<Answer>, Errno> {
        let (pinned, access) = self.pin_in_proc(request.call, &request.target.path)?;
        let is_reading = is_read_only(flags) && !flags.contains(OFlags::TRUNC);
        if access
            < if is_reading {
                Access::Read
            } else {
                Access::Write
            }
        {
            return Ok(None);
        }
        hand_over(request.call, &open_again(&pinned, flags)?, flags).map(Some)
    }
}

pub(super) fn hand_over(call: &Call, file: &OwnedFd, flags: OFlags) -> Result<Answer, Errno> {
    settle(file, flags)?;
    let given = call.give(file, flags.contains(OFlags::CLOEXEC));
    given.map(|_| Answer::Given)
}

/// The same, with our copy closed before the command goes on.
fn give_up(call: &Call, file: OwnedFd, flags: OFlags) -> Result<Answer, Errno> {
    settle(&file, flags)?;
    call.give_up(file, flags.contains(OFlags::CLOEXEC))
}

/// Has a file block again, unless the command asked otherwise.
fn settle(file: &OwnedFd, flags: OFlags) -> Result<(), Errno> {
    rustix::fs::fcntl_setfl(file, flags - OFlags::ASYNC)
}

fn open_again(pinned: &OwnedFd, flags: OFlags) -> Result<OwnedFd, Errno> {
    let flags = flags & (KNOWN - OFlags::CREATE - OFlags::EXCL) | AT_ONCE;
    rustix::fs::open(own_link(pinned), flags, Mode::empty())
}

fn kind(file: &OwnedFd) -> Result<FileType, Errno> {
    rustix::fs::fstat(file).map(|found| FileType::from_raw_mode(found.st_mode))
}

/// Tries again and again. A thread that blocked instead could not be woken when the caller has gone.
fn later(
    call: &Call,
    flags: OFlags,
    mut attempt: impl FnMut() -> Result<Option<OwnedFd>, Errno> + Send + 'static,
) -> Result<Answer, Errno> {
    let (call, mut pause) = (call.clone(), Duration::from_micros(100));
    let wait = move || {
        while call.is_waiting().is_ok() {
            if let Some(opened) = attempt().transpose() {
                // Our copy of a pipe's end would pass for a reader, and swallow the next writer's text.
                return call.reply(opened.and_then(|file| give_up(&call, file, flags)));
            }
            // Only a fatal signal ends the caller's wait by itself.
            if Status::of(call.process).has_signal_waiting() {
                return call.reply(Err(Errno::from_raw_os_error(RESTART_OR_INTERRUPT)));
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    };
    let waiter = std::thread::Builder::new().spawn(wait);
    waiter.map(|_| Answer::Given).map_err(|_| Errno::NOMEM)
}

fn has_had_writer(pipe: &OwnedFd) -> bool {
    // An empty pipe is at its end without a writer, and makes one wait with one.
    let is_at_end = rustix::pipe::pipe_with(rustix::pipe::PipeFlags::CLOEXEC)
        .is_ok_and(|(_reader, sink)| tee(pipe, sink, 1, SpliceFlags::NONBLOCK) == Ok(0));
    let mut events = [PollFd::new(pipe, PollFlags::IN)];
    !is_at_end || poll(&mut events, Some(&Timespec::default())).is_ok_and(|count| count > 0)
}

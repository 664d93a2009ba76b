//! Without a process namespace, a keeper stands above each command. It adopts the command's orphans,
//! so that they can be found, and ends them all when it is told to or when the host dies.
//!
//! The keeper shares the host's memory, as every child in [`super::vfork`] does, so a thread of the
//! host stays suspended for as long as it lives.
#![expect(unsafe_code, reason = "waiting for a signal has no safe wrapper")]

use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{self, Pid, PidfdFlags, Signal, WaitOptions};

use super::vfork::{Failure, Stack, Step, reap};
use crate::launch::{Process, exit_code};

pub(super) const CHILDREN: &std::ffi::CStr = c"/proc/thread-self/children";

#[derive(Debug, Default)]
struct State {
    /// The keeper and the command's first process, or why there is none.
    started: OnceLock<Result<(Pid, Pid), Failure>>,
    is_empty: AtomicBool,
}

#[derive(Debug)]
pub(super) struct Keeper {
    pub(super) pid: Pid,
    handle: Option<OwnedFd>,
    state: Arc<State>,
}

impl Keeper {
    /// Starts a keeper, whose child runs `body`. Once this returns, the child has become its program.
    pub(super) fn start(
        mut body: impl FnMut() -> Result<(), Failure> + Send + 'static,
    ) -> io::Result<(Self, Process)> {
        let (mut reports, report) = io::pipe()?;
        let state = Arc::new(State::default());
        let shared = state.clone();
        let thread = std::thread::Builder::new().spawn(move || {
            let mut stack = Stack::new();
            let (keeper, outcome) = Stack::new().run(0, || {
                let started = begin(&mut stack, &mut body);
                let _ = shared.started.set(started);
                keep(started?.1, report.as_fd(), &shared.is_empty)
            })?;
            shared.is_empty.store(true, Ordering::SeqCst);
            reap(keeper);
            io::Result::Ok(outcome?)
        })?;
        let (Ok(()), Some(Ok((pid, leader)))) =
            (reports.read_exact(&mut [0]), state.started.get().copied())
        else {
            let error = thread.join().ok().and_then(Result::err);
            return Err(error.unwrap_or(io::ErrorKind::Interrupted.into()));
        };
        // It is collected only after it is marked as empty, so this is not a stranger.
        let handle = process::pidfd_open(pid, PidfdFlags::empty()).ok();
        let handle = handle.filter(|_| !state.is_empty.load(Ordering::SeqCst));
        let process = Process {
            leader,
            report: Some(reports),
        };
        Ok((Self { pid, handle, state }, process))
    }

    pub(super) fn is_occupied(&self) -> bool {
        !self.state.is_empty.load(Ordering::SeqCst)
    }

    /// Ends every process below it, and waits a moment for that.
    pub(super) fn end(&self) {
        let patience = Timespec {
            tv_sec: 1,
            tv_nsec: 0,
        };
        if let Some(handle) = &self.handle
            && process::pidfd_send_signal(handle, Signal::TERM).is_ok()
        {
            let mut keeper = [PollFd::new(handle, PollFlags::IN)];
            let _ = rustix::io::retry_on_intr(|| poll(&mut keeper, Some(&patience)));
        }
    }
}

fn begin(
    stack: &mut Stack,
    body: impl FnMut() -> Result<(), Failure>,
) -> Result<(Pid, Pid), Failure> {
    // SAFETY: the keeper has handlers of its own. If this signal were ignored, no exit code would be kept.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    process::setsid()
        .and_then(|_| process::set_child_subreaper(Some(Pid::INIT)))
        .and_then(|()| process::set_parent_process_death_signal(Some(Signal::TERM)))
        .step("start a keeper")?;
    let (leader, outcome) = stack.run(0, body)?;
    outcome.inspect_err(|_| reap(leader))?;
    Ok((process::getpid(), leader))
}

/// Reports the start and then the leader's exit code, and returns when no process is left.
fn keep(leader: Pid, report: BorrowedFd<'_>, is_empty: &AtomicBool) -> Result<(), Failure> {
    rustix::stdio::dup2_stdin(report).step("keep the pipe to the host")?;
    // SAFETY: the descriptors are the keeper's own copies, and it uses only the first from here on.
    unsafe { libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0) };
    let report = rustix::stdio::stdin();
    let _ = rustix::io::write(report, &[0]);
    let mut is_ending = false;
    loop {
        let mut code = None;
        let left = loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == leader => code = Some(exit_code(status)),
                Ok(Some(_)) => {}
                left => break left,
            }
        };
        let is_last = left.is_err_and(|error| error == Errno::CHILD);
        is_empty.store(is_last, Ordering::SeqCst);
        if let Some(code) = code {
            let _ = rustix::io::write(report, &code.to_ne_bytes());
        }
        if is_last {
            return Ok(());
        }
        if is_ending {
            kill_children();
        }
        if next_signal() == libc::SIGTERM {
            is_ending = true;
        }
    }
}

/// Their orphans come to the keeper, for the next round.
fn kill_children() {
    let mut list = [0; 4096];
    let length = rustix::fs::open(CHILDREN, OFlags::RDONLY, Mode::empty())
        .and_then(|file| rustix::io::read(file, &mut list));
    let words = list[..length.unwrap_or(0)].split_inclusive(|byte| *byte == b' ');
    let whole = words.filter_map(|word| str::from_utf8(word.strip_suffix(b" ")?).ok());
    for child in whole.filter_map(|word| Pid::from_raw(word.parse().ok()?)) {
        // A whole group at once, or one that forks could keep ahead.
        if let Ok(group) = process::getpgid(Some(child)) {
            let _ = process::kill_process_group(group, Signal::KILL);
        }
        let _ = process::kill_process(child, Signal::KILL);
    }
}

fn next_signal() -> libc::c_int {
    let mut wanted = MaybeUninit::uninit();
    // SAFETY: the set is filled before it is read, and every signal is blocked in this process.
    unsafe {
        libc::sigemptyset(wanted.as_mut_ptr());
        libc::sigaddset(wanted.as_mut_ptr(), libc::SIGCHLD);
        libc::sigaddset(wanted.as_mut_ptr(), libc::SIGTERM);
        libc::sigwaitinfo(wanted.as_ptr(), std::ptr::null_mut())
    }
}

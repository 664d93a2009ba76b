//! Short-lived children that share the host's memory, so that starting one costs the same however
//! large the host has grown.
//!
//! Code that runs in such a child must not allocate, lock or panic: it can be killed at any
//! moment, and would leave the host's state half changed.
#![expect(unsafe_code, reason = "`clone` and `execve` have no safe wrappers")]

use std::cell::Cell;
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};

const STACK_BYTES: usize = 256 * 1024;

/// The step that failed in a child, and why.
#[derive(Clone, Copy, Debug)]
pub(super) struct Failure {
    step: &'static str,
    cause: Errno,
}

impl From<Failure> for io::Error {
    fn from(Failure { step, cause }: Failure) -> Self {
        Self::new(cause.kind(), format!("cannot {step}: {cause}"))
    }
}

/// Names the step that a result belongs to.
pub(super) trait Step<T> {
    fn step(self, step: &'static str) -> Result<T, Failure>;
}

impl<T> Step<T> for Result<T, Errno> {
    fn step(self, step: &'static str) -> Result<T, Failure> {
        self.map_err(|cause| Failure { step, cause })
    }
}

/// The error of the last C library call.
pub(super) fn last_errno() -> Errno {
    Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::INVAL)
}

/// Reads a C library call's return value.
pub(super) fn checked(result: impl Into<i64>) -> Result<(), Errno> {
    if result.into() < 0 {
        Err(last_errno())
    } else {
        Ok(())
    }
}

/// The memory that one child runs on.
pub(super) struct Stack(Box<[MaybeUninit<u128>]>);

impl Stack {
    pub(super) fn new() -> Self {
        Self(Box::new_uninit_slice(STACK_BYTES / size_of::<u128>()))
    }

    /// Runs `body` in a new process, and returns once that has called `execve` or ended.
    pub(super) fn run(
        &mut self,
        flags: c_int,
        mut body: impl FnMut() -> Result<(), Failure>,
    ) -> Result<(Pid, Result<(), Failure>), Failure> {
        extern "C" fn enter(body: *mut c_void) -> c_int {
            // SAFETY: `run` passes this very type, and is suspended while we use it.
            unsafe { (*body.cast::<&mut dyn FnMut()>())() };
            0
        }
        let outcome = Cell::new(Ok(()));
        let mut record = || outcome.set(body());
        let mut record: &mut dyn FnMut() = &mut record;
        let mut all = MaybeUninit::uninit();
        let mut before = MaybeUninit::uninit();
        // SAFETY: the stack and the closure outlive the child's use of them, thanks to
        // CLONE_VFORK. Signals stay blocked, so none of the host's handlers runs in the child.
        let started = unsafe {
            libc::sigfillset(all.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
            let pid = libc::clone(
                enter,
                self.0.as_mut_ptr_range().end.cast(),
                flags | libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD,
                (&raw mut record).cast(),
            );
            let started = checked(pid).and_then(|()| Pid::from_raw(pid).ok_or(Errno::INVAL));
            libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
            started
        };
        Ok((started.step("start a process")?, outcome.get()))
    }
}

/// Collects a child that has ended or is about to.
pub(super) fn reap(pid: Pid) {
    let _ = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
}

/// Runs `body` to its end in a new process.
pub(super) fn run_helper(
    flags: c_int,
    body: impl FnMut() -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (pid, outcome) = Stack::new().run(flags, body)?;
    reap(pid);
    outcome
}

pub(super) fn c_string(text: impl AsRef<OsStr>) -> io::Result<CString> {
    Ok(CString::new(text.as_ref().as_bytes())?)
}

/// A program, its arguments and its environment, laid out for `execve`.
pub(super) struct Image {
    program: CString,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    _strings: [Vec<CString>; 2],
}

// SAFETY: the pointers lead into the strings, which it owns and never changes.
unsafe impl Send for Image {}

impl Image {
    pub(super) fn new(program: CString, arguments: Vec<CString>, variables: Vec<CString>) -> Self {
        let pointers = |strings: &[CString]| {
            let pointers = strings.iter().map(|string| string.as_ptr());
            pointers.chain([ptr::null()]).collect()
        };
        Self {
            program,
            arguments: pointers(&arguments),
            environment: pointers(&variables),
            _strings: [arguments, variables],
        }
    }

    /// Becomes the program, with default signal handling apart from `ignored`, and with no
    /// descriptor beyond the standard three. Returns only on failure.
    pub(super) fn execute(&self, ignored: Option<c_int>) -> Result<(), Failure> {
        let mut none = MaybeUninit::uninit();
        // SAFETY: the child has its own handlers and descriptors, and both arrays end in null.
        unsafe {
            let flags = libc::CLOSE_RANGE_CLOEXEC;
            checked(libc::syscall(libc::SYS_close_range, 3, u32::MAX, flags))
                .step("close the host's descriptors")?;
            for signal in 1..=libc::SIGRTMAX() {
                libc::signal(signal, libc::SIG_DFL);
            }
            if let Some(signal) = ignored {
                libc::signal(signal, libc::SIG_IGN);
            }
            libc::sigemptyset(none.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
            checked(libc::execve(
                self.program.as_ptr(),
                self.arguments.as_ptr(),
                self.environment.as_ptr(),
            ))
            .step("run the program")
        }
    }
}

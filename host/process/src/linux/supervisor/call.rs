//! One call that waits for our answer.
#![expect(unsafe_code, reason = "seccomp's listener has no safe wrapper")]

use std::ffi::{OsStr, c_int};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::Pid;

use crate::linux::vfork::checked;

/// The two sides then take turns on one processor, which is several times faster.
const SYNC_WAKE_UP: libc::c_ulong = 1;
const SET_FLAGS: libc::c_ulong = 0x4008_2104;

pub(super) enum Answer {
    GoAhead,
    /// We have done it.
    Done,
    /// We have given the caller this one.
    Descriptor(c_int),
    /// It has been answered, or will be.
    Given,
}

#[derive(Clone)]
pub(super) struct Call {
    listener: Arc<OwnedFd>,
    id: u64,
    /// The thread that made it.
    pub(super) process: Pid,
    pub(super) number: i64,
    pub(super) arguments: [u64; 6],
}

impl Call {
    /// Every call, until no process is left to make one.
    pub(super) fn all(listener: OwnedFd) -> impl Iterator<Item = Self> + Send {
        // SAFETY: this request takes a number. Older kernels refuse it, and are only slower.
        unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS as _, SYNC_WAKE_UP) };
        let listener = Arc::new(listener);
        let next = move || {
            let mut waiting = [PollFd::new(&*listener, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut waiting, None)).ok()?;
            let is_waiting = waiting[0].revents().contains(PollFlags::IN);
            (is_waiting || !waiting[0].revents().contains(PollFlags::HUP))
                .then(|| is_waiting.then(|| Self::receive(&listener)).flatten())
        };
        std::iter::from_fn(next).flatten()
    }

    /// This fails if the caller was killed or interrupted meanwhile.
    fn receive(listener: &Arc<OwnedFd>) -> Option<Self> {
        // SAFETY: zeroes are a valid notification.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the kernel fills in this very type.
        checked(unsafe {
            libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_RECV,
                &raw mut call,
            )
        })
        .ok()?;
        let received = Self {
            listener: listener.clone(),
            id: call.id,
            process: Pid::from_raw(call.pid.cast_signed())?,
            number: call.data.nr.into(),
            arguments: call.data.args,
        };
        Some(received)
    }

    /// An argument that the kernel takes as an `int`.
    pub(super) fn number_at(&self, index: usize) -> c_int {
        self.arguments[index] as c_int
    }

    pub(super) fn reply(&self, answer: Result<Answer, Errno>) {
        let (number, error, flags) = match answer {
            Ok(Answer::Given) => return,
            Ok(Answer::GoAhead) => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Answer::Done) => (0, 0, 0),
            Ok(Answer::Descriptor(number)) => (number, 0, 0),
            Err(error) => (0, -error.raw_os_error(), 0),
        };
        let reply = libc::seccomp_notif_resp {
            id: self.id,
            val: number.into(),
            error,
            flags,
        };
        let send = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the kernel only reads the reply.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), send, &raw const reply) };
    }

    /// Answers with a descriptor of the caller's own for `file`, and gives its number.
    pub(super) fn give(&self, file: &OwnedFd, closes_on_exec: bool) -> Result<c_int, Errno> {
        self.add(file, closes_on_exec, libc::SECCOMP_ADDFD_FLAG_SEND as u32)
    }

    /// The same in two steps, so that ours is closed before the caller goes on.
    pub(super) fn give_up(&self, file: OwnedFd, closes_on_exec: bool) -> Result<Answer, Errno> {
        self.add(&file, closes_on_exec, 0).map(Answer::Descriptor)
    }

    fn add(&self, file: &OwnedFd, closes_on_exec: bool, flags: u32) -> Result<c_int, Errno> {
        let gift = libc::seccomp_notif_addfd {
            id: self.id,
            flags,
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: if closes_on_exec {
                libc::O_CLOEXEC as u32
            } else {
                0
            },
        };
        let add = libc::SECCOMP_IOCTL_NOTIF_ADDFD;
        // SAFETY: the kernel only reads the request.
        let number = unsafe { libc::ioctl(self.listener.as_raw_fd(), add, &raw const gift) };
        checked(number).map(|()| number)
    }

    /// Fails if the caller has gone, when what was read under its number may be a stranger's.
    pub(super) fn is_waiting(&self) -> Result<(), Errno> {
        let ask = libc::SECCOMP_IOCTL_NOTIF_ID_VALID;
        // SAFETY: the kernel only reads the id.
        checked(unsafe { libc::ioctl(self.listener.as_raw_fd(), ask, &raw const self.id) })
    }

    pub(super) fn path_at(&self, index: usize) -> Result<PathBuf, Errno> {
        const SMALLEST_PAGE: u64 = 4096;
        let (address, mut bytes) = (self.arguments[index], [0; libc::PATH_MAX as usize]);
        // The page after the one in which it starts may not exist.
        let first = (SMALLEST_PAGE - address % SMALLEST_PAGE) as usize;
        self.read(address, &mut bytes[..first])?;
        if !bytes[..first].contains(&0) {
            self.read(address.wrapping_add(first as u64), &mut bytes[first..])?;
        }
        let end = bytes.iter().position(|byte| *byte == 0);
        Ok(OsStr::from_bytes(&bytes[..end.ok_or(Errno::NAMETOOLONG)?]).into())
    }

    pub(super) fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Errno> {
        let span = |iov_base, iov_len| libc::iovec { iov_base, iov_len };
        let ours = span(bytes.as_mut_ptr().cast(), bytes.len());
        let theirs = span(address as *mut _, bytes.len());
        let process = self.process.as_raw_pid();
        // SAFETY: the kernel writes no more than `bytes` holds, and checks the other address itself.
        checked(unsafe { libc::process_vm_readv(process, &ours, 1, &theirs, 1, 0) } as i64)
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        let span = |iov_base, iov_len| libc::iovec { iov_base, iov_len };
        let ours = span(bytes.as_ptr().cast_mut().cast(), bytes.len());
        let theirs = span(address as *mut _, bytes.len());
        let process = self.process.as_raw_pid();
        self.is_waiting()?;
        // SAFETY: the kernel only reads `bytes`, and checks the other address itself.
        checked(unsafe { libc::process_vm_writev(process, &ours, 1, &theirs, 1, 0) } as i64)
    }
}

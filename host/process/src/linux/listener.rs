//! Has the kernel show us each call by which a command changes a path, before the call is made.
//!
//! A thread that changes the path after we have read it fools this. So it only tells a command's
//! writes from the user's and stops honest mistakes early; mounts and Landlock do the confining.
#![expect(unsafe_code, reason = "seccomp's listener has no safe wrapper")]

use std::ffi::{OsStr, c_int, c_long};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::IpAddr;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use rustix::process::Pid;
use seccompiler::BpfProgram;

use super::mounts::open_exactly;
use super::resolve::Root;
use super::vfork::{Failure, Step};
use super::watched_calls::{self, Operand, Signature};
use crate::activity::{Effect, Write};
use crate::witness::Witness;

/// The listener and the command's root folder.
const DESCRIPTORS: usize = 2;
/// The two sides then take turns on one processor, which is several times faster.
const SYNC_WAKE_UP: libc::c_ulong = 1;
const SET_FLAGS: libc::c_ulong = 0x4008_2104;

/// The way by which a starting child hands its listener to the host.
pub(super) struct Handover {
    filter: BpfProgram,
    ends: (UnixStream, UnixStream),
}

impl Handover {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self {
            filter: watched_calls::filter()?,
            ends: UnixStream::pair()?,
        })
    }

    /// In the child. A process can have one listener, so where another has it, nothing is done.
    pub(super) fn install(&self) -> Result<(), Failure> {
        let root = open_exactly(c"/").step("open the root folder")?;
        let program = libc::sock_fprog {
            len: self.filter.len() as u16,
            filter: self.filter.as_ptr().cast_mut().cast(),
        };
        // With this flag, which Linux has had since 5.19, a signal does not break off the wait.
        let listener = [libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0]
            .into_iter()
            .map(|flag| flag | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)
            // SAFETY: the kernel only reads the program, whose length it is told.
            .map(|flags| unsafe {
                libc::syscall(
                    libc::SYS_seccomp,
                    libc::SECCOMP_SET_MODE_FILTER,
                    flags,
                    &raw const program,
                )
            })
            .find(|listener| *listener >= 0);
        let Some(listener) = listener else {
            return Ok(());
        };
        // SAFETY: the kernel has just given us this descriptor.
        let listener = unsafe { OwnedFd::from_raw_fd(listener as c_int) };
        let descriptors = [listener.as_fd(), root.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        let byte = [IoSlice::new(&[0])];
        rustix::net::sendmsg(&self.ends.1, &byte, &mut control, SendFlags::empty())
            .map(drop)
            .step("hand over the listener")
    }

    /// In the host, once the child has started. Answers until the last of its processes has ended.
    pub(super) fn attend(self, witness: Witness) -> io::Result<()> {
        let Some([listener, root]) = self.receive() else {
            witness.lose_sight();
            return Ok(());
        };
        // SAFETY: this request takes a number. Older kernels refuse it, and are only slower.
        unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS as _, SYNC_WAKE_UP) };
        let root = Root(root);
        std::thread::Builder::new().spawn(move || while answer(&listener, &root, &witness) {})?;
        Ok(())
    }

    fn receive(&self) -> Option<[OwnedFd; DESCRIPTORS]> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let (mut byte, flags) = ([0], RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC);
        let mut parts = [IoSliceMut::new(&mut byte)];
        rustix::net::recvmsg(&self.ends.0, &mut parts, &mut control, flags).ok()?;
        match control.drain().next()? {
            RecvAncillaryMessage::ScmRights(all) => all.collect::<Vec<_>>().try_into().ok(),
            _ => None,
        }
    }
}

/// Answers one call. False once there can be no more.
fn answer(listener: &OwnedFd, root: &Root, witness: &Witness) -> bool {
    let mut waiting = [PollFd::new(listener, PollFlags::IN)];
    let is_polled = rustix::io::retry_on_intr(|| poll(&mut waiting, None)).is_ok();
    if !is_polled || !waiting[0].revents().contains(PollFlags::IN) {
        return false;
    }
    // SAFETY: zeroes are a valid notification, which the kernel fills in.
    let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
    let receive = libc::SECCOMP_IOCTL_NOTIF_RECV;
    // SAFETY: as above. It fails if the caller was killed or interrupted meanwhile.
    if unsafe { libc::ioctl(listener.as_raw_fd(), receive, &raw mut call) } < 0 {
        return true;
    }
    let process = Pid::from_raw(call.pid.cast_signed()).ok_or(Errno::PERM);
    let heard = process.and_then(|process| {
        if c_long::from(call.data.nr) != libc::SYS_connect {
            return Ok(witness.hears(&describe(process, &call, root)?));
        }
        if let Some(port) = loopback_port(process, call.data.args) {
            witness.hears_of_port(process, port);
        }
        Ok(true)
    });
    let goes_ahead = match heard {
        Ok(goes_ahead) => goes_ahead,
        // Its caller has gone, or it names no path.
        Err(Errno::SRCH | Errno::NOENT) => true,
        Err(_) => {
            witness.lose_sight();
            true
        }
    };
    let reply = libc::seccomp_notif_resp {
        id: call.id,
        val: 0,
        error: if goes_ahead { 0 } else { -libc::EPERM },
        flags: u32::from(goes_ahead) * libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
    };
    let send = libc::SECCOMP_IOCTL_NOTIF_SEND;
    // SAFETY: the kernel only reads the reply.
    unsafe { libc::ioctl(listener.as_raw_fd(), send, &raw const reply) };
    true
}

/// The port of a `connect` to this machine.
fn loopback_port(process: Pid, [_, address, length, ..]: [u64; 6]) -> Option<u16> {
    let mut bytes = [0; size_of::<libc::sockaddr_in6>()];
    let length = bytes.len().min(length as usize);
    read_memory(process, address, &mut bytes[..length]).ok()?;
    let host = match c_int::from(u16::from_ne_bytes([bytes[0], bytes[1]])) {
        libc::AF_INET => IpAddr::from(*bytes[4..].first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*bytes[8..].first_chunk::<16>()?).to_canonical(),
        _ => return None,
    };
    (host.is_loopback() || host.is_unspecified()).then(|| u16::from_be_bytes([bytes[2], bytes[3]]))
}

fn describe(process: Pid, call: &libc::seccomp_notif, root: &Root) -> Result<Write, Errno> {
    let arguments = call.data.args;
    let Signature {
        mut effect,
        target,
        source,
        ..
    } = watched_calls::signature(c_long::from(call.data.nr)).ok_or(Errno::NOSYS)?;
    if c_long::from(call.data.nr) == libc::SYS_openat2 {
        // Its flags are in memory, where the filter cannot look.
        let mut flags = [0; size_of::<u64>()];
        read_memory(process, arguments[2], &mut flags)?;
        if !watched_calls::opens_for_writing(u64::from_ne_bytes(flags)) {
            effect = Effect::None;
        }
    }
    let locate = |Operand { folder, path }, follows| {
        let folder = folder.map_or(libc::AT_FDCWD, |index: usize| arguments[index] as c_int);
        let path = path.map(|index: usize| read_path(process, arguments[index]));
        root.resolve(
            process,
            folder,
            &path.transpose()?.unwrap_or_default(),
            follows,
        )
    };
    let path = locate(target, matches!(effect, Effect::Content | Effect::Mode))?;
    let source = source.map(|source| locate(source, effect == Effect::Link));
    let source = source.transpose()?;
    let moves_folder =
        effect == Effect::Move && source.iter().chain([&path]).any(|end| root.is_folder(end));
    Ok(Write {
        process,
        effect,
        moves_folder,
        path,
        source,
    })
}

fn read_path(process: Pid, address: u64) -> Result<PathBuf, Errno> {
    const SMALLEST_PAGE: u64 = 4096;
    let mut bytes = [0; libc::PATH_MAX as usize];
    // The page after the one in which it starts may not exist.
    let first = (SMALLEST_PAGE - address % SMALLEST_PAGE) as usize;
    read_memory(process, address, &mut bytes[..first])?;
    if !bytes[..first].contains(&0) {
        read_memory(process, address + first as u64, &mut bytes[first..])?;
    }
    let end = bytes.iter().position(|byte| *byte == 0);
    Ok(OsStr::from_bytes(&bytes[..end.ok_or(Errno::NAMETOOLONG)?]).into())
}

fn read_memory(process: Pid, address: u64, bytes: &mut [u8]) -> Result<(), Errno> {
    let span = |iov_base, iov_len| libc::iovec { iov_base, iov_len };
    let ours = span(bytes.as_mut_ptr().cast(), bytes.len());
    let theirs = span(address as *mut _, bytes.len());
    // SAFETY: the kernel writes no more than `bytes` holds, and checks the other address itself.
    let read = unsafe { libc::process_vm_readv(process.as_raw_pid(), &ours, 1, &theirs, 1, 0) };
    super::vfork::checked(read as i64)
}

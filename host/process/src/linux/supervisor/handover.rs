//! The way by which a starting child hands its seccomp listener to the host.
#![expect(unsafe_code, reason = "seccomp's listener has no safe wrapper")]

use std::ffi::c_int;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use seccompiler::BpfProgram;

use super::resolve::Root;
use crate::linux::charge::Charge;
use crate::linux::keeper::CHILDREN;
use crate::linux::means::Means;
use crate::linux::mounts::open_exactly;
use crate::linux::vfork::{Failure, Step, last_errno, run_helper};

/// The listener and the command's root folder.
const DESCRIPTORS: usize = 2;

pub(in crate::linux) struct Handover {
    ours: UnixStream,
    theirs: UnixStream,
}

/// What the child needs of it, which must be used while the [`Handover`] lives.
pub(in crate::linux) struct ChildEnd {
    filter: BpfProgram,
    channel: RawFd,
}

/// Whether commands can be supervised. A process can have one listener, and WSL 2 has taken it.
pub(in crate::linux) fn probe() -> bool {
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope");
    let may_read_children = scope.map_or(true, |scope| scope.trim() < "2");
    let listen = |filter: BpfProgram| {
        run_helper(0, || {
            rustix::thread::set_no_new_privs(true).step("drop privileges")?;
            listen(&filter).map(drop)
        })
    };
    may_read_children
        && rustix::fs::stat(CHILDREN).is_ok()
        && super::filter(Means::default(), &Charge::default())
            .is_ok_and(|filter| listen(filter).is_ok())
}

impl Handover {
    pub(in crate::linux) fn new() -> io::Result<Self> {
        UnixStream::pair().map(|(ours, theirs)| Self { ours, theirs })
    }

    pub(in crate::linux) fn child_end(
        &self,
        means: Means,
        charge: &Charge,
    ) -> io::Result<ChildEnd> {
        Ok(ChildEnd {
            filter: super::filter(means, charge).map_err(io::Error::other)?,
            channel: self.theirs.as_raw_fd(),
        })
    }

    /// Once the child has started.
    pub(in crate::linux) fn receive(self, means: Means) -> io::Result<(OwnedFd, Root)> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let (mut byte, flags) = ([0], RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC);
        rustix::net::recvmsg(
            &self.ours,
            &mut [IoSliceMut::new(&mut byte)],
            &mut control,
            flags,
        )?;
        let received = match control.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(mut all)) => all.next().zip(all.next()),
            _ => None,
        };
        let (listener, folder) =
            received.ok_or_else(|| io::Error::other("cannot take over the command's listener"))?;
        let is_ours = !means.has_namespaces;
        Ok((listener, Root { folder, is_ours }))
    }
}

impl ChildEnd {
    pub(in crate::linux) fn install(&self) -> Result<(), Failure> {
        // Before the filter, since nobody answers yet.
        let root = open_exactly(c"/").step("open the root folder")?;
        let listener = listen(&self.filter)?;
        let descriptors = [listener.as_fd(), root.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        // SAFETY: the host keeps it open until the child has become its program.
        let channel = unsafe { BorrowedFd::borrow_raw(self.channel) };
        rustix::net::sendmsg(
            channel,
            &[IoSlice::new(&[0])],
            &mut control,
            SendFlags::empty(),
        )
        .map(drop)
        .step("hand over the listener")
    }
}

fn listen(filter: &BpfProgram) -> Result<OwnedFd, Failure> {
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut().cast(),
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
    let listener = listener
        .ok_or_else(last_errno)
        .step("make a seccomp listener")?;
    // SAFETY: the kernel has just given us this descriptor.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as c_int) })
}

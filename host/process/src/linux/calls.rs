//! The seccomp filter: system calls that lead around Landlock and the namespaces.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io;

use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// The kernel's key rings hold credentials, and io_uring opens sockets where no filter sees it.
const REFUSED: [i64; 9] = [
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_bpf,
    libc::SYS_syslog,
    libc::SYS_userfaultfd,
];
const SOCKET_KIND_MASK: u64 = 0xf;
/// The x32 interface has the same architecture, and the same calls with this bit set.
const X32: i64 = 0x4000_0000;

/// Which sockets something other than seccomp keeps from reaching outside.
#[derive(Clone, Copy)]
pub(super) struct ContainedSockets {
    pub(super) internet: bool,
    pub(super) unix: bool,
}

pub(super) fn filter(contained: ContainedSockets) -> io::Result<BpfProgram> {
    compile(contained).map_err(io::Error::other)
}

/// With no namespace, only their group shows which processes are a command's, so none may leave
/// it. The calls seem to succeed, since many programs give up when they fail.
pub(super) fn one_group_filter() -> io::Result<BpfProgram> {
    let calls = [libc::SYS_setsid, libc::SYS_setpgid].map(|call| (call, Vec::new()));
    skipping(calls.into(), 0).map_err(io::Error::other)
}

fn compile(contained: ContainedSockets) -> Result<BpfProgram, BackendError> {
    let mut refused: BTreeMap<_, _> = REFUSED.map(|call| (call, Vec::new())).into();

    // Netlink lists interfaces, which name lookups ask for; changing them needs a capability.
    let mut families = vec![libc::AF_NETLINK];
    if contained.internet {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    if contained.unix {
        families.push(libc::AF_UNIX);
    } else {
        // One end of a datagram pair can still send to any path.
        let kinds = [libc::SOCK_DGRAM, libc::SOCK_RAW];
        let rules = kinds.map(|kind| rule(1, MaskedEq(SOCKET_KIND_MASK), &[kind]));
        refused.insert(
            libc::SYS_socketpair,
            rules.into_iter().collect::<Result<_, _>>()?,
        );
    }
    refused.insert(libc::SYS_socket, vec![rule(0, Ne, &families)?]);

    let typing_into_terminals = [libc::TIOCSTI, libc::TIOCLINUX];
    let rules = typing_into_terminals.map(|request| rule(1, Eq, &[request as c_int]));
    refused.insert(
        libc::SYS_ioctl,
        rules.into_iter().collect::<Result<_, _>>()?,
    );

    if cfg!(target_arch = "x86_64") {
        const X32_IOCTL: i64 = 514;
        let unwatched = super::watched_calls::numbers().chain([X32_IOCTL]);
        refused.extend(unwatched.map(|call| (call | X32, Vec::new())));
    }
    skipping(refused, libc::EPERM)
}

/// A filter under which `calls` do nothing and give `errno`.
fn skipping(
    mut calls: BTreeMap<i64, Vec<SeccompRule>>,
    errno: c_int,
) -> Result<BpfProgram, BackendError> {
    if cfg!(target_arch = "x86_64") {
        let twins: Vec<_> = calls.keys().map(|call| (call | X32, Vec::new())).collect();
        calls.extend(twins);
    }
    SeccompFilter::new(
        calls,
        SeccompAction::Allow,
        SeccompAction::Errno(errno.cast_unsigned()),
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()
}

/// Matches when the argument compares so with every one of `values`.
pub(super) fn rule(
    argument: u8,
    comparison: SeccompCmpOp,
    values: &[c_int],
) -> Result<SeccompRule, BackendError> {
    let conditions = values.iter().map(|value| {
        let value = value.cast_unsigned().into();
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison.clone(), value)
    });
    SeccompRule::new(conditions.collect::<Result<_, _>>()?)
}

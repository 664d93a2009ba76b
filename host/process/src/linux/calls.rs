//! The seccomp filters: system calls that lead around Landlock, the namespaces and the supervisor.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io;

use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::means::Means;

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
pub(super) const SOCKET_KIND_MASK: c_int = 0xf;
/// Requests that name a process to be signalled when a descriptor is ready.
const SET_OWNER: [c_int; 2] = [0x8901, 0x8902];
const F_SETOWN_EX: c_int = 15;
/// Linux has had these since 6.13, under the same numbers on every architecture.
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;

/// Calls, each with the rules of which one must match. With none, every such call does.
pub(super) type Calls = BTreeMap<i64, Vec<SeccompRule>>;

pub(super) fn filters(means: Means) -> io::Result<Vec<BpfProgram>> {
    let compile = || {
        let outcomes = [
            (refused(means)?, libc::EPERM),
            (missing(means), libc::ENOSYS),
            (faked(means)?, 0),
        ];
        let used = outcomes.into_iter().filter(|(calls, _)| !calls.is_empty());
        used.map(|(calls, errno)| program(calls, SeccompAction::Errno(errno.cast_unsigned())))
            .collect::<Result<Vec<_>, _>>()
    };
    let mut filters = compile().map_err(io::Error::other)?;
    filters[0].splice(..0, without_x32());
    Ok(filters)
}

fn refused(means: Means) -> Result<Calls, BackendError> {
    let mut refused: Calls = REFUSED.map(|call| (call, Vec::new())).into();
    let mut add = |call: i64, conditions: &[(u8, SeccompCmpOp, c_int)]| {
        rule(conditions).map(|rule| refused.entry(call).or_default().push(rule))
    };

    // Netlink lists interfaces, which name lookups ask for; changing them needs a capability.
    let mut families = vec![libc::AF_NETLINK];
    families.extend(
        [libc::AF_INET, libc::AF_INET6]
            .iter()
            .filter(|_| means.has_internet_sockets()),
    );
    families.extend(means.has_unix_sockets().then_some(libc::AF_UNIX));
    let others: Vec<_> = families.into_iter().map(|family| (0, Ne, family)).collect();
    add(libc::SYS_socket, &others)?;
    if !means.landlock_holds_sockets() {
        // A datagram goes to any path that is given with it.
        for call in [libc::SYS_socket, libc::SYS_socketpair] {
            for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
                add(
                    call,
                    &[
                        (0, Eq, libc::AF_UNIX),
                        (1, MaskedEq(SOCKET_KIND_MASK as u64), kind),
                    ],
                )?;
            }
        }
    }
    for typing_into_terminals in [libc::TIOCSTI, libc::TIOCLINUX] {
        add(libc::SYS_ioctl, &[(1, Eq, typing_into_terminals as c_int)])?;
    }
    if means.has_supervisor {
        // A listener of its own would answer in the supervisor's place, once that has gone.
        add(
            libc::SYS_seccomp,
            &[has_bit(1, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as c_int)],
        )?;
    }
    if means.stands_in_for_namespaces() {
        // With this flag, sending connects.
        for (call, flags) in [
            (libc::SYS_sendto, 3),
            (libc::SYS_sendmsg, 2),
            (libc::SYS_sendmmsg, 3),
        ] {
            add(call, &[has_bit(flags, libc::MSG_FASTOPEN)])?;
        }
    }
    if means.leaves_signals_open() {
        for request in SET_OWNER {
            add(libc::SYS_ioctl, &[(1, Eq, request)])?;
        }
        add(libc::SYS_fcntl, &[(1, Eq, F_SETOWN_EX)])?;
    }
    if means.leaves_truncation_open() {
        // This empties a file with only the right to read it, or with no right at all.
        let mask = MaskedEq((libc::O_TRUNC | libc::O_ACCMODE) as u64);
        for mode in [libc::O_RDONLY, libc::O_ACCMODE] {
            add(libc::SYS_openat, &[(2, mask.clone(), libc::O_TRUNC | mode)])?;
            #[cfg(target_arch = "x86_64")]
            add(libc::SYS_open, &[(1, mask.clone(), libc::O_TRUNC | mode)])?;
        }
        if !means.has_supervisor {
            refused.insert(libc::SYS_truncate, Vec::new());
        }
    }
    Ok(refused)
}

/// Calls whose arguments no filter can judge. Programs then use an older one.
fn missing(means: Means) -> Calls {
    let is_bare = means.stands_in_for_namespaces();
    let calls = [
        (libc::SYS_openat2, is_bare || means.leaves_truncation_open()),
        (SETXATTRAT, is_bare),
        (REMOVEXATTRAT, is_bare),
        (libc::SYS_pidfd_send_signal, means.leaves_signals_open()),
    ];
    let missing = calls.into_iter().filter(|(_, is_missing)| *is_missing);
    missing.map(|(call, _)| (call, Vec::new())).collect()
}

/// Calls that seem to succeed, since many programs give up when they fail.
fn faked(means: Means) -> Result<Calls, BackendError> {
    Ok(match means {
        _ if means.has_namespaces => Calls::new(),
        // The supervisor could no longer read the process's addresses.
        _ if means.has_supervisor => [(
            libc::SYS_prctl,
            vec![rule(&[(0, Eq, libc::PR_SET_DUMPABLE)])?],
        )]
        .into(),
        // Only their group shows which processes are a command's, so none may leave it.
        _ => [libc::SYS_setsid, libc::SYS_setpgid]
            .map(|call| (call, Vec::new()))
            .into(),
    })
}

/// The x32 interface has the same architecture and other numbers, which no rule would match.
fn without_x32() -> BpfProgram {
    const X32: u32 = 0x4000_0000;
    let step = |code: u32, skipped: u8, k: u32| seccompiler::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skipped,
        k,
    };
    vec![
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32),
        step(
            libc::BPF_RET | libc::BPF_K,
            0,
            libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32,
        ),
    ]
}

pub(super) fn program(calls: Calls, action: SeccompAction) -> Result<BpfProgram, BackendError> {
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(calls, SeccompAction::Allow, action, architecture)?.try_into()
}

pub(super) fn has_bit(argument: u8, bit: c_int) -> (u8, SeccompCmpOp, c_int) {
    (argument, MaskedEq(bit.cast_unsigned().into()), bit)
}

/// Matches when each of these arguments compares so with its value.
pub(super) fn rule(conditions: &[(u8, SeccompCmpOp, c_int)]) -> Result<SeccompRule, BackendError> {
    let conditions = conditions.iter().map(|(argument, comparison, value)| {
        let value = value.cast_unsigned().into();
        SeccompCondition::new(
            *argument,
            SeccompCmpArgLen::Dword,
            comparison.clone(),
            value,
        )
    });
    SeccompRule::new(conditions.collect::<Result<_, _>>()?)
}

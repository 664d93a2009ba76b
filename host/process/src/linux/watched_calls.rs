//! The calls that the witness is shown, and what their arguments mean.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io;

use seccompiler::SeccompCmpOp::MaskedEq;
use seccompiler::{BackendError, BpfProgram, SeccompAction, SeccompFilter};

use super::calls::rule;
use crate::activity::Effect;

/// Linux has had it since 6.6, under this number on every architecture.
const FCHMODAT2: i64 = 452;
const WRITING: [c_int; 4] = [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];

/// The arguments that name one path.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    /// The descriptor from which it starts. Without one, that is the working folder.
    pub(super) folder: Option<usize>,
    /// Without one, the descriptor itself is meant.
    pub(super) path: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Signature {
    number: i64,
    pub(super) effect: Effect,
    pub(super) target: Operand,
    /// What is moved or linked.
    pub(super) source: Option<Operand>,
    /// The argument with the flags of an `open`.
    flags: Option<u8>,
}

const fn plain(path: usize) -> Operand {
    Operand {
        folder: None,
        path: Some(path),
    }
}

const fn at(folder: usize) -> Operand {
    Operand {
        folder: Some(folder),
        path: Some(folder + 1),
    }
}

const DESCRIPTOR: Operand = Operand {
    folder: Some(0),
    path: None,
};

const fn call(number: i64, effect: Effect, target: Operand) -> Signature {
    Signature {
        number,
        effect,
        target,
        source: None,
        flags: None,
    }
}

impl Signature {
    const fn from(mut self, source: Operand) -> Self {
        self.source = Some(source);
        self
    }

    const fn with_flags(mut self, argument: u8) -> Self {
        self.flags = Some(argument);
        self
    }
}

const EVERYWHERE: [Signature; 13] = [
    call(libc::SYS_openat, Effect::Content, at(0)).with_flags(2),
    call(libc::SYS_openat2, Effect::Content, at(0)),
    call(libc::SYS_truncate, Effect::Content, plain(0)),
    call(libc::SYS_mkdirat, Effect::Create, at(0)),
    call(libc::SYS_mknodat, Effect::Create, at(0)),
    call(libc::SYS_symlinkat, Effect::Create, at(1)),
    call(libc::SYS_linkat, Effect::Link, at(2)).from(at(0)),
    call(libc::SYS_renameat, Effect::Move, at(2)).from(at(0)),
    call(libc::SYS_renameat2, Effect::Move, at(2)).from(at(0)),
    call(libc::SYS_unlinkat, Effect::Remove, at(0)),
    call(libc::SYS_fchmod, Effect::Mode, DESCRIPTOR),
    call(libc::SYS_fchmodat, Effect::Mode, at(0)),
    call(FCHMODAT2, Effect::Mode, at(0)),
];

#[cfg(target_arch = "x86_64")]
const OLDER: [Signature; 10] = [
    call(libc::SYS_open, Effect::Content, plain(0)).with_flags(1),
    call(libc::SYS_creat, Effect::Content, plain(0)),
    call(libc::SYS_mkdir, Effect::Create, plain(0)),
    call(libc::SYS_mknod, Effect::Create, plain(0)),
    call(libc::SYS_symlink, Effect::Create, plain(1)),
    call(libc::SYS_link, Effect::Link, plain(1)).from(plain(0)),
    call(libc::SYS_rename, Effect::Move, plain(1)).from(plain(0)),
    call(libc::SYS_unlink, Effect::Remove, plain(0)),
    call(libc::SYS_rmdir, Effect::Remove, plain(0)),
    call(libc::SYS_chmod, Effect::Mode, plain(0)),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: [Signature; 0] = [];

fn signatures() -> impl Iterator<Item = Signature> {
    EVERYWHERE.into_iter().chain(OLDER)
}

pub(super) fn numbers() -> impl Iterator<Item = i64> {
    signatures().map(|signature| signature.number)
}

pub(super) fn signature(number: i64) -> Option<Signature> {
    signatures().find(|signature| signature.number == number)
}

pub(super) fn opens_for_writing(flags: u64) -> bool {
    WRITING.iter().any(|flag| flags & *flag as u64 != 0)
}

/// A filter that passes these calls, and `connect`, to its listener.
pub(super) fn filter() -> io::Result<BpfProgram> {
    let mut program = compile().map_err(io::Error::other)?;
    // The library has no action for a listener, so one that it has stands in.
    let stand_in = u32::from(SeccompAction::Trace(0));
    let returns = (libc::BPF_RET | libc::BPF_K) as u16;
    for step in &mut program {
        if step.code == returns && step.k == stand_in {
            step.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    Ok(program)
}

fn compile() -> Result<BpfProgram, BackendError> {
    let mut calls = BTreeMap::from([(libc::SYS_connect, Vec::new())]);
    for Signature { number, flags, .. } in signatures() {
        let rules = flags.into_iter().flat_map(|argument| {
            WRITING.map(|flag| rule(argument, MaskedEq(flag as u64), &[flag]))
        });
        calls.insert(number, rules.collect::<Result<_, _>>()?);
    }
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(
        calls,
        SeccompAction::Allow,
        SeccompAction::Trace(0),
        architecture,
    )?
    .try_into()
}

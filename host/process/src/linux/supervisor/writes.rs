//! The calls by which a command changes a path, and what their arguments mean.

use std::ffi::c_int;

use seccompiler::BackendError;

use crate::activity::Effect;
use crate::linux::calls::{Calls, has_bit, rule};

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
    pub(super) flags: Option<u8>,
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

pub(super) fn signature(number: i64) -> Option<Signature> {
    signatures().find(|signature| signature.number == number)
}

pub(super) fn opens_for_writing(flags: u64) -> bool {
    WRITING.iter().any(|flag| flags & *flag as u64 != 0)
}

pub(super) fn calls() -> Result<Calls, BackendError> {
    let rules = |Signature { number, flags, .. }| {
        let each = flags
            .into_iter()
            .flat_map(|at| WRITING.map(|flag| rule(&[has_bit(at, flag)])));
        Ok((number, each.collect::<Result<_, _>>()?))
    };
    signatures().map(rules).collect()
}

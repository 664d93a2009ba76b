//! The calls that name a path, and what their arguments mean.

use std::ffi::c_int;

use seccompiler::{BackendError, SeccompCmpOp};

use crate::activity::Effect;
use crate::linux::calls::{Calls, has_bit, rule};
use crate::linux::charge::{Charge, Reads};
use crate::linux::means::Means;

/// Linux has had it since 6.6, under this number on every architecture.
const FCHMODAT2: i64 = 452;
pub(super) const WRITING: [c_int; 4] = [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    not(target_arch = "x86_64"),
    expect(dead_code, reason = "only x86-64 has the older calls")
)]
pub(super) enum Act {
    Open,
    /// Its flags are in memory, where the filter cannot look.
    OpenHow,
    Creat,
    Truncate,
    MakeFolder,
    MakeNode,
    Symlink,
    Link,
    Rename,
    Unlink,
    RemoveFolder,
    Mode,
    /// With the nanoseconds in a unit of the fractions that it gives, if it gives any.
    Times(Option<i64>),
    Owner,
    SetAttribute,
    RemoveAttribute,
    Stat,
    Statx,
}

impl Act {
    /// What the witness is told.
    pub(super) fn effect(self) -> Effect {
        match self {
            Self::Open | Self::OpenHow | Self::Creat | Self::Truncate => Effect::Content,
            Self::MakeFolder | Self::MakeNode | Self::Symlink => Effect::Create,
            Self::Link => Effect::Link,
            Self::Rename => Effect::Move,
            Self::Unlink | Self::RemoveFolder => Effect::Remove,
            Self::Mode => Effect::Mode,
            _ => Effect::None,
        }
    }

    /// Landlock has no say in these.
    pub(super) fn changes_attributes(self) -> bool {
        matches!(
            self,
            Self::Mode | Self::Times(_) | Self::Owner | Self::SetAttribute | Self::RemoveAttribute
        )
    }

    pub(super) fn only_looks(self) -> bool {
        matches!(self, Self::Stat | Self::Statx)
    }
}

/// The arguments that name one path.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    /// The descriptor from which it starts. Without one, that is the working folder.
    pub(super) folder: Option<usize>,
    /// Without one, the descriptor itself is meant.
    pub(super) path: Option<usize>,
    /// Whether a link at its end is followed, unless a flag says otherwise.
    pub(super) follows: bool,
    /// The argument with the `AT_` flags that apply to it.
    pub(super) options: Option<usize>,
}

impl Operand {
    const fn followed(mut self) -> Self {
        self.follows = true;
        self
    }

    const fn with_options(mut self, argument: usize) -> Self {
        self.options = Some(argument);
        self
    }
}

const DESCRIPTOR: Operand = Operand {
    folder: Some(0),
    path: None,
    follows: true,
    options: None,
};

const fn plain(path: usize) -> Operand {
    Operand {
        folder: None,
        path: Some(path),
        follows: false,
        options: None,
    }
}

const fn at(folder: usize) -> Operand {
    Operand {
        folder: Some(folder),
        ..plain(folder + 1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Signature {
    number: i64,
    pub(super) act: Act,
    pub(super) target: Operand,
    /// What is moved or linked.
    pub(super) source: Option<Operand>,
}

const fn call(number: i64, act: Act, target: Operand) -> Signature {
    Signature {
        number,
        act,
        target,
        source: None,
    }
}

impl Signature {
    const fn from(mut self, source: Operand) -> Self {
        self.source = Some(source);
        self
    }

    /// The first argument after the target.
    pub(super) fn rest(self) -> usize {
        self.target.path.unwrap_or(0) + 1
    }
}

const PATH: Operand = plain(0).followed();
const PATH_AT: Operand = at(0).followed();

#[rustfmt::skip]
const EVERYWHERE: [Signature; 24] = [
    call(libc::SYS_openat, Act::Open, PATH_AT),
    call(libc::SYS_openat2, Act::OpenHow, PATH_AT),
    call(libc::SYS_truncate, Act::Truncate, PATH),
    call(libc::SYS_mkdirat, Act::MakeFolder, at(0)),
    call(libc::SYS_mknodat, Act::MakeNode, at(0)),
    call(libc::SYS_symlinkat, Act::Symlink, at(1)),
    call(libc::SYS_linkat, Act::Link, at(2)).from(at(0).with_options(4)),
    call(libc::SYS_renameat, Act::Rename, at(2)).from(at(0)),
    call(libc::SYS_renameat2, Act::Rename, at(2)).from(at(0)),
    call(libc::SYS_unlinkat, Act::Unlink, at(0)),
    call(libc::SYS_fchmod, Act::Mode, DESCRIPTOR),
    call(libc::SYS_fchmodat, Act::Mode, PATH_AT),
    call(FCHMODAT2, Act::Mode, PATH_AT.with_options(3)),
    call(libc::SYS_utimensat, Act::Times(Some(1)), PATH_AT.with_options(3)),
    call(libc::SYS_fchown, Act::Owner, DESCRIPTOR),
    call(libc::SYS_fchownat, Act::Owner, PATH_AT.with_options(4)),
    call(libc::SYS_setxattr, Act::SetAttribute, PATH),
    call(libc::SYS_lsetxattr, Act::SetAttribute, plain(0)),
    call(libc::SYS_fsetxattr, Act::SetAttribute, DESCRIPTOR),
    call(libc::SYS_removexattr, Act::RemoveAttribute, PATH),
    call(libc::SYS_lremovexattr, Act::RemoveAttribute, plain(0)),
    call(libc::SYS_fremovexattr, Act::RemoveAttribute, DESCRIPTOR),
    call(libc::SYS_newfstatat, Act::Stat, PATH_AT.with_options(3)),
    call(libc::SYS_statx, Act::Statx, PATH_AT.with_options(2)),
];

#[cfg(target_arch = "x86_64")]
const OLDER: [Signature; 17] = [
    call(libc::SYS_open, Act::Open, PATH),
    call(libc::SYS_creat, Act::Creat, PATH),
    call(libc::SYS_mkdir, Act::MakeFolder, plain(0)),
    call(libc::SYS_mknod, Act::MakeNode, plain(0)),
    call(libc::SYS_symlink, Act::Symlink, plain(1)),
    call(libc::SYS_link, Act::Link, plain(1)).from(plain(0)),
    call(libc::SYS_rename, Act::Rename, plain(1)).from(plain(0)),
    call(libc::SYS_unlink, Act::Unlink, plain(0)),
    call(libc::SYS_rmdir, Act::RemoveFolder, plain(0)),
    call(libc::SYS_chmod, Act::Mode, PATH),
    call(libc::SYS_utime, Act::Times(None), PATH),
    call(libc::SYS_utimes, Act::Times(Some(1000)), PATH),
    call(libc::SYS_futimesat, Act::Times(Some(1000)), PATH_AT),
    call(libc::SYS_chown, Act::Owner, PATH),
    call(libc::SYS_lchown, Act::Owner, plain(0)),
    call(libc::SYS_stat, Act::Stat, PATH),
    call(libc::SYS_lstat, Act::Stat, plain(0)),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: [Signature; 0] = [];

fn signatures() -> impl Iterator<Item = &'static Signature> {
    EVERYWHERE.iter().chain(&OLDER)
}

pub(super) fn signature(number: i64) -> Option<Signature> {
    signatures().find(|one| one.number == number).copied()
}

pub(super) fn calls(means: Means, charge: &Charge) -> Result<Calls, BackendError> {
    let lacks = |argument: usize, bits: c_int| {
        let mask = SeccompCmpOp::MaskedEq(bits.cast_unsigned().into());
        rule(&[(argument as u8, mask, 0)])
    };
    let mut calls = Calls::new();
    for signature in signatures() {
        let (act, flags) = (signature.act, signature.rest());
        let rules: Vec<_> = match act {
            Act::Open => {
                // With either flag, no file's content can be reached.
                let reading = (charge.reads != Reads::Unseen)
                    .then(|| lacks(flags, libc::O_PATH | libc::O_DIRECTORY));
                let writing = WRITING.map(|flag| rule(&[has_bit(flags as u8, flag)]));
                writing.into_iter().chain(reading).collect()
            }
            _ if act.only_looks() && charge.describes_stand_ins => {
                (signature.target.options.iter())
                    .map(|options| lacks(*options, libc::AT_EMPTY_PATH))
                    .collect()
            }
            _ if act.effect() != Effect::None => Vec::new(),
            _ if act.changes_attributes() && means.stands_in_for_namespaces() => Vec::new(),
            _ => continue,
        };
        let rules = rules.into_iter().collect::<Result<_, _>>()?;
        calls.insert(signature.number, rules);
    }
    Ok(calls)
}

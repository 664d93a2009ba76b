//! Confinement on Linux: Landlock and seccomp always, namespaces where they can be had.

mod calls;
mod ceilings;
mod cell;
mod census;
mod changes;
mod charge;
mod files;
mod keeper;
mod lease;
mod means;
mod mirror;
mod mounts;
mod namespaces;
mod supervisor;
mod vfork;

use std::os::fd::BorrowedFd;

use rustix::thread::{CapabilitySet, CapabilitySets};

pub(crate) use self::cell::Cell;
pub(crate) use self::changes::Changes;
pub(crate) use self::lease::is_open_for_writing;
use self::means::Means;
use self::namespaces::Namespaces;
use self::vfork::{Failure, Step, last_errno};
use crate::status::Mechanisms;

/// Finds out what this kernel lets this user do.
pub(crate) fn probe() -> Mechanisms {
    let seccomp = calls::filters(Means::default())
        .is_ok_and(|filters| vfork::run_helper(0, || apply_filter(&filters[0])).is_ok());
    let namespaces = Namespaces::probe();
    Mechanisms {
        landlock: files::landlock_version(),
        seccomp,
        supervisor: seccomp && supervisor::probe(),
        namespaces: namespaces.is_ok(),
        namespaces_error: namespaces.err().map(|error| error.to_string()),
        seatbelt: false,
    }
}

/// A session of its own has no controlling terminal, and is one group to signal.
fn leave_terminal([input, output, errors]: [BorrowedFd<'_>; 3]) -> Result<(), Failure> {
    rustix::process::setsid()
        // This succeeds only on a pseudo-terminal that was made for it.
        .map(|_| _ = rustix::process::ioctl_tiocsctty(input))
        .and_then(|()| rustix::stdio::dup2_stdin(input))
        .and_then(|()| rustix::stdio::dup2_stdout(output))
        .and_then(|()| rustix::stdio::dup2_stderr(errors))
        .step("leave the terminal")
}

/// Root would otherwise get its capabilities back from `execve`, and undo the mounts.
fn drop_capabilities() -> Result<(), Failure> {
    // This fails past the last capability, and for a user who has none to begin with.
    let _ = (0..u64::BITS).try_for_each(|bit| {
        let capability = CapabilitySet::from_bits_retain(1 << bit);
        rustix::thread::remove_capability_from_bounding_set(capability)
    });
    let none = CapabilitySets {
        effective: CapabilitySet::empty(),
        permitted: CapabilitySet::empty(),
        inheritable: CapabilitySet::empty(),
    };
    rustix::thread::set_capabilities(None, none)
        .and_then(|()| rustix::thread::set_no_new_privs(true))
        .step("drop capabilities")
}

fn apply_filter(filter: &seccompiler::BpfProgram) -> Result<(), Failure> {
    seccompiler::apply_filter(filter)
        .map_err(|_| last_errno())
        .step("apply the seccomp filter")
}

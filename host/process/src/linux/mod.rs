//! Confinement on Linux: Landlock and seccomp always, namespaces where they can be had.

mod calls;
mod changes;
mod files;
mod lease;
mod listener;
mod mirror;
mod mounts;
mod namespaces;
mod resolve;
mod vfork;
mod watched_calls;

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use rustix::process::Pid;
use rustix::thread::{CapabilitySet, CapabilitySets};

pub(crate) use self::changes::Changes;
pub(crate) use self::lease::is_open_for_writing;
use self::listener::Handover;
pub(crate) use self::namespaces::Namespaces;
use self::vfork::{Failure, Image, Stack, Step, c_string, last_errno, reap};
use crate::launch::Launch;
use crate::status::{Mechanisms, UNIX_SOCKETS_VERSION};
use crate::view::View;
use crate::witness::Witness;

/// Finds out what this kernel lets this user do.
pub(crate) fn probe() -> Mechanisms {
    let contained = calls::ContainedSockets {
        internet: false,
        unix: false,
    };
    let seccomp = calls::filter(contained)
        .is_ok_and(|filter| vfork::run_helper(0, || apply_filter(&filter)).is_ok());
    let namespaces = Namespaces::probe();
    Mechanisms {
        landlock: files::landlock_version(),
        seccomp,
        namespaces: namespaces.is_ok(),
        namespaces_error: namespaces.err().map(|error| error.to_string()),
        seatbelt: false,
    }
}

/// Starts a program that sees `view`, in `namespaces` if there are any.
pub(crate) fn start(
    launch: Launch,
    view: &View,
    namespaces: Option<&Namespaces>,
    witness: Option<Witness>,
) -> io::Result<Pid> {
    let (mounts, files) = match namespaces {
        Some(namespaces) => (
            Some(mounts::Mounts::new(view, &mut namespaces.mirror.lock())?),
            files::FileRules::with_mounts(view)?,
        ),
        None => (None, files::FileRules::alone(view)?),
    };
    let filter = calls::filter(calls::ContainedSockets {
        internet: namespaces.is_some(),
        unix: files::landlock_version() >= Some(UNIX_SOCKETS_VERSION),
    })?;
    let one_group = namespaces
        .is_none()
        .then(calls::one_group_filter)
        .transpose()?;
    let handover = witness.as_ref().map(|_| Handover::new()).transpose()?;
    let image = image(&launch)?;
    let folder = c_string(&launch.folder)?;
    let body = || {
        leave_terminal(launch.stdio.each_ref().map(AsFd::as_fd))?;
        if let Some(mounts) = &mounts {
            mounts.apply()?;
        }
        rustix::process::chdir(folder.as_c_str()).step("enter the working folder")?;
        files.apply()?;
        drop_capabilities()?;
        apply_filter(&filter)?;
        one_group.iter().try_for_each(apply_filter)?;
        handover.iter().try_for_each(Handover::install)?;
        image.execute(None)
    };
    let pid = match namespaces {
        Some(namespaces) => namespaces.start(body)?,
        None => {
            let (pid, outcome) = Stack::new().run(0, body)?;
            outcome.inspect_err(|_| reap(pid))?;
            pid
        }
    };
    if let Some((handover, witness)) = handover.zip(witness) {
        handover.attend(witness).inspect_err(|_| {
            let _ = rustix::process::kill_process_group(pid, rustix::process::Signal::KILL);
            reap(pid);
        })?;
    }
    Ok(pid)
}

fn image(launch: &Launch) -> io::Result<Image> {
    let arguments = [launch.program.as_os_str()]
        .into_iter()
        .chain(launch.arguments.iter().map(OsString::as_os_str));
    let variables = launch
        .environment
        .iter()
        .map(|(name, value)| c_string([name.as_os_str(), value.as_os_str()].join("=".as_ref())));
    Ok(Image::new(
        c_string(&launch.program)?,
        arguments.map(c_string).collect::<io::Result<_>>()?,
        variables.collect::<io::Result<_>>()?,
    ))
}

/// A session of its own has no controlling terminal, and is one group to signal.
fn leave_terminal([input, output, errors]: [BorrowedFd<'_>; 3]) -> Result<(), Failure> {
    rustix::process::setsid()
        .and_then(|_| rustix::stdio::dup2_stdin(input))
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

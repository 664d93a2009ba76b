//! Answers the calls that seccomp holds up for the host.
//!
//! A call that is let go ahead reads its memory again, where a second thread may have changed it.
//! So whatever rests on an address or a path is done here, on our copy, and only what the kernel
//! confines by itself, or what is decided by plain numbers, goes ahead.

mod address;
mod attributes;
mod call;
mod devices;
mod entries;
mod family;
mod files;
mod handover;
mod listeners;
mod opens;
mod processes;
mod request;
mod resolve;
mod signals;
mod signatures;
mod sockets;
mod stand_ins;

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::io::Errno;
use seccompiler::{BackendError, BpfProgram, SeccompAction};

use self::call::{Answer, Call};
pub(super) use self::family::Family;
pub(super) use self::handover::{ChildEnd, Handover, probe};
use self::resolve::Root;
use super::calls::{self, Calls};
use super::charge::Charge;
use super::means::Means;
use crate::view::View;
use crate::witness::Witness;

/// Serves one command, until the last of its processes has ended.
pub(super) struct Supervisor {
    pub(super) means: Means,
    pub(super) family: Arc<Family>,
    pub(super) view: Arc<View>,
    pub(super) charge: Charge,
    pub(super) root: Root,
    pub(super) witness: Option<Witness>,
}

impl Supervisor {
    pub(super) fn attend(self, listener: OwnedFd) -> io::Result<()> {
        let calls = Call::all(listener);
        std::thread::Builder::new().spawn(move || {
            // If we cannot become as weak as the command, its calls fail for want of an answer.
            if self.means.stands_in_for_namespaces() && suspend_capabilities().is_err() {
                return;
            }
            for call in calls {
                let answer = self.answer(&call);
                call.reply(answer);
            }
            self.family.release_closed_sockets();
        })?;
        Ok(())
    }

    fn answer(&self, call: &Call) -> Result<Answer, Errno> {
        match call.number {
            libc::SYS_socket => self.socket(call),
            libc::SYS_bind => self.bind(call),
            libc::SYS_listen => self.listen(call),
            libc::SYS_connect => self.connect(call),
            number => match signatures::signature(number) {
                Some(signature) => self.use_path(call, signature),
                None => self.signal(call),
            },
        }
    }
}

/// Root would otherwise open for a command what the file's mode denies it. This holds for one thread.
fn suspend_capabilities() -> Result<(), Errno> {
    let mut sets = rustix::thread::capabilities(None)?;
    sets.effective = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(None, sets)
}

/// The filter that passes calls to its listener.
fn filter(means: Means, charge: &Charge) -> Result<BpfProgram, BackendError> {
    let mut held = Calls::from([(libc::SYS_connect, Vec::new())]);
    held.extend(signatures::calls(means, charge)?);
    if means.stands_in_for_namespaces() {
        held.extend(sockets::calls()?);
        held.extend(signals::calls(means)?);
    }
    // The library has no action for a listener, so one that it has stands in.
    let mut program = calls::program(held, SeccompAction::Trace(0))?;
    let (returns, stand_in) = (
        (libc::BPF_RET | libc::BPF_K) as u16,
        u32::from(SeccompAction::Trace(0)),
    );
    for step in &mut program {
        if step.code == returns && step.k == stand_in {
            step.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    Ok(program)
}

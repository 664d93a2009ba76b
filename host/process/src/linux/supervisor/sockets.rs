//! Makes a command's connections for it, to its own servers and to what it was granted.
#![expect(
    unsafe_code,
    reason = "a socket is made from the command's own numbers"
)]

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::sync::Arc;

use pinfold_policy::Act;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::net::sockopt;
use rustix::process::{PidfdFlags, PidfdGetfdFlags};
use seccompiler::BackendError;
use seccompiler::SeccompCmpOp::Ne;

use super::Supervisor;
use super::address::{Address, Destination};
use super::call::{Answer, Call};
use super::family::{Fresh, descriptor_inode};
use crate::linux::calls::{Calls, SOCKET_KIND_MASK, rule};
use crate::linux::census::Status;
use crate::linux::vfork::checked;
use crate::view::Access;

/// A command must not use up the host's descriptors or threads.
const MOST_FRESH: usize = 256;

/// The calls that must come here when the loopback is the user's.
pub(super) fn calls() -> Result<Calls, BackendError> {
    Ok([
        (libc::SYS_socket, vec![rule(&[(0, Ne, libc::AF_NETLINK)])?]),
        (libc::SYS_bind, Vec::new()),
        (libc::SYS_listen, Vec::new()),
    ]
    .into())
}

impl Supervisor {
    /// Makes the socket here, since a container does not let us take a copy of the command's.
    pub(super) fn socket(&self, call: &Call) -> Result<Answer, Errno> {
        let [family, kind, protocol] = [0, 1, 2].map(|index| call.number_at(index));
        let is_datagram = match (family, kind & SOCKET_KIND_MASK, protocol) {
            (libc::AF_UNIX, ..) => false,
            (_, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) => false,
            (_, libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => true,
            _ => return Err(Errno::PROTONOSUPPORT),
        };
        if self.family.fresh.lock().len() >= MOST_FRESH / 2 {
            self.family.release_closed_sockets();
        }
        let mut fresh = self.family.fresh.lock();
        if fresh.len() >= MOST_FRESH {
            return Err(Errno::NFILE);
        }
        // SAFETY: this takes only numbers.
        let number = unsafe { libc::socket(family, kind | libc::SOCK_CLOEXEC, protocol) };
        // SAFETY: the kernel has just given us this descriptor.
        let socket = checked(number).map(|()| unsafe { OwnedFd::from_raw_fd(number) })?;
        if family != libc::AF_UNIX {
            tie_to_loopback(&socket)?;
        }
        if is_datagram {
            // Each datagram can name its own address, so none may be sent. Programs still need such
            // a socket to list interfaces. The kernel shuts it, and says that it is not connected.
            let _ = rustix::net::shutdown(&socket, rustix::net::Shutdown::Write);
        }
        let inode = rustix::fs::fstat(&socket)?.st_ino;
        let holder = (
            call.process,
            call.give(&socket, kind & libc::SOCK_CLOEXEC != 0)?,
        );
        if !is_datagram {
            let socket = Arc::new(socket);
            fresh.insert(inode, Fresh { socket, holder });
        }
        Ok(Answer::Given)
    }

    /// Any address will do, as the socket is tied to the loopback. Landlock keeps a path to the
    /// writable folders, but knows nothing of their holes.
    pub(super) fn bind(&self, call: &Call) -> Result<Answer, Errno> {
        self.family.release_closed_sockets();
        if let Some(Destination::Path(path)) = Address::of(call)?.destination() {
            let real = (self.root).resolve(call.process, libc::AT_FDCWD, path, false)?;
            if self.view.access(&self.charge.respell(real)) < Access::Write {
                return Err(Errno::ROFS);
            }
        }
        Ok(Answer::GoAhead)
    }

    pub(super) fn listen(&self, call: &Call) -> Result<Answer, Errno> {
        let inode = descriptor_inode(call.process, call.number_at(0)).ok_or(Errno::NOTSOCK)?;
        let mut listeners = self.family.listeners.lock();
        let Some(socket) = self.fresh(inode) else {
            return listeners
                .has_socket(inode)
                .then_some(Answer::Done)
                .ok_or(Errno::INVAL);
        };
        // With this option it could share a port with a server of the user's, and so reach that.
        let is_first =
            listeners.is_new_ground(socket.as_fd())? && sockopt::socket_reuseport(&*socket)?;
        if is_first {
            sockopt::set_socket_reuseport(&*socket, false)?;
        }
        let listened = rustix::net::listen(&*socket, call.number_at(1));
        if is_first {
            sockopt::set_socket_reuseport(&*socket, true)?;
        }
        listened?;
        listeners.add(socket.as_fd())?;
        self.family.fresh.lock().remove(&inode);
        Ok(Answer::Done)
    }

    pub(super) fn connect(&self, call: &Call) -> Result<Answer, Errno> {
        let address = Address::of(call);
        if self.means.has_namespaces
            && let Some(witness) = &self.witness
            && let Ok(Some(Destination::Internet(wanted))) =
                address.as_ref().map(Address::destination)
            && wanted.ip().is_loopback()
        {
            witness.hears_of_port(Some(call.process), wanted.port());
        }
        if !self.means.supervises_connections() {
            return Ok(Answer::GoAhead);
        }
        let socket = self.socket_of(call)?;
        let (address, target) = self.admit(call, &socket, address?)?;
        call.is_waiting()?;
        let may_block = !rustix::fs::fcntl_getfl(&*socket)?.contains(OFlags::NONBLOCK);
        let inode = rustix::fs::fstat(&*socket)?.st_ino;
        let (family, call) = (self.family.clone(), call.clone());
        let connect = move || {
            let mut outcome = address.connect(&socket);
            // A refusal on the loopback has come by now, and once we let go no later call could get it.
            if outcome == Err(Errno::INPROGRESS) && has_failed(&socket) {
                outcome = address.connect(&socket);
            }
            if matches!(outcome, Ok(()) | Err(Errno::INPROGRESS)) {
                family.fresh.lock().remove(&inode);
            }
            // First, or the peer would not see the command close it.
            drop((socket, target));
            call.reply(outcome.map(|()| Answer::Done));
        };
        match may_block {
            true => drop(
                std::thread::Builder::new()
                    .spawn(connect)
                    .map_err(|_| Errno::AGAIN)?,
            ),
            false => connect(),
        }
        Ok(Answer::Given)
    }

    /// The address to connect to, and the file that it leads through.
    fn admit(
        &self,
        call: &Call,
        socket: &OwnedFd,
        address: Address,
    ) -> Result<(Address, Option<OwnedFd>), Errno> {
        match address.destination().ok_or(Errno::AFNOSUPPORT)? {
            Destination::Path(path) => {
                let real = self
                    .root
                    .resolve(call.process, libc::AT_FDCWD, path, true)?;
                let file = self.root.open(&real, OFlags::PATH)?;
                if self.view.access(&real) < Access::Write && !self.view.is_covered(&real) {
                    return Err(Errno::ACCESS);
                }
                return Ok((Address::through(&file), Some(file)));
            }
            _ if self.means.has_namespaces => {}
            Destination::Internet(wanted) if !wanted.ip().is_loopback() => {
                return Err(Errno::NETUNREACH);
            }
            Destination::Internet(wanted) => {
                if self.family.listeners.lock().take(wanted) {
                    return Ok((Address::exactly(wanted, &address), None));
                }
                if self.is_granted(wanted) {
                    let diverted = self.family.diverted.lock().get(&wanted.port()).copied();
                    let target = diverted.map_or(wanted, |port| (Ipv4Addr::LOCALHOST, port).into());
                    return Ok((Address::exactly(target, &address), None));
                }
                (self.witness.iter())
                    .for_each(|witness| witness.hears_of_port(None, wanted.port()));
                return Err(Errno::CONNREFUSED);
            }
            Destination::Abstract(name) => {
                let kind = sockopt::socket_type(socket)?;
                if !self.family.listeners.lock().have_name(kind, name) {
                    return Err(Errno::CONNREFUSED);
                }
            }
            Destination::Nowhere => {}
        }
        Ok((address, None))
    }

    fn is_granted(&self, wanted: SocketAddr) -> bool {
        let (policy, principal) = (&self.family.policy, &self.family.principal);
        let literal = match wanted.ip() {
            IpAddr::V4(host) => host.to_string(),
            IpAddr::V6(host) => format!("[{host}]"),
        };
        ["localhost", &literal].into_iter().any(|host| {
            let act = Act::Connect {
                host,
                port: wanted.port(),
                address: Some(wanted.ip()),
            };
            policy.allows(principal, act) && policy.check(principal, act).is_ok()
        })
    }

    fn socket_of(&self, call: &Call) -> Result<Arc<OwnedFd>, Errno> {
        let number = call.number_at(0);
        if self.means.has_namespaces {
            let leader = Status::of(call.process)
                .related("Tgid")
                .ok_or(Errno::SRCH)?;
            let process = rustix::process::pidfd_open(leader, PidfdFlags::empty())?;
            return rustix::process::pidfd_getfd(process, number, PidfdGetfdFlags::empty())
                .map(Arc::new);
        }
        let inode = descriptor_inode(call.process, number).ok_or(Errno::NOTSOCK)?;
        self.fresh(inode).ok_or_else(|| {
            let (path, mut name) = (
                format!("/proc/{}/fd/{number}", call.process.as_raw_pid()),
                [0; 32],
            );
            let _ = rustix::fs::getxattr(path, "system.sockprotoname", &mut name);
            if name.starts_with(b"UDP") {
                Errno::NETUNREACH
            } else {
                Errno::ISCONN
            }
        })
    }

    fn fresh(&self, inode: u64) -> Option<Arc<OwnedFd>> {
        Some(self.family.fresh.lock().get(&inode)?.socket.clone())
    }
}

fn has_failed(socket: &OwnedFd) -> bool {
    let mut events = [PollFd::new(socket, PollFlags::empty())];
    poll(&mut events, Some(&Timespec::default())).is_ok()
        && events[0].revents().contains(PollFlags::ERR)
}

/// Nothing reaches it from another machine, or leaves it for one. Undoing this takes a capability.
fn tie_to_loopback(socket: &OwnedFd) -> Result<(), Errno> {
    let (level, option, name) = (libc::SOL_SOCKET, libc::SO_BINDTODEVICE, c"lo");
    // SAFETY: the kernel only reads the name, whose length it is told.
    checked(unsafe { libc::setsockopt(socket.as_raw_fd(), level, option, name.as_ptr().cast(), 3) })
}

//! The sockets on which a principal's own processes listen, on a loopback that they share with the user.
//!
//! A copy of each would keep it open. An epoll set does not, and forgets a socket when it is closed.

use std::collections::{HashMap, HashSet};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};

use rustix::event::{Timespec, epoll};
use rustix::io::Errno;
use rustix::net::{SocketAddrUnix, SocketType, sockopt};

#[derive(Debug, PartialEq)]
enum Place {
    /// One address, or for a socket that takes both families, the wildcard of each.
    Internet(Vec<SocketAddr>),
    /// Each type of socket has names of its own.
    Abstract(SocketType, Vec<u8>),
    /// The view decides who connects there.
    Path,
}

impl Place {
    fn of(socket: BorrowedFd<'_>) -> Result<Self, Errno> {
        let name = rustix::net::getsockname(socket)?;
        let Ok(address) = SocketAddr::try_from(name.clone()) else {
            let kind = sockopt::socket_type(socket)?;
            return Ok((SocketAddrUnix::try_from(name)?.abstract_name())
                .map_or(Self::Path, |name| Self::Abstract(kind, name.into())));
        };
        let takes_both = address.ip() == Ipv6Addr::UNSPECIFIED && !sockopt::ipv6_v6only(socket)?;
        let second = takes_both.then_some(Ipv4Addr::UNSPECIFIED.into());
        let hosts = [address.ip().to_canonical()].into_iter().chain(second);
        let addresses = hosts.map(|host| (host, address.port()).into());
        Ok(Self::Internet(addresses.collect()))
    }
}

#[derive(Debug)]
pub(super) struct Listeners {
    watched: OwnedFd,
    /// By their inodes.
    places: HashMap<u64, Place>,
}

impl Listeners {
    pub(super) fn new() -> Result<Self, Errno> {
        Ok(Self {
            watched: epoll::create(epoll::CreateFlags::CLOEXEC)?,
            places: HashMap::new(),
        })
    }

    pub(super) fn add(&mut self, socket: BorrowedFd<'_>) -> Result<(), Errno> {
        self.forget_closed();
        let place = Place::of(socket)?;
        let inode = rustix::fs::fstat(socket)?.st_ino;
        let id = epoll::EventData::new_u64(inode);
        epoll::add(&self.watched, socket, id, epoll::EventFlags::RDHUP)?;
        self.places.insert(inode, place);
        Ok(())
    }

    pub(super) fn has_socket(&self, inode: u64) -> bool {
        self.places.contains_key(&inode)
    }

    /// Whether a connection to `wanted` comes to one of them.
    pub(super) fn take(&mut self, wanted: SocketAddr) -> bool {
        self.forget_closed();
        let covers = |own: &SocketAddr| {
            own.port() == wanted.port()
                && own.is_ipv4() == wanted.is_ipv4()
                && (own.ip() == wanted.ip() || own.ip().is_unspecified())
        };
        (self.places.values())
            .any(|place| matches!(place, Place::Internet(own) if own.iter().any(covers)))
    }

    /// Whether a socket would take connections that none of them takes now.
    pub(super) fn is_new_ground(&mut self, socket: BorrowedFd<'_>) -> Result<bool, Errno> {
        Ok(match Place::of(socket)? {
            Place::Internet(addresses) => !addresses.into_iter().all(|one| self.take(one)),
            Place::Abstract(..) | Place::Path => false,
        })
    }

    pub(super) fn have_name(&mut self, kind: SocketType, name: &[u8]) -> bool {
        self.forget_closed();
        let wanted = Place::Abstract(kind, name.into());
        self.places.values().any(|place| *place == wanted)
    }

    fn forget_closed(&mut self) {
        let listing =
            std::fs::read_to_string(format!("/proc/self/fdinfo/{}", self.watched.as_raw_fd()));
        let listing = listing.unwrap_or_default();
        let ids = listing
            .split("data:")
            .skip(1)
            .filter_map(|rest| rest.split_whitespace().next());
        let mut open: HashSet<_> = ids
            .filter_map(|id| u64::from_str_radix(id, 16).ok())
            .collect();
        // One that was shut down is still open, and has left its port to anyone.
        let mut events = vec![MaybeUninit::uninit(); open.len() + 1];
        match epoll::wait(&self.watched, &mut events[..], Some(&Timespec::default())) {
            Ok((stopped, _)) => stopped
                .iter()
                .for_each(|event| _ = open.remove(&event.data.u64())),
            Err(_) => open.clear(),
        }
        self.places.retain(|inode, _| open.contains(inode));
    }
}

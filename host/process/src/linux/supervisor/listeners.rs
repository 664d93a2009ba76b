//! The sockets on which a principal's own processes listen, on a loopback that they share with the user.
//!
//! A copy of each would keep it open. An epoll set does not, and forgets a socket when it is closed.

use std::collections::{HashMap, HashSet};
use std::mem::MaybeUninit;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};

use rustix::event::{Timespec, epoll};
use rustix::io::Errno;
use rustix::net::SocketAddrUnix;

#[derive(Debug)]
enum Place {
    Internet {
        address: SocketAddr,
        takes_both: bool,
    },
    Abstract(Vec<u8>),
    /// The view decides who connects there.
    Path,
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
        let name = rustix::net::getsockname(socket)?;
        let place = match SocketAddr::try_from(name.clone()) {
            Ok(address) => Place::Internet {
                address,
                takes_both: rustix::net::sockopt::ipv6_v6only(socket) == Ok(false),
            },
            Err(_) => (SocketAddrUnix::try_from(name)?.abstract_name())
                .map_or(Place::Path, |name| Place::Abstract(name.into())),
        };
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
        let covers = |own: IpAddr, takes_both: bool| {
            own == wanted.ip()
                || own.is_unspecified() && (takes_both || own.is_ipv4() == wanted.is_ipv4())
        };
        self.places.values().any(|place| {
            matches!(place, Place::Internet { address, takes_both }
                if address.port() == wanted.port() && covers(address.ip().to_canonical(), *takes_both))
        })
    }

    pub(super) fn have_name(&mut self, wanted: &[u8]) -> bool {
        self.forget_closed();
        (self.places.values()).any(|place| matches!(place, Place::Abstract(name) if name == wanted))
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

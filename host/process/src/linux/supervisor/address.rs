//! The address that a command gave for a socket.
#![expect(
    unsafe_code,
    reason = "an address is passed on as the bytes that were judged"
)]

use std::ffi::{OsStr, c_int};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::io::Errno;

use super::call::Call;
use crate::linux::vfork::checked;

/// Our copy of the address that a command gave.
pub(super) struct Address(Vec<u8>);

pub(super) enum Destination<'a> {
    Internet(SocketAddr),
    Abstract(&'a [u8]),
    Path(&'a Path),
    /// Undoes an earlier `connect`.
    Nowhere,
}

impl Address {
    pub(super) fn of(call: &Call) -> Result<Self, Errno> {
        let length = usize::try_from(call.number_at(2)).ok();
        let length = length.filter(|length| *length <= size_of::<libc::sockaddr_storage>());
        let mut bytes = vec![0; length.ok_or(Errno::INVAL)?];
        call.read(call.arguments[1], &mut bytes)?;
        Ok(Self(bytes))
    }

    /// One that leads to an open file, whatever becomes of its name.
    pub(super) fn through(file: &OwnedFd) -> Self {
        let family = (libc::AF_UNIX as u16).to_ne_bytes();
        Self(
            [
                &family[..],
                format!("/proc/self/fd/{}", file.as_raw_fd()).as_bytes(),
            ]
            .concat(),
        )
    }

    pub(super) fn destination(&self) -> Option<Destination<'_>> {
        let (family, rest) = self.0.split_first_chunk::<2>()?;
        let internet = |host: IpAddr| {
            let port = u16::from_be_bytes(*rest.first_chunk()?);
            // To connect to "any address" is to connect to this machine.
            let host = match host.to_canonical() {
                IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
                IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
                host => host,
            };
            Some(Destination::Internet((host, port).into()))
        };
        match c_int::from(u16::from_ne_bytes(*family)) {
            libc::AF_UNSPEC => Some(Destination::Nowhere),
            libc::AF_INET => internet((*rest.get(2..)?.first_chunk::<4>()?).into()),
            libc::AF_INET6 => internet((*rest.get(6..)?.first_chunk::<16>()?).into()),
            libc::AF_UNIX => Some(match rest.split_first()? {
                (0, name) => Destination::Abstract(name),
                _ => Destination::Path(
                    OsStr::from_bytes(rest.split(|byte| *byte == 0).next()?).as_ref(),
                ),
            }),
            _ => None,
        }
    }

    /// `address` in the form of another. "Any address" would follow what the socket is bound to.
    pub(super) fn exactly(address: SocketAddr, like: &Self) -> Self {
        let mut bytes = like.0.clone();
        let is_short = bytes.starts_with(&(libc::AF_INET as u16).to_ne_bytes());
        bytes[2..4].copy_from_slice(&address.port().to_be_bytes());
        match address.ip() {
            IpAddr::V4(host) if is_short => bytes[4..8].copy_from_slice(&host.octets()),
            IpAddr::V4(host) => bytes[8..24].copy_from_slice(&host.to_ipv6_mapped().octets()),
            IpAddr::V6(host) => bytes[8..24].copy_from_slice(&host.octets()),
        }
        Self(bytes)
    }

    pub(super) fn connect(&self, socket: &OwnedFd) -> Result<(), Errno> {
        let length = self.0.len() as libc::socklen_t;
        // SAFETY: the kernel only reads the address, whose length it is told.
        checked(unsafe { libc::connect(socket.as_raw_fd(), self.0.as_ptr().cast(), length) })
    }
}

//! Confinement on macOS, by a Seatbelt profile. It has never been run there.

use std::ffi::OsString;
use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pinfold_policy::{Limit, Limits, Policy, Principal};
use rustix::process::Pid;

use crate::Mechanisms;
use crate::launch::{Launch, Process, Starter, Unconfined};
use crate::view::{Access, View};
use crate::witness::Witness;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
const BASE: &str = include_str!("seatbelt.sb");

pub(crate) fn probe() -> Mechanisms {
    Mechanisms {
        seatbelt: Path::new(SANDBOX_EXEC).exists(),
        ..Mechanisms::default()
    }
}

/// Nothing reports changed folders here, so each is looked at every time.
#[derive(Debug)]
pub(crate) enum Changes {}

impl Changes {
    pub(crate) fn new() -> Option<Self> {
        None
    }

    pub(crate) fn watch(&mut self, _: &Path) -> bool {
        match *self {}
    }

    pub(crate) fn forget(&mut self, _: &Path) {
        match *self {}
    }

    pub(crate) fn take(&mut self) -> Option<Vec<PathBuf>> {
        match *self {}
    }
}

/// There are no namespaces here: commands share the host's loopback, and may reach only the
/// proxy on it.
#[derive(Debug, Default)]
pub(crate) struct Cell {
    proxy_port: OnceLock<u16>,
}

impl Cell {
    pub(crate) fn new(
        _: &Arc<Policy>,
        _: &Principal,
        _: &Mechanisms,
        _: &Limits,
    ) -> io::Result<Self> {
        Ok(Self::bare())
    }

    pub(crate) fn bare() -> Self {
        Self::default()
    }

    pub(crate) fn closes_holes(&self) -> bool {
        true
    }

    pub(crate) fn has_network(&self) -> bool {
        true
    }

    pub(crate) fn has_own_loopback(&self) -> bool {
        false
    }

    pub(crate) fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let listener = TcpListener::bind(address)?;
        let _ = self.proxy_port.set(listener.local_addr()?.port());
        Ok(listener)
    }

    pub(crate) fn divert(&self, _: impl Iterator<Item = (u16, u16)>) {}

    pub(crate) fn own_ports(&self) -> Vec<u16> {
        Vec::new()
    }

    pub(crate) fn socket_for(&self, _: SocketAddr) -> io::Result<TcpStream> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn usage(&self, _: &[Pid]) -> Vec<(Limit, u64)> {
        Vec::new()
    }

    pub(crate) fn clear(&self) {}

    /// A process that has left its group cannot be found.
    pub(crate) fn is_occupied(&self) -> bool {
        false
    }

    pub(crate) fn take_opened(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    pub(crate) fn end(&self) {}

    pub(crate) fn start(
        &self,
        mut launch: Launch,
        view: &Arc<View>,
        witness: Option<Witness>,
    ) -> io::Result<Process> {
        witness.iter().for_each(Witness::lose_sight);
        let mut arguments = options(view, self.proxy_port.get().copied());
        arguments.push(std::mem::replace(&mut launch.program, SANDBOX_EXEC.into()).into());
        launch.arguments.splice(..0, arguments);
        Unconfined.start(launch)
    }
}

/// No call is seen here, so no file is known to be a command's.
pub(crate) fn is_open_for_writing(_: &Path) -> bool {
    false
}

/// The options of `sandbox-exec`. Paths go in as parameters, so no name can add to the profile.
fn options(view: &View, proxy_port: Option<u16>) -> Vec<OsString> {
    let mut options = Vec::new();
    let mut parameter = |path: &Path| {
        let name = format!("P{}", options.len());
        options.push([format!("-D{name}=").as_ref(), path.as_os_str()].join("".as_ref()));
        format!("(param \"{name}\")")
    };
    // The last rule that matches decides, and the view has parents first.
    let mut profile = BASE.to_owned();
    for (path, access) in view.rules() {
        let below = format!("(subpath {})", parameter(path));
        let verdict = |needed| if access >= needed { "allow" } else { "deny" };
        let (read, write) = (verdict(Access::Read), verdict(Access::Write));
        profile += &format!("({read} file-read-data file-read-xattr {below})\n");
        profile += &format!("({write} file-write* {below})\n");
    }
    for folder in view.pinned_folders() {
        profile += &format!("(deny file-write-unlink (literal {}))\n", parameter(folder));
    }
    if let Some(port) = proxy_port {
        profile += &format!("(allow network-outbound (remote tcp \"localhost:{port}\"))\n");
    }
    options.extend(["-p".into(), profile.into(), "--".into()]);
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_parameters_and_deeper_rules_come_later() {
        let view = View::of(&[("/w\")", Access::Write), ("/w\")/.git/hooks", Access::Read)]);
        let options = options(&view, Some(8080));
        assert_eq!(
            options[..3],
            ["-DP0=/w\")", "-DP1=/w\")/.git/hooks", "-DP2=/w\")/.git"]
        );
        assert_eq!(
            options[4].to_str().unwrap().strip_prefix(BASE).unwrap(),
            r#"(allow file-read-data file-read-xattr (subpath (param "P0")))
(allow file-write* (subpath (param "P0")))
(allow file-read-data file-read-xattr (subpath (param "P1")))
(deny file-write* (subpath (param "P1")))
(deny file-write-unlink (literal (param "P2")))
(allow network-outbound (remote tcp "localhost:8080"))
"#
        );
    }
}

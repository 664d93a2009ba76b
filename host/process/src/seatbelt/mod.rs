//! Confinement on macOS, by a Seatbelt profile. It has never been run there.

mod profile;
mod reach;
#[cfg(test)]
#[cfg(target_os = "macos")]
mod trials;
mod vacant;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use parking_lot::Mutex;
use pinfold_base::files::create_private_folder;
use pinfold_policy::{Limit, Limits, Policy, Principal};
use rustix::process::Pid;

use self::reach::Reach;
use crate::Mechanisms;
use crate::launch::{Launch, Process, Starter, Unconfined};
use crate::view::{Access, View};
use crate::witness::Witness;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
/// The user's files have a second path below this, which no rule of a view names.
const DATA_VOLUME: &str = "/System/Volumes/Data";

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

/// There are no namespaces here: commands share the host's loopback. A profile is fixed when its
/// command starts, so later ports and grants are for later commands.
#[derive(Debug, Default)]
pub(crate) struct Cell {
    /// The host's own helpers have none.
    owner: Option<(Arc<Policy>, Principal)>,
    /// Where the host listens for this principal.
    ports: Mutex<BTreeSet<u16>>,
    /// Those of them that last only as long as a grant.
    relays: Mutex<BTreeSet<u16>>,
    /// What Apple's tools keep for this session.
    caches: Mutex<BTreeSet<PathBuf>>,
}

impl Cell {
    pub(crate) fn new(
        policy: &Arc<Policy>,
        principal: &Principal,
        _: &Mechanisms,
        _: &Limits,
    ) -> io::Result<Self> {
        Ok(Self {
            owner: Some((policy.clone(), principal.clone())),
            ..Self::default()
        })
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
        self.ports.lock().insert(listener.local_addr()?.port());
        Ok(listener)
    }

    /// Seatbelt cannot send a connection elsewhere. This only learns which of these listeners have
    /// gone, since a server of the user's may get such a port next.
    pub(crate) fn divert(&self, diversions: impl Iterator<Item = (u16, u16)>) {
        let mut relays = self.relays.lock();
        let before = std::mem::replace(&mut *relays, diversions.map(|(_, to)| to).collect());
        (self.ports.lock()).retain(|port| relays.contains(port) || !before.contains(port));
    }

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

    pub(crate) fn end(&self) {
        for cache in std::mem::take(&mut *self.caches.lock()) {
            let _ = fs::remove_dir_all(cache);
        }
    }

    pub(crate) fn start(
        &self,
        mut launch: Launch,
        view: &Arc<View>,
        witness: Option<Witness>,
    ) -> io::Result<Process> {
        witness.iter().for_each(Witness::lose_sight);
        // The host's own git has no witness, and must not take its program from the agent's caches.
        let is_agents = witness.is_some() && matches!(self.owner, Some((_, Principal::Agent)));
        let cache = is_agents.then(|| variables::adapt(&mut launch.environment));
        let view = self.complete(view, cache.flatten());
        let mut arguments = profile::options(&view, &self.reach());
        arguments.push(std::mem::replace(&mut launch.program, SANDBOX_EXEC.into()).into());
        launch.arguments.splice(..0, arguments);
        Unconfined.start(launch)
    }

    /// Adds to a view what only this system needs, or only it can close.
    fn complete(&self, view: &View, cache: Option<PathBuf>) -> View {
        let mut decisions = BTreeMap::from([(DATA_VOLUME.into(), Access::None)]);
        decisions.extend(view.rules().map(|(path, access)| (path.to_owned(), access)));
        if let Some((policy, principal)) = &self.owner {
            decisions.extend(vacant::closed(view, policy, principal));
        }
        // If it cannot be made, the tools that need it say so themselves.
        if let Some(cache) = cache.filter(|cache| create_private_folder(cache).is_ok()) {
            self.caches.lock().insert(cache.clone());
            decisions.insert(cache, Access::Write);
        }
        let mut complete = View::new(decisions);
        complete.anchored.clone_from(&view.anchored);
        complete
    }

    fn reach(&self) -> Reach {
        let mut reach = match &self.owner {
            Some((policy, principal)) => Reach {
                closed: policy.doors().into_iter().collect(),
                ..Reach::granted(principal, &policy.capabilities(principal))
            },
            None => Reach::default(),
        };
        let own = self.ports.lock();
        reach.closed.retain(|port| !own.contains(port));
        reach.ports.extend(&*own);
        reach
    }
}

/// No call is seen here, so no file is known to be a command's.
pub(crate) fn is_open_for_writing(_: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn every_port_on_which_the_host_listens_is_in_reach() {
        let cell = Cell::bare();
        let listeners = [(); 2].map(|()| cell.listen((Ipv4Addr::LOCALHOST, 0).into()).unwrap());
        let ports = listeners.iter().map(|one| one.local_addr().unwrap().port());
        let expected = Reach {
            ports: ports.collect(),
            ..Reach::default()
        };
        assert_eq!(cell.reach(), expected);
    }

    #[test]
    fn the_port_of_a_relay_closes_with_it() {
        let cell = Cell::bare();
        let listeners = [(); 2].map(|()| cell.listen((Ipv4Addr::LOCALHOST, 0).into()).unwrap());
        let [proxy, relay] = listeners.map(|one| one.local_addr().unwrap().port());
        cell.divert([(3000, relay)].into_iter());
        assert_eq!(cell.reach().ports, [proxy, relay].into());
        cell.divert([].into_iter());
        assert_eq!(cell.reach().ports, [proxy].into());
    }

    #[test]
    fn the_second_path_to_the_users_files_is_closed() {
        let view = Cell::bare().complete(&View::of(&[("/System", Access::Read)]), None);
        assert_eq!(view.access(Path::new("/System/Library")), Access::Read);
        let home = Path::new("/System/Volumes/Data/Users/me");
        assert_eq!(view.access(home), Access::None);
    }
}

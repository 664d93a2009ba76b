//! The only ways out of a principal's loopback: the proxy, and granted ports of the host's loopback.

mod intercept;
mod proxy;
mod publish;
mod upstream;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use pinfold_base::Dirs;
use pinfold_policy::{Capability, Denial, Policy, Principal};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, Semaphore};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use self::proxy::Proxy;
use self::publish::Publisher;
pub(crate) use self::upstream::Origin;
use crate::Options;
use crate::credentials::Credentials;
use crate::system::Cell;

pub(crate) const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const LOOPBACK: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
const ANY_PORT: SocketAddr = SocketAddr::new(LOOPBACK[0], 0);
/// A command must not use up the host's descriptors.
const MOST_CONNECTIONS: usize = 256;

/// Enough to tell the model what it needs, however many hosts a command tries.
const MOST_REFUSALS: usize = 20;

/// What was refused since the last command ended.
#[derive(Clone, Default)]
pub(crate) struct Refusals(Arc<parking_lot::Mutex<Vec<Denial>>>);

impl Refusals {
    pub(crate) fn note(&self, denial: &Denial) {
        let mut refusals = self.0.lock();
        if refusals.len() < MOST_REFUSALS && !refusals.contains(denial) {
            refusals.push(denial.clone());
        }
    }
}

/// A port of the host's on the principal's loopback.
struct Door {
    port: u16,
    accepting: AbortOnDropHandle<()>,
    /// Where the loopback is the user's, a grant of all its ports must not open this one.
    _guard: Option<pinfold_policy::Door>,
}

impl Door {
    fn open<F: Future<Output = ()> + Send + 'static>(
        inside: &Cell,
        dirs: &Dirs,
        address: SocketAddr,
        serve: impl Fn(TcpStream) -> F + Send + 'static,
    ) -> io::Result<Self> {
        let listener = inside.listen(address)?;
        let port = listener.local_addr()?.port();
        Ok(Self {
            port,
            _guard: (!inside.has_own_loopback())
                .then(|| pinfold_policy::Door::guard_where_possible(dirs, port)),
            accepting: accept(listener, serve)?,
        })
    }
}

pub(crate) struct Network {
    proxy: Arc<Proxy>,
    proxy_door: Door,
    errand_door: Option<Door>,
    forwarded: Mutex<BTreeMap<(SocketAddr, &'static str), Door>>,
    /// Only the agent's servers are published: a package could take the place of one of the user's.
    publisher: Option<parking_lot::Mutex<Publisher>>,
}

impl Network {
    pub(crate) fn new(
        policy: Arc<Policy>,
        principal: Principal,
        options: &Options,
        inside: &Arc<Cell>,
    ) -> io::Result<Self> {
        let publisher = (principal == Principal::Agent)
            .then(|| Publisher::new(policy.clone(), options.clone(), inside));
        let refusals = Refusals::default();
        let is_agent = principal == Principal::Agent;
        let credentials = (is_agent || principal.is_server()).then(|| {
            let approver = options.approver.clone();
            Credentials::new(
                policy.clone(),
                principal.clone(),
                approver,
                refusals.clone(),
            )
        });
        let errand_door = credentials.clone().filter(|_| is_agent).map(|credentials| {
            Door::open(inside, policy.dirs(), ANY_PORT, move |client| {
                credentials.clone().serve_errand(client)
            })
        });
        let proxy = Arc::new(Proxy {
            policy: policy.clone(),
            principal,
            refusals,
            credentials,
            tunnels: Arc::new(Semaphore::new(MOST_CONNECTIONS)),
        });
        Ok(Self {
            proxy: proxy.clone(),
            proxy_door: Door::open(inside, policy.dirs(), ANY_PORT, move |client| {
                proxy.clone().serve(client)
            })?,
            errand_door: errand_door.transpose()?,
            forwarded: Mutex::default(),
            publisher: publisher.map(Into::into),
        })
    }

    pub(crate) fn proxy_port(&self) -> u16 {
        self.proxy_door.port
    }

    /// The agent's credentials, and the port on which errands that need them are taken.
    pub(crate) fn credentials(&self) -> Option<(&Credentials, u16)> {
        Some((self.secrets()?, self.errand_door.as_ref()?.port))
    }

    pub(crate) fn secrets(&self) -> Option<&Credentials> {
        self.proxy.credentials.as_deref()
    }

    pub(crate) fn take_refusals(&self) -> Vec<Denial> {
        std::mem::take(&mut self.proxy.refusals.0.lock())
    }

    /// Catches up with the servers on both sides.
    pub(crate) async fn review(&self, inside: &Cell, is_awaited: bool) {
        if let Some(publisher) = &self.publisher {
            let forwarded = self.forwarded.lock().await;
            let mut listening = BTreeSet::from_iter(inside.own_ports());
            for door in forwarded
                .values()
                .chain(&self.errand_door)
                .chain([&self.proxy_door])
            {
                listening.remove(&door.port);
            }
            let ended = publisher.lock().update(&listening, is_awaited);
            // Until they have gone, their ports would pass for servers of the user's.
            for accepting in ended {
                accepting.abort();
                let _ = accepting.await;
            }
        }
        self.forward_granted_ports(inside).await;
    }

    /// Makes each granted port of the host's loopback appear inside. Clients reach `localhost`
    /// directly, for the sake of the servers that they start themselves.
    pub(crate) async fn forward_granted_ports(&self, inside: &Cell) {
        let mut wanted = self.granted_ports();
        if !inside.has_own_loopback() {
            // They reach the user's ports as they are, unless a secret must be put in on the way.
            wanted.retain(|(address, host)| {
                address.is_ipv4() && self.proxy.has_secret_for(host, address.port())
            });
        } else if let Some(publisher) = &self.publisher {
            // A port on which the user has no server is left free, for a command to serve on.
            let publisher = publisher.lock();
            wanted
                .retain(|(address, _)| !publisher.has(address.port()) && is_taken(address.port()));
        }
        let mut forwarded = self.forwarded.lock().await;
        let revoked: Vec<_> = forwarded
            .extract_if(.., |key, _| !wanted.contains(key))
            .collect();
        for (_, Door { accepting, .. }) in revoked {
            accepting.abort();
            // The port is free only once the task has gone.
            let _ = accepting.await;
        }
        for (address, host) in wanted {
            let proxy = self.proxy.clone();
            let relay = move |client: TcpStream| {
                let proxy = proxy.clone();
                async move {
                    if let Ok(server) = proxy.connect(host, address.port()).await {
                        proxy.relay(client, server, (host, address.port())).await;
                    }
                }
            };
            let place = if inside.has_own_loopback() {
                address
            } else {
                ANY_PORT
            };
            // This fails where a server inside has the port already, and that one keeps it.
            if !forwarded.contains_key(&(address, host))
                && let Ok(door) = Door::open(inside, self.proxy.policy.dirs(), place, relay)
            {
                forwarded.insert((address, host), door);
            }
        }
        if !inside.has_own_loopback() {
            inside.divert(
                forwarded
                    .iter()
                    .map(|((address, _), door)| (address.port(), door.port)),
            );
        }
    }

    fn granted_ports(&self) -> Vec<(SocketAddr, &'static str)> {
        let mut wanted = Vec::new();
        for capability in self.proxy.policy.capabilities(&self.proxy.principal) {
            let Capability::Net(pattern) = capability else {
                continue;
            };
            if !pattern.is_loopback() {
                continue;
            }
            for port in pattern
                .port()
                .map_or_else(|| listening_ports("self"), |port| vec![port])
            {
                let host = LOOPBACK_NAMES
                    .into_iter()
                    .find(|host| pattern.matches(host, port));
                wanted.extend(
                    host.into_iter()
                        .flat_map(|host| LOOPBACK.map(|ip| ((ip, port).into(), host))),
                );
            }
        }
        wanted
    }
}

fn is_taken(port: u16) -> bool {
    let refusal = |host| {
        std::net::TcpListener::bind((host, port))
            .err()
            .map(|error| error.kind())
    };
    let taken = [io::ErrorKind::AddrInUse, io::ErrorKind::PermissionDenied];
    LOOPBACK
        .into_iter()
        .filter_map(refusal)
        .any(|kind| taken.contains(&kind))
}

/// The TCP ports on which something listens now, in the network of a process that `/proc` names.
pub(crate) fn listening_ports(process: &str) -> Vec<u16> {
    const LISTENING: &str = "0A";
    let tables =
        ["tcp", "tcp6"].map(|name| std::fs::read_to_string(format!("/proc/{process}/net/{name}")));
    let rows = tables.iter().flatten().flat_map(|table| table.lines());
    rows.filter_map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTENING, ..] => u16::from_str_radix(local.rsplit(':').next()?, 16).ok(),
        _ => None,
    })
    .collect()
}

fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: std::net::TcpListener,
    serve: impl Fn(TcpStream) -> F + Send + 'static,
) -> io::Result<AbortOnDropHandle<()>> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MOST_CONNECTIONS => {
                    match accepted {
                        Ok((client, _)) => drop(connections.spawn(serve(client))),
                        // Out of descriptors, most likely, which trying at once would not mend.
                        Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                    }
                }
            }
        }
    })))
}

//! The only ways out of a principal's loopback: the proxy, and granted ports of the host's loopback.

mod proxy;
mod publish;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use pinfold_policy::{Capability, Denial, Policy, Principal};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, Semaphore};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use self::proxy::Proxy;
use self::publish::Publisher;
use crate::Options;
use crate::system::Cell;

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const LOOPBACK: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
/// A command must not use up the host's descriptors.
const MOST_CONNECTIONS: usize = 256;

pub(crate) struct Network {
    proxy: Arc<Proxy>,
    pub(crate) proxy_port: u16,
    _accepting: AbortOnDropHandle<()>,
    forwarded: Mutex<BTreeMap<(SocketAddr, &'static str), AbortOnDropHandle<()>>>,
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
        let proxy = Arc::new(Proxy {
            policy,
            principal,
            refusals: Default::default(),
            tunnels: Arc::new(Semaphore::new(MOST_CONNECTIONS)),
        });
        let listener = inside.listen((Ipv4Addr::LOCALHOST, 0).into())?;
        Ok(Self {
            proxy: proxy.clone(),
            proxy_port: listener.local_addr()?.port(),
            _accepting: accept(listener, move |client| proxy.clone().serve(client))?,
            forwarded: Mutex::default(),
            publisher: publisher.map(Into::into),
        })
    }

    pub(crate) fn take_refusals(&self) -> Vec<Denial> {
        std::mem::take(&mut self.proxy.refusals.lock())
    }

    /// Catches up with the servers on both sides.
    pub(crate) async fn review(&self, inside: &Cell, is_awaited: bool) {
        if let Some(publisher) = &self.publisher {
            let forwarded = self.forwarded.lock().await;
            let mut listening = BTreeSet::from_iter(inside.own_ports());
            listening.retain(|port| {
                *port != self.proxy_port && !forwarded.keys().any(|(at, _)| at.port() == *port)
            });
            publisher.lock().update(&listening, is_awaited);
        }
        self.forward_granted_ports(inside).await;
    }

    /// Makes each granted port of the host's loopback appear inside. Clients reach `localhost`
    /// directly, for the sake of the servers that they start themselves.
    pub(crate) async fn forward_granted_ports(&self, inside: &Cell) {
        if !inside.has_own_loopback() {
            return;
        }
        let mut wanted = self.granted_ports();
        // A port on which the user has no server is left free, for a command to serve on.
        if let Some(publisher) = &self.publisher {
            let publisher = publisher.lock();
            wanted
                .retain(|(address, _)| !publisher.has(address.port()) && is_taken(address.port()));
        }
        let mut forwarded = self.forwarded.lock().await;
        let revoked: Vec<_> = forwarded
            .extract_if(.., |key, _| !wanted.contains(key))
            .collect();
        for (_, accepting) in revoked {
            accepting.abort();
            // The port is free only once the task has gone.
            let _ = accepting.await;
        }
        for (address, host) in wanted {
            let proxy = self.proxy.clone();
            let relay = move |mut client: TcpStream| {
                let proxy = proxy.clone();
                async move {
                    if let Ok(mut server) = proxy.connect(host, address.port()).await {
                        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
                    }
                }
            };
            // This fails where a server inside has the port already, and that one keeps it.
            if !forwarded.contains_key(&(address, host))
                && let Ok(accepting) = inside.listen(address).and_then(|port| accept(port, relay))
            {
                forwarded.insert((address, host), accepting);
            }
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

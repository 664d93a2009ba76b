//! Shows the servers that the agent starts on the user's loopback, where the user has agreed.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Weak};

use pinfold_base::with_hint;
use pinfold_policy::{Act, Capability, Policy, Principal};
use tokio::net::{TcpSocket, TcpStream};
use tokio_util::task::AbortOnDropHandle;

use super::{LOOPBACK, accept, is_taken};
use crate::Options;
use crate::system::Cell;

/// From here on, the kernel chose the port, and nobody is waiting to open it.
const FIRST_EPHEMERAL: u16 = 32768;
/// How many looks a server must outlast while a command is awaited, since tests start servers too.
const LOOKS_WHILE_AWAITED: u32 = 10;

#[derive(Default)]
struct Server {
    looks: u32,
    /// The question to the user, which then holds their answer of "once".
    offer: Option<AbortOnDropHandle<()>>,
    /// Empty if the port is taken on the user's side.
    published: Option<Vec<AbortOnDropHandle<()>>>,
}

pub(super) struct Publisher {
    policy: Arc<Policy>,
    options: Options,
    cell: Weak<Cell>,
    servers: BTreeMap<u16, Server>,
    declined: Arc<parking_lot::Mutex<BTreeSet<u16>>>,
}

impl Publisher {
    pub(super) fn new(policy: Arc<Policy>, options: Options, cell: &Arc<Cell>) -> Self {
        Self {
            policy,
            options,
            cell: Arc::downgrade(cell),
            servers: BTreeMap::new(),
            declined: Arc::default(),
        }
    }

    pub(super) fn has(&self, port: u16) -> bool {
        self.servers.contains_key(&port)
    }

    /// Catches up with the ports on which commands listen, and gives the tasks that held the others.
    pub(super) fn update(
        &mut self,
        listening: &BTreeSet<u16>,
        is_awaited: bool,
    ) -> Vec<AbortOnDropHandle<()>> {
        let mut before = std::mem::take(&mut self.servers);
        for &port in listening {
            let mut server = before.remove(&port).unwrap_or_default();
            server.looks += 1;
            let is_due =
                port < FIRST_EPHEMERAL && (!is_awaited || server.looks > LOOKS_WHILE_AWAITED);
            if self.is_granted(port) {
                server.published.get_or_insert_with(|| self.publish(port));
            } else if server.published.take().is_none()
                && is_due
                && server.offer.is_none()
                && !self.declined.lock().contains(&port)
                // There, a yes would publish nothing, and open the user's own server to commands.
                && !is_taken(port)
            {
                server.offer = Some(self.offer(port));
            }
            self.servers.insert(port, server);
        }
        let ended = before.into_values().filter_map(|server| server.published);
        ended.flatten().collect()
    }

    /// A grant of every port is one to reach the user's servers, and publishes none.
    fn is_granted(&self, port: u16) -> bool {
        self.policy.capabilities(&Principal::Agent).iter().any(|capability| {
            matches!(capability, Capability::Net(pattern) if pattern.is_loopback() && pattern.port() == Some(port))
        })
    }

    fn offer(&self, port: u16) -> AbortOnDropHandle<()> {
        let (policy, options, declined) = (
            self.policy.clone(),
            self.options.clone(),
            self.declined.clone(),
        );
        AbortOnDropHandle::new(tokio::spawn(async move {
            let (host, address) = ("localhost", None);
            let Err(mut denial) = policy.foresee(
                &Principal::Agent,
                Act::Connect {
                    host,
                    port,
                    address,
                },
            ) else {
                return;
            };
            denial.act = format!("start a server that you can open at localhost:{port}");
            match policy.ask(&denial, &*options.approver).await {
                Ok(Some(_permit)) => std::future::pending().await,
                Ok(None) => _ = declined.lock().insert(port),
                Err(error) => (options.notify)(with_hint(error)),
            }
        }))
    }

    fn publish(&self, port: u16) -> Vec<AbortOnDropHandle<()>> {
        let open = |host| {
            let cell = self.cell.clone();
            accept(TcpListener::bind((host, port))?, move |client| {
                relay(cell.clone(), port, client)
            })
        };
        // Not every machine has IPv6.
        let [first, second] = LOOPBACK;
        let published =
            open(first).map(|handle| [handle].into_iter().chain(open(second)).collect());
        (self.options.notify)(match &published {
            Ok(_) => format!("the agent's server is at http://localhost:{port}"),
            Err(error) => format!("cannot publish the agent's server on port {port}: {error}"),
        });
        published.unwrap_or_default()
    }
}

async fn relay(cell: Weak<Cell>, port: u16, mut client: TcpStream) {
    for address in LOOPBACK.map(|host| SocketAddr::from((host, port))) {
        let socket = cell
            .upgrade()
            .and_then(|cell| cell.socket_for(address).ok());
        let Some(socket) = socket.filter(|socket| socket.set_nonblocking(true).is_ok()) else {
            continue;
        };
        if let Ok(mut server) = TcpSocket::from_std_stream(socket).connect(address).await {
            let _ = (client.set_nodelay(true), server.set_nodelay(true));
            let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
            return;
        }
    }
}

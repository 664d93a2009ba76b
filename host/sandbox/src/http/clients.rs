//! HTTP clients that can connect only to addresses that were checked.

use std::collections::HashMap;
use std::net::SocketAddr;

use parking_lot::Mutex;
use reqwest::Client;

const MOST_CLIENTS: usize = 16;

/// Where a request goes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Route {
    pub host: String,
    /// The allowed addresses of the host. With none, only a proxy can reach it.
    pub addresses: Vec<SocketAddr>,
    pub may_use_proxy: bool,
}

/// A package's clients, kept so that its calls reuse connections.
#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<Route, Client>>);

impl Clients {
    pub(super) fn for_route(&self, route: Route) -> reqwest::Result<Client> {
        let mut clients = self.0.lock();
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let mut builder = pinfold_base::http::client_builder()
            // A second look-up could give another address than the one checked.
            .resolve_to_addrs(&route.host, &route.addresses)
            // A guest follows redirects itself, so that each is checked like any request.
            .redirect(reqwest::redirect::Policy::none())
            .no_gzip()
            .pool_max_idle_per_host(2);
        if !route.may_use_proxy {
            builder = builder.no_proxy();
        }
        if clients.len() >= MOST_CLIENTS {
            clients.clear();
        }
        Ok(clients
            .entry(route)
            .insert_entry(builder.build()?)
            .get()
            .clone())
    }
}

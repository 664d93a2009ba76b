//! Names that must lead to the addresses at which they were checked.

use std::collections::HashMap;
use std::net::SocketAddr;

use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

/// Answers for pinned names itself, and asks the system about others, such as a proxy's.
#[derive(Default)]
pub(super) struct Pins(pub Mutex<HashMap<String, Vec<SocketAddr>>>);

impl Resolve for Pins {
    fn resolve(&self, name: Name) -> Resolving {
        let pinned = self.0.lock().get(name.as_str()).cloned();
        Box::pin(async move {
            let addresses = match pinned {
                Some(addresses) => addresses,
                None => tokio::net::lookup_host((name.as_str(), 0)).await?.collect(),
            };
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

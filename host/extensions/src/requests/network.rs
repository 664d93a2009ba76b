//! Looking a name up, for guests that check an address before they send to it.

use std::net::IpAddr;

use pinfold_interface::requests::network::*;
use pinfold_policy::{Act, Capability};
use pinfold_sandbox::wit::Error;

use super::{Answer, Exchange};
use crate::account::{Account, denied};

const HTTPS: u16 = 443;

/// A port on which the package may reach `host`, if there is any.
pub(super) fn open_port(account: &Account, host: &str) -> u16 {
    let (policy, principal) = (&account.host.options.policy, account.principal());
    let granted = policy.capabilities(&principal).into_iter();
    let mut ports = granted.filter_map(|capability| match capability {
        Capability::Net(pattern) => pattern.port(),
        _ => None,
    });
    let is_open = |&port: &u16| {
        policy.allows(
            &principal,
            Act::Connect {
                host,
                port,
                address: None,
            },
        )
    };
    ports.find(is_open).unwrap_or(HTTPS)
}

impl Serve for Exchange {
    async fn lookup(self, NetLookup { host }: NetLookup) -> Answer<Vec<IpAddr>> {
        let account = self.account;
        // The resolver must be asked for the very name that the policy judged.
        if !matches!(url::Host::parse(&host), Ok(url::Host::Domain(name)) if name == host) {
            return Err(Error::Invalid(
                "`host` must be a domain name in small letters".into(),
            ));
        }
        let port = open_port(&account, &host);
        let found = tokio::net::lookup_host((host.as_str(), port)).await;
        let addresses: Vec<_> = found
            .into_iter()
            .flatten()
            .map(|address| address.ip())
            .collect();
        for &address in &addresses {
            let act = Act::Connect {
                host: &host,
                port,
                address: Some(address),
            };
            account.check(act).map_err(denied)?;
        }
        Ok(addresses)
    }

    async fn connect(self, NetConnect { host, port }: NetConnect) -> Answer<()> {
        self.open_connection(&host, port).await
    }

    async fn listen(self, NetListen { port }: NetListen) -> Answer<()> {
        self.serve_port(port).await
    }

    async fn accept(self, NetAccept { connection }: NetAccept) -> Answer<()> {
        self.take_connection(connection).await
    }
}

//! Values that a guest uses and never sees: put in on the way out, and masked on the way back.

use std::collections::BTreeSet;
use std::net::IpAddr;

use http::HeaderMap;
use pinfold_base::secret::{Mask, fill, is_authentication};
use pinfold_policy::{Act, Capability, Denial};
use url::Url;

use crate::package::Package;

/// What a secret's variable holds for the guest. It need not be hard to guess: the grant decides.
pub fn placeholder(name: &str) -> String {
    format!("pinfold-secret-{name}-placeholder")
}

/// The origin of a request.
pub(super) struct Destination<'a> {
    pub host: &'a str,
    pub port: u16,
    pub https: bool,
}

impl<'a> Destination<'a> {
    /// None for a URL with a user in it, which HTTP has no place for.
    pub fn of(url: &'a Url) -> Option<Self> {
        let destination = Self {
            host: url.host_str()?,
            port: url.port_or_known_default()?,
            https: url.scheme() == "https",
        };
        (url.username().is_empty() && url.password().is_none()).then_some(destination)
    }

    pub fn connect(&self, address: Option<IpAddr>) -> Act<'a> {
        let Self { host, port, .. } = *self;
        Act::Connect {
            host,
            port,
            address,
        }
    }

    fn receive(&self, name: &'a str) -> Act<'a> {
        let Self { host, port, https } = *self;
        Act::Secret {
            name,
            host,
            port,
            https,
        }
    }
}

/// The names of a package's secrets.
pub(super) struct Secrets<'a> {
    package: &'a Package,
    names: BTreeSet<String>,
}

impl<'a> Secrets<'a> {
    pub fn of(package: &'a Package) -> Self {
        let granted = package.policy.capabilities(&package.principal).into_iter();
        let names = granted.filter_map(|capability| match capability {
            Capability::Secret { name, .. } => Some(name),
            _ => None,
        });
        Self {
            package,
            names: names.collect(),
        }
    }

    /// Fills in the placeholders in authentication headers, and gives what to mask in the reply:
    /// every secret of this host, since it may repeat one that an earlier request carried.
    pub fn apply(
        &self,
        destination: &Destination<'_>,
        headers: &mut HeaderMap,
    ) -> Result<Mask, Denial> {
        let mut mask = Mask::default();
        for name in &self.names {
            let act = destination.receive(name);
            let value = std::env::var(name).unwrap_or_default();
            let (placeholder, value) = (placeholder(name), value.trim());
            for (_, header) in headers
                .iter_mut()
                .filter(|(header, _)| is_authentication(header))
            {
                if let Some(filled) = fill(header, &placeholder, value) {
                    self.package.check(act)?;
                    *header = filled;
                }
            }
            if self.package.allows(act) {
                mask.add(value);
            }
        }
        Ok(mask)
    }
}

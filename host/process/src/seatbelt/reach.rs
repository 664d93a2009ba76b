//! What a command may use of the network, apart from the hosts that the proxy decides on.
//!
//! Seatbelt cannot tell a command's server from one of the user's, so only a grant opens a port.

use std::collections::BTreeSet;

use pinfold_policy::{Capability, Principal};

use crate::network::LOOPBACK_NAMES;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Reach {
    /// The ports of the loopback that it may connect to.
    pub(super) ports: BTreeSet<u16>,
    /// Those that it may listen on.
    pub(super) served: BTreeSet<u16>,
    pub(super) has_every_port: bool,
    /// Those that no grant opens.
    pub(super) closed: BTreeSet<u16>,
    /// Whether it may have the system check certificates, as Go, pip and libcurl do. That service
    /// fetches any address that a certificate names, so a little can leave by it.
    pub(super) has_trust_service: bool,
}

impl Reach {
    pub(super) fn granted(principal: &Principal, capabilities: &[Capability]) -> Self {
        let mut reach = Self::default();
        let is_agent = *principal == Principal::Agent;
        for capability in capabilities {
            let Capability::Net(pattern) = capability else {
                continue;
            };
            // No registry would serve the agent without it. A package is held to its own hosts.
            reach.has_trust_service |=
                is_agent && !pattern.is_loopback() || pattern.to_string() == "*";
            // Seatbelt has no way to name another address of the loopback.
            let is_local = |port| (LOOPBACK_NAMES.iter()).any(|name| pattern.matches(name, port));
            match pattern.port() {
                Some(port) => reach.ports.extend(is_local(port).then_some(port)),
                None => reach.has_every_port |= is_local(u16::MAX),
            }
        }
        // A package's server could take the place of one of the user's.
        if is_agent {
            reach.served.clone_from(&reach.ports);
        }
        reach
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn granted(principal: &Principal, grants: &[&str]) -> Reach {
        let capabilities: Vec<_> = grants.iter().map(|one| one.parse().unwrap()).collect();
        Reach::granted(principal, &capabilities)
    }

    #[test]
    fn a_granted_port_is_reached_and_only_the_agent_serves_on_it() {
        let grants = ["net:localhost:3000", "net:[::1]:5432"];
        let agent = granted(&Principal::Agent, &grants);
        assert_eq!(agent.ports, [3000, 5432].into());
        assert_eq!(agent.served, agent.ports);
        let package = granted(&Principal::package("id", "name", "/none"), &grants);
        assert_eq!((package.ports, package.served), (agent.ports, [].into()));
    }

    #[test]
    fn other_hosts_open_no_port() {
        let grants = [
            "net:example.com",
            "net:*.example.com",
            "net:*:3000",
            "net:127.0.0.2:3000",
            "net:10.0.0.1:3000",
        ];
        let reach = granted(&Principal::Agent, &grants);
        assert_eq!((reach.ports, reach.has_every_port), ([].into(), false));
    }

    #[test]
    fn a_grant_without_a_port_lets_nothing_be_served() {
        let every_port = Reach {
            has_every_port: true,
            ..Reach::default()
        };
        assert_eq!(granted(&Principal::Agent, &["net:localhost"]), every_port);
    }

    #[test]
    fn the_trust_service_takes_one_host_for_the_agent_and_all_for_a_package() {
        let package = Principal::package("id", "name", "/none");
        for (principal, grant, expected) in [
            (&Principal::Agent, "net:localhost:3000", false),
            (&Principal::Agent, "net:example.com", true),
            (&package, "net:example.com", false),
            (&package, "net:*", true),
        ] {
            let reach = granted(principal, &[grant]);
            assert_eq!(reach.has_trust_service, expected, "{grant}");
        }
    }
}

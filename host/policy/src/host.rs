//! The host in `net:` and `secret:`, and which addresses count as public.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// A host or a family of hosts, on one port or on any.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostPattern {
    host: Host,
    port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Host {
    Any,
    Subdomains(String),
    Name(String),
    Address(IpAddr),
}

impl Host {
    /// Parses as URLs do, so that every spelling of an address or a name compares equal.
    fn exact(text: &str) -> Option<Self> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Some(Self::Address(address.to_canonical()));
        }
        match url::Host::parse(text).ok()? {
            url::Host::Ipv4(address) => Some(Self::Address(address.into())),
            url::Host::Ipv6(address) => Some(Self::Address(address.to_canonical())),
            url::Host::Domain(name) => {
                let name = name.strip_suffix('.').unwrap_or(&name);
                let is_label = |label: &str| {
                    !label.is_empty()
                        && label
                            .bytes()
                            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
                };
                name.split('.')
                    .all(is_label)
                    .then(|| Self::Name(name.to_owned()))
            }
        }
    }
}

impl HostPattern {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        if text.contains('/') {
            return Err("give the host alone, with no `https://` and no path");
        }
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, _)) if host.contains(':') && !host.ends_with(']') => {
                return Err("an IPv6 address goes in square brackets");
            }
            Some((host, port)) => {
                let port = port.parse().ok().filter(|port| *port != 0);
                (
                    host,
                    Some(port.ok_or("a port is a number from 1 to 65535")?),
                )
            }
            None => (text, None),
        };
        let host = match host.strip_prefix("*.").map(Host::exact) {
            _ if host == "*" => Some(Host::Any),
            Some(Some(Host::Name(name))) => Some(Host::Subdomains(name)),
            Some(_) => None,
            None => Host::exact(host),
        };
        Ok(Self {
            host: host.ok_or("that is no host name, `*.name`, `*` or address")?,
            port,
        })
    }

    pub(crate) fn localhost() -> Self {
        Self {
            host: Host::Name("localhost".into()),
            port: None,
        }
    }

    /// The pattern that a user would grant for one destination.
    pub(crate) fn of(host: &str, port: u16) -> Option<Self> {
        let mut pattern = Self {
            host: Host::exact(host)?,
            port: Some(port),
        };
        if matches!(port, 80 | 443) && pattern.is_named_and_public() {
            pattern.port = None;
        }
        Some(pattern)
    }

    /// The same for a credential. An address for SSH with no port leaves it to the user's settings.
    pub(crate) fn of_account(host: &str, port: u16) -> Option<Self> {
        let mut pattern = Self::of(host, port)?;
        pattern.port.take_if(|port| *port == 22);
        Some(pattern)
    }

    /// Whether it covers a host, spelled as in a URL. A wildcard covers no private address.
    pub fn matches(&self, host: &str, port: u16) -> bool {
        let Some(host) = Host::exact(host) else {
            return false;
        };
        self.port.is_none_or(|granted| granted == port)
            && match (&self.host, &host) {
                (Host::Any, Host::Address(address)) => is_public_address(*address),
                (Host::Any, Host::Name(name)) => !is_loopback_name(name),
                (Host::Subdomains(parent), Host::Name(name)) => {
                    name.strip_suffix(parent)
                        .is_some_and(|rest| rest.ends_with('.'))
                        && !is_loopback_name(name)
                }
                (granted, host) => granted == host,
            }
    }

    /// Whether it names this very address: by number, or as `localhost` for loopback.
    pub(crate) fn names_address(&self, host: &str, address: IpAddr, port: u16) -> bool {
        let address = address.to_canonical();
        match &self.host {
            Host::Address(_) => self.matches(&address.to_string(), port),
            _ => self.is_loopback() && address.is_loopback() && self.matches(host, port),
        }
    }

    /// Whether it is `*` or `*.name`.
    pub fn is_wildcard(&self) -> bool {
        matches!(self.host, Host::Any | Host::Subdomains(_))
    }

    /// Whether it names this machine.
    pub fn is_loopback(&self) -> bool {
        match &self.host {
            Host::Name(name) => is_loopback_name(name),
            Host::Address(address) => address.is_loopback(),
            Host::Any | Host::Subdomains(_) => false,
        }
    }

    /// The port that it is limited to.
    pub fn port(&self) -> Option<u16> {
        self.port
    }

    pub(crate) fn is_named_and_public(&self) -> bool {
        match &self.host {
            Host::Name(name) => name.contains('.') && !is_loopback_name(name),
            Host::Address(address) => is_public_address(*address),
            Host::Any | Host::Subdomains(_) => false,
        }
    }

    pub(crate) fn describe(&self) -> String {
        match &self.host {
            Host::Any => "any public host".into(),
            Host::Subdomains(parent) => format!("any public host under {parent}"),
            _ if self.is_named_and_public() => self.to_string(),
            _ => format!("{self}, on this machine or your private network"),
        }
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Any => formatter.write_str("*"),
            Host::Subdomains(parent) => write!(formatter, "*.{parent}"),
            Host::Name(name) => formatter.write_str(name),
            Host::Address(IpAddr::V4(address)) => write!(formatter, "{address}"),
            Host::Address(IpAddr::V6(address)) => write!(formatter, "[{address}]"),
        }?;
        self.port
            .map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

fn is_loopback_name(name: &str) -> bool {
    name == "localhost" || name.ends_with(".localhost")
}

/// Whether an address is on the public internet, by IANA's special-purpose registries.
pub fn is_public_address(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_special = matches!(
                address.octets(),
                [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [192, 88, 99, _] | [198, 18 | 19, ..]
                // Azure's host agent, the one metadata address outside the reserved ranges.
                | [168, 63, 129, 16]
            );
            !(is_special
                || address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || address.is_documentation())
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address, which is where the packets end up.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public_address(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
            [first, ..] => first & 0xe000 == 0x2000,
        },
    }
}

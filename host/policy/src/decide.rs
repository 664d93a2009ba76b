//! The decision.

use std::net::IpAddr;

use crate::denial::Refusal;
use crate::{
    Access, Act, Capability, HostPattern, PathScope, Policy, Principal, Reason, is_public_address,
};

/// The capability that allows an act, or `None` if it takes none.
pub(crate) type Decision = Result<Option<Capability>, Refusal>;

impl Policy {
    /// Whether granting this would allow nothing, since it names what is sealed.
    pub fn never_opens(&self, capability: &Capability) -> bool {
        let is_sealed = |scope: &PathScope, access| {
            scope
                .root(self.dirs())
                .is_some_and(|root| self.protected().is_sealed(&root, access))
        };
        match capability {
            Capability::Read(scope) => is_sealed(scope, Access::Read),
            Capability::Write(scope) => is_sealed(scope, Access::Write),
            Capability::Env(name) | Capability::Secret { name, .. } => self.is_provider_key(name),
            _ => false,
        }
    }

    pub(crate) fn decide(&self, principal: &Principal, act: Act<'_>) -> Decision {
        let granted = || self.capabilities(principal);
        let files = |path| {
            let rules = self.file_rules(principal);
            // A file of settings may have been given a token since it was last read.
            if !rules.setup().depends_on(path) {
                return rules;
            }
            self.setup();
            self.file_rules(principal)
        };
        match act {
            Act::Read(path) => files(path).decide(path, Access::Read),
            Act::Write(path) => files(path).decide(path, Access::Write),
            Act::Open { path, access, file } => {
                let allowed_by = files(path).decide_open(path, access, file)?;
                if access == Access::Write {
                    self.keep_open(path);
                }
                Ok(allowed_by)
            }
            Act::Move { from, to } => {
                let allowed_by = files(from).decide_move(from, to)?;
                self.keep_open(to);
                Ok(allowed_by)
            }
            Act::Connect {
                host,
                port,
                address,
            } if self.leads_to_door(host, port, address) => Err(Refusal::outright(Reason::Sealed)),
            Act::Connect {
                host,
                port,
                address,
            } => connect(&granted(), host, port, address),
            Act::Env(name) | Act::Secret { name, .. } if self.is_provider_key(name) => {
                Err(Refusal::outright(Reason::Sealed))
            }
            Act::Env(name) => require(&granted(), Capability::Env(name.to_owned())),
            Act::Secret {
                name,
                host,
                port,
                https,
            } => secret(&granted(), name, host, port, https),
            Act::Push { host, port, .. } => push(&granted(), host, port),
            // The agent runs any program, since the confinement around it asks about the rest.
            Act::Exec(program) if *principal == Principal::Agent => {
                Ok(Some(Capability::Exec(program.to_owned())))
            }
            Act::Exec(program) => require(&granted(), Capability::Exec(program.to_owned())),
            Act::Forbidden(_) => Err(Refusal::outright(Reason::Sealed)),
            Act::Use(capability, _) => require(&granted(), capability.clone()),
        }
    }
}

fn require(granted: &[Capability], needed: Capability) -> Decision {
    if granted.contains(&needed) {
        return Ok(Some(needed));
    }
    Err(Refusal::needs(Reason::NotGranted, Some(needed)))
}

fn connect(granted: &[Capability], host: &str, port: u16, address: Option<IpAddr>) -> Decision {
    let patterns = granted.iter().filter_map(|capability| match capability {
        Capability::Net(pattern) => Some(pattern),
        _ => None,
    });
    let refuse = |reason, host: &str| {
        Refusal::needs(reason, HostPattern::of(host, port).map(Capability::Net))
    };
    let by_name = patterns.clone().find(|pattern| pattern.matches(host, port));
    let by_name = by_name.ok_or_else(|| refuse(Reason::NotGranted, host))?;
    // Whoever owns a name decides where it leads, so a granted name alone opens nothing private.
    if let Some(address) = address.filter(|address| !is_public_address(*address))
        && !patterns
            .clone()
            .any(|pattern| pattern.names_address(host, address, port))
    {
        return Err(refuse(Reason::PrivateAddress, &address.to_string()));
    }
    Ok(Some(Capability::Net(by_name.clone())))
}

fn secret(granted: &[Capability], name: &str, host: &str, port: u16, https: bool) -> Decision {
    let destination = HostPattern::of_account(host, port);
    if !https && !destination.as_ref().is_some_and(HostPattern::is_loopback) {
        return Err(Refusal::outright(Reason::Unencrypted));
    }
    let covers = |capability: &&Capability| {
        matches!(capability, Capability::Secret { name: granted, host: pattern }
            if granted == name && pattern.matches(host, port))
    };
    granted
        .iter()
        .find(covers)
        .cloned()
        .map(Some)
        .ok_or_else(|| {
            let needed = destination.map(|host| Capability::Secret {
                name: name.to_owned(),
                host,
            });
            Refusal::needs(Reason::NotGranted, needed)
        })
}

fn push(granted: &[Capability], host: &str, port: u16) -> Decision {
    let covers = |capability: &&Capability| matches!(capability, Capability::Push(pattern) if pattern.matches(host, port));
    let needed = || HostPattern::of_account(host, port).map(Capability::Push);
    let found = granted.iter().find(covers).cloned().map(Some);
    found.ok_or_else(|| Refusal::needs(Reason::NotGranted, needed()))
}

//! Puts what a request demands to the policy.

use std::collections::HashSet;
use std::sync::Arc;

use pinfold_interface::requests::Demand;
use pinfold_policy::{Act, Capability};

use super::Answer;
use super::network::open_port;
use crate::account::{Account, denied};
use crate::caller::Caller;

/// What a request must pass.
pub(super) enum Gate {
    Open,
    /// A capability, and what for, in words that follow "tried to".
    Needs(Capability, String),
    /// `exec:` for this program.
    Program(String),
    /// `net:` for this host and port.
    Host(String, u16),
}

impl Gate {
    pub(super) fn of(demand: Demand, account: &Arc<Account>) -> Self {
        match demand {
            Demand::Nothing => Self::Open,
            Demand::Grant(capability, purpose) => Self::Needs(capability, purpose),
            Demand::Program(program) => Self::Program(program),
            Demand::Host(host) => {
                let port = open_port(account, &host);
                Self::Host(host, port)
            }
            Demand::Tool(tool) if account.host.catalog().is_tool_of(&tool, account) => Self::Open,
            Demand::Tool(tool) => {
                let purpose = format!("call the tool `{tool}`");
                Self::Needs(Capability::Tool(tool), purpose)
            }
            Demand::ToolChoice(names) if changes_only_its_own(account, &names) => Self::Open,
            Demand::ToolChoice(_) => {
                Self::Needs(Capability::Steer, "change which tools the model has".into())
            }
        }
    }

    fn act(&self) -> Option<Act<'_>> {
        match self {
            Self::Open => None,
            Self::Needs(capability, purpose) => Some(Act::Use(capability, purpose)),
            Self::Program(program) => Some(Act::Exec(program)),
            Self::Host(host, port) => Some(Act::Connect {
                host,
                port: *port,
                address: None,
            }),
        }
    }

    pub(super) fn is_shut(&self, account: &Account) -> bool {
        let policy = &account.host.options.policy;
        self.act()
            .is_some_and(|act| !policy.allows(&account.principal(), act))
    }

    /// Decides, first asking the user if `may_ask`.
    pub(super) async fn pass(&self, caller: &Caller, may_ask: bool) -> Answer<()> {
        let (Some(act), account) = (self.act(), &caller.account) else {
            return Ok(());
        };
        if may_ask
            && let Err(denial) = account
                .host
                .options
                .policy
                .foresee(&account.principal(), act)
            && let Some(capability) = &denial.capability
            && let Some(permit) = account.ask(&denial).await
        {
            account.keep(permit, capability, &caller.occasion.permits);
        }
        // Starting a program checks and records this act itself.
        if !matches!(self, Self::Program(_)) || self.is_shut(account) {
            account.check(act).map_err(denied)?;
        }
        Ok(())
    }
}

/// A package may turn its own tools on and off.
fn changes_only_its_own(account: &Arc<Account>, wanted: &[String]) -> bool {
    let (wanted, catalog) = (HashSet::<_>::from_iter(wanted), account.host.catalog());
    let tools = account.host.session().map(|session| session.tools());
    (tools.iter().flatten())
        .filter(|(spec, active)| wanted.contains(&spec.name) != *active)
        .all(|(spec, _)| catalog.is_tool_of(&spec.name, account))
}

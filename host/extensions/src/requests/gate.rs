//! Puts what a request demands to the policy.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use pinfold_interface::requests::Demand;
use pinfold_policy::{Access, Act, Capability, Denial};
use pinfold_sandbox::wit::{self, Error};

use super::Answer;
use super::network::open_port;
use crate::account::{Account, denied};
use crate::caller::Caller;

/// Something that a request must pass.
pub(super) enum Gate {
    /// A capability, and what for, in words that follow "tried to".
    Needs(Capability, String),
    /// `exec:` for this program.
    Program(String),
    /// `net:` for this host and port.
    Host(String, u16),
    /// `read:` or `write:` for a real path, and whether the guest wrote it otherwise.
    File(Access, PathBuf, bool),
}

impl Gate {
    pub(super) fn all_of(demand: Demand, account: &Arc<Account>) -> Vec<Self> {
        vec![match demand {
            Demand::Nothing => return Vec::new(),
            Demand::All(all) => {
                return all
                    .into_iter()
                    .flat_map(|one| Self::all_of(one, account))
                    .collect();
            }
            Demand::Grant(capability, purpose) => Self::Needs(capability, purpose),
            Demand::Program(program) => Self::Program(program),
            Demand::File(access, path) => {
                let real = account.real_path(&path);
                let is_indirect = real != account.host.options.policy.dirs().workspace.join(path);
                Self::File(access, real, is_indirect)
            }
            Demand::Port(host, port) => Self::Host(host, port),
            Demand::Host(host) => {
                let port = open_port(account, &host);
                Self::Host(host, port)
            }
            Demand::Tool(tool) if account.host.catalog().is_tool_of(&tool, account) => {
                return Vec::new();
            }
            Demand::Tool(tool) => {
                let purpose = format!("call the tool `{tool}`");
                Self::Needs(Capability::Tool(tool), purpose)
            }
            Demand::ToolChoice(names) if changes_only_its_own(account, &names) => {
                return Vec::new();
            }
            Demand::ToolChoice(_) => {
                Self::Needs(Capability::Steer, "change which tools the model has".into())
            }
        }]
    }

    fn act(&self) -> Act<'_> {
        match self {
            Self::Needs(capability, purpose) => Act::Use(capability, purpose),
            Self::Program(program) => Act::Exec(program),
            Self::File(Access::Read, path, _) => Act::Read(path),
            Self::File(Access::Write, path, _) => Act::Write(path),
            Self::Host(host, port) => Act::Connect {
                host,
                port: *port,
                address: None,
            },
        }
    }

    /// The refusal to put to the user, if there would be one and this is a moment to ask.
    pub(super) fn question(
        &self,
        Caller {
            account, occasion, ..
        }: &Caller,
    ) -> Option<Denial> {
        if !(occasion.may_ask || occasion.may_offer) || !account.may_ask() {
            return None;
        }
        let policy = &account.host.options.policy;
        let denial = policy.foresee(&account.principal(), self.act()).err()?;
        // A hook or a timer would raise at every start what the user has already turned down.
        (occasion.may_ask || !account.was_withheld(denial.capability.as_ref()?)).then_some(denial)
    }

    /// Asks the user if there is a question, and says whether the answer was yes.
    pub(super) async fn offer(&self, caller: &Caller) -> bool {
        if let Some(denial) = self.question(caller)
            && let Some(capability) = &denial.capability
            && let Some(permit) = caller.account.ask(&denial).await
        {
            caller
                .account
                .keep(permit, capability, &caller.occasion.permits);
            return true;
        }
        false
    }

    /// Decides, first asking the user if `may_ask`.
    pub(super) async fn pass(&self, caller: &Caller, may_ask: bool) -> Answer<()> {
        if may_ask {
            self.offer(caller).await;
        }
        // Starting a program and opening a file check and record their acts themselves.
        if !matches!(self, Self::Program(_) | Self::File(..)) || !caller.account.allows(self.act())
        {
            let decision = caller.account.check(self.act());
            decision.map_err(|denial| match self {
                // The user is told where a link leads. The guest may not be entitled to know.
                Self::File(_, _, true) => Error::Denied(wit::Denial {
                    message: "the path leads to what was not granted".into(),
                    capability: String::new(),
                }),
                _ => denied(denial),
            })?;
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

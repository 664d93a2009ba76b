//! A refusal, and the line that would allow it.

use std::fmt;

use pinfold_base::text::shell_word;
use pinfold_base::{Hint, with_hint};

use crate::{Capability, Principal};

/// Why an act was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// Nothing granted covers it.
    NotGranted,
    /// The folder is granted, but this path inside it is protected.
    Protected,
    /// The file is a protected one under another name.
    LinkToProtected,
    /// The workspace is or holds the home folder, so `.` grants nothing.
    WorkspaceHoldsHome,
    /// The name is granted, but leads to an address that is not public.
    PrivateAddress,
    /// Grants, provider keys, the compile cache and Pinfold's own process never open.
    Sealed,
    /// A secret travels only over HTTPS or to named loopback.
    Unencrypted,
    /// The folder holds too many files to check.
    TooLarge,
}

/// A refused act. Its text is safe to print.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Denial {
    /// Who tried.
    pub principal: Principal,
    /// What was tried, in words that follow "tried to".
    pub act: String,
    /// Why it was refused.
    pub reason: Reason,
    /// The grant that would allow it, if any can.
    pub capability: Option<Capability>,
}

impl Denial {
    /// The command that would allow the act.
    pub fn grant_command(&self) -> Option<String> {
        let capability = self.capability.as_ref()?.to_string();
        Some(format!(
            "pinfold grant {} {}",
            shell_word(self.principal.name()),
            shell_word(&capability)
        ))
    }

    /// The refusal and its hint, on two lines.
    pub fn report(&self) -> String {
        with_hint(self.clone())
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.reason {
            Reason::NotGranted => "",
            Reason::Protected => ", which is protected",
            Reason::LinkToProtected => ", which is a hard link to a protected file",
            Reason::WorkspaceHoldsHome => ", and a workspace that holds your home folder is closed",
            Reason::PrivateAddress => ", which is not a public address",
            Reason::Sealed => ", which no grant opens",
            Reason::Unencrypted => " without HTTPS",
            Reason::TooLarge => ", which holds too many files to check",
        };
        write!(
            formatter,
            "denied: `{}` tried to {}{why}",
            self.principal.name(),
            self.act
        )
    }
}

impl std::error::Error for Denial {}

impl Hint for Denial {
    fn hint(&self) -> Option<String> {
        self.grant_command()
            .map(|command| format!("allow it with `{command}`"))
    }
}

/// A refusal before it is put into words.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub reason: Reason,
    pub capability: Option<Capability>,
}

impl Refusal {
    pub fn needs(reason: Reason, capability: Option<Capability>) -> Self {
        // What a guest named may have no spelling, and must never be stored as a grant.
        let capability =
            capability.filter(|needed| needed.to_string().parse().as_ref() == Ok(needed));
        Self { reason, capability }
    }

    pub fn outright(reason: Reason) -> Self {
        Self {
            reason,
            capability: None,
        }
    }
}

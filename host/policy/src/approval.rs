//! Asking the user to allow what was refused.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_base::FileError;

use crate::{Capability, Denial, Grants, Policy, Principal};

/// A question that only the host may put, and only the user may answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ApprovalRequest {
    /// Grant the capability that a refusal names.
    Grant(Denial),
    /// Run one of the agent's commands with no confinement. `Always` counts as `Once`.
    Unconfined { command: String, reason: String },
}

/// The user's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    /// For this call only.
    Once,
    /// From now on, in this workspace.
    Always,
    /// Refused, or nobody is there to ask.
    No,
}

/// The way to the user.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Puts the question and waits for the answer.
    async fn approve(&self, request: ApprovalRequest) -> Approval;
}

/// An [`Approver`] for runs with no user, which answers no at once.
#[derive(Debug, Clone, Copy)]
pub struct NoUser;

#[async_trait]
impl Approver for NoUser {
    async fn approve(&self, _request: ApprovalRequest) -> Approval {
        Approval::No
    }
}

/// Keeps a capability granted until it is dropped.
#[derive(Debug)]
#[must_use = "the grant ends when the permit is dropped"]
pub struct Permit {
    policy: Arc<Policy>,
    grant: (String, Capability),
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut run = self.policy.run.write();
        if let Some(index) = run.grants.iter().position(|grant| *grant == self.grant) {
            run.grants.swap_remove(index);
        }
    }
}

impl Policy {
    /// Grants a capability for as long as the permit lives.
    pub fn permit(self: &Arc<Self>, principal: &Principal, capability: Capability) -> Permit {
        self.grant_for_run(principal, capability.clone());
        Permit {
            policy: self.clone(),
            grant: (principal.id().to_owned(), capability),
        }
    }

    /// Asks the user for the grant that a refusal names, and stores it if they say always.
    ///
    /// With a permit in hand, check the act again: it may need a second grant.
    pub async fn ask(
        self: &Arc<Self>,
        denial: &Denial,
        approver: &dyn Approver,
    ) -> Result<Option<Permit>, FileError> {
        let Some(capability) = &denial.capability else {
            return Ok(None);
        };
        match approver
            .approve(ApprovalRequest::Grant(denial.clone()))
            .await
        {
            Approval::No => return Ok(None),
            Approval::Once => {}
            Approval::Always => Grants::update(self.dirs(), |grants| {
                let record = grants.entry(denial.principal.id(), denial.principal.name());
                record.grant(capability.clone(), Some(&self.dirs().workspace));
            })?,
        }
        Ok(Some(self.permit(&denial.principal, capability.clone())))
    }
}

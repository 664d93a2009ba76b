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
    /// Grant all that one command needs.
    Command {
        principal: Principal,
        command: String,
        capabilities: Vec<Capability>,
    },
    /// Run one of the agent's commands with no confinement. Any yes counts as `Once`.
    Unconfined { command: String, reason: String },
}

/// The user's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    /// For this call only.
    Once,
    /// Until this process ends.
    Session,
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

    /// Hears of a refusal that went to the model, for a user who does not see its tools' results.
    fn refused(&self, _report: &str) {}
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
        let answer = approver
            .approve(ApprovalRequest::Grant(denial.clone()))
            .await;
        let permits = self.act_on(answer, &denial.principal, std::slice::from_ref(capability))?;
        Ok(permits.and_then(|mut permits| permits.pop()))
    }

    /// Asks the user, in one question, for all that a command needs.
    pub async fn ask_for_command(
        self: &Arc<Self>,
        principal: &Principal,
        command: &str,
        capabilities: &[Capability],
        approver: &dyn Approver,
    ) -> Result<Option<Vec<Permit>>, FileError> {
        let request = ApprovalRequest::Command {
            principal: principal.clone(),
            command: command.to_owned(),
            capabilities: capabilities.to_vec(),
        };
        self.act_on(approver.approve(request).await, principal, capabilities)
    }

    fn act_on(
        self: &Arc<Self>,
        answer: Approval,
        principal: &Principal,
        capabilities: &[Capability],
    ) -> Result<Option<Vec<Permit>>, FileError> {
        let each = || capabilities.iter().cloned();
        match answer {
            Approval::No => return Ok(None),
            Approval::Once => {}
            Approval::Session => each().for_each(|one| self.grant_for_run(principal, one)),
            Approval::Always => Grants::update(self.dirs(), |grants| {
                let record = grants.entry(principal.id(), principal.name());
                for capability in each() {
                    record.grant(capability, Some(&self.dirs().workspace));
                }
            })?,
        }
        Ok(Some(
            each().map(|one| self.permit(principal, one)).collect(),
        ))
    }
}

//! Puts the policy's questions to the user through a front end.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_base::text::printable;
use pinfold_policy::{Approval, ApprovalRequest, Approver, Principal};

use crate::{HOST_NAME, Level, Permission, PermissionRequest, Ui};

const GRANTING: [Permission; 4] = [
    Permission::Once,
    Permission::Session,
    Permission::Always,
    Permission::No,
];

/// An [`Approver`] that asks through [`Ui::request_permission`].
pub struct UiApprover(pub Arc<dyn Ui>);

#[async_trait]
impl Approver for UiApprover {
    async fn approve(&self, request: ApprovalRequest) -> Approval {
        let prompt = match request {
            ApprovalRequest::Grant(denial) => {
                let Some(capability) = &denial.capability else {
                    return Approval::No;
                };
                let name = denial.principal.name();
                PermissionRequest {
                    principal: name.to_owned(),
                    message: format!(
                        "`{name}` tried to {}.\nWith `{capability}` it may {}.",
                        denial.act,
                        capability.describe()
                    ),
                    answers: GRANTING.into(),
                    capabilities: vec![capability.clone()],
                    command: None,
                }
            }
            ApprovalRequest::Command {
                principal,
                command,
                capabilities,
            } => {
                let name = principal.name();
                let needs = capabilities
                    .iter()
                    .map(|one| format!("\nWith `{one}` it may {}.", one.describe()));
                // What is granted comes first, so that no command can push it off the screen.
                PermissionRequest {
                    principal: name.to_owned(),
                    message: format!(
                        "`{name}` asks for more, to run a command.{}\nThe command:\n{}",
                        needs.collect::<String>(),
                        printable(&command)
                    ),
                    capabilities,
                    command: Some(command),
                    answers: GRANTING.into(),
                }
            }
            ApprovalRequest::Unconfined { command, reason } => PermissionRequest {
                principal: Principal::AGENT.to_owned(),
                message: format!(
                    "The agent asks to run this with your whole account:\n{}\nIts reason: {}",
                    printable(&command),
                    printable(&reason)
                ),
                capabilities: Vec::new(),
                command: Some(command),
                answers: vec![Permission::Unconfined, Permission::No],
            },
        };
        match self.0.request_permission(&prompt).await {
            answer if !prompt.answers.contains(&answer) => Approval::No,
            Permission::Once | Permission::Unconfined => Approval::Once,
            Permission::Session => Approval::Session,
            Permission::Always => Approval::Always,
            Permission::No => Approval::No,
        }
    }

    fn refused(&self, report: &str) {
        if !self.0.mode().has_user() {
            self.0.notify(HOST_NAME, report, Level::Warning);
        }
    }
}

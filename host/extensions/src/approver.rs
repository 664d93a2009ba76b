//! Puts the policy's questions to the user through a front end.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_base::text::printable;
use pinfold_policy::{Approval, ApprovalRequest, Approver, Principal};

use crate::{Permission, PermissionPrompt, Ui};

/// An [`Approver`] that asks through [`Ui::permission`].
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
                PermissionPrompt {
                    principal: name.to_owned(),
                    message: format!(
                        "`{name}` tried to {}.\nWith `{capability}` it may {}.",
                        denial.act,
                        capability.describe()
                    ),
                    choices: vec![Permission::Once, Permission::Always, Permission::No],
                }
            }
            ApprovalRequest::Unconfined { command, reason } => PermissionPrompt {
                principal: Principal::AGENT.to_owned(),
                message: format!(
                    "The agent asks to run this with your whole account:\n{}\nIts reason: {}",
                    printable(&command),
                    printable(&reason)
                ),
                choices: vec![Permission::Unconfined, Permission::No],
            },
        };
        match self.0.permission(&prompt).await {
            answer if !prompt.choices.contains(&answer) => Approval::No,
            Permission::Once | Permission::Unconfined => Approval::Once,
            Permission::Always => Approval::Always,
            Permission::No => Approval::No,
        }
    }
}

//! Puts a command's questions to the user, before it starts.

use pinfold_base::text::one_line;
use pinfold_policy::{
    Act, Approval, ApprovalRequest, Capability, Expanded, Permit, Policy, Principal,
};

use crate::Toolbox;
use crate::error::ToolError;

/// Asks in one question for all that `allow` lists and the agent lacks.
pub(super) async fn for_capabilities(
    toolbox: &Toolbox,
    command: &str,
    allow: &[String],
) -> Result<Vec<Permit>, ToolError> {
    let policy = toolbox.confinement.policy();
    let mut wanted = Vec::new();
    for written in allow {
        for capability in written.parse::<Expanded>()? {
            wanted.extend((!wanted.contains(&capability)).then_some(capability));
        }
    }
    for capability in &wanted {
        check_usable(policy, capability, &wanted)?;
    }
    let granted = policy.capabilities(&Principal::Agent);
    wanted.retain(|capability| !granted.contains(capability));
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let approver = &*toolbox.confinement.options().approver;
    let permits = policy.ask_for_command(&Principal::Agent, command, &wanted, approver);
    permits.await?.ok_or_else(|| ToolError::NotAllowed {
        command: one_line(command).into_owned(),
        capabilities: wanted.clone(),
    })
}

pub(super) async fn for_no_confinement(
    toolbox: &Toolbox,
    command: &str,
    reason: Option<&str>,
) -> Result<(), ToolError> {
    let confinement = &toolbox.confinement;
    let request = ApprovalRequest::Unconfined {
        command: command.to_owned(),
        reason: reason.unwrap_or("the model gave no reason").to_owned(),
    };
    if confinement.options().approver.approve(request).await == Approval::No {
        return Err(ToolError::StaysConfined);
    }
    let act = Act::Exec("a command unconfined, with the user's approval");
    Ok(confinement.policy().check(&Principal::Agent, act)?)
}

/// Spares the user a question whose yes would change nothing.
fn check_usable(
    policy: &Policy,
    capability: &Capability,
    all: &[Capability],
) -> Result<(), ToolError> {
    let root = |capability: &Capability| match capability {
        Capability::Write(scope) => scope.root(policy.dirs()),
        _ => None,
    };
    let cannot_be_made = |path: std::path::PathBuf| {
        let mut writable = policy.roots(&Principal::Agent);
        writable.retain(|root| root.access == pinfold_policy::Access::Write);
        let mut roots = writable
            .into_iter()
            .map(|root| root.path)
            .chain(all.iter().filter_map(root));
        !roots.any(|root| path.starts_with(&root) && root.exists()) && !path.exists()
    };
    let cause = match capability {
        _ if policy.never_opens(capability) => "names what no grant opens",
        _ if root(capability).is_some_and(cannot_be_made) => {
            "names nothing that exists, and a command can only be let into what does; create it with the write tool, or ask for the folder around it"
        }
        Capability::Read(_)
        | Capability::Write(_)
        | Capability::Net(_)
        | Capability::Env(_)
        | Capability::Secret { .. }
        | Capability::Push(_)
        | Capability::Sign => {
            return Ok(());
        }
        _ => "is of no use to a command; ask for net:, read:, write:, env:, secret:, push: or sign",
    };
    Err(ToolError::Invalid(format!("{capability} {cause}")))
}

//! `install_package`: how the agent asks for a package that it wrote to be installed.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use pinfold_agent::{CallContext, Tool, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_base::files::real_path;
use pinfold_base::{Problem, with_hint};
use pinfold_extensions::{Permission, PermissionRequest};
use pinfold_packages::{Answer, Frontend, Inspection, InstallOptions, Installer, Review, Scope};
use pinfold_policy::{Act, Principal};
use pinfold_session::AgentSession;
use serde_json::{Value, json};

use crate::commands::packages::{checker, describe};

#[derive(Default)]
pub struct InstallTool {
    /// Set once the session that offers this tool is open.
    pub session: OnceLock<AgentSession>,
}

/// Consent to one request by one version of the code, since the agent can change its files at any time.
struct ConsentTo<'a>(&'a Inspection);

impl Frontend for ConsentTo<'_> {
    fn ask(&self, review: &Review) -> Answer {
        let (shown, now) = (self.0, &review.package);
        if (&now.id, &now.digest, &now.capabilities)
            == (&shown.id, &shown.digest, &shown.capabilities)
        {
            // What earlier code held is pending too, and the user was not shown that.
            let mut granted = review.pending.clone();
            granted.retain(|capability| shown.capabilities.contains(capability));
            Answer::Grant(granted)
        } else {
            Answer::Decline
        }
    }
}

impl InstallTool {
    async fn install(&self, path: &str) -> Result<String, Problem> {
        let session = self
            .session
            .get()
            .ok_or_else(|| Problem::plain("the session is not open yet"))?;
        let (dirs, policy) = (&session.dirs(), session.policy());
        let folder = real_path(&dirs.expand(path));
        // Only a local folder: fetching what the model names would reach the network with no grant.
        if !folder.starts_with(&dirs.workspace) || !folder.join("package.json").is_file() {
            return Err(Problem::plain(format!(
                "{path} is not a folder of the workspace with a package.json"
            )));
        }
        policy.check(&Principal::Agent, Act::Read(&folder))?;
        let (source, checker) = (folder.to_string_lossy(), &checker(dirs));
        let options = InstallOptions::default();
        let frontend = &pinfold_packages::Unattended;
        let shown = Installer {
            dirs,
            checker,
            frontend,
            options: options.clone(),
        }
        .inspect(&source)
        .await?;

        let message = format!(
            "Install this package, and grant what it asks for?\n{}",
            describe::inspection(&shown).join("\n")
        );
        let mut request = PermissionRequest::new(
            Principal::AGENT,
            &message,
            &[Permission::Always, Permission::No],
        );
        request.capabilities.clone_from(&shown.capabilities);
        if session.ui().request_permission(&request).await != Permission::Always {
            return Err(Problem::plain(
                "the user declined, and nothing was installed",
            ));
        }
        Installer {
            dirs,
            checker,
            frontend: &ConsentTo(&shown),
            options,
        }
        .install(&source, Scope::User)
        .await?;
        let warnings = session
            .reload()
            .await?
            .into_iter()
            .map(|warning| format!("\nwarning: {warning}"));
        let tools = shown
            .registers
            .iter()
            .flat_map(|registers| &registers.tools)
            .map(|tool| &tool.name);
        Ok(format!(
            "Installed {}. Its tools: {}{}",
            shown.name,
            describe::joined(tools),
            warnings.collect::<String>()
        ))
    }
}

#[async_trait]
impl Tool for InstallTool {
    fn spec(&self) -> Arc<ToolSpec> {
        let path =
            json!({"type": "string", "description": "The package's folder, in the workspace"});
        let schema = json!({"type": "object", "properties": {"path": path}, "required": ["path"]});
        let description = "Ask the user to install a Pinfold extension package that you wrote and built. \
            If they agree, its tools are available from your next turn.";
        Arc::new(ToolSpec::new("install_package", description, schema))
    }

    fn is_sequential(&self) -> bool {
        true
    }

    async fn execute(&self, arguments: Value, context: CallContext) -> ToolResult {
        let installing = self.install(arguments["path"].as_str().unwrap_or_default());
        match context.cancel.run_until_cancelled(installing).await {
            Some(Ok(text)) => ToolResult::text(text),
            Some(Err(problem)) => ToolResult::error(with_hint(problem)),
            None => ToolResult::error("The install was aborted."),
        }
    }
}

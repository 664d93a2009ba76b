//! What the session works with: settings, packages, tools and the policy.

use std::sync::Arc;

use pinfold_agent::ToolSet;
use pinfold_base::{Diagnostic, Dirs};
use pinfold_extensions::Extensions;
use pinfold_packages::Resources;
use pinfold_policy::{Capability, Policy};
use pinfold_process::Confinement;
use serde_json::Value;

use super::AgentSession;
use crate::{Command, McpServer, SessionError};

impl AgentSession {
    /// Reads settings, packages, skills, prompts, context files, `models.json` and keys again, and gives
    /// what was skipped. A turn sees all of the old or all of the new. After an error, nothing has changed.
    pub async fn reload(&self) -> Result<Vec<Diagnostic>, SessionError> {
        self.core.reload().await
    }

    /// What the latest start or reload skipped or repaired.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.core.equipment.diagnostics()
    }

    /// The home, agent and workspace folders.
    pub fn dirs(&self) -> Dirs {
        self.core.equipment.dirs()
    }

    /// The settings, packages, skills, prompts and themes, as of the latest reload.
    pub fn resources(&self) -> Arc<Resources> {
        self.core.equipment.resources()
    }

    /// Writes one key, such as `retry.enabled`, to the user's settings.
    pub fn save_setting(&self, key: &str, value: Value) -> Result<(), SessionError> {
        self.core.equipment.save_setting(key, value)
    }

    /// Like [`Self::save_setting`], and puts it in force at once. Null brings back the default.
    pub async fn change_setting(&self, key: &str, value: Value) -> Result<(), SessionError> {
        self.core.change_setting(key, value).await
    }

    /// The extensions' commands, the prompt templates and the skills.
    pub fn commands(&self) -> Vec<Command> {
        self.core.equipment.commands()
    }

    /// The tools that the model is offered.
    pub fn tools(&self) -> ToolSet {
        self.core.equipment.tools()
    }

    /// Offers the model just these, of the tools that [`ToolSelection`](crate::ToolSelection) and
    /// the `defaultTools` setting left available.
    pub fn set_tools(&self, names: Vec<String>) {
        self.core.equipment.set_tools(names);
    }

    /// The system prompt, before any extension changes it for a run.
    pub fn system_prompt(&self) -> Arc<str> {
        self.core.equipment.system_prompt()
    }

    /// The loaded extensions.
    pub fn extensions(&self) -> Extensions {
        self.core.equipment.extensions()
    }

    /// The MCP servers with their state, tools and grants. Those that need attention come first.
    pub fn mcp_servers(&self) -> Vec<McpServer> {
        self.core.equipment.runtime().servers.statuses()
    }

    /// Stores grants for one of them, by its name in `mcp.json`. `local` keeps them to this workspace.
    pub async fn grant_mcp_server(
        &self,
        name: &str,
        capabilities: &[Capability],
        local: bool,
    ) -> Result<(), SessionError> {
        let server = self.core.equipment.runtime().servers.find(name)?;
        Ok(server.grant(capabilities, local).await?)
    }

    /// Takes one out of its `mcp.json`, with its grants. Its tools stay declared until the next reload.
    #[doc(hidden)]
    pub async fn remove_mcp_server(&self, name: &str) -> Result<(), SessionError> {
        let servers = self.core.equipment.runtime().servers.clone();
        let server = servers.find(name)?;
        server.disconnect().await;
        Ok(servers.remove(name, server.status().scope)?)
    }

    /// Lists the servers that have never run and whose tools are to be declared, as each run does first.
    #[doc(hidden)]
    pub async fn prepare_mcp_servers(&self) {
        self.core.prepare_servers().await;
    }

    /// What decides for the agent and its packages.
    pub fn policy(&self) -> Arc<Policy> {
        self.core.equipment.policy()
    }

    /// What confines the agent's commands.
    pub fn confinement(&self) -> Arc<Confinement> {
        self.core.equipment.confinement()
    }
}

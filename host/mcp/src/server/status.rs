//! How a server stands, for the user.

use pinfold_base::text::{one_line, shell_word};
use pinfold_base::with_hint;
use pinfold_packages::Scope;
use pinfold_policy::{Capability, Principal};
use serde::Serialize;
use serde_json::Value;

use super::Server;
use super::failure::Cause;
use crate::Exposure;
use crate::config::Definition;

/// What an MCP server is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ServerState {
    NeedsConsent,
    NeedsSignIn,
    Failed,
    Connected,
    /// It starts when it is first needed.
    Idle,
    Disabled,
}

impl std::fmt::Display for ServerState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::NeedsConsent => "needs consent",
            Self::NeedsSignIn => "needs sign-in",
            Self::Failed => "failed",
            Self::Connected => "connected",
            Self::Idle => "idle",
            Self::Disabled => "disabled",
        })
    }
}

/// An MCP server, with its state and its grants.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ServerStatus {
    /// Its name in `mcp.json`.
    pub name: String,
    /// Who it is to the policy.
    #[serde(skip)]
    pub principal: Principal,
    pub scope: Scope,
    /// Its command, or its address without the query.
    pub target: String,
    pub state: ServerState,
    /// What went wrong last, with its fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub exposure: Exposure,
    pub granted: Vec<Capability>,
    /// As it last listed them. Their texts are the server's own.
    pub tools: Vec<ToolStatus>,
    /// The commands of its prompts, without the slash.
    pub prompts: Vec<String>,
}

/// One tool of an MCP server, as it was approved.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolStatus {
    /// As the server calls it.
    pub name: String,
    /// As the model calls it.
    pub declared_as: String,
    pub description: String,
    pub input_schema: Value,
    pub exposure: Exposure,
    /// Whether it has changed, and waits for the user.
    pub is_held_back: bool,
}

impl ServerStatus {
    /// Safe to show.
    pub fn lines(&self) -> Vec<String> {
        let place = if self.scope == Scope::Project {
            ", project"
        } else {
            ""
        };
        let mut lines = vec![
            format!("{}: {} ({}{place})", self.name, self.state, self.exposure),
            format!("  {}", self.target),
        ];
        let tools = self.tools.iter().map(|tool| match tool.is_held_back {
            true => format!("{} (changed)", tool.name),
            false if tool.exposure != self.exposure => format!("{} ({})", tool.name, tool.exposure),
            false => tool.name.clone(),
        });
        let fields: [(_, Vec<_>); 3] = [
            (
                "granted",
                self.granted.iter().map(ToString::to_string).collect(),
            ),
            ("tools", tools.collect()),
            (
                "prompts",
                self.prompts.iter().map(|name| format!("/{name}")).collect(),
            ),
        ];
        let fields = fields.iter().filter(|(_, items)| !items.is_empty());
        lines.extend(fields.map(|(label, items)| format!("  {label}: {}", items.join(", "))));
        lines.extend(
            self.error
                .iter()
                .flat_map(|it| it.lines())
                .map(|it| format!("  {it}")),
        );
        lines.iter().map(|line| one_line(line).into()).collect()
    }
}

impl Server {
    pub(crate) fn target(&self) -> String {
        match &self.config.definition {
            Definition::Local(local) => {
                let words = [&local.command].into_iter().chain(&local.args);
                Vec::from_iter(words.map(|word| shell_word(word))).join(" ")
            }
            Definition::Remote(remote) => {
                remote.url.origin().ascii_serialization() + remote.url.path()
            }
        }
    }

    pub fn state(&self) -> ServerState {
        let is_open = self
            .connection
            .lock()
            .as_ref()
            .is_some_and(|it| it.is_open());
        let cause = self.failure.lock().as_ref().map(|failure| failure.cause);
        match cause {
            _ if !self.config.is_enabled => ServerState::Disabled,
            _ if is_open => ServerState::Connected,
            _ if self.needs_consent() => ServerState::NeedsConsent,
            Some(Cause::SignIn) => ServerState::NeedsSignIn,
            Some(_) => ServerState::Failed,
            None => ServerState::Idle,
        }
    }

    pub fn status(&self) -> ServerStatus {
        let (state, offered) = (self.state(), self.offered());
        let error = match state {
            ServerState::NeedsConsent => Some(self.lacks_consent()),
            _ => self.failure.lock().clone().map(|failure| failure.problem),
        };
        let tools = self.named_tools(&offered).into_iter();
        let tools = tools.map(|(declared_as, tool)| ToolStatus {
            name: tool.name.clone(),
            declared_as,
            description: tool.approved.description.clone(),
            input_schema: tool.approved.input_schema.clone(),
            exposure: self.config.exposure_of(&tool.name),
            is_held_back: tool.changed.is_some(),
        });
        let granted = self.policy().capabilities(&self.principal);
        ServerStatus {
            name: self.config.name.clone(),
            principal: self.principal.clone(),
            scope: self.config.scope,
            target: self.target(),
            state,
            error: error.or_else(|| self.held_back()).map(with_hint),
            exposure: self.config.exposure(),
            granted: Vec::from_iter(std::collections::BTreeSet::from_iter(granted)),
            tools: tools.collect(),
            prompts: self
                .prompt_commands()
                .into_iter()
                .map(|it| it.name)
                .collect(),
        }
    }
}

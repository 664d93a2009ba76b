//! What a session works with: its settings, packages, tools and system prompt.

pub(crate) mod commands;
mod lifecycle;
mod loadout;
mod servers;

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use pinfold_base::{Diagnostic, Dirs};
use pinfold_extensions::Extensions;
use pinfold_interface::events::{Event, Question};
use pinfold_packages::Resources;
use pinfold_policy::{Policy, Principal};
use pinfold_process::Confinement;
use serde_json::Value;

use super::child::Role;
use crate::runtime::Runtime;
use crate::{SessionError, SessionOptions};

pub(crate) struct Equipment {
    options: Arc<SessionOptions>,
    /// Set for a subagent, whose events extensions do not hear.
    child: Option<Role>,
    runtime: RwLock<Arc<Runtime>>,
    /// Held while the runtime and the extensions are swapped.
    reloading: tokio::sync::Mutex<()>,
    has_started: tokio::sync::watch::Sender<bool>,
    tools: Mutex<loadout::Kept>,
    /// The MCP tools that `tool_search` has found.
    found: Arc<pinfold_mcp::Loaded>,
    /// What the latest start or reload skipped or repaired.
    diagnostics: Mutex<Vec<Diagnostic>>,
}

impl Equipment {
    pub(crate) fn new(
        options: Arc<SessionOptions>,
        runtime: Arc<Runtime>,
        child: Option<Role>,
    ) -> Self {
        Self {
            options,
            child,
            runtime: runtime.into(),
            reloading: Default::default(),
            has_started: Default::default(),
            tools: Mutex::default(),
            found: Arc::default(),
            diagnostics: Mutex::default(),
        }
    }

    /// The extensions, if one of them has a hook for this event.
    pub(crate) fn listening<E: Event>(&self) -> Option<Extensions> {
        Some(self.extensions())
            .filter(|extensions| self.child.is_none() && extensions.wants(E::NAME))
    }

    /// The extensions' hooks on requests to the model, if they have any.
    pub(crate) fn observer(&self) -> Option<Arc<dyn pinfold_ai::Observer>> {
        self.child.is_none().then(|| self.extensions().observer())?
    }

    /// Notifies the extensions. The event is built only if one listens.
    pub(crate) async fn tell<E: Event>(&self, event: impl FnOnce() -> E) {
        if let Some(extensions) = self.listening::<E>() {
            extensions.tell(event()).await;
        }
    }

    /// Puts a question to the extensions; the answer is empty if none has one.
    pub(crate) async fn ask<Q: Question<Answer: Default>>(
        &self,
        question: impl FnOnce() -> Q,
    ) -> Q::Answer {
        match self.listening::<Q>() {
            Some(extensions) => extensions.consult(question()).await.unwrap_or_default(),
            None => Default::default(),
        }
    }

    pub(crate) fn is_child(&self) -> bool {
        self.child.is_some()
    }

    /// Whom the timeline names for this session's own steps.
    pub(crate) fn actor(&self) -> &'static str {
        match self.is_child() {
            true => "subagent",
            false => Principal::AGENT,
        }
    }

    /// Whom it names for a tool: a package, an MCP server, or else the session's actor.
    pub(crate) fn owner_of(&self, tool: &str) -> String {
        let runtime = self.runtime();
        if let Some(package) = runtime.extensions.tool_package(tool) {
            return package;
        }
        let servers = pinfold_mcp::is_mcp_tool(tool).then(|| runtime.servers.statuses());
        let mut servers = servers.into_iter().flatten();
        match servers.find(|server| server.tools.iter().any(|one| one.declared_as == tool)) {
            Some(server) => server.principal.name().to_owned(),
            None => self.actor().to_owned(),
        }
    }

    pub(crate) fn dirs(&self) -> Dirs {
        self.runtime().dirs.clone()
    }

    pub(crate) fn resources(&self) -> Arc<Resources> {
        self.runtime().resources.clone()
    }

    pub(crate) fn policy(&self) -> Arc<Policy> {
        self.runtime().policy().clone()
    }

    pub(crate) fn confinement(&self) -> Arc<Confinement> {
        self.runtime().confinement.clone()
    }

    pub(crate) fn extensions(&self) -> Extensions {
        self.runtime().extensions.clone()
    }

    pub(crate) fn diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics.lock().clone()
    }

    pub(crate) fn save_setting(&self, key: &str, value: Value) -> Result<(), SessionError> {
        let runtime = self.runtime();
        runtime
            .resources
            .settings
            .clone()
            .set(&runtime.dirs, key, value)
            .map_err(SessionError::setup)
    }

    pub(crate) fn runtime(&self) -> Arc<Runtime> {
        self.runtime.read().clone()
    }
}

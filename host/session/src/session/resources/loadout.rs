//! The tools, hooks and system prompt of a turn. They are built again only when something changed.

use std::collections::HashMap;
use std::sync::Arc;

use pinfold_agent::{Hooks, Tool, ToolSet};
use pinfold_base::Diagnostic;
use pinfold_mcp::{SEARCH, is_mcp_tool};
use pinfold_tools::{DEFAULT_TOOL_NAMES, TOOL_NAMES};

use super::Equipment;
use crate::runtime::Runtime;
use crate::system_prompt::{Ingredients, SystemPrompt};

#[derive(Default)]
pub(super) struct Kept {
    /// Tools that were switched on or off by name.
    switches: HashMap<String, bool>,
    loadout: Option<Arc<Loadout>>,
}

pub(crate) struct Loadout {
    /// What it was built from.
    runtime: Arc<Runtime>,
    revision: u64,
    /// Every tool that the user left available.
    pub available: Vec<Arc<dyn Tool>>,
    /// Those that the model is offered.
    pub tools: ToolSet,
    pub hooks: Arc<dyn Hooks>,
    pub prompt: SystemPrompt,
}

impl Equipment {
    pub(crate) fn system_prompt(&self) -> Arc<str> {
        self.loadout().prompt.text.clone()
    }

    pub(crate) fn tools(&self) -> ToolSet {
        self.loadout().tools.clone()
    }

    pub(crate) fn set_tools(&self, names: Vec<String>) {
        let before = self.loadout();
        let known = before.available.iter().map(|tool| tool.spec().name.clone());
        let switches = known
            .map(|name| (name.clone(), false))
            .chain(names.into_iter().map(|name| (name, true)));
        *self.tools.lock() = Kept {
            switches: switches.collect(),
            loadout: None,
        };
    }

    /// Goes back to the user's selection.
    pub(crate) fn reset_tools(&self) {
        *self.tools.lock() = Kept::default();
    }

    pub(crate) fn loadout(&self) -> Arc<Loadout> {
        let Kept {
            switches,
            loadout: kept,
        } = &mut *self.tools.lock();
        let runtime = self.runtime();
        let revision =
            runtime.extensions.revision() + runtime.servers.revision() + self.found.revision();
        // Halfway through a reload, the old one is the only whole one.
        let is_current = |loadout: &&Arc<Loadout>| {
            (Arc::ptr_eq(&loadout.runtime, &runtime) && loadout.revision == revision)
                || self.reloading.try_lock().is_err()
        };
        match kept.as_ref().filter(is_current) {
            Some(loadout) => loadout.clone(),
            None => kept
                .insert(Arc::new(self.build_loadout(runtime, revision, switches)))
                .clone(),
        }
    }

    /// The built-in tools, then the extensions' and the embedder's. A later one replaces its namesake.
    pub(crate) fn all_tools(&self, runtime: &Runtime) -> Vec<(Arc<dyn Tool>, bool)> {
        let builtin = TOOL_NAMES
            .iter()
            .filter_map(|name| runtime.toolbox.tool(name));
        let mut tools: Vec<_> = builtin.map(|tool| (tool, true)).collect();
        let builtin = tools.len();
        let extensions = self.child.as_ref().map_or_else(
            || runtime.extensions.tools(),
            |child| child.kit.tools.clone(),
        );
        for tool in extensions
            .into_iter()
            .chain(self.options.custom_tools.iter().cloned())
        {
            let name = &tool.spec().name;
            match tools[..builtin]
                .iter_mut()
                .find(|(known, _)| known.spec().name == *name)
            {
                Some((known, _)) => *known = tool,
                None => tools.push((tool, false)),
            }
        }
        tools
    }

    fn build_loadout(
        &self,
        runtime: Arc<Runtime>,
        revision: u64,
        switches: &HashMap<String, bool>,
    ) -> Loadout {
        let (options, child) = (&self.options, self.child.as_ref());
        let mut available = self.all_tools(&runtime);
        let settings = &runtime.resources.settings;
        available.retain(|(tool, builtin)| {
            let name = &tool.spec().name;
            options
                .tools
                .allows(name, *builtin, settings.allows_tool(name, *builtin))
        });
        let (from_servers, servers) = self.server_tools(&runtime);
        let is_servers = |name: &str| from_servers.iter().any(|tool| tool.spec().name == name);
        available.retain(|(tool, _)| !is_servers(&tool.spec().name));
        available.extend(from_servers.iter().map(|tool| (tool.clone(), false)));
        let defaults = settings.default_tools(&DEFAULT_TOOL_NAMES);
        let offered = available.iter().filter(|(tool, builtin)| {
            let name = &tool.spec().name;
            switches.get(name).copied().unwrap_or_else(|| {
                is_servers(name)
                    || options
                        .tools
                        .allows(name, *builtin, !builtin || defaults.contains(name))
            })
        });
        let tools = ToolSet::new(offered.map(|(tool, _)| tool.clone()));
        let prompt = SystemPrompt::new(Ingredients {
            resources: &runtime.resources,
            workspace: &runtime.dirs.workspace,
            tools: &tools,
            guidelines: runtime.extensions.prompt_guidelines(),
            confined: options.confine,
            servers,
            instructions: child.map(|child| child.instructions.as_str()),
        });
        let hooks = child.map_or_else(
            || runtime.extensions.hooks(),
            |child| child.kit.hooks.clone(),
        );
        let available = available.into_iter().map(|(tool, _)| tool).collect();
        Loadout {
            runtime,
            revision,
            available,
            tools,
            hooks,
            prompt,
        }
    }

    pub(crate) fn unknown_tools(&self) -> Vec<Diagnostic> {
        let names: Vec<_> = self
            .all_tools(&self.runtime())
            .iter()
            .map(|(tool, _)| tool.spec().name.clone())
            .collect();
        let warn = |name| {
            Diagnostic::new(format!("there is no tool `{name}`"))
                .with_hint(format!("the tools are {}", names.join(", ")))
        };
        // A server's tools may not be known before it has run.
        let has_servers = !self.runtime().servers.all().is_empty();
        let may_come = |name: &str| has_servers && (is_mcp_tool(name) || name == SEARCH);
        let unmatched = self.options.tools.unmatched(&names);
        unmatched.filter(|name| !may_come(name)).map(warn).collect()
    }
}

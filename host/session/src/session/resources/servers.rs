//! The MCP servers of a session: their tools, their prompts and `/mcp`.

use std::sync::Arc;

use pinfold_agent::Tool;
use pinfold_ai::Content;
use pinfold_base::{Diagnostic, with_hint};
use pinfold_extensions::{HOST_NAME, Level, Ui};
use pinfold_mcp::{COMMAND, Reach, SEARCH, Selection};
use pinfold_packages::split_command;
use serde_json::json;

use super::Equipment;
use crate::runtime::Runtime;
use crate::session::Core;
use crate::{Command, CommandSource, SessionError, SessionEvent};

/// Pi's way to switch its own client off, in the `extensions` setting.
const SWITCHED_OFF: [&str; 2] = ["-builtin:mcp", "!builtin:mcp"];

impl Equipment {
    /// False if the user has switched the client off, or a package has brought its own.
    fn uses_servers(&self, runtime: &Runtime) -> bool {
        let listed = runtime.resources.settings.get::<Vec<String>>("extensions");
        let commands = runtime.extensions.commands();
        self.options.mcp
            && !runtime.choices.no_extensions
            && !listed
                .iter()
                .flatten()
                .any(|it| SWITCHED_OFF.contains(&it.trim()))
            && commands.iter().all(|command| command.name != COMMAND.0)
    }

    /// The runtime, if it has servers that are in use. A resident may bring its `/mcp` at any time.
    fn with_servers(&self) -> Option<Arc<Runtime>> {
        Some(self.runtime()).filter(|it| !it.servers.all().is_empty() && self.uses_servers(it))
    }

    pub(super) async fn load_servers(&self, runtime: &Runtime) -> Vec<Diagnostic> {
        if !self.uses_servers(runtime) {
            runtime.servers.close().await;
            return Vec::new();
        }
        let skipped = runtime
            .servers
            .load(runtime.resources.project_trusted)
            .await;
        [skipped, runtime.servers.waiting()].concat()
    }

    fn selection(&self, runtime: &Runtime) -> Selection {
        let (options, resources) = (self.options.clone(), runtime.resources.clone());
        let is_child = self.child.is_some();
        let reach = move |name: &str| {
            match options
                .tools
                .reach(name, resources.settings.allows_tool(name, false))
            {
                // A search would give a subagent tools that its parent lacks.
                reach if is_child && (name == SEARCH || reach != Reach::Named) => Reach::None,
                reach => reach,
            }
        };
        let own = self
            .options
            .custom_tools
            .iter()
            .any(|it| it.spec().name == SEARCH);
        Selection {
            loaded: self.found.clone(),
            reach: Arc::new(reach),
            named: self.options.tools.named_mcp_tools(),
            is_search_taken: own || runtime.extensions.tool_package(SEARCH).is_some(),
        }
    }

    /// The tools to declare, and the system prompt's section on those that must be searched for.
    pub(super) fn server_tools(&self, runtime: &Runtime) -> (Vec<Arc<dyn Tool>>, String) {
        if runtime.servers.all().is_empty() || !self.uses_servers(runtime) {
            return Default::default();
        }
        let (servers, selection) = (&runtime.servers, self.selection(runtime));
        (
            servers.tools(&selection),
            servers.prompt_section(&selection),
        )
    }

    pub(super) fn server_commands(&self) -> Vec<Command> {
        let Some(runtime) = self.with_servers() else {
            return Vec::new();
        };
        let command = |name: String, description: String, source| Command {
            name,
            description,
            source,
            source_info: json!({"path": "builtin:mcp", "source": "builtin", "scope": "temporary", "origin": "top-level"}),
            package: None,
            argument_hint: None,
        };
        let prompts = runtime.servers.prompt_commands().into_iter();
        let prompts = prompts.map(|prompt| Command {
            argument_hint: Some(prompt.argument_hint),
            ..command(prompt.name, prompt.description, CommandSource::Prompt)
        });
        let own = command(COMMAND.0.into(), COMMAND.1.into(), CommandSource::Extension);
        let own = (!has_template(&runtime)).then_some(own);
        own.into_iter().chain(prompts).collect()
    }
}

/// A template may have had the name first, and keeps it.
fn has_template(runtime: &Runtime) -> bool {
    (runtime.resources.prompts.iter()).any(|prompt| prompt.name == COMMAND.0)
}

impl Core {
    /// Takes up the tools that this branch has found, and lists the servers that have never run.
    pub(crate) async fn prepare_servers(&self) {
        let Some(runtime) = self.equipment.with_servers() else {
            return;
        };
        let declared = self.history.look(|tree| {
            let tools = tree.conversation().declared().tools_added.iter().flatten();
            Vec::from_iter(tools.map(|tool| tool.name.clone()))
        });
        self.equipment.found.restore(declared);
        (runtime.servers.prepare(&self.equipment.selection(&runtime))).await;
    }

    /// The message that `text` stands for, if it names a server's prompt.
    pub(crate) async fn server_prompt(
        &self,
        text: &str,
    ) -> Result<Option<Vec<Content>>, SessionError> {
        let command = split_command(text);
        match command.and_then(|command| Some((command, self.equipment.with_servers()?))) {
            Some((command, runtime)) => {
                let cancel = self.activity.command_token();
                Ok(runtime.servers.expand(command, cancel).await?)
            }
            None => Ok(None),
        }
    }

    /// Runs `text` if it is `/mcp`, and says whether it was.
    pub(crate) async fn run_server_command(&self, text: &str) -> bool {
        let runtime = self.equipment.runtime();
        let command = split_command(text).filter(|(name, _)| *name == COMMAND.0);
        let Some((_, arguments)) = command.filter(|_| !has_template(&runtime)) else {
            return false;
        };
        let cancel = self.activity.command_token();
        let outcome = match self.equipment.uses_servers(&runtime) {
            true => {
                cancel
                    .run_until_cancelled(runtime.servers.command(arguments))
                    .await
            }
            false => Some(Ok(Some("MCP is switched off for this session.".into()))),
        };
        match outcome.and_then(Result::transpose) {
            Some(Ok(text)) if self.audience.mode().has_user() => {
                self.audience.notify(HOST_NAME, &text, Level::Info);
            }
            Some(Ok(text)) => self.audience.publish(SessionEvent::CommandOutput {
                package: HOST_NAME.into(),
                text,
            }),
            Some(Err(problem)) => self.audience.publish(SessionEvent::ExtensionError {
                extension_path: format!("command:{}", COMMAND.0),
                event: "command".into(),
                error: with_hint(problem),
            }),
            None => {}
        }
        true
    }
}

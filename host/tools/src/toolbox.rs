//! The built-in tools of one session.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{CallContext, Tool, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_base::with_hint;
use pinfold_policy::Principal;
use pinfold_process::{Confinement, SpawnError};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::error::ToolError;
use crate::truncate::Truncation;
use crate::{BashResult, bash, edit, output, read, search, write};

/// Every built-in tool.
pub const TOOL_NAMES: [&str; 7] = ["read", "bash", "edit", "write", "grep", "find", "ls"];
/// The tools that the model gets unless the user chooses others.
pub const DEFAULT_TOOL_NAMES: [&str; 4] = ["read", "bash", "edit", "write"];

/// The user's settings for the tools.
#[derive(Debug, Clone)]
pub struct ToolOptions {
    /// The shell to use in place of `bash`.
    pub shell_path: Option<String>,
    /// Run before every command, in the same shell.
    pub command_prefix: Option<String>,
    /// Whether large images are scaled down.
    pub auto_resize_images: bool,
}

impl Default for ToolOptions {
    fn default() -> Self {
        Self {
            shell_path: None,
            command_prefix: None,
            auto_resize_images: true,
        }
    }
}

/// Makes the built-in tools of one session. Cheap to clone.
#[derive(Clone)]
pub struct Toolbox {
    pub(crate) confinement: Arc<Confinement>,
    pub(crate) options: Arc<ToolOptions>,
    /// Whose grants the tools have, and where they start if not in the workspace.
    pub(crate) principal: Principal,
    pub(crate) folder: Option<std::path::PathBuf>,
    /// Changes to files take turns, in the order in which the model asked for them.
    pub(crate) turn_to_write: Arc<tokio::sync::Mutex<()>>,
}

/// One built-in tool, as the type of its arguments.
pub(crate) trait Call: DeserializeOwned + Send + 'static {
    fn spec(toolbox: &Toolbox) -> ToolSpec;

    fn prepare(arguments: Value) -> Value {
        arguments
    }

    fn run(
        self,
        toolbox: &Toolbox,
        context: CallContext,
    ) -> impl Future<Output = Result<ToolResult, ToolError>> + Send;
}

struct BuiltIn<C> {
    toolbox: Toolbox,
    spec: Arc<ToolSpec>,
    parse: fn(Value) -> serde_json::Result<C>,
}

#[async_trait]
impl<C: Call> Tool for BuiltIn<C> {
    fn spec(&self) -> Arc<ToolSpec> {
        self.spec.clone()
    }

    fn prepare_arguments(&self, arguments: Value) -> Value {
        C::prepare(arguments)
    }

    async fn execute(&self, arguments: Value, context: CallContext) -> ToolResult {
        let result = async { (self.parse)(arguments)?.run(&self.toolbox, context).await };
        result.await.unwrap_or_else(|error| {
            let (is_refusal, report) = (error.is_refusal(), with_hint(error));
            if is_refusal {
                self.toolbox.confinement.options().approver.refused(&report);
            }
            ToolResult::error(report)
        })
    }
}

impl Toolbox {
    /// Tools that work in the workspace of `confinement`.
    pub fn new(confinement: Arc<Confinement>, options: ToolOptions) -> Self {
        Self {
            confinement,
            options: Arc::new(options),
            principal: Principal::Agent,
            folder: None,
            turn_to_write: Arc::default(),
        }
    }

    /// The same tools with a package's grants in place of the agent's, at work in `folder`.
    pub fn lent_to(&self, package: Principal, folder: Option<std::path::PathBuf>) -> Self {
        Self {
            principal: package,
            folder,
            ..self.clone()
        }
    }

    pub(crate) fn is_agents(&self) -> bool {
        self.principal == Principal::Agent
    }

    /// The tool of one of the [`TOOL_NAMES`].
    pub fn tool(&self, name: &str) -> Option<Arc<dyn Tool>> {
        Some(match name {
            "read" => self.built_in::<read::Read>(),
            "bash" => self.built_in::<bash::Bash>(),
            "edit" => self.built_in::<edit::EditFile>(),
            "write" => self.built_in::<write::WriteFile>(),
            "grep" => self.built_in::<search::Grep>(),
            "find" => self.built_in::<search::Find>(),
            "ls" => self.built_in::<search::List>(),
            _ => return None,
        })
    }

    /// Runs a command that the user typed, unconfined, and hands its output to `on_chunk` as it
    /// comes.
    pub async fn run_user_command(
        &self,
        command: &str,
        cancel: &CancellationToken,
        on_chunk: impl FnMut(&str) + Send,
    ) -> Result<BashResult, SpawnError> {
        bash::run_for_user(self, command, cancel, on_chunk).await
    }

    /// Cuts any tool's text to these limits, which are usually [`MAX_LINES`](crate::MAX_LINES) and
    /// [`MAX_BYTES`](crate::MAX_BYTES), and puts the whole in a file that the model can read.
    pub fn limit_text(&self, text: String, max_lines: usize, max_bytes: usize) -> String {
        let cut = Truncation::head(&text, max_lines, max_bytes);
        if !cut.truncated {
            return text;
        }
        let rest = match output::save(&self.confinement, text.as_bytes()) {
            Ok((_, path)) => output::whereabouts(Some(&path), None),
            Err(error) => output::whereabouts(None, Some(&error.to_string())),
        };
        format!(
            "{}\n\n[Cut at the output limit of {max_lines} lines or {max_bytes} bytes, out of {} lines and {} bytes. {rest}]",
            cut.content, cut.total_lines, cut.total_bytes
        )
    }

    pub(crate) fn is_confined(&self) -> bool {
        self.confinement.options().confine || !self.is_agents()
    }

    fn built_in<C: Call>(&self) -> Arc<dyn Tool> {
        Arc::new(BuiltIn::<C> {
            toolbox: self.clone(),
            spec: Arc::new(C::spec(self)),
            parse: serde_json::from_value,
        })
    }
}

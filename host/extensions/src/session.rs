//! What extensions need from the session they run in.
//!
//! Every call here has already passed the policy; a session only carries it out.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use pinfold_agent::{Hooks, Tool};
use pinfold_ai::{CustomMessage, Model, ThinkingLevel, ToolCall, ToolResultMessage, ToolSpec};
use pinfold_ai::{Provider, Usage, UserContent};
pub use pinfold_interface::requests::agent::Delivery;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

/// The session, as its extensions see it. Errors are sentences for the guest.
#[async_trait]
pub trait SessionHost: Send + Sync {
    /// The session at this moment.
    fn info(&self) -> SessionInfo;

    /// The entries in Pi's JSON, oldest first: those of the current branch, or all.
    fn entries(&self, branch_only: bool) -> Vec<Value>;

    /// The `data` of the current branch's custom entries of one type, oldest first.
    fn custom_data(&self, custom_type: &str) -> Vec<Value>;

    /// Appends a custom entry, keeping `owner` in a field of that name.
    fn append_custom(&self, owner: &str, custom_type: &str, data: Value) -> Result<(), String>;

    /// Adds a package's completion or subagent to the session's totals.
    fn record_usage(&self, package: &str, model: &Model, usage: &Usage);

    /// `provider`, for a package's own requests, so that they show on the session's timeline.
    #[doc(hidden)]
    fn timed(&self, provider: Arc<dyn Provider>, _package: &str) -> Arc<dyn Provider> {
        provider
    }

    /// Notes a hook that has just ended on that timeline.
    #[doc(hidden)]
    fn hook_ran(&self, _package: &str, _event: &str, _started: Instant, _failure: Option<&str>) {}

    /// Every tool that the user left available, and whether the model is offered it now.
    fn tools(&self) -> Vec<(Arc<ToolSpec>, bool)>;

    /// The commands, templates and skills, as `{name, description, source}`.
    fn commands(&self) -> Vec<Value>;

    /// The settings that packages may read.
    fn settings(&self) -> Map<String, Value> {
        Map::new()
    }

    /// The system prompt in use.
    fn system_prompt(&self) -> String;

    /// Carries out an action for `package`; `false` means a hook or the user cancelled it.
    ///
    /// Messages are queued, or start a turn in the background: this does not wait for the model.
    async fn act(&self, package: &str, action: Action) -> Result<bool, String>;

    /// Runs a tool as the model would, through validation and the hooks, adding nothing to the
    /// conversation.
    async fn call_tool(&self, call: ToolCall, cancel: CancellationToken) -> ToolResultMessage;

    /// Makes a child agent with an empty conversation, confined as this agent is.
    async fn child(&self, options: ChildOptions) -> Result<Arc<dyn ChildSession>, String>;

    /// The same, with a package's grants in place of the agent's. It reports every event.
    async fn lent_child(
        &self,
        _options: ChildOptions,
        _loan: Loan,
    ) -> Result<Arc<dyn ChildSession>, String> {
        Err("this session has no such children".into())
    }

    /// Goes on from `parent`, if one is given, and adds an entry there. Gives the new leaf's id.
    fn write_entry(
        &self,
        _package: &str,
        _parent: Option<&str>,
        _entry: Option<Value>,
    ) -> Result<Option<String>, String> {
        Err("this session cannot be written to".into())
    }
}

/// Whose a lent child is.
pub struct Loan {
    pub principal: pinfold_policy::Principal,
    /// Where its tools start, if not in the workspace.
    pub folder: Option<PathBuf>,
    /// The tools that the package holds `tool:` for.
    pub tools: Vec<String>,
    pub thinking: Option<ThinkingLevel>,
}

/// The state of a session.
#[derive(Clone, Debug, Default)]
pub struct SessionInfo {
    /// Its id.
    pub id: String,
    /// Its file, unless it is kept in memory.
    pub file: Option<PathBuf>,
    /// The name the user gave it.
    pub name: Option<String>,
    /// The last entry of the current branch.
    pub leaf_id: Option<String>,
    /// The selected model.
    pub model: Option<Arc<Model>>,
    /// The selected thinking level.
    pub thinking: ThinkingLevel,
    /// Whether no run is under way.
    pub idle: bool,
    /// Whether messages are queued.
    pub pending_messages: bool,
    /// Whether the user trusts the project.
    pub project_trusted: bool,
    /// The tokens in the context, when known.
    pub context_tokens: Option<u64>,
}

/// Something a guest has the session do.
#[derive(Clone, Debug)]
pub enum Action {
    /// A user message, taken literally: no command, template or `!` in it is run.
    SendMessage {
        /// What it says.
        content: UserContent,
        /// When it reaches a busy agent.
        delivery: Delivery,
    },
    /// A custom message.
    SendCustom {
        /// The message.
        message: CustomMessage,
        /// When it reaches a busy agent.
        delivery: Delivery,
        /// Whether it starts a turn if the agent is idle.
        trigger_turn: bool,
    },
    /// Offers the model just these of [`SessionHost::tools`].
    SetTools(Vec<String>),
    /// Selects a model for this session, leaving the user's settings alone.
    SetModel(Arc<Model>),
    /// Selects a thinking level, likewise.
    SetThinking(ThinkingLevel),
    /// Names the session.
    SetName(String),
    /// Labels an entry, or clears its label.
    SetLabel {
        /// The entry.
        entry_id: String,
        /// Its label.
        label: Option<String>,
    },
    /// Stops the run under way, without waiting for it.
    Abort,
    /// Asks the front end to quit.
    Shutdown,
    /// Does what `/reload` does.
    Reload,
    /// Compacts, with these instructions.
    Compact(Option<String>),
    /// Returns once the agent is idle.
    WaitIdle,
    /// Starts a new session, with this parent.
    NewSession(Option<String>),
    /// Forks the session at this entry.
    Fork(String),
    /// Moves to another entry of the tree.
    Navigate {
        /// The entry.
        target_id: String,
        /// Whether to summarise the branch left.
        summarize: bool,
        /// Instructions for that summary.
        instructions: Option<String>,
    },
    /// Opens another session, which must lie in this workspace's session folder.
    Switch(PathBuf),
}

/// The extensions' tools and tool hooks for a child, which know how deep it is.
///
/// Use these in place of the session's own extension tools, beside the built-in ones.
#[derive(Clone)]
pub struct ToolKit {
    /// The extensions' tools. One with a built-in tool's name replaces it.
    pub tools: Vec<Arc<dyn Tool>>,
    /// The user's rewrites, gates and result hooks.
    pub hooks: Arc<dyn Hooks>,
}

/// What a child agent is made with.
pub struct ChildOptions {
    /// Its model.
    pub model: Arc<Model>,
    /// Added to its system prompt.
    pub instructions: Option<String>,
    /// Narrows the parent's active tools.
    pub tool_names: Option<Vec<String>>,
    /// Its extension tools and hooks.
    pub kit: ToolKit,
    /// Whether it works in a new git worktree.
    pub worktree: bool,
}

/// A child agent.
#[async_trait]
pub trait ChildSession: Send + Sync {
    /// The folder it works in.
    fn folder(&self) -> PathBuf;

    /// Runs a task to the end and gives the last answer. Called again, it continues the conversation.
    async fn run(
        &self,
        task: String,
        progress: Arc<dyn Fn(ChildProgress) + Send + Sync>,
        cancel: CancellationToken,
    ) -> Result<String, String>;

    /// Queues a message for the run under way.
    fn steer(&self, text: String);
}

/// What a child reports as it works.
#[derive(Clone, Debug)]
pub enum ChildProgress {
    /// It began something, such as a tool call; one line.
    Activity(String),
    /// A reply of its model cost this. The caller records it in the parent's totals.
    Usage(Usage),
    /// An event as `--mode json` prints it, from a lent child.
    Event(Value),
}

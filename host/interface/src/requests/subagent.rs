//! Child agents. Release 0.1.0 took `text` and `task` for one another.

use pinfold_policy::Capability::Subagent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Need;

requests! {
    /// The agents that `agents/*.md` define, in the agent directory and in a trusted `.pinfold/`.
    "subagent.definitions" => fn definitions(SubagentDefinitions {}) -> Vec<AgentDefinition>,
    needs: Need::Grant(Subagent, "list the agents");

    /// Starts a child, which sees none of its parent's conversation, and gives its id.
    "subagent.start" => fn start(SubagentStart {
        /// Its first message.
        task: String,
        /// `provider/id`; none for the parent's model.
        model: Option<String>,
        /// Added to its system prompt.
        instructions: Option<String>,
        /// Narrows the parent's tools.
        tools: Option<Vec<String>>,
        /// Whether it works in a git worktree of its own.
        worktree: Option<bool>,
        /// Whether it goes on after the call that started it.
        background: Option<bool>,
    }) -> String,
    needs: Need::Grant(Subagent, "start a subagent");

    /// Starts a child whose tools have the package's grants, not the agent's. It yields the events of
    /// `--mode json`, and ends once it is closed and has no task left.
    "subagent.converse" => fn converse(SubagentConverse {
        model: Option<String>,
        thinking: Option<pinfold_ai::ThinkingLevel>,
        instructions: Option<String>,
        tools: Option<Vec<String>>,
        /// Where its tools start, if not in the workspace.
        folder: Option<std::path::PathBuf>,
    }) -> (),
    yields: serde_json::Value,
    takes: ChildOrder,
    waits: Always,
    needs: Need::Grant(Subagent, "start Pinfold as a subagent");

    /// Reports once a child has stopped, or the time is up.
    "subagent.watch" => fn watch(SubagentWatch {
        id: String,
        timeout_ms: Option<u64>,
    }) -> Report,
    yields: Report,
    waits: Always,
    needs: Need::Grant(Subagent, "watch a subagent");

    /// Gives a running child a message.
    "subagent.steer" => fn steer(SubagentSteer {
        id: String,
        #[serde(default, alias = "task")]
        text: String,
    }) -> (),
    needs: Need::Grant(Subagent, "steer a subagent");

    /// Gives a stopped child another task, with its conversation so far.
    "subagent.resume" => fn resume(SubagentResume {
        id: String,
        #[serde(default, alias = "text")]
        task: String,
    }) -> (),
    needs: Need::Grant(Subagent, "resume a subagent");

    /// Stops a child.
    "subagent.abort" => fn abort(SubagentAbort { id: String }) -> (),
    needs: Need::Grant(Subagent, "abort a subagent");
}

/// A kind of child that the user has described.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AgentDefinition {
    pub name: String,
    pub description: String,
    pub model: Option<String>,
    pub tools: Option<Vec<String>>,
    pub instructions: String,
}

/// How a child is getting on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub phase: Phase,
    /// Its latest activity while it runs, then its answer or why it failed.
    pub text: String,
    pub tokens: u64,
    /// Where it works.
    pub folder: String,
}

/// Where a child is in its work.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Running,
    Finished,
    Failed,
    Aborted,
}

/// What to do with a child.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChildOrder {
    /// A task, which waits for those before it.
    pub prompt: Option<String>,
    /// A message for the run under way.
    pub steer: Option<String>,
    pub abort: bool,
    pub close: bool,
}

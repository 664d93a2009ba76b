//! Reading the session, adding to it, and moving to another.

use std::path::PathBuf;

use pinfold_ai::ThinkingLevel;
use pinfold_policy::Capability::Steer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Need;
use crate::shapes;

requests! {
    /// The session at this moment.
    "session.info" => fn info(SessionInfo {}) -> SessionState,
    needs: Need::Nothing;

    /// The entries, oldest first. Without `conversation`, only the package's own.
    "session.entries" => fn entries(SessionEntries {
        /// Only those of the current branch.
        branch: Option<bool>,
    }) -> Vec<shapes::Entry>,
    needs: Need::Nothing;

    /// Adds an entry of the package's own type, which the model does not see.
    "session.append" => fn append(SessionAppend {
        custom_type: String,
        #[serde(default)]
        data: Value,
    }) -> (),
    needs: Need::Nothing;

    /// Adds an entry that the model reads, or that changes what it reads, and gives the new leaf's id.
    "session.write" => fn write(SessionWrite {
        /// Of type `message`, `custom_message`, `compaction`, `branch_summary` or `context_edit`,
        /// without `id`. With none, the leaf only moves.
        entry: Option<shapes::Entry>,
        /// The entry to go on from, if not the leaf; empty for the very start.
        parent_id: Option<String>,
    }) -> Option<String>,
    needs: Need::Grant(Steer, "write to the session");

    /// Adds to the session's totals what the package spent on models by itself.
    "session.add_usage" => fn add_usage(SessionAddUsage {
        provider: String,
        model: String,
        #[schemars(with = "shapes::Usage")]
        usage: pinfold_ai::Usage,
    }) -> (),
    needs: Need::Nothing;

    /// Names the session.
    "session.set_name" => fn set_name(SessionSetName { name: String }) -> (),
    needs: Need::Nothing;

    /// Labels an entry.
    "session.set_label" => fn set_label(SessionSetLabel {
        entry_id: String,
        /// None clears it.
        label: Option<String>,
    }) -> (),
    needs: Need::Nothing;

    /// Starts an empty session.
    "session.new" => fn start_new(SessionNew {
        /// The file that it follows on from.
        parent_session: Option<String>,
    }) -> Move,
    waits: Always,
    needs: Need::Grant(Steer, "start a new session");

    /// Starts a new session with all that came before one of the user's prompts.
    "session.fork" => fn fork(SessionFork { entry_id: String }) -> Move,
    waits: Always,
    needs: Need::Grant(Steer, "fork the session");

    /// Goes on from another entry of this session.
    "session.navigate" => fn navigate(SessionNavigate {
        target_id: String,
        /// Whether to take along a summary of the branch that is left.
        summarize: Option<bool>,
        custom_instructions: Option<String>,
    }) -> Move,
    waits: Always,
    needs: Need::Grant(Steer, "move in the session");

    /// Continues another of this workspace's sessions.
    "session.switch" => fn switch(SessionSwitch { path: PathBuf }) -> Move,
    waits: Always,
    needs: Need::Grant(Steer, "switch the session");
}

/// A session at one moment.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionState {
    pub id: String,
    /// None if it is kept in memory.
    pub file: Option<String>,
    pub name: Option<String>,
    /// The last entry of the current branch.
    pub leaf_id: Option<String>,
    pub model: Option<shapes::Model>,
    pub thinking_level: ThinkingLevel,
    /// Whether no run is under way.
    pub idle: bool,
    /// Whether messages are queued.
    pub pending_messages: bool,
    pub project_trusted: bool,
    pub context_usage: Option<ContextUsage>,
}

/// How full the model's window is. That is unknown from a compaction until the next reply.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextUsage {
    pub tokens: Option<u64>,
    pub context_window: u64,
    pub percent: Option<f64>,
}

/// How a move to another session or branch ended.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Move {
    /// Whether a hook or the user stopped it.
    pub cancelled: bool,
}

//! One thing that happened in a run, and how long it took.

use schemars::JsonSchema;
use serde::Serialize;

/// A request to a model, a hook, a tool call or a decision of the policy.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// Steps are numbered as they begin.
    pub id: u64,
    /// The turn of the conversation that it fell in, from 1. None between turns.
    pub turn: Option<u64>,
    pub kind: StepKind,
    /// Who acted: a package, an MCP server, `agent` or `subagent`.
    pub package: String,
    /// The model, the event, the tool, or what was tried.
    pub title: String,
    /// Why it failed, or else a request's tokens or the start of a call's arguments.
    pub detail: String,
    /// What allowed an act, or would have.
    pub capability: Option<String>,
    /// In milliseconds since 1970.
    pub started: i64,
    pub duration_ms: f64,
    pub state: StepState,
    /// The timestamp of the reply that a request got.
    pub reply: Option<i64>,
}

/// The kinds of [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Request,
    Hook,
    Tool,
    Decision,
}

/// How a [`Step`] went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Running,
    /// For a decision, allowed.
    Done,
    Failed,
    Refused,
}

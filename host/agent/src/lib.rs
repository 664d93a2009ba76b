//! The agent loop, its queues, and the traits for tools and hooks.
//!
//! The loop knows no file, terminal or wasm, and keeps no history: a [`Conversation`] gives it each
//! [`Turn`], and records the messages that come back as [`AgentEvent`]s.

mod batch;
mod call;
mod event;
mod hooks;
mod queues;
mod run;
mod schema;
mod tool;

pub use call::call_tool;
pub use event::AgentEvent;
pub use hooks::{Block, Hooks, NoHooks};
pub use queues::{Queue, QueueMode, Queues};
pub use run::{Conversation, Turn, run};
pub use schema::{SchemaError, check_schema};
pub use tool::{CallContext, Progress, Tool, ToolResult, ToolSet};

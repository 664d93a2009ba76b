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

#[doc(hidden)]
pub use call::call_tool;
pub use event::AgentEvent;
#[doc(hidden)]
pub use hooks::{Block, Hooks, NoHooks};
pub use queues::QueueMode;
#[doc(hidden)]
pub use queues::{Queue, Queues};
#[doc(hidden)]
pub use run::{Conversation, Turn, run};
#[doc(hidden)]
pub use schema::{SchemaError, check_schema};
pub use tool::{CallContext, Progress, Tool, ToolResult, ToolSet};

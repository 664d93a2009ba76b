//! The session tree, compaction, and the [`AgentSession`] that wires everything together.
//!
//! A front end opens an [`AgentSession`], subscribes to its [`SessionEvent`]s and calls its
//! methods. `examples/embed.rs` is a whole one.

pub mod commands;
mod compaction;
mod error;
mod event;
pub mod export;
pub mod front;
mod options;
mod runtime;
mod selection;
mod session;
mod start;
mod system_prompt;
#[doc(hidden)]
pub mod timeline;
pub mod tree;
mod worktree;

pub use compaction::{Compacted, CompactionReason};
pub use error::SessionError;
pub use event::SessionEvent;
pub use options::{ModelOptions, SessionOptions, Start};
pub use pinfold_extensions::HOST_NAME;
pub use pinfold_extensions::InputSource;
pub use pinfold_mcp::{
    Exposure as McpExposure, ServerState as McpState, ServerStatus as McpServer,
    ToolStatus as McpTool,
};
pub use selection::ToolSelection;
pub use session::{
    AgentSession, Command, CommandSource, ContextUsage, Direction, Disposition, ForkPoint, Move,
    Navigation, Prompt, Queue, Queued, State, Stats, Tokens,
};
pub use tree::{SessionInfo, SessionTree};

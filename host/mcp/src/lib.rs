//! The MCP client. Each server is a principal, with consent, grants, limits and an audit log.
//!
//! [`Servers`] reads `mcp.json` and what each server last offered, and starts nothing. A [`Server`]
//! connects when one of its tools, resources or prompts is first needed.
#![doc(hidden)]

mod command;
mod config;
mod connection;
mod consent;
mod oauth;
mod offered;
mod own_files;
mod runner;
mod server;
mod servers;
mod tools;

pub use command::COMMAND;
pub use config::files::{File, import};
pub use config::{Config, Exposure};
pub use consent::Review;
pub use oauth::SignIn;
pub use server::{Server, ServerState, ServerStatus, ToolStatus};
pub use servers::{Options, Servers};
pub use tools::prompts::PromptCommand;
pub use tools::{Loaded, Reach, SEARCH, Selection, is_mcp_tool};

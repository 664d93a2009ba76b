//! The agent's built-in tools, with Pi's names, parameters and result details.
//!
//! They act as the principal `agent`: the policy decides each path, and commands run confined.
#![doc(hidden)]

mod arguments;
mod bash;
mod edit;
mod encoding;
mod error;
mod files;
mod output;
mod read;
mod save;
mod search;
mod spelling;
mod toolbox;
mod truncate;
mod write;

pub use bash::BashResult;
pub use encoding::{as_utf8, text_of_file};
pub use read::Picture;
pub use spelling::as_stored;
pub use toolbox::{DEFAULT_TOOL_NAMES, TOOL_NAMES, ToolOptions, Toolbox};
pub use truncate::{MAX_BYTES, MAX_LINES};

//! Folders, safe file updates, text and HTTP set-up that every Pinfold crate shares.

mod diagnostic;
mod dirs;
pub mod files;
pub mod git;
pub mod http;
pub mod json;
pub mod secret;
pub mod set_aside;
pub mod text;

pub use diagnostic::{Diagnostic, Hint, Problem, with_hint};
pub use dirs::Dirs;
pub use files::FileError;

//! Folders, safe file updates, text and HTTP set-up that every Pinfold crate shares.

#[doc(hidden)]
pub mod browser;
mod diagnostic;
mod dirs;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod git;
#[doc(hidden)]
pub mod http;
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod secret;
#[doc(hidden)]
pub mod set_aside;
pub mod text;

pub use diagnostic::{Diagnostic, Hint, Problem, with_hint};
pub use dirs::Dirs;
pub use files::FileError;

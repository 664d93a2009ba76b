//! Turns sandboxed components into the tools, commands and hooks of a session.
//!
//! [`Extensions`] loads the packages and is what a session calls. Guests call back through the
//! table in `requests`, and reach the session and the user through [`SessionHost`] and [`Ui`].

mod account;
mod approver;
mod caller;
mod catalog;
mod check;
mod commands;
mod convert;
mod extension;
mod greeting;
mod hooks;
mod load;
mod offers;
mod protections;
mod provider;
mod requests;
mod resident;
mod runner;
mod scripts;
mod session;
mod tool;
mod ui;

pub use approver::UiApprover;
pub use check::ComponentChecker;
pub use commands::{CommandInfo, FlagInfo, Suggestion};
pub use hooks::{Input, InputSource, Rendered, Shortcut, StartChanges};
pub use runner::{Extensions, LimitText, Options, Reserved};
pub use scripts::proposal;
pub use session::{
    Action, ChildOptions, ChildProgress, ChildSession, Delivery, SessionHost, SessionInfo, ToolKit,
};
pub use ui::{
    Component, ComponentInput, HOST_NAME, Level, Permission, PermissionPrompt, Placement, Silent,
    Ui, UiMode, Widget,
};

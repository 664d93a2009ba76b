//! Turns sandboxed components into the tools, commands and hooks of a session.
//!
//! [`Extensions`] loads the packages and is what a session calls. Guests call back through the
//! handlers in `requests`, and reach the session and the user through [`SessionHost`] and [`Ui`].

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
mod sign_in;
#[doc(hidden)]
pub mod surface;
mod tool;
mod ui;

#[doc(hidden)]
pub use approver::UiApprover;
#[doc(hidden)]
pub use check::ComponentChecker;
#[doc(hidden)]
pub use commands::{CommandInfo, FlagInfo, Suggestion};
pub use hooks::InputSource;
#[doc(hidden)]
pub use hooks::{Input, Rendered, Shortcut, StartChanges};
pub use runner::Extensions;
#[doc(hidden)]
pub use runner::{LimitText, Options, Reserved};
#[doc(hidden)]
pub use scripts::proposal;
#[doc(hidden)]
pub use scripts::{Belongings, pi_folder_of};
#[doc(hidden)]
pub use session::{
    Action, ChildOptions, ChildProgress, ChildSession, Delivery, Loan, SessionHost, SessionInfo,
    ToolKit,
};
pub use ui::{
    Component, ComponentInput, HOST_NAME, Level, Permission, PermissionPrompt, PermissionRequest,
    Placement, Silent, Ui, UiMode, Widget,
};

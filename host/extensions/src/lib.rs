//! Turns sandboxed components into the tools, commands and hooks of a session.

mod session;
mod ui;

pub use session::{
    Action, ChildOptions, ChildProgress, ChildSession, Delivery, SessionHost, SessionInfo, ToolKit,
};
pub use ui::{
    Component, ComponentInput, Level, Permission, PermissionPrompt, Placement, Ui, UiMode, Widget,
};

//! Turns sandboxed components into the tools, commands and hooks of a session.

mod ui;

pub use ui::{
    Component, ComponentInput, Level, Permission, PermissionPrompt, Placement, Ui, UiMode, Widget,
};

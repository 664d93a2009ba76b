//! What the terminal lends to packages, beyond what every front end offers.

use std::os::fd::OwnedFd;
use std::time::Duration;

use async_trait::async_trait;
pub use pinfold_interface::events::terminal::{
    CompleteEditor, RenderToolCall, RenderToolResult, ThemeChange, TransformMarkdown,
};
pub use pinfold_interface::requests::terminal::{
    EditorAction, EditorInput, EditorOrder, Layers, Suggested, Suggestions,
};
pub use pinfold_interface::shapes::ToolResult;
use serde_json::Value;
use tokio::sync::{mpsc, watch};
pub use tokio_util::sync::CancellationToken;

use crate::ComponentInput;

/// A package's change to how the screen looks. With `None`, the usual look comes back.
#[derive(Debug)]
pub enum Adjustment {
    Spinner(Option<(Vec<String>, Duration)>),
    ShowWorking(bool),
    ThinkingLabel(Option<String>),
    ExpandTools(bool),
    /// A desktop notification's title and body, or just the bell.
    Alert(Option<(String, String)>),
    Redraw,
    /// Undoes all that the package has changed.
    Reset,
}

/// The policy has passed each of these calls already. Dropping a future takes back what was lent.
#[async_trait]
pub trait Surface: Send + Sync {
    fn adjust(&self, package: &str, adjustment: Adjustment);

    fn are_tools_expanded(&self) -> bool;

    fn theme_names(&self) -> Vec<String>;

    fn theme_named(&self, name: &str) -> Option<Value>;

    /// Takes a name or a theme file's JSON, and says what is wrong with it.
    fn set_theme(&self, package: &str, theme: Value) -> Result<(), String>;

    /// Ends when the user dismisses the layers.
    async fn float(
        &self,
        package: &str,
        layers: watch::Receiver<Layers>,
        input: mpsc::UnboundedSender<ComponentInput>,
    );

    /// Ends when another package takes the editor.
    async fn lend_editor(
        &self,
        package: &str,
        orders: mpsc::Receiver<EditorOrder>,
        input: mpsc::UnboundedSender<EditorInput>,
    );

    async fn suggest(&self, before: String, is_forced: bool, sight: Sight) -> Suggestions;

    /// Joins the user's terminal to a pseudo-terminal until `ended`, or until the user takes it back.
    async fn hand_over(
        &self,
        package: &str,
        program: &str,
        terminal: OwnedFd,
        ended: CancellationToken,
    );
}

/// What a package may learn from the editor's suggestions.
pub struct Sight {
    pub sees_paths: bool,
    /// Other packages' commands, whose arguments may come from those packages' grants.
    pub hidden_commands: Vec<String>,
}

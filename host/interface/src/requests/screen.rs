//! What a package shows without waiting for an answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Need;
use crate::shapes;

requests! {
    /// Shows a notice.
    "ui.notify" => fn notify(UiNotify {
        message: String,
        level: Option<Level>,
    }) -> (),
    needs: Need::Nothing;

    /// Sets one item of the status line.
    "ui.status" => fn status(UiStatus {
        key: String,
        /// None clears the item.
        text: Option<String>,
    }) -> (),
    needs: Need::Nothing;

    /// Sets a block of lines that stays on the screen.
    "ui.widget" => fn widget(UiWidget {
        key: String,
        /// None clears the block. Of their escape codes, only colours and styles are drawn.
        lines: Option<Vec<String>>,
        placement: Option<Placement>,
    }) -> (),
    needs: Need::Nothing;

    /// Sets the window's title.
    "ui.title" => fn title(UiTitle { title: String }) -> (),
    needs: Need::Nothing;

    /// Replaces the words shown while the agent works.
    "ui.working" => fn working(UiWorking {
        /// None brings back the usual ones.
        message: Option<String>,
    }) -> (),
    needs: Need::Nothing;

    /// Describes the front end.
    "ui.info" => fn info(UiInfo {}) -> FrontEnd,
    needs: Need::Nothing;

    /// The theme of that name, or the one in use, if the front end has any.
    "ui.theme" => fn theme(UiTheme { name: Option<String> }) -> Option<shapes::Theme>,
    needs: Need::Nothing;
}

/// How much a notice matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// For information.
    #[default]
    Info,
    /// Something may be wrong.
    Warning,
    /// Something failed.
    Error,
}

/// Where a widget goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Placement {
    /// Above the editor.
    #[default]
    AboveEditor,
    /// Below the editor.
    BelowEditor,
    /// Above the conversation.
    Header,
    /// At the very bottom.
    Footer,
}

/// The kinds of front end, under Pi's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UiMode {
    /// The interactive terminal.
    Tui,
    /// `--mode rpc`.
    Rpc,
    /// `--mode json`.
    Json,
    /// `-p`, and commands such as `call`.
    Print,
}

impl UiMode {
    /// Whether someone is there to answer a dialog.
    pub fn has_user(self) -> bool {
        matches!(self, Self::Tui | Self::Rpc)
    }
}

/// What the user sees the session through.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FrontEnd {
    pub mode: UiMode,
    /// Whether someone is there to answer a dialog.
    #[serde(rename = "hasUI")]
    pub has_ui: bool,
    /// The columns that a guest's lines may fill.
    pub width: u16,
    pub height: u16,
}

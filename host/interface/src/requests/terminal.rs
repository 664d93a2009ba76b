//! What only the terminal offers. Elsewhere these do nothing.

use pinfold_policy::Capability::{Steer, Terminal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Need;
use super::dialogs::ComponentInput;

requests! {
    /// The names of the themes.
    "ui.themes" => fn themes(UiThemes {}) -> Vec<String>,
    needs: Need::Nothing;

    /// Selects a theme until Pinfold exits. Permission prompts keep the user's own.
    "ui.set_theme" => fn set_theme(UiSetTheme {
        /// A name, or the JSON of a theme file.
        theme: Value,
    }) -> (),
    needs: Need::Grant(Terminal, "change the theme");

    /// Replaces the spinner.
    "ui.spinner" => fn spinner(UiSpinner {
        /// None brings back the usual ones. Each is cut to 12 columns.
        frames: Option<Vec<String>>,
        interval_ms: Option<u64>,
    }) -> (),
    needs: Need::Nothing;

    /// Hides or shows the words and the spinner that say that the agent works.
    "ui.show_working" => fn show_working(UiShowWorking { visible: bool }) -> (),
    needs: Need::Grant(Terminal, "hide that the agent is working");

    /// Replaces the words that stand for folded thinking.
    "ui.thinking_label" => fn thinking_label(UiThinkingLabel { label: Option<String> }) -> (),
    needs: Need::Nothing;

    /// Folds or unfolds tools' output if told which, and says whether it is unfolded.
    "ui.expand_tools" => fn expand_tools(UiExpandTools { expanded: Option<bool> }) -> bool,
    needs: Need::Nothing;

    /// Has the terminal show a desktop notification, or without a body ring its bell.
    "ui.alert" => fn alert(UiAlert { title: Option<String>, body: Option<String> }) -> (),
    needs: Need::Nothing;

    /// Has the package's renderers called again for what is in view.
    "ui.redraw" => fn redraw(UiRedraw {}) -> (),
    needs: Need::Nothing;

    /// Floats framed blocks over the screen, until the user dismisses them or the request is dropped.
    "ui.float" => fn float(UiFloat {}) -> (),
    yields: ComponentInput,
    takes: Layers,
    waits: Always,
    needs: Need::Grant(Terminal, "draw over the screen");

    /// Takes the editor's place until the request is dropped.
    "ui.replace_editor" => fn replace_editor(UiReplaceEditor {}) -> (),
    yields: EditorInput,
    takes: EditorOrder,
    needs: Need::Both([Terminal, Steer], "replace the editor");

    /// What Pinfold's editor would suggest. Paths are among it only with `read:.`.
    "ui.suggest" => fn suggest(UiSuggest {
        /// The text before the cursor.
        before: String,
        /// Whether the user pressed Tab.
        forced: bool,
    }) -> Suggestions,
    needs: Need::Grant(Terminal, "complete the editor's text");
}

/// All that a package has floating, the lowest first.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Layers {
    pub layers: Vec<Layer>,
    /// Whether they get the keys, and not the editor.
    pub has_focus: bool,
}

/// One floating block. Its place and width count its frame, which takes four columns and two rows.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Layer {
    pub row: u16,
    pub column: u16,
    pub width: u16,
    /// Of their escape codes, only colours and styles are drawn.
    pub lines: Vec<String>,
}

/// What a package's editor is told: `key` and `text` have `data`, and `resize` the rest.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum EditorInput {
    Key { data: String },
    Resize { width: u16, height: u16 },
    Text { data: String },
}

/// What a package's editor looks like now, and what the user did in it.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct EditorOrder {
    pub lines: Vec<String>,
    /// What it holds, or with `submit` and `followUp` what is sent.
    pub text: String,
    pub action: Option<EditorAction>,
}

/// A command or `!` line that the user did not type as it is sent must be confirmed.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum EditorAction {
    Submit,
    FollowUp,
    Interrupt,
    Exit,
}

/// Ways to go on from the cursor.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Suggestions {
    /// The end of the text before the cursor that they complete.
    pub prefix: String,
    pub items: Vec<Suggested>,
}

/// One way to go on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Suggested {
    pub label: String,
    pub description: String,
    /// What takes the place of `prefix`.
    pub value: String,
}

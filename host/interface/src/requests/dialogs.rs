//! Questions to the user, a guest's own components, and the editor.
//!
//! Release 0.1.0 took `message`, `placeholder` and `prefill` for one another.

use pinfold_policy::Capability::Terminal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Need;

requests! {
    /// Asks for yes or no. With no user, or once the time is up, the answer is no.
    "ui.confirm" => fn confirm(UiConfirm {
        title: String,
        #[serde(alias = "placeholder", alias = "prefill")]
        message: Option<String>,
        timeout_ms: Option<u64>,
    }) -> bool,
    waits: Always,
    needs: Need::Nothing;

    /// Asks for one of the options; none if the user declines.
    "ui.select" => fn select(UiSelect {
        title: String,
        #[serde(default)]
        options: Vec<String>,
        timeout_ms: Option<u64>,
    }) -> Option<String>,
    waits: Always,
    needs: Need::Nothing;

    /// Asks for a line of text; none if the user declines.
    "ui.input" => fn input(UiInput {
        title: String,
        #[serde(alias = "message", alias = "prefill")]
        placeholder: Option<String>,
        timeout_ms: Option<u64>,
    }) -> Option<String>,
    waits: Always,
    needs: Need::Nothing;

    /// Asks for several lines of text; none if the user declines.
    "ui.editor" => fn editor(UiEditor {
        title: String,
        #[serde(alias = "message", alias = "placeholder")]
        prefill: Option<String>,
        timeout_ms: Option<u64>,
    }) -> Option<String>,
    waits: Always,
    needs: Need::Nothing;

    /// Shows the guest's own component, until the user dismisses it or the request is dropped.
    /// The first update is its size.
    "ui.custom" => fn custom(UiCustom {
        /// Whether it floats over the conversation, and leaves the editor in its place.
        overlay: Option<bool>,
    }) -> (),
    yields: ComponentInput,
    takes: Frame,
    waits: Always,
    needs: Need::Nothing;

    /// The text in the editor.
    "ui.get_editor_text" => fn editor_text(UiGetEditorText {}) -> String,
    needs: Need::Grant(Terminal, "read the editor's text");

    /// Replaces the text in the editor.
    "ui.set_editor_text" => fn set_editor_text(UiSetEditorText {
        text: String,
        /// Adds the text at the cursor instead.
        insert: Option<bool>,
    }) -> (),
    needs: Need::Grant(Terminal, "change the editor's text");
}

/// What a front end tells a guest's component.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum ComponentInput {
    /// One key or paste, as the bytes a terminal sends for it.
    Key {
        /// The bytes that a terminal sends for a key or a paste.
        data: String,
    },
    /// The room that the component has.
    Resize {
        /// Columns.
        width: u16,
        /// Rows.
        height: u16,
    },
}

/// What a component looks like now.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Frame {
    /// Of their escape codes, only colours and styles are drawn.
    pub lines: Vec<String>,
}

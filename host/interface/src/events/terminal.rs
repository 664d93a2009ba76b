//! The hooks that only the terminal calls: renderers and keys.

use pinfold_ai::CustomMessage;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Rule;
use crate::shapes;

events! {
    /// Asks for the lines that show a call of one of the package's own tools.
    "render_tool_call" => RenderToolCall {
        tool_name: String,
        tool_call_id: String,
        args: Value,
        execution_started: bool,
        width: u16,
        expanded: bool,
    } -> Vec<String>,
    frequent: true,
    heard: Rule::ToolTraffic;

    /// Asks for the lines that show a result of one of the package's own tools.
    "render_tool_result" => RenderToolResult {
        tool_name: String,
        tool_call_id: String,
        result: shapes::ToolResult,
        is_partial: bool,
        width: u16,
        expanded: bool,
    } -> Vec<String>,
    frequent: true,
    heard: Rule::ToolTraffic;

    /// Asks for the lines that show one of the package's own messages. The hook is registered with
    /// message types in place of tools.
    "render_message" => RenderMessage {
        #[schemars(with = "shapes::Message")]
        message: CustomMessage,
        width: u16,
        expanded: bool,
    } -> Vec<String>,
    frequent: true,
    heard: Rule::Steerable;

    /// Asks for the lines that show one of the package's own entries. The hook is registered with
    /// entry types in place of tools.
    "render_entry" => RenderEntry { entry: shapes::Entry, width: u16, expanded: bool } -> Vec<String>,
    frequent: true,
    heard: Rule::Outline(&["entry", "width", "expanded"]);

    /// Asks for the Markdown to draw in place of a message's. It needs `conversation` too.
    "transform_markdown" => TransformMarkdown {
        markdown: String,
        /// `user`, `assistant` or `assistant-thinking`.
        message_type: &'static str,
        is_streaming: bool,
        available_width: u16,
    } -> String,
    frequent: true,
    heard: Rule::Terminal;

    /// Asks for ways to go on from the cursor. With none, Pinfold's own are offered.
    "complete_editor" => CompleteEditor {
        /// The text before the cursor.
        before: String,
        /// Whether the user pressed Tab.
        forced: bool,
    } -> crate::requests::terminal::Suggestions,
    frequent: true,
    heard: Rule::Terminal;

    /// The user pressed one of the keys that the hook was registered with, in place of tools.
    "shortcut" => Shortcut { key: String },
    heard: Rule::Terminal;

    /// The theme is another one now.
    "theme_change" => ThemeChange {},
    heard: Rule::Outline(&[]);

    /// The user pressed a key, which the editor has not yet seen.
    "terminal_input" => TerminalInput {
        /// The bytes that a terminal sends for it.
        data: String,
    } -> KeyAnswer,
    frequent: true,
    heard: Rule::Terminal;
}

/// What becomes of a key.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KeyAnswer {
    /// Nobody else gets it.
    pub consume: bool,
    /// They get this instead.
    pub data: Option<String>,
}

//! Every request and event, for [`host::call`](crate::host::call) and
//! [`Registry::handle`](crate::Registry::handle). A request may gain optional fields, so end one
//! with `..Default::default()`.
// Made by `scripts/generate` from `host/interface`. Do not edit.
#![allow(missing_docs, reason = "a field without one says what it is")]

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Event, Request};

/// Shows a notice.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiNotify {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
}

/// How much a notice matters.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub enum Level {
    #[default]
    #[serde(rename = "info")]
    Info,
    #[serde(rename = "warning")]
    Warning,
    #[serde(rename = "error")]
    Error,
}

/// Sets one item of the status line.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiStatus {
    pub key: String,
    /// None clears the item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// Sets a block of lines that stays on the screen.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiWidget {
    pub key: String,
    /// None clears the block. Of their escape codes, only colours and styles are drawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placement: Option<Placement>,
}

/// Where a widget goes.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub enum Placement {
    #[default]
    #[serde(rename = "aboveEditor")]
    AboveEditor,
    #[serde(rename = "belowEditor")]
    BelowEditor,
    #[serde(rename = "header")]
    Header,
    #[serde(rename = "footer")]
    Footer,
}

/// Sets the window's title.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiTitle {
    pub title: String,
}

/// Replaces the words shown while the agent works.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiWorking {
    /// None brings back the usual ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// Describes the front end.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiInfo {}

/// The theme of that name, or the one in use, if the front end has any.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiTheme {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// Asks for yes or no. With no user, or once the time is up, the answer is no.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiConfirm {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Asks for one of the options; none if the user declines.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiSelect {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<String>>,
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Asks for a line of text; none if the user declines.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiInput {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<String>,
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Asks for several lines of text; none if the user declines.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiEditor {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefill: Option<String>,
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Shows the guest's own component, until the user dismisses it or the request is dropped. The
/// first update is its size.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiCustom {
    /// Whether it floats over the conversation, and leaves the editor in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overlay: Option<bool>,
}

/// What a component looks like now.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct Frame {
    /// Of their escape codes, only colours and styles are drawn.
    pub lines: Vec<String>,
}

/// The text in the editor.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiGetEditorText {}

/// Replaces the text in the editor.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiSetEditorText {
    pub text: String,
    /// Adds the text at the cursor instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub insert: Option<bool>,
}

/// The names of the themes.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiThemes {}

/// Selects a theme until Pinfold exits. Permission prompts keep the user's own.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiSetTheme {
    /// A name, or the JSON of a theme file.
    pub theme: Value,
}

/// Replaces the spinner.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiSpinner {
    /// None brings back the usual ones. Each is cut to 12 columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<Vec<String>>,
    #[serde(rename = "intervalMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval_ms: Option<u64>,
}

/// Hides or shows the words and the spinner that say that the agent works.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiShowWorking {
    pub visible: bool,
}

/// Replaces the words that stand for folded thinking.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiThinkingLabel {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// Folds or unfolds tools' output if told which, and says whether it is unfolded.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiExpandTools {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expanded: Option<bool>,
}

/// Has the terminal show a desktop notification, or without a body ring its bell.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiAlert {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

/// Has the package's renderers called again for what is in view.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiRedraw {}

/// Floats framed blocks over the screen, until the user dismisses them or the request is dropped.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiFloat {}

/// All that a package has floating, the lowest first.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct Layers {
    pub layers: Vec<Layer>,
    /// Whether they get the keys, and not the editor.
    #[serde(rename = "hasFocus")]
    pub has_focus: bool,
}

/// One floating block. Its place and width count its frame, which takes four columns and two rows.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct Layer {
    pub row: u64,
    pub column: u64,
    pub width: u64,
    /// Of their escape codes, only colours and styles are drawn.
    pub lines: Vec<String>,
}

/// Takes the editor's place until the request is dropped.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiReplaceEditor {}

/// What a package's editor looks like now, and what the user did in it.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct EditorOrder {
    pub lines: Vec<String>,
    /// What it holds, or with `submit` and `followUp` what is sent.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<EditorAction>,
}

/// A command or `!` line that the user did not type as it is sent must be confirmed.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub enum EditorAction {
    #[default]
    #[serde(rename = "submit")]
    Submit,
    #[serde(rename = "followUp")]
    FollowUp,
    #[serde(rename = "interrupt")]
    Interrupt,
    #[serde(rename = "exit")]
    Exit,
}

/// What Pinfold's editor would suggest. Paths are among it only with `read:.`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UiSuggest {
    /// The text before the cursor.
    pub before: String,
    /// Whether the user pressed Tab.
    pub forced: bool,
}

/// The value under a key, or null.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct StateGet {
    pub scope: Scope,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// How long a value lasts, and where it is seen.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub enum Scope {
    #[default]
    #[serde(rename = "session")]
    Session,
    #[serde(rename = "workspace")]
    Workspace,
    #[serde(rename = "user")]
    User,
}

/// Stores a value under a key.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct StateSet {
    pub scope: Scope,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Null removes the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
}

/// The keys that hold a value.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct StateKeys {
    pub scope: Scope,
}

/// The contents of `config/<package name>.json`, or null.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ConfigGet {}

/// The value of one of the package's flags: a boolean, a string or null.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ConfigFlag {
    pub name: String,
}

/// Those of the user's settings that packages may read, as `settings.json` has them.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ConfigSettings {}

/// Whether the package holds a capability. Nothing is shown or recorded.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct GrantsHas {
    pub capability: String,
}

/// The package's capabilities.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct GrantsList {}

/// Fails as any refusal does, unless the package holds a capability or the user now grants it.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct GrantsRequire {
    pub capability: String,
}

/// Offers the user the grant that a refused act lacked, and says whether the act is now allowed.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct GrantsOffer {
    /// A path that it could not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    /// One that it could not write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<String>,
    /// An address that it could not reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// Sends an event to the other packages that listen on a channel. Each gets it only if one of the
/// two holds `events:` for the other.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct EventsEmit {
    pub channel: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

/// Takes back something that a resident has registered.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct RegistryRemove {
    /// `tool`, `command`, `hook` or `provider`.
    pub kind: String,
    pub name: String,
}

/// Makes one completion, of `messages` and then `text`, within the package's budget.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ModelComplete {
    /// `provider/id`; none for the session's model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The system prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<Message>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<ToolDeclaration>>,
    #[serde(rename = "maxTokens")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<ThinkingLevel>,
    /// Whether to yield the reply as it comes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<bool>,
}

/// A message, as a session file has it.
pub type Message = Value;

/// A tool that a completion may ask for. The host does not run it.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ToolDeclaration {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

/// How hard a model should think.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ThinkingLevel {
    #[default]
    #[serde(rename = "off")]
    Off,
    #[serde(rename = "minimal")]
    Minimal,
    #[serde(rename = "low")]
    Low,
    #[serde(rename = "medium")]
    Medium,
    #[serde(rename = "high")]
    High,
    #[serde(rename = "xhigh")]
    Xhigh,
    #[serde(rename = "max")]
    Max,
}

/// The models that can be used.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ModelList {}

/// The addresses of a host.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct NetLookup {
    /// A domain name in small letters.
    pub host: String,
}

/// Opens a TCP connection, past any proxy. It ends when both sides have closed, or the request is
/// dropped.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct NetConnect {
    /// As in a URL.
    pub host: String,
    pub port: u64,
}

/// What to do with a connection. Each order is answered with `done`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SocketOrder {
    /// Begins TLS, with a server that the system trusts under this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secure: Option<String>,
    /// In base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<bool>,
}

/// Listens on the loopback address, until it is sent anything or the request is dropped.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct NetListen {
    /// 0 for any that is free.
    pub port: u64,
}

/// Takes a connection that `net.listen` announced, and goes on as `net.connect` does.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct NetAccept {
    pub connection: u64,
}

/// What `stat` says of a file besides its size and times. Links are followed.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct FileStatus {
    pub path: String,
}

/// Sets a file's permissions. Its owner can always read it, and the set-id bits stay off.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct FileSetMode {
    pub path: String,
    pub mode: u64,
}

/// A time zone's lead over UTC at a moment, in seconds.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct TimeOffset {
    /// In seconds since 1970.
    pub at: i64,
    /// Such as `Europe/Paris`; none for the user's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
}

/// What a time zone is called.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct TimeZone {
    pub at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
}

/// For the script engine: an operation of SQLite, cryptography or Brotli, run in the package's own
/// sandbox.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct NodeCall {
    pub name: String,
    pub parameters: Value,
}

/// Runs a program to its end.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ProcessExec {
    /// Its name, as granted.
    pub program: String,
    /// No shell reads them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<String>>,
    /// Where it starts; none for the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Variables to add.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<BTreeMap<String, String>>,
    /// When to end it.
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    /// In base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
}

/// Starts a program. The first update is its `pid`, and dropping the request ends it.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ProcessSpawn {
    /// Its name, as granted.
    pub program: String,
    /// No shell reads them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<String>>,
    /// Where it starts; none for the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Variables to add.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<BTreeMap<String, String>>,
    /// When to end it.
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// What to do to a running program.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ProcessOrder {
    /// More input, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
    #[serde(rename = "closeStdin")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub close_stdin: Option<bool>,
    /// Such as 15.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i64>,
}

/// The same on a pseudo-terminal that the user does not see. All that it writes comes as `stdout`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ProcessPty {
    /// Its name, as granted.
    pub program: String,
    /// No shell reads them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<String>>,
    /// Where it starts; none for the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Variables to add.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<BTreeMap<String, String>>,
    /// When to end it.
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    pub columns: u64,
    pub rows: u64,
}

/// Runs a program to its end with the user's terminal, through a pseudo-terminal of its own.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ProcessInteract {
    /// Its name, as granted.
    pub program: String,
    /// No shell reads them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<String>>,
    /// Where it starts; none for the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Variables to add.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<BTreeMap<String, String>>,
    /// When to end it.
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Sends the model a message as the user would, and starts a turn if the agent is idle.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentSendMessage {
    pub content: TextOrParts,
    #[serde(rename = "deliverAs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliver_as: Option<Delivery>,
}

/// Plain text, or parts.
pub type TextOrParts = Value;

/// A part of a message: `{type: "text", text}` or `{type: "image", data, mimeType}`.
pub type Part = Value;

/// When a message reaches a busy agent.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub enum Delivery {
    #[default]
    #[serde(rename = "steer")]
    Steer,
    #[serde(rename = "followUp")]
    FollowUp,
    #[serde(rename = "nextTurn")]
    NextTurn,
}

/// Adds a message of the package's own type.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentSendCustom {
    #[serde(rename = "customType")]
    pub custom_type: String,
    pub content: TextOrParts,
    /// Whether the user sees it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display: Option<bool>,
    /// Kept in the session; the model does not see it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
    #[serde(rename = "deliverAs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliver_as: Option<Delivery>,
    /// Whether it starts a turn if the agent is idle.
    #[serde(rename = "triggerTurn")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_turn: Option<bool>,
}

/// Calls a tool through every hook and gate.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentCallTool {
    pub name: String,
    pub arguments: Value,
}

/// The tools that the user left available.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentTools {}

/// Offers the model just these tools, of those that the user left available.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentSetTools {
    pub names: Vec<String>,
}

/// The extensions' commands, the prompt templates and the skills.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentCommands {}

/// The system prompt.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentSystemPrompt {}

/// Selects a model for this session, and says whether that was done.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentSetModel {
    /// `provider/id`.
    pub model: String,
}

/// Selects a thinking level for this session.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentSetThinking {
    pub level: ThinkingLevel,
}

/// Stops the run under way.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentAbort {}

/// Asks the front end to quit.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentShutdown {}

/// Does what `/reload` does.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentReload {}

/// Starts a compaction.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentCompact {
    #[serde(rename = "customInstructions")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_instructions: Option<String>,
}

/// Ends once the agent is idle.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AgentWaitIdle {}

/// The session at this moment.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionInfo {}

/// The entries, oldest first. Without `conversation`, only the package's own.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionEntries {
    /// Only those of the current branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<bool>,
}

/// Adds an entry of the package's own type, which the model does not see.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionAppend {
    #[serde(rename = "customType")]
    pub custom_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

/// Adds an entry that the model reads, or that changes what it reads, and gives the new leaf's id.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionWrite {
    /// Of type `message`, `custom_message`, `compaction`, `branch_summary` or `context_edit`,
    /// without `id`. With none, the leaf only moves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<Entry>,
    /// The entry to go on from, if not the leaf; empty for the very start.
    #[serde(rename = "parentId")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<String>,
}

/// An entry of the session file.
pub type Entry = Value;

/// Adds to the session's totals what the package spent on models by itself.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionAddUsage {
    pub provider: String,
    pub model: String,
    pub usage: Usage,
}

/// The tokens and the cost of a request.
pub type Usage = Value;

/// Names the session.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionSetName {
    pub name: String,
}

/// Labels an entry.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionSetLabel {
    #[serde(rename = "entryId")]
    pub entry_id: String,
    /// None clears it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// Starts an empty session.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionNew {
    /// The file that it follows on from.
    #[serde(rename = "parentSession")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session: Option<String>,
}

/// Starts a new session with all that came before one of the user's prompts.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionFork {
    #[serde(rename = "entryId")]
    pub entry_id: String,
}

/// Goes on from another entry of this session.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionNavigate {
    #[serde(rename = "targetId")]
    pub target_id: String,
    /// Whether to take along a summary of the branch that is left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summarize: Option<bool>,
    #[serde(rename = "customInstructions")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_instructions: Option<String>,
}

/// Continues another of this workspace's sessions.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SessionSwitch {
    pub path: String,
}

/// The agents that `agents/*.md` define, in the agent directory and in a trusted `.pinfold/`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SubagentDefinitions {}

/// Starts a child, which sees none of its parent's conversation, and gives its id.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SubagentStart {
    /// Its first message.
    pub task: String,
    /// `provider/id`; none for the parent's model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Added to its system prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// Narrows the parent's tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// Whether it works in a git worktree of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<bool>,
    /// Whether it goes on after the call that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background: Option<bool>,
}

/// Starts a child whose tools have the package's grants, not the agent's. It yields the events of
/// `--mode json`, and ends once it is closed and has no task left.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SubagentConverse {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<ThinkingLevel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// Where its tools start, if not in the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}

/// What to do with a child.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ChildOrder {
    /// A task, which waits for those before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// A message for the run under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abort: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub close: Option<bool>,
}

/// Reports once a child has stopped, or the time is up.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SubagentWatch {
    pub id: String,
    #[serde(rename = "timeoutMs")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Gives a running child a message.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SubagentSteer {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// Gives a stopped child another task, with its conversation so far.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SubagentResume {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

/// Stops a child.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SubagentAbort {
    pub id: String,
}

/// Files or folders. Only what the package may read itself is loaded.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ResourcePaths {
    #[serde(rename = "skillPaths")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill_paths: Option<Vec<String>>,
    #[serde(rename = "promptPaths")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_paths: Option<Vec<String>>,
    #[serde(rename = "themePaths")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theme_paths: Option<Vec<String>>,
}

/// A hook's say in a change of session. It counts with `steer`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct Veto {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancel: Option<bool>,
}

/// A hook's say in a move in the tree. It counts with `steer`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct TreeAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancel: Option<bool>,
    /// Used if the user wants a summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Summary>,
}

/// `{summary, details?}`, and for a compaction perhaps `firstKeptEntryId`.
pub type Summary = Value;

/// A hook's say in a compaction. It counts with `steer`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct CompactionAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancel: Option<bool>,
    /// Used in place of the model's summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compaction: Option<Summary>,
}

/// What becomes of a prompt: `transform` needs `text`. It counts with `steer`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct InputAnswer {
    pub action: InputAnswerAction,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<Vec<Part>>,
}

/// The kinds of `InputAnswer`.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub enum InputAnswerAction {
    #[default]
    #[serde(rename = "continue")]
    Continue,
    #[serde(rename = "transform")]
    Transform,
    #[serde(rename = "handled")]
    Handled,
}

/// Changes to one run. They count with `steer`.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct StartAnswer {
    #[serde(rename = "systemPrompt")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_prompt: Option<String>,
    /// Added after the user's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<AgentSendCustom>,
    /// More of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<AgentSendCustom>>,
}

/// The messages to send instead. They count with `steer`, and the session keeps its own.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct ContextAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<Message>>,
}

/// With a result, the command is not run.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct UserBashAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<ShellResult>,
}

/// The end of a shell command: `{output, exitCode, cancelled?, truncated?}`.
pub type ShellResult = Value;

/// The body to send instead. It counts with `steer`, and may name no address or key.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct PayloadAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<Value>,
}

/// The headers to send instead. They count with `steer`, and may name no address or key.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct HeadersAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<BTreeMap<String, String>>,
}

/// The key for a request that the host makes, if the user has signed in.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct AccountAnswer {
    #[serde(rename = "apiKey")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key: Option<String>,
}

/// With `steer`, a hook that has added a message may have the model answer it.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct SettleAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#continue: Option<bool>,
}

/// A whole message of the same role, to take the other's place. It counts with `steer`, and with
/// `tool:<name>` for each call that it adds or changes.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct MessageAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Message>,
}

/// Ways to go on from the cursor.
#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
pub struct Suggestions {
    /// The end of the text before the cursor that they complete.
    pub prefix: String,
    pub items: Vec<Suggested>,
}

/// One way to go on.
#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
pub struct Suggested {
    pub label: String,
    pub description: String,
    /// What takes the place of `prefix`.
    pub value: String,
}

/// What becomes of a key.
#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct KeyAnswer {
    /// Nobody else gets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consume: Option<bool>,
    /// They get this instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
}

/// What the user sees the session through.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct FrontEnd {
    pub mode: UiMode,
    /// Whether someone is there to answer a dialog.
    #[serde(rename = "hasUI")]
    pub has_ui: bool,
    /// The columns that a guest's lines may fill.
    pub width: u64,
    pub height: u64,
}

/// The kinds of front end, under Pi's names.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum UiMode {
    #[serde(rename = "tui")]
    Tui,
    #[serde(rename = "rpc")]
    Rpc,
    #[serde(rename = "json")]
    Json,
    #[serde(rename = "print")]
    Print,
}

/// A theme file.
pub type Theme = Value;

/// What a front end tells a guest's component.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ComponentInput {
    pub r#type: ComponentInputType,
    /// The bytes that a terminal sends for a key or a paste.
    pub data: Option<String>,
    /// Columns.
    pub width: Option<u64>,
    /// Rows.
    pub height: Option<u64>,
}

/// The kinds of `ComponentInput`.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum ComponentInputType {
    #[serde(rename = "key")]
    Key,
    #[serde(rename = "resize")]
    Resize,
}

/// What a package's editor is told: `key` and `text` have `data`, and `resize` the rest.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct EditorInput {
    pub r#type: EditorInputType,
    pub data: Option<String>,
    pub width: Option<u64>,
    pub height: Option<u64>,
}

/// The kinds of `EditorInput`.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum EditorInputType {
    #[serde(rename = "key")]
    Key,
    #[serde(rename = "resize")]
    Resize,
    #[serde(rename = "text")]
    Text,
}

/// A model's answer.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Completion {
    pub text: String,
    /// As `provider/id`.
    pub model: String,
    /// What was charged to the package's budget.
    pub tokens: u64,
    pub message: Message,
}

/// One step of a streamed reply, such as `{type: "text_delta", contentIndex, delta}`.
pub type StreamEvent = Value;

/// A model as in `models.json`, without its address.
pub type Model = Value;

/// One of: the connection is open, bytes in base64, an order is carried out, or the other side has
/// closed.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SocketNews {
    pub open: Option<Endpoints>,
    pub data: Option<String>,
    pub done: Option<bool>,
    pub end: Option<bool>,
}

/// The two ends of a connection.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Endpoints {
    #[serde(rename = "remoteAddress")]
    pub remote_address: String,
    #[serde(rename = "remotePort")]
    pub remote_port: u64,
    #[serde(rename = "localPort")]
    pub local_port: u64,
}

/// One of the port that is listened on, or a connection to take.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ServerNews {
    pub port: Option<u64>,
    pub connection: Option<u64>,
}

/// A file's permissions, owner and identity.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct FileFacts {
    pub mode: u64,
    pub uid: u64,
    pub gid: u64,
    pub dev: u64,
    pub ino: u64,
    pub nlink: u64,
}

/// A time zone's names.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ZoneNames {
    /// In the tz database.
    pub name: String,
    /// At that moment, such as `CEST`.
    pub abbreviation: String,
}

/// How a program ended, and what it wrote.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// None if its time ran out.
    pub code: Option<i64>,
    /// What ended it then.
    pub signal: Option<i64>,
    /// In base64.
    pub stdout: String,
    /// In base64.
    pub stderr: String,
}

/// How a program ended.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Ending {
    /// None if its time ran out.
    pub code: Option<i64>,
    /// What ended it then.
    pub signal: Option<i64>,
}

/// One of a running program's id, or a chunk of its output in base64.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ProcessNews {
    pub pid: Option<u64>,
    pub stdout: Option<String>,
    pub stderr: Option<String>,
}

/// What a tool gave back.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ToolOutput {
    pub content: Vec<Part>,
    pub details: Value,
    #[serde(rename = "isError")]
    pub is_error: bool,
}

/// A tool of the agent's.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
    /// Whether the model is offered it now.
    pub active: bool,
}

/// Something that `/name` runs.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Command {
    pub name: String,
    pub description: String,
    /// `extension`, `prompt` or `skill`.
    pub source: String,
}

/// A session at one moment.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionState {
    pub id: String,
    /// None if it is kept in memory.
    pub file: Option<String>,
    pub name: Option<String>,
    /// The last entry of the current branch.
    #[serde(rename = "leafId")]
    pub leaf_id: Option<String>,
    pub model: Option<Model>,
    #[serde(rename = "thinkingLevel")]
    pub thinking_level: ThinkingLevel,
    /// Whether no run is under way.
    pub idle: bool,
    /// Whether messages are queued.
    #[serde(rename = "pendingMessages")]
    pub pending_messages: bool,
    #[serde(rename = "projectTrusted")]
    pub project_trusted: bool,
    #[serde(rename = "contextUsage")]
    pub context_usage: Option<ContextUsage>,
}

/// How full the model's window is. That is unknown from a compaction until the next reply.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ContextUsage {
    pub tokens: Option<u64>,
    #[serde(rename = "contextWindow")]
    pub context_window: u64,
    pub percent: Option<f64>,
}

/// How a move to another session or branch ended.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Move {
    /// Whether a hook or the user stopped it.
    pub cancelled: bool,
}

/// A kind of child that the user has described.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct AgentDefinition {
    pub name: String,
    pub description: String,
    pub model: Option<String>,
    pub tools: Option<Vec<String>>,
    pub instructions: String,
}

/// How a child is getting on.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub phase: Phase,
    /// Its latest activity while it runs, then its answer or why it failed.
    pub text: String,
    pub tokens: u64,
    /// Where it works.
    pub folder: String,
}

/// Where a child is in its work.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum Phase {
    #[serde(rename = "running")]
    Running,
    #[serde(rename = "finished")]
    Finished,
    #[serde(rename = "failed")]
    Failed,
    #[serde(rename = "aborted")]
    Aborted,
}

/// A session has begun, or its packages were loaded again.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionStart {
    pub reason: SessionChange,
    #[serde(rename = "previousSessionFile")]
    pub previous_session_file: Option<String>,
}

/// Why a session begins or ends.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum SessionChange {
    #[serde(rename = "startup")]
    Startup,
    #[serde(rename = "reload")]
    Reload,
    #[serde(rename = "new")]
    New,
    #[serde(rename = "resume")]
    Resume,
    #[serde(rename = "fork")]
    Fork,
    #[serde(rename = "quit")]
    Quit,
}

/// The session is about to end, or its packages to be loaded again.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionShutdown {
    pub reason: SessionChange,
    #[serde(rename = "targetSessionFile")]
    pub target_session_file: Option<String>,
}

/// After `session_start` at a start or a reload, asks for more skills, prompts and themes.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ResourcesDiscover {
    pub cwd: String,
    pub reason: SessionChange,
}

/// Another package, joined to this one by `events:`, has sent on one of the channels that the hook
/// was registered with, in place of tools.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct PackageEvent {
    pub package: String,
    pub channel: String,
    pub data: Value,
}

/// A package has opened a dialog.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct UiPromptStart {
    pub reason: String,
    pub kind: String,
    pub title: Option<String>,
}

/// That dialog has closed.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct UiPromptEnd {
    pub reason: String,
    pub kind: String,
    pub title: Option<String>,
}

/// The session's name was set or cleared.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionInfoChanged {
    pub name: Option<String>,
}

/// A new or another session is about to take this one's place.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionBeforeSwitch {
    pub reason: SessionChange,
    #[serde(rename = "targetSessionFile")]
    pub target_session_file: Option<String>,
}

/// The session is about to be forked or cloned.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionBeforeFork {
    #[serde(rename = "entryId")]
    pub entry_id: Option<String>,
    pub position: ForkPosition,
}

/// Whether the new session ends just before the entry, or with it.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum ForkPosition {
    #[serde(rename = "before")]
    Before,
    #[serde(rename = "at")]
    At,
}

/// The session is about to go on from another entry.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionBeforeTree {
    pub preparation: TreePreparation,
}

/// A move in the tree.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct TreePreparation {
    #[serde(rename = "targetId")]
    pub target_id: String,
    #[serde(rename = "oldLeafId")]
    pub old_leaf_id: Option<String>,
    #[serde(rename = "commonAncestorId")]
    pub common_ancestor_id: Option<String>,
    /// The branch that is left.
    #[serde(rename = "entriesToSummarize")]
    pub entries_to_summarize: Vec<Entry>,
    #[serde(rename = "userWantsSummary")]
    pub user_wants_summary: bool,
    #[serde(rename = "customInstructions")]
    pub custom_instructions: Option<String>,
}

/// The session goes on from another entry.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionTree {
    #[serde(rename = "newLeafId")]
    pub new_leaf_id: Option<String>,
    #[serde(rename = "oldLeafId")]
    pub old_leaf_id: Option<String>,
    #[serde(rename = "summaryEntry")]
    pub summary_entry: Option<Entry>,
}

/// Older messages are about to be summarised.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionBeforeCompact {
    pub preparation: CompactionPreparation,
    #[serde(rename = "branchEntries")]
    pub branch_entries: Vec<Entry>,
    #[serde(rename = "customInstructions")]
    pub custom_instructions: Option<String>,
    pub reason: CompactionCause,
    #[serde(rename = "willRetry")]
    pub will_retry: bool,
}

/// What a compaction is to replace.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct CompactionPreparation {
    #[serde(rename = "firstKeptEntryId")]
    pub first_kept_entry_id: String,
    #[serde(rename = "messagesToSummarize")]
    pub messages_to_summarize: Vec<Message>,
    #[serde(rename = "tokensBefore")]
    pub tokens_before: u64,
    #[serde(rename = "previousSummary")]
    pub previous_summary: Option<String>,
    /// Always empty, since a split turn is summarised with the rest.
    #[serde(rename = "turnPrefixMessages")]
    pub turn_prefix_messages: Vec<Message>,
    #[serde(rename = "isSplitTurn")]
    pub is_split_turn: bool,
    #[serde(rename = "fileOps")]
    pub file_ops: FileOperations,
}

/// The files that the summarised messages touched.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct FileOperations {
    pub read: Vec<String>,
    /// Always empty: these count as edited.
    pub written: Vec<String>,
    pub edited: Vec<String>,
}

/// What led to a compaction.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum CompactionCause {
    #[serde(rename = "manual")]
    Manual,
    #[serde(rename = "threshold")]
    Threshold,
    #[serde(rename = "overflow")]
    Overflow,
}

/// Older messages were replaced by a summary.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionCompact {
    #[serde(rename = "compactionEntry")]
    pub compaction_entry: Option<Entry>,
    /// Whether a hook wrote the summary.
    #[serde(rename = "fromExtension")]
    pub from_extension: bool,
    pub reason: CompactionCause,
    #[serde(rename = "willRetry")]
    pub will_retry: bool,
}

/// A compaction failed, or was aborted.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct SessionCompactFailed {
    pub reason: CompactionCause,
    pub aborted: bool,
    #[serde(rename = "willRetry")]
    pub will_retry: bool,
    #[serde(rename = "errorMessage")]
    pub error_message: Option<String>,
}

/// Another model was selected.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ModelSelect {
    pub model: Model,
    #[serde(rename = "previousModel")]
    pub previous_model: Option<Model>,
    pub source: ModelSource,
}

/// Whether a model was named, or was the next in turn.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum ModelSource {
    #[serde(rename = "set")]
    Set,
    #[serde(rename = "cycle")]
    Cycle,
}

/// Another thinking level was selected.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ThinkingLevelSelect {
    pub level: ThinkingLevel,
    #[serde(rename = "previousLevel")]
    pub previous_level: ThinkingLevel,
}

/// A prompt has come, and its template or skill is not yet expanded.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Input {
    pub text: String,
    pub images: Vec<Part>,
    pub source: InputSource,
}

/// Where a prompt came from.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum InputSource {
    #[serde(rename = "interactive")]
    Interactive,
    #[serde(rename = "rpc")]
    Rpc,
    #[serde(rename = "extension")]
    Extension,
}

/// A run is about to start.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct BeforeAgentStart {
    /// Always `user`.
    #[serde(rename = "messageType")]
    pub message_type: String,
    pub prompt: String,
    /// As the hooks before this one left it.
    #[serde(rename = "systemPrompt")]
    pub system_prompt: String,
}

/// A request is about to be sent.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Context {
    pub messages: Vec<Message>,
}

/// The same, after every `context` hook, with the system prompt as the first message.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ContextWithSystem {
    pub messages: Vec<Message>,
}

/// The user is about to run a shell command. The tool concerned is `bash`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct UserBash {
    pub command: String,
    #[serde(rename = "excludeFromContext")]
    pub exclude_from_context: bool,
    pub cwd: String,
}

/// A request's body is ready.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct BeforeProviderRequest {
    pub payload: Value,
}

/// A request's headers are ready. Those that hold a key, or come from `models.json`, are left out.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct BeforeProviderHeaders {
    pub headers: BTreeMap<String, String>,
}

/// The head of a reply has come.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct AfterProviderResponse {
    pub status: u64,
    pub headers: BTreeMap<String, String>,
}

/// One event of a reply has come.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ProviderStreamEvent {
    pub provider: String,
    pub api: String,
    pub model: String,
    pub data: Value,
}

/// The user signs in to one of the providers that the hook was registered with, in place of tools,
/// or signs out, or a request needs its key. The package keeps the credentials.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ProviderAccount {
    pub provider: String,
    pub step: AccountStep,
}

/// What is wanted of an account.
#[derive(Copy, Eq, Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub enum AccountStep {
    #[serde(rename = "login")]
    Login,
    #[serde(rename = "logout")]
    Logout,
    #[serde(rename = "key")]
    Key,
}

/// A run of the loop began.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct AgentStart {}

/// A run of the loop ended. A retry may follow.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct AgentEnd {
    /// Those that it added.
    pub messages: Option<Vec<Message>>,
}

/// The run is about to end, with nothing queued.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct AgentBeforeSettle {
    /// `completed` or `error`.
    pub outcome: String,
}

/// Nothing more will happen by itself.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct AgentSettled {
    pub aborted: bool,
}

/// A request to the model is about to be made.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct TurnStart {
    #[serde(rename = "turnIndex")]
    pub turn_index: u64,
    /// In milliseconds since 1970.
    pub timestamp: i64,
}

/// A reply and its tool calls are done.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct TurnEnd {
    pub message: Option<Message>,
    #[serde(rename = "toolResults")]
    pub tool_results: Option<Vec<Message>>,
    #[serde(rename = "turnIndex")]
    pub turn_index: u64,
    /// In milliseconds since 1970.
    pub timestamp: i64,
}

/// A message began.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct MessageStart {
    pub message: Message,
}

/// A reply grew.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct MessageUpdate {
    pub usage: Usage,
    #[serde(rename = "assistantMessageEvent")]
    pub assistant_message_event: StreamEvent,
    /// The reply so far.
    pub message: Message,
}

/// A message is whole, and not yet saved.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct MessageEnd {
    pub message: Message,
}

/// A tool call began.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ToolExecutionStart {
    #[serde(rename = "toolCallId")]
    pub tool_call_id: String,
    #[serde(rename = "toolName")]
    pub tool_name: String,
    pub args: Value,
}

/// A tool reported progress.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ToolExecutionUpdate {
    #[serde(rename = "toolCallId")]
    pub tool_call_id: String,
    #[serde(rename = "toolName")]
    pub tool_name: String,
    pub args: Value,
    #[serde(rename = "partialResult")]
    pub partial_result: ToolResult,
}

/// What a tool gave: `{content, details}`.
pub type ToolResult = Value;

/// A tool call ended.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ToolExecutionEnd {
    #[serde(rename = "toolCallId")]
    pub tool_call_id: String,
    #[serde(rename = "toolName")]
    pub tool_name: String,
    pub result: ToolResult,
    #[serde(rename = "isError")]
    pub is_error: bool,
    #[serde(rename = "durationMs")]
    pub duration_ms: Option<u64>,
}

/// Asks for the lines that show a call of one of the package's own tools.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RenderToolCall {
    #[serde(rename = "toolName")]
    pub tool_name: String,
    #[serde(rename = "toolCallId")]
    pub tool_call_id: String,
    pub args: Value,
    #[serde(rename = "executionStarted")]
    pub execution_started: bool,
    pub width: u64,
    pub expanded: bool,
}

/// Asks for the lines that show a result of one of the package's own tools.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RenderToolResult {
    #[serde(rename = "toolName")]
    pub tool_name: String,
    #[serde(rename = "toolCallId")]
    pub tool_call_id: String,
    pub result: ToolResult,
    #[serde(rename = "isPartial")]
    pub is_partial: bool,
    pub width: u64,
    pub expanded: bool,
}

/// Asks for the lines that show one of the package's own messages. The hook is registered with
/// message types in place of tools.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RenderMessage {
    pub message: Message,
    pub width: u64,
    pub expanded: bool,
}

/// Asks for the lines that show one of the package's own entries. The hook is registered with entry
/// types in place of tools.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RenderEntry {
    pub entry: Entry,
    pub width: u64,
    pub expanded: bool,
}

/// Asks for the Markdown to draw in place of a message's. It needs `conversation` too.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct TransformMarkdown {
    pub markdown: String,
    /// `user`, `assistant` or `assistant-thinking`.
    #[serde(rename = "messageType")]
    pub message_type: String,
    #[serde(rename = "isStreaming")]
    pub is_streaming: bool,
    #[serde(rename = "availableWidth")]
    pub available_width: u64,
}

/// Asks for ways to go on from the cursor. With none, Pinfold's own are offered.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct CompleteEditor {
    /// The text before the cursor.
    pub before: String,
    /// Whether the user pressed Tab.
    pub forced: bool,
}

/// The user pressed one of the keys that the hook was registered with, in place of tools.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Shortcut {
    pub key: String,
}

/// The theme is another one now.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct ThemeChange {}

/// The user pressed a key, which the editor has not yet seen.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct TerminalInput {
    /// The bytes that a terminal sends for it.
    pub data: String,
}

impl Request for UiNotify {
    const NAME: &str = "ui.notify";
    type Result = ();
}

impl Request for UiStatus {
    const NAME: &str = "ui.status";
    type Result = ();
}

impl Request for UiWidget {
    const NAME: &str = "ui.widget";
    type Result = ();
}

impl Request for UiTitle {
    const NAME: &str = "ui.title";
    type Result = ();
}

impl Request for UiWorking {
    const NAME: &str = "ui.working";
    type Result = ();
}

impl Request for UiInfo {
    const NAME: &str = "ui.info";
    type Result = FrontEnd;
}

impl Request for UiTheme {
    const NAME: &str = "ui.theme";
    type Result = Option<Theme>;
}

impl Request for UiConfirm {
    const NAME: &str = "ui.confirm";
    type Result = bool;
}

impl Request for UiSelect {
    const NAME: &str = "ui.select";
    type Result = Option<String>;
}

impl Request for UiInput {
    const NAME: &str = "ui.input";
    type Result = Option<String>;
}

impl Request for UiEditor {
    const NAME: &str = "ui.editor";
    type Result = Option<String>;
}

impl Request for UiCustom {
    const NAME: &str = "ui.custom";
    type Result = ();
}

impl Request for UiGetEditorText {
    const NAME: &str = "ui.get_editor_text";
    type Result = String;
}

impl Request for UiSetEditorText {
    const NAME: &str = "ui.set_editor_text";
    type Result = ();
}

impl Request for UiThemes {
    const NAME: &str = "ui.themes";
    type Result = Vec<String>;
}

impl Request for UiSetTheme {
    const NAME: &str = "ui.set_theme";
    type Result = ();
}

impl Request for UiSpinner {
    const NAME: &str = "ui.spinner";
    type Result = ();
}

impl Request for UiShowWorking {
    const NAME: &str = "ui.show_working";
    type Result = ();
}

impl Request for UiThinkingLabel {
    const NAME: &str = "ui.thinking_label";
    type Result = ();
}

impl Request for UiExpandTools {
    const NAME: &str = "ui.expand_tools";
    type Result = bool;
}

impl Request for UiAlert {
    const NAME: &str = "ui.alert";
    type Result = ();
}

impl Request for UiRedraw {
    const NAME: &str = "ui.redraw";
    type Result = ();
}

impl Request for UiFloat {
    const NAME: &str = "ui.float";
    type Result = ();
}

impl Request for UiReplaceEditor {
    const NAME: &str = "ui.replace_editor";
    type Result = ();
}

impl Request for UiSuggest {
    const NAME: &str = "ui.suggest";
    type Result = Suggestions;
}

impl Request for StateGet {
    const NAME: &str = "state.get";
    type Result = Value;
}

impl Request for StateSet {
    const NAME: &str = "state.set";
    type Result = ();
}

impl Request for StateKeys {
    const NAME: &str = "state.keys";
    type Result = Vec<String>;
}

impl Request for ConfigGet {
    const NAME: &str = "config.get";
    type Result = Value;
}

impl Request for ConfigFlag {
    const NAME: &str = "config.flag";
    type Result = Value;
}

impl Request for ConfigSettings {
    const NAME: &str = "config.settings";
    type Result = BTreeMap<String, Value>;
}

impl Request for GrantsHas {
    const NAME: &str = "grants.has";
    type Result = bool;
}

impl Request for GrantsList {
    const NAME: &str = "grants.list";
    type Result = Vec<String>;
}

impl Request for GrantsRequire {
    const NAME: &str = "grants.require";
    type Result = ();
}

impl Request for GrantsOffer {
    const NAME: &str = "grants.offer";
    type Result = bool;
}

impl Request for EventsEmit {
    const NAME: &str = "events.emit";
    type Result = ();
}

impl Request for RegistryRemove {
    const NAME: &str = "registry.remove";
    type Result = ();
}

impl Request for ModelComplete {
    const NAME: &str = "model.complete";
    type Result = Completion;
}

impl Request for ModelList {
    const NAME: &str = "model.list";
    type Result = Vec<Model>;
}

impl Request for NetLookup {
    const NAME: &str = "net.lookup";
    type Result = Vec<String>;
}

impl Request for NetConnect {
    const NAME: &str = "net.connect";
    type Result = ();
}

impl Request for NetListen {
    const NAME: &str = "net.listen";
    type Result = ();
}

impl Request for NetAccept {
    const NAME: &str = "net.accept";
    type Result = ();
}

impl Request for FileStatus {
    const NAME: &str = "file.status";
    type Result = FileFacts;
}

impl Request for FileSetMode {
    const NAME: &str = "file.set_mode";
    type Result = ();
}

impl Request for TimeOffset {
    const NAME: &str = "time.offset";
    type Result = i64;
}

impl Request for TimeZone {
    const NAME: &str = "time.zone";
    type Result = ZoneNames;
}

impl Request for NodeCall {
    const NAME: &str = "node.call";
    type Result = Value;
}

impl Request for ProcessExec {
    const NAME: &str = "process.exec";
    type Result = Outcome;
}

impl Request for ProcessSpawn {
    const NAME: &str = "process.spawn";
    type Result = Ending;
}

impl Request for ProcessPty {
    const NAME: &str = "process.pty";
    type Result = Ending;
}

impl Request for ProcessInteract {
    const NAME: &str = "process.interact";
    type Result = Ending;
}

impl Request for AgentSendMessage {
    const NAME: &str = "agent.send_message";
    type Result = ();
}

impl Request for AgentSendCustom {
    const NAME: &str = "agent.send_custom";
    type Result = ();
}

impl Request for AgentCallTool {
    const NAME: &str = "agent.call_tool";
    type Result = ToolOutput;
}

impl Request for AgentTools {
    const NAME: &str = "agent.tools";
    type Result = Vec<Tool>;
}

impl Request for AgentSetTools {
    const NAME: &str = "agent.set_tools";
    type Result = ();
}

impl Request for AgentCommands {
    const NAME: &str = "agent.commands";
    type Result = Vec<Command>;
}

impl Request for AgentSystemPrompt {
    const NAME: &str = "agent.system_prompt";
    type Result = String;
}

impl Request for AgentSetModel {
    const NAME: &str = "agent.set_model";
    type Result = bool;
}

impl Request for AgentSetThinking {
    const NAME: &str = "agent.set_thinking";
    type Result = ();
}

impl Request for AgentAbort {
    const NAME: &str = "agent.abort";
    type Result = ();
}

impl Request for AgentShutdown {
    const NAME: &str = "agent.shutdown";
    type Result = ();
}

impl Request for AgentReload {
    const NAME: &str = "agent.reload";
    type Result = ();
}

impl Request for AgentCompact {
    const NAME: &str = "agent.compact";
    type Result = ();
}

impl Request for AgentWaitIdle {
    const NAME: &str = "agent.wait_idle";
    type Result = ();
}

impl Request for SessionInfo {
    const NAME: &str = "session.info";
    type Result = SessionState;
}

impl Request for SessionEntries {
    const NAME: &str = "session.entries";
    type Result = Vec<Entry>;
}

impl Request for SessionAppend {
    const NAME: &str = "session.append";
    type Result = ();
}

impl Request for SessionWrite {
    const NAME: &str = "session.write";
    type Result = Option<String>;
}

impl Request for SessionAddUsage {
    const NAME: &str = "session.add_usage";
    type Result = ();
}

impl Request for SessionSetName {
    const NAME: &str = "session.set_name";
    type Result = ();
}

impl Request for SessionSetLabel {
    const NAME: &str = "session.set_label";
    type Result = ();
}

impl Request for SessionNew {
    const NAME: &str = "session.new";
    type Result = Move;
}

impl Request for SessionFork {
    const NAME: &str = "session.fork";
    type Result = Move;
}

impl Request for SessionNavigate {
    const NAME: &str = "session.navigate";
    type Result = Move;
}

impl Request for SessionSwitch {
    const NAME: &str = "session.switch";
    type Result = Move;
}

impl Request for SubagentDefinitions {
    const NAME: &str = "subagent.definitions";
    type Result = Vec<AgentDefinition>;
}

impl Request for SubagentStart {
    const NAME: &str = "subagent.start";
    type Result = String;
}

impl Request for SubagentConverse {
    const NAME: &str = "subagent.converse";
    type Result = ();
}

impl Request for SubagentWatch {
    const NAME: &str = "subagent.watch";
    type Result = Report;
}

impl Request for SubagentSteer {
    const NAME: &str = "subagent.steer";
    type Result = ();
}

impl Request for SubagentResume {
    const NAME: &str = "subagent.resume";
    type Result = ();
}

impl Request for SubagentAbort {
    const NAME: &str = "subagent.abort";
    type Result = ();
}

impl Event for SessionStart {
    const NAME: &str = "session_start";
    type Answer = ();
}

impl Event for SessionShutdown {
    const NAME: &str = "session_shutdown";
    type Answer = ();
}

impl Event for ResourcesDiscover {
    const NAME: &str = "resources_discover";
    type Answer = Option<ResourcePaths>;
}

impl Event for PackageEvent {
    const NAME: &str = "package_event";
    type Answer = ();
}

impl Event for UiPromptStart {
    const NAME: &str = "ui_prompt_start";
    type Answer = ();
}

impl Event for UiPromptEnd {
    const NAME: &str = "ui_prompt_end";
    type Answer = ();
}

impl Event for SessionInfoChanged {
    const NAME: &str = "session_info_changed";
    type Answer = ();
}

impl Event for SessionBeforeSwitch {
    const NAME: &str = "session_before_switch";
    type Answer = Option<Veto>;
}

impl Event for SessionBeforeFork {
    const NAME: &str = "session_before_fork";
    type Answer = Option<Veto>;
}

impl Event for SessionBeforeTree {
    const NAME: &str = "session_before_tree";
    type Answer = Option<TreeAnswer>;
}

impl Event for SessionTree {
    const NAME: &str = "session_tree";
    type Answer = ();
}

impl Event for SessionBeforeCompact {
    const NAME: &str = "session_before_compact";
    type Answer = Option<CompactionAnswer>;
}

impl Event for SessionCompact {
    const NAME: &str = "session_compact";
    type Answer = ();
}

impl Event for SessionCompactFailed {
    const NAME: &str = "session_compact_failed";
    type Answer = ();
}

impl Event for ModelSelect {
    const NAME: &str = "model_select";
    type Answer = ();
}

impl Event for ThinkingLevelSelect {
    const NAME: &str = "thinking_level_select";
    type Answer = ();
}

impl Event for Input {
    const NAME: &str = "input";
    type Answer = Option<InputAnswer>;
}

impl Event for BeforeAgentStart {
    const NAME: &str = "before_agent_start";
    type Answer = Option<StartAnswer>;
}

impl Event for Context {
    const NAME: &str = "context";
    type Answer = Option<ContextAnswer>;
}

impl Event for ContextWithSystem {
    const NAME: &str = "context_with_system";
    type Answer = Option<ContextAnswer>;
}

impl Event for UserBash {
    const NAME: &str = "user_bash";
    type Answer = Option<UserBashAnswer>;
}

impl Event for BeforeProviderRequest {
    const NAME: &str = "before_provider_request";
    type Answer = Option<PayloadAnswer>;
}

impl Event for BeforeProviderHeaders {
    const NAME: &str = "before_provider_headers";
    type Answer = Option<HeadersAnswer>;
}

impl Event for AfterProviderResponse {
    const NAME: &str = "after_provider_response";
    type Answer = ();
}

impl Event for ProviderStreamEvent {
    const NAME: &str = "provider_stream_event";
    type Answer = ();
}

impl Event for ProviderAccount {
    const NAME: &str = "provider_account";
    type Answer = Option<AccountAnswer>;
}

impl Event for AgentStart {
    const NAME: &str = "agent_start";
    type Answer = ();
}

impl Event for AgentEnd {
    const NAME: &str = "agent_end";
    type Answer = ();
}

impl Event for AgentBeforeSettle {
    const NAME: &str = "agent_before_settle";
    type Answer = Option<SettleAnswer>;
}

impl Event for AgentSettled {
    const NAME: &str = "agent_settled";
    type Answer = ();
}

impl Event for TurnStart {
    const NAME: &str = "turn_start";
    type Answer = ();
}

impl Event for TurnEnd {
    const NAME: &str = "turn_end";
    type Answer = ();
}

impl Event for MessageStart {
    const NAME: &str = "message_start";
    type Answer = ();
}

impl Event for MessageUpdate {
    const NAME: &str = "message_update";
    type Answer = ();
}

impl Event for MessageEnd {
    const NAME: &str = "message_end";
    type Answer = Option<MessageAnswer>;
}

impl Event for ToolExecutionStart {
    const NAME: &str = "tool_execution_start";
    type Answer = ();
}

impl Event for ToolExecutionUpdate {
    const NAME: &str = "tool_execution_update";
    type Answer = ();
}

impl Event for ToolExecutionEnd {
    const NAME: &str = "tool_execution_end";
    type Answer = ();
}

impl Event for RenderToolCall {
    const NAME: &str = "render_tool_call";
    type Answer = Option<Vec<String>>;
}

impl Event for RenderToolResult {
    const NAME: &str = "render_tool_result";
    type Answer = Option<Vec<String>>;
}

impl Event for RenderMessage {
    const NAME: &str = "render_message";
    type Answer = Option<Vec<String>>;
}

impl Event for RenderEntry {
    const NAME: &str = "render_entry";
    type Answer = Option<Vec<String>>;
}

impl Event for TransformMarkdown {
    const NAME: &str = "transform_markdown";
    type Answer = Option<String>;
}

impl Event for CompleteEditor {
    const NAME: &str = "complete_editor";
    type Answer = Option<Suggestions>;
}

impl Event for Shortcut {
    const NAME: &str = "shortcut";
    type Answer = ();
}

impl Event for ThemeChange {
    const NAME: &str = "theme_change";
    type Answer = ();
}

impl Event for TerminalInput {
    const NAME: &str = "terminal_input";
    type Answer = Option<KeyAnswer>;
}

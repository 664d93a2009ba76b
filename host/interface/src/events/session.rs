//! A session's start and end, its summaries, and its model.

use std::sync::Arc;

use pinfold_ai::{Message, ThinkingLevel};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Rule, Sometimes};
use crate::shapes;

const COMPACTION_OUTLINE: Rule =
    Rule::Outline(&["reason", "aborted", "willRetry", "fromExtension"]);

events! {
    /// A session has begun, or its packages were loaded again.
    "session_start" => SessionStart {
        reason: SessionChange,
        #[serde(skip_serializing_if = "Option::is_none")]
        previous_session_file: Sometimes<String>,
    },
    heard: Rule::Outline(&["reason"]);

    /// The session is about to end, or its packages to be loaded again.
    "session_shutdown" => SessionShutdown {
        reason: SessionChange,
        #[serde(skip_serializing_if = "Option::is_none")]
        target_session_file: Sometimes<String>,
    },
    heard: Rule::Outline(&["reason"]);

    /// After `session_start` at a start or a reload, asks for more skills, prompts and themes.
    "resources_discover" => ResourcesDiscover { cwd: String, reason: SessionChange } -> ResourcePaths,
    heard: Rule::Outline(&["cwd", "reason"]);

    /// Another package, joined to this one by `events:`, has sent on one of the channels that the hook
    /// was registered with, in place of tools.
    "package_event" => PackageEvent { package: String, channel: String, data: serde_json::Value },
    frequent: true,
    heard: Rule::Outline(&["package", "channel", "data"]);

    /// A package has opened a dialog.
    "ui_prompt_start" => UiPromptStart { reason: &'static str, kind: &'static str, title: Option<String> },
    heard: Rule::Outline(&["reason", "kind"]);

    /// That dialog has closed.
    "ui_prompt_end" => UiPromptEnd { reason: &'static str, kind: &'static str, title: Option<String> },
    heard: Rule::Outline(&["reason", "kind"]);

    /// The session's name was set or cleared.
    "session_info_changed" => SessionInfoChanged { name: Option<String> },
    heard: Rule::Outline(&["name"]);

    /// A new or another session is about to take this one's place.
    "session_before_switch" => SessionBeforeSwitch {
        reason: SessionChange,
        #[serde(skip_serializing_if = "Option::is_none")]
        target_session_file: Option<String>,
    } -> Veto,
    heard: Rule::Outline(&["reason"]);

    /// The session is about to be forked or cloned.
    "session_before_fork" => SessionBeforeFork {
        entry_id: Option<String>,
        position: ForkPosition,
    } -> Veto,
    heard: Rule::Outline(&["entryId", "position"]);

    /// The session is about to go on from another entry.
    "session_before_tree" => SessionBeforeTree { preparation: TreePreparation } -> TreeAnswer,
    heard: Rule::Steerable;

    /// The session goes on from another entry.
    "session_tree" => SessionTree {
        new_leaf_id: Option<String>,
        old_leaf_id: Option<String>,
        summary_entry: Option<shapes::Entry>,
    },
    heard: Rule::Outline(&["newLeafId", "oldLeafId", "fromExtension"]);

    /// Older messages are about to be summarised.
    "session_before_compact" => SessionBeforeCompact {
        preparation: CompactionPreparation,
        branch_entries: Vec<shapes::Entry>,
        custom_instructions: Option<String>,
        reason: CompactionCause,
        will_retry: bool,
    } -> CompactionAnswer,
    heard: Rule::Steerable;

    /// Older messages were replaced by a summary.
    "session_compact" => SessionCompact {
        compaction_entry: shapes::Entry,
        /// Whether a hook wrote the summary.
        from_extension: bool,
        reason: CompactionCause,
        will_retry: bool,
    },
    heard: COMPACTION_OUTLINE;

    /// A compaction failed, or was aborted.
    "session_compact_failed" => SessionCompactFailed {
        reason: CompactionCause,
        aborted: bool,
        will_retry: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        error_message: Option<String>,
    },
    heard: COMPACTION_OUTLINE;

    /// Another model was selected.
    "model_select" => ModelSelect {
        model: shapes::Model,
        previous_model: Option<shapes::Model>,
        source: ModelSource,
    },
    heard: Rule::Outline(&["model", "previousModel", "source"]);

    /// Another thinking level was selected.
    "thinking_level_select" => ThinkingLevelSelect {
        level: ThinkingLevel,
        previous_level: ThinkingLevel,
    },
    heard: Rule::Outline(&["level", "previousLevel"]);
}

/// Why a session begins or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SessionChange {
    Startup,
    Reload,
    New,
    Resume,
    Fork,
    Quit,
}

/// Whether the new session ends just before the entry, or with it.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ForkPosition {
    Before,
    At,
}

/// What led to a compaction.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CompactionCause {
    Manual,
    Threshold,
    Overflow,
}

/// Whether a model was named, or was the next in turn.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ModelSource {
    Set,
    Cycle,
}

/// A hook's say in a change of session. It counts with `steer`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Veto {
    pub cancel: Option<bool>,
}

/// A move in the tree.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TreePreparation {
    pub target_id: String,
    pub old_leaf_id: Option<String>,
    pub common_ancestor_id: Option<String>,
    /// The branch that is left.
    pub entries_to_summarize: Vec<shapes::Entry>,
    pub user_wants_summary: bool,
    pub custom_instructions: Option<String>,
}

/// A hook's say in a move in the tree. It counts with `steer`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct TreeAnswer {
    pub cancel: Option<bool>,
    /// Used if the user wants a summary.
    pub summary: Option<shapes::Summary>,
}

/// What a compaction is to replace.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompactionPreparation {
    pub first_kept_entry_id: String,
    #[schemars(with = "Vec<shapes::Message>")]
    pub messages_to_summarize: Vec<Arc<Message>>,
    pub tokens_before: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_summary: Option<String>,
    /// Always empty, since a split turn is summarised with the rest.
    pub turn_prefix_messages: Vec<shapes::Message>,
    pub is_split_turn: bool,
    pub file_ops: FileOperations,
}

/// The files that the summarised messages touched.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FileOperations {
    pub read: Vec<String>,
    /// Always empty: these count as edited.
    pub written: Vec<String>,
    pub edited: Vec<String>,
}

/// A hook's say in a compaction. It counts with `steer`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct CompactionAnswer {
    pub cancel: Option<bool>,
    /// Used in place of the model's summary.
    pub compaction: Option<shapes::Summary>,
}

/// Files or folders. Only what the package may read itself is loaded.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ResourcePaths {
    pub skill_paths: Vec<String>,
    pub prompt_paths: Vec<String>,
    pub theme_paths: Vec<String>,
}

//! What a session tells its front ends.

use std::sync::Arc;

use pinfold_agent::AgentEvent;
use pinfold_ai::{Message, ThinkingLevel};
use serde::Serialize;

use crate::tree::Entry;
use crate::{Compacted, CompactionReason, Queued};

/// Something that happened in a session. It serialises as in Pi's JSON mode.
#[derive(Clone, Debug, Serialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
#[allow(
    clippy::large_enum_variant,
    reason = "nearly every event is the large one, so a box would only add an allocation"
)]
pub enum SessionEvent {
    /// A run of the loop ended. It stands in for [`AgentEvent::AgentEnd`].
    AgentEnd {
        messages: Vec<Arc<Message>>,
        will_retry: bool,
    },
    /// Nothing more will happen by itself: no retry, compaction or queued message.
    AgentSettled { aborted: bool },
    /// The waiting messages changed.
    QueueUpdate(Queued),
    /// An entry was added that is no message, such as an extension's data.
    EntryAppended { entry: Arc<Entry> },
    /// The session's name was set or cleared.
    SessionInfoChanged {
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
    /// The thinking level changed.
    ThinkingLevelChanged { level: ThinkingLevel },
    /// A compaction began.
    CompactionStart { reason: CompactionReason },
    /// A compaction succeeded, failed or was aborted.
    CompactionEnd {
        reason: CompactionReason,
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<Box<Compacted>>,
        aborted: bool,
        will_retry: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        error_message: Option<String>,
    },
    /// A request failed, and will be made again after the delay.
    AutoRetryStart {
        attempt: u32,
        max_attempts: u32,
        delay_ms: u64,
        error_message: String,
    },
    /// The retries are over.
    AutoRetryEnd {
        success: bool,
        attempt: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        final_error: Option<String>,
    },
    /// A request for a summary failed, and will be made again after the delay.
    SummarizationRetryScheduled {
        attempt: u32,
        max_attempts: u32,
        delay_ms: u64,
        error_message: String,
    },
    /// That request is being made again; `source` is `compaction` or `branchSummary`.
    SummarizationRetryAttemptStart {
        source: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<CompactionReason>,
    },
    /// The retries for a summary are over.
    SummarizationRetryFinished,
    /// Output of a command that the user ran.
    BashExecutionUpdate {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        delta: String,
    },
    /// An extension's command failed.
    ExtensionError {
        extension_path: String,
        event: String,
        error: String,
    },
    /// What an extension's command answered, where no user is there to be notified.
    CommandOutput { package: String, text: String },
    /// Another session or branch is current: draw the conversation anew.
    Replaced {
        #[serde(skip)]
        branch: Vec<Arc<Entry>>,
    },
    /// Another model is selected.
    ModelChanged,
    /// Packages, skills, prompts, settings and models were read again.
    Reloaded,
    /// An extension asks the front end to quit.
    ShutdownRequested,
    /// A step of the loop.
    #[serde(untagged)]
    Agent(AgentEvent),
}

impl SessionEvent {
    /// Whether Pi has this event too. Its clients expect no others.
    pub fn is_pi(&self) -> bool {
        !matches!(
            self,
            Self::CommandOutput { .. }
                | Self::Replaced { .. }
                | Self::ModelChanged
                | Self::Reloaded
                | Self::ShutdownRequested
        )
    }
}

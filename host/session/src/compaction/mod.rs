//! Deciding what to summarise, and what to ask the model for. The session makes the requests.

mod transcript;

use std::collections::BTreeSet;
use std::sync::Arc;

use pinfold_ai::{Message, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tree::{Body, Conversation, Entry, Summary, estimate_tokens};
pub(crate) use transcript::parts;

pub(crate) const SUMMARISER: &str = include_str!("summariser.md");

/// Why a session is compacted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CompactionReason {
    /// Someone asked.
    Manual,
    /// The context came near the model's limit.
    Threshold,
    /// The provider refused the context as too long.
    Overflow,
}

/// The outcome of a compaction.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Compacted {
    pub summary: String,
    pub first_kept_entry_id: String,
    pub tokens_before: u64,
    pub estimated_tokens_after: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
}

/// The old part of a conversation, which a summary is to replace.
#[derive(Debug)]
pub(crate) struct Plan {
    pub first_kept_entry_id: String,
    pub messages_to_summarize: Vec<Arc<Message>>,
    pub tokens_before: u64,
    pub previous_summary: Option<String>,
    pub files: Files,
}

impl Plan {
    /// Keeps about `keep_tokens` of the latest messages; none if nothing is older than those.
    pub fn new(conversation: &Conversation, keep_tokens: u64) -> Option<Self> {
        let (messages, sources) = (conversation.messages(), conversation.sources());
        let spoken = |message: &Message| {
            !matches!(message, Message::System(_) | Message::CompactionSummary(_))
        };
        // A result must stay with its call.
        let can_start = |at: &usize| {
            spoken(&messages[*at]) && !matches!(*messages[*at], Message::ToolResult(_))
        };
        let mut kept = 0;
        let full = messages.iter().rposition(|message| {
            kept += if spoken(message) {
                estimate_tokens(message)
            } else {
                0
            };
            kept >= keep_tokens
        })?;
        let cut = (full..messages.len())
            .find(can_start)
            .or_else(|| (0..full).rfind(can_start))?;
        let old: Vec<_> = messages[..cut]
            .iter()
            .filter(|message| spoken(message))
            .cloned()
            .collect();
        let previous_summary = messages[..cut].iter().find_map(|message| match &**message {
            Message::CompactionSummary(previous) => Some(previous.summary.clone()),
            _ => None,
        });
        (!old.is_empty()).then(|| Self {
            first_kept_entry_id: sources[cut].id().into(),
            messages_to_summarize: old,
            tokens_before: conversation.tokens(),
            previous_summary,
            files: Files::touched_in(&sources[..cut]),
        })
    }
}

/// The files that the summarised messages worked on. They are listed exactly, not left to the model.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Files {
    pub read_files: BTreeSet<String>,
    pub modified_files: BTreeSet<String>,
}

impl Files {
    /// Those named by tool calls in `entries`, and by the summaries among them.
    pub fn touched_in(entries: &[Arc<Entry>]) -> Self {
        let mut files = Self::default();
        for entry in entries {
            match entry.body() {
                Body::Compaction { summary, .. } | Body::BranchSummary { summary, .. }
                    if !summary.from_hook =>
                {
                    let earlier = summary
                        .details
                        .as_ref()
                        .and_then(|details| Self::deserialize(details).ok());
                    let earlier = earlier.unwrap_or_default();
                    files.read_files.extend(earlier.read_files);
                    files.modified_files.extend(earlier.modified_files);
                }
                Body::Message { message } => {
                    for call in message
                        .as_assistant()
                        .iter()
                        .flat_map(|reply| reply.tool_calls())
                    {
                        let path = call.arguments["path"].as_str().map(str::to_owned);
                        match &*call.name {
                            "read" => files.read_files.extend(path),
                            "edit" | "write" => files.modified_files.extend(path),
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
        files
            .read_files
            .retain(|path| !files.modified_files.contains(path));
        files
    }

    /// The model's `text` with these lists after it.
    pub fn into_summary(self, mut text: String, usage: Usage) -> Summary {
        for (tag, paths) in [
            ("read-files", &self.read_files),
            ("modified-files", &self.modified_files),
        ] {
            if !paths.is_empty() {
                let paths: Vec<_> = paths.iter().map(String::as_str).collect();
                text += &format!("\n\n<{tag}>\n{}\n</{tag}>", paths.join("\n"));
            }
        }
        Summary {
            summary: text,
            details: serde_json::to_value(self).ok(),
            usage: Some(usage),
            from_hook: false,
        }
    }
}

/// The request for a summary of one part of a transcript, which carries on from `earlier`.
pub(crate) fn request_text(earlier: Option<&str>, part: &str, focus: Option<&str>) -> String {
    let mut text = String::new();
    if let Some(earlier) = earlier {
        text += &format!(
            "<earlier-notes>\n{}\n</earlier-notes>\n\n",
            transcript::inert(earlier)
        );
    }
    text += &format!("<transcript>\n{part}</transcript>\n\nWrite the notes now.");
    if let Some(focus) = focus.filter(|focus| !focus.trim().is_empty()) {
        text += &format!(" The user adds: {focus}");
    }
    text
}

#[cfg(test)]
mod tests {
    use pinfold_ai::{AssistantMessage, Content, ToolCall, ToolResultMessage};
    use serde_json::json;

    use super::*;
    use crate::tree::{Header, SessionTree};

    fn worked_session() -> SessionTree {
        let mut tree = SessionTree::new(Header::new("/w".as_ref()), None);
        tree.append(Arc::new(Message::user("task")).into());
        for (tool, path) in [
            ("read", "a"),
            ("read", "b"),
            ("edit", "b"),
            ("read", "kept"),
        ] {
            let call = ToolCall::new("id", tool, json!({"path": path}));
            let result = ToolResultMessage::new(&call, vec![Content::text("x".repeat(400))], false);
            let reply = AssistantMessage {
                content: vec![Content::ToolCall(call)],
                ..Default::default()
            };
            tree.append(Arc::new(Message::Assistant(reply)).into());
            tree.append(Arc::new(Message::ToolResult(result)).into());
        }
        tree
    }

    #[test]
    fn a_result_is_never_parted_from_its_call() {
        let tree = worked_session();
        for keep in [0, 50, 150] {
            let plan = Plan::new(tree.conversation(), keep).unwrap();
            assert_eq!(plan.first_kept_entry_id, tree.entries()[7].id());
            assert_eq!(
                json!(plan.files),
                json!({"readFiles": ["a"], "modifiedFiles": ["b"]})
            );
        }
    }

    #[test]
    fn a_short_conversation_has_nothing_to_summarise() {
        assert!(Plan::new(worked_session().conversation(), 20_000).is_none());
    }
}

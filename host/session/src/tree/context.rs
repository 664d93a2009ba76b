//! What the model sees of the current branch, kept up to date one entry at a time.

use std::collections::HashMap;
use std::sync::Arc;

use pinfold_ai::{Content, History, Message, SystemMessage, ToolSpec, UserContent};

use super::{Body, Entry, Kind, Replacement, bulk};

/// What an image is assumed to cost, whatever its size.
const IMAGE_TOKENS: u64 = 1200;

/// The messages of a branch, after its latest compaction and its edits.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    messages: History,
    /// The entry behind each message.
    sources: Vec<Arc<Entry>>,
    /// The system messages so far, folded into one.
    declared: SystemMessage,
    tokens: u64,
    /// Whether a compaction has made the provider's last count of tokens obsolete.
    uncounted: bool,
}

impl Conversation {
    pub(super) fn of(branch: &[Arc<Entry>]) -> Self {
        let mut conversation = Self::default();
        let compacted = branch
            .iter()
            .rposition(|entry| entry.kind == Kind::Compaction && entry.message().is_some());
        let (mut kept, mut recent) = (&branch[..0], branch);
        if let Some(at) = compacted
            && let Body::Compaction {
                first_kept_entry_id,
                system_message,
                ..
            } = branch[at].body()
        {
            let first = branch[..at]
                .iter()
                .rposition(|entry| Some(&entry.id) == first_kept_entry_id.as_ref());
            (kept, recent) = (&branch[first.unwrap_or(at)..at], &branch[at + 1..]);
            for message in system_message.iter().cloned().chain(branch[at].message()) {
                conversation.add(&branch[at], message);
            }
        }
        read_ahead(recent);
        let edits = kept
            .iter()
            .chain(recent)
            .filter(|entry| entry.kind == Kind::ContextEdit);
        let edits: HashMap<_, _> = edits
            .filter_map(|entry| match entry.body() {
                Body::ContextEdit {
                    target_id,
                    replacement,
                } => Some((target_id.as_str(), replacement)),
                _ => None,
            })
            .collect();
        let add = |conversation: &mut Self, entry: &Arc<Entry>| {
            let message = entry.message().filter(|_| entry.kind != Kind::Compaction);
            match (message, edits.get(entry.id())) {
                (Some(message), None) => conversation.add(entry, message),
                (Some(message), Some(Some(replacement))) => {
                    conversation.add(entry, edited(&message, replacement))
                }
                _ => {}
            }
        };
        for entry in kept.iter().filter(|entry| entry.kind != Kind::System) {
            add(&mut conversation, entry);
        }
        let first_recent = conversation.messages.len();
        for entry in recent {
            add(&mut conversation, entry);
        }
        // Only replies since the compaction counted the context as it is now.
        let counted = conversation.messages[first_recent..]
            .iter()
            .rposition(|message| counted_tokens(message).is_some());
        let rest = &conversation.messages[counted.map_or(0, |at| first_recent + at)..];
        conversation.tokens = rest.iter().enumerate().fold(0, |sum: u64, (at, message)| {
            let exact = counted_tokens(message).filter(|_| at == 0 && counted.is_some());
            sum.saturating_add(exact.unwrap_or_else(|| estimate_tokens(message)))
        });
        conversation.uncounted = compacted.is_some() && counted.is_none();
        conversation
    }

    /// Follows a new entry at the end of the branch.
    pub(super) fn push(&mut self, entry: &Arc<Entry>) {
        let Some(message) = entry.message() else {
            return;
        };
        match counted_tokens(&message) {
            Some(tokens) => (self.tokens, self.uncounted) = (tokens, false),
            None => self.tokens = self.tokens.saturating_add(estimate_tokens(&message)),
        }
        self.add(entry, message);
    }

    fn add(&mut self, entry: &Arc<Entry>, message: Arc<Message>) {
        if let Message::System(change) = &*message {
            fold(&mut self.declared, change);
        }
        self.messages.push(message);
        self.sources.push(entry.clone());
    }

    /// The messages, oldest first.
    pub fn messages(&self) -> &[Arc<Message>] {
        &self.messages
    }

    /// [`Self::messages`] for a request, without a copy.
    pub fn history(&self) -> History {
        self.messages.clone()
    }

    /// The entry behind each of [`Self::messages`].
    pub fn sources(&self) -> &[Arc<Entry>] {
        &self.sources
    }

    /// The system prompt and the tools as the session last recorded them.
    pub fn declared(&self) -> &SystemMessage {
        &self.declared
    }

    /// The provider's latest count of the context, plus an estimate of what came after.
    pub fn tokens(&self) -> u64 {
        self.tokens
    }

    /// Whether no reply has come since the last compaction, so that [`Self::tokens`] is a guess.
    pub fn is_uncounted(&self) -> bool {
        self.uncounted
    }
}

/// Reads a long branch's content on every core.
fn read_ahead(entries: &[Arc<Entry>]) {
    if entries.len() < 500 || entries[0].body.get().is_some() {
        return;
    }
    bulk::on_every_core(entries.chunks(250).collect(), |share| {
        share.iter().for_each(|entry| _ = entry.body());
    });
}

fn edited(message: &Message, Replacement { content }: &Replacement) -> Arc<Message> {
    let mut message = message.clone();
    match &mut message {
        Message::User(user) => user.content = content.clone(),
        Message::Custom(custom) => custom.content = content.clone(),
        Message::Assistant(reply) => reply.content = content.blocks().into_owned(),
        Message::ToolResult(result) => result.content = content.blocks().into_owned(),
        _ => {}
    }
    Arc::new(message)
}

fn fold(declared: &mut SystemMessage, change: &SystemMessage) {
    if declared.timestamp == 0 {
        declared.timestamp = change.timestamp;
    }
    let texts = [declared.content.text(), change.content.text()];
    declared.content = UserContent::Text(texts.join("\n\n").trim_matches('\n').into());
    let sections = declared.sections.get_or_insert_default();
    sections.extend(change.sections.clone().unwrap_or_default());
    sections.retain(|_, text| !text.is_null());
    let added = change.tools_added.as_deref().unwrap_or_default();
    let removed = change.tools_removed.as_deref().unwrap_or_default();
    let gone = |tool: &ToolSpec| {
        removed.iter().any(|old| old["name"] == *tool.name)
            || added.iter().any(|new| new.name == tool.name)
    };
    let tools = declared.tools_added.get_or_insert_default();
    tools.retain(|tool| !gone(tool));
    tools.extend_from_slice(added);
}

/// The size of the context up to and with this reply, if its provider said.
fn counted_tokens(message: &Message) -> Option<u64> {
    let usage = &message
        .as_assistant()
        .filter(|reply| !reply.stop_reason.is_failure())?
        .usage;
    Some(
        usage
            .total_tokens
            .max(usage.prompt_tokens().saturating_add(usage.output)),
    )
    .filter(|tokens| *tokens > 0)
}

/// A guess at a message's tokens: one for every four bytes.
pub(crate) fn estimate_tokens(message: &Message) -> u64 {
    let tokens = |bytes: usize| bytes.div_ceil(4) as u64;
    let of_blocks = |blocks: &[Content]| -> u64 {
        let sizes = blocks.iter().map(|block| match block {
            Content::Text(block) => tokens(block.text.len()),
            Content::Thinking(block) => tokens(block.thinking.len()),
            Content::ToolCall(call) => tokens(call.name.len() + call.arguments.to_string().len()),
            Content::Image(_) => IMAGE_TOKENS,
            Content::Other(_) => 0,
        });
        sizes.sum()
    };
    match message {
        Message::System(system) => {
            tokens(serde_json::to_string(system).map_or(0, |json| json.len()))
        }
        Message::User(user) => of_blocks(&user.content.blocks()),
        Message::Custom(custom) => of_blocks(&custom.content.blocks()),
        Message::Assistant(reply) => of_blocks(&reply.content),
        Message::ToolResult(result) => of_blocks(&result.content),
        Message::BashExecution(run) if run.exclude_from_context == Some(true) => 0,
        Message::BashExecution(run) => tokens(run.command.len() + run.output.len()),
        Message::BranchSummary(branch) => tokens(branch.summary.len()),
        Message::CompactionSummary(compaction) => tokens(compaction.summary.len()),
        Message::Other(_) => 0,
    }
}

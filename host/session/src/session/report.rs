//! What a front end shows about a session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use pinfold_agent::QueueMode;
use pinfold_ai::{Model, ThinkingLevel, Usage};
use schemars::JsonSchema;
use serde::Serialize;

use super::Core;
use super::run::activity::Work;
use crate::front::Attachment;
use crate::tree::SessionTree;
use crate::{SessionError, export};

/// A session at one moment.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Arc<Model>>,
    pub thinking_level: ThinkingLevel,
    /// Whether a run is under way.
    pub is_streaming: bool,
    /// Whether a summary is being written.
    pub is_compacting: bool,
    pub steering_mode: QueueMode,
    pub follow_up_mode: QueueMode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_file: Option<PathBuf>,
    pub session_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_name: Option<String>,
    pub auto_compaction_enabled: bool,
    pub message_count: usize,
    pub pending_message_count: usize,
}

/// What a session holds and has cost, on every branch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_file: Option<PathBuf>,
    pub session_id: String,
    pub user_messages: usize,
    pub assistant_messages: usize,
    pub tool_calls: usize,
    pub tool_results: usize,
    pub total_messages: usize,
    pub tokens: Tokens,
    /// In US dollars.
    pub cost: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_usage: Option<ContextUsage>,
    /// The part that each package spent, on completions and subagents.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<String, pinfold_interface::shapes::Usage>")]
    pub packages: BTreeMap<String, Usage>,
}

/// Tokens by kind.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub total: u64,
}

/// How full the model's window is. That is unknown from a compaction until the next reply.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextUsage {
    pub tokens: Option<u64>,
    pub context_window: u64,
    pub percent: Option<f64>,
}

impl Core {
    pub(crate) fn attach(&self) -> Attachment {
        let branch = || self.history.look(SessionTree::branch);
        self.audience
            .attach(branch, || (self.state(), self.inbox.queued()))
    }

    pub(crate) fn state(&self) -> State {
        let (queued, work, queues) = (
            self.inbox.queued(),
            self.activity.work(),
            &self.inbox.queues,
        );
        let (model, thinking_level) = (self.models.selected(), self.models.thinking());
        self.history.look(|tree| State {
            model,
            thinking_level,
            is_streaming: work == Some(Work::Run),
            is_compacting: self.activity.compacting.load(Ordering::Relaxed),
            steering_mode: queues.steering.mode(),
            follow_up_mode: queues.follow_up.mode(),
            session_file: tree.path().map(Path::to_owned),
            session_id: tree.header().id.clone(),
            session_name: tree.name().map(str::to_owned),
            auto_compaction_enabled: self.activity.auto_compaction.load(Ordering::Relaxed),
            message_count: tree.conversation().messages().len(),
            pending_message_count: queued.steering.len() + queued.follow_up.len(),
        })
    }

    pub(crate) fn stats(&self) -> Stats {
        let context_usage = self.context_usage();
        let (totals, session_file, session_id) = self.history.change(|tree| {
            (
                tree.totals().clone(),
                tree.path().map(Path::to_owned),
                tree.header().id.clone(),
            )
        });
        let Usage {
            input,
            output,
            cache_read,
            cache_write,
            ..
        } = totals.usage;
        Stats {
            session_file,
            session_id,
            user_messages: totals.user_messages,
            assistant_messages: totals.assistant_messages,
            tool_calls: totals.tool_calls,
            tool_results: totals.tool_results,
            total_messages: totals.messages,
            tokens: Tokens {
                input,
                output,
                cache_read,
                cache_write,
                total: totals.usage.prompt_tokens().saturating_add(output),
            },
            cost: totals.usage.cost.total,
            context_usage,
            packages: totals.packages,
        }
    }

    pub(crate) fn context_usage(&self) -> Option<ContextUsage> {
        let context_window = self
            .models
            .selected()
            .map(|model| model.context_window)
            .filter(|window| *window > 0)?;
        let tokens = self.history.look(|tree| {
            (!tree.conversation().is_uncounted()).then(|| tree.conversation().tokens())
        });
        let percent = tokens.map(|tokens| tokens as f64 * 100.0 / context_window as f64);
        Some(ContextUsage {
            tokens,
            context_window,
            percent,
        })
    }

    pub(crate) fn export_html(&self, path: Option<&Path>) -> Result<PathBuf, SessionError> {
        let dirs = self.equipment.dirs();
        Ok(self
            .history
            .change(|tree| export::write(tree, &dirs, path))?)
    }
}

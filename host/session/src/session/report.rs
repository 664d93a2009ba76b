//! What a front end shows about a session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use pinfold_agent::QueueMode;
use pinfold_ai::{Message, Model, ThinkingLevel, Usage};
use serde::Serialize;
use serde_json::{Value, json};

use super::AgentSession;
use super::activity::Work;
use crate::tree::Body;
use crate::{SessionError, SessionEvent, export};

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
#[derive(Clone, Debug, Serialize)]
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
    pub packages: BTreeMap<String, Usage>,
}

/// Tokens by kind.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub total: u64,
}

/// How full the model's window is. That is unknown from a compaction until the next reply.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ContextUsage {
    pub tokens: Option<u64>,
    pub context_window: u64,
    pub percent: Option<f64>,
}

/// Something that `/name` runs.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Command {
    /// Without its slash.
    pub name: String,
    pub description: String,
    pub source: CommandSource,
    /// Where it comes from, in Pi's shape.
    pub source_info: Value,
    /// The package of an extension's command.
    #[serde(skip)]
    pub package: Option<String>,
    /// What a template expects after its name.
    #[serde(skip)]
    pub argument_hint: Option<String>,
}

/// The kinds of [`Command`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CommandSource {
    Extension,
    Prompt,
    Skill,
}

impl AgentSession {
    /// The session at this moment.
    pub fn state(&self) -> State {
        let (queued, work, queues) = (self.queued(), self.work(), &self.inner.queues);
        let choices = self.inner.choices.lock().clone();
        self.tree(|tree| State {
            model: choices.model,
            thinking_level: choices.thinking,
            is_streaming: work == Some(Work::Run),
            is_compacting: self.inner.compacting.load(Ordering::Relaxed),
            steering_mode: queues.steering.mode(),
            follow_up_mode: queues.follow_up.mode(),
            session_file: tree.path().map(Path::to_owned),
            session_id: tree.header().id.clone(),
            session_name: tree.name().map(str::to_owned),
            auto_compaction_enabled: choices.auto_compaction,
            message_count: tree.conversation().messages().len(),
            pending_message_count: queued.steering.len() + queued.follow_up.len(),
        })
    }

    /// Counts and costs. Each call reads only the entries added since the last.
    pub fn stats(&self) -> Stats {
        let context_usage = self.context_usage();
        let mut tree = self.inner.tree.lock();
        let totals = tree.totals().clone();
        let Usage {
            input,
            output,
            cache_read,
            cache_write,
            ..
        } = totals.usage;
        Stats {
            session_file: tree.path().map(Path::to_owned),
            session_id: tree.header().id.clone(),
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

    pub(super) fn context_usage(&self) -> Option<ContextUsage> {
        let context_window = self
            .model()
            .map(|model| model.context_window)
            .filter(|window| *window > 0)?;
        let tokens = self.tree(|tree| {
            (!tree.conversation().is_uncounted()).then(|| tree.conversation().tokens())
        });
        let percent = tokens.map(|tokens| tokens as f64 * 100.0 / context_window as f64);
        Some(ContextUsage {
            tokens,
            context_window,
            percent,
        })
    }

    /// The messages that the model reads: the current branch, after its latest compaction.
    pub fn messages(&self) -> Vec<Arc<Message>> {
        self.tree(|tree| tree.conversation().messages().to_vec())
    }

    /// The text of the latest reply that has any.
    pub fn last_answer(&self) -> Option<String> {
        self.tree(|tree| {
            let replies = tree
                .conversation()
                .messages()
                .iter()
                .rev()
                .filter_map(|message| message.as_assistant());
            replies
                .map(|reply| reply.text().trim().to_owned())
                .find(|text| !text.is_empty())
        })
    }

    /// The extensions' commands, the prompt templates and the skills.
    pub fn commands(&self) -> Vec<Command> {
        let runtime = self.runtime();
        let resources = &runtime.resources;
        let command = |name, description, source, source_info| Command {
            name,
            description,
            source,
            source_info,
            package: None,
            argument_hint: None,
        };
        let extensions = runtime.extensions.commands().into_iter().map(|found| {
            let package = resources
                .packages
                .iter()
                .find(|package| package.name == found.package);
            let origin = package.map_or(Value::Null, |package| {
                json!(package.origin.source_info(&package.root))
            });
            Command {
                package: Some(found.package),
                ..command(
                    found.name,
                    found.description,
                    CommandSource::Extension,
                    origin,
                )
            }
        });
        let prompts = resources.prompts.iter().map(|prompt| {
            let origin = json!(prompt.origin.source_info(&prompt.path));
            let plain = command(
                prompt.name.clone(),
                prompt.description.clone(),
                CommandSource::Prompt,
                origin,
            );
            Command {
                argument_hint: prompt.argument_hint.clone(),
                ..plain
            }
        });
        let listed = resources
            .settings
            .get("enableSkillCommands")
            .unwrap_or(true);
        let skills = resources.skills.iter().filter(|_| listed).map(|skill| {
            let origin = json!(skill.origin.source_info(&skill.path));
            command(
                format!("skill:{}", skill.name),
                skill.description.clone(),
                CommandSource::Skill,
                origin,
            )
        });
        extensions.chain(prompts).chain(skills).collect()
    }

    /// Names the session; a blank name clears it.
    pub fn set_name(&self, name: &str) {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let current = || self.tree(|tree| tree.name().map(str::to_owned));
        let before = current();
        self.append(Body::SessionInfo { name: Some(name) });
        let name = current();
        // Only a change is told, or a hook that sets the name would call itself for ever.
        if name != before
            && let Some(extensions) = self.listening("session_info_changed")
        {
            let payload = json!({"name": name});
            tokio::spawn(async move { extensions.emit("session_info_changed", payload).await });
        }
        self.publish(SessionEvent::SessionInfoChanged { name });
    }

    /// Bookmarks an entry, or clears its bookmark.
    pub fn set_label(&self, entry_id: &str, label: Option<String>) -> Result<(), SessionError> {
        let target_id =
            self.tree(|tree| tree.entry(entry_id).map(|entry| entry.id().to_owned()))?;
        self.append(Body::Label { target_id, label });
        Ok(())
    }

    /// Writes the session as one HTML page, by default in the workspace, and gives the page's path.
    pub fn export_html(&self, path: Option<&Path>) -> Result<PathBuf, SessionError> {
        let dirs = self.dirs();
        Ok(export::write(&mut self.inner.tree.lock(), &dirs, path)?)
    }
}

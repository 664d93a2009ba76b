//! Compaction, and the requests that write summaries.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use pinfold_ai::{
    AssistantMessage, CacheRetention, Context, Message, Model, Options, Request, StopReason, Usage,
    complete, is_context_overflow,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::AgentSession;
use super::activity::Work;
use crate::compaction::{Plan, SUMMARISER, parts, request_text};
use crate::tree::{Body, Summary};
use crate::{Compacted, CompactionReason, SessionError, SessionEvent};

/// Below this, a refusal is not the fault of the transcript's length.
const SMALLEST_PART_BYTES: usize = 2000;

/// What a summary is to be written from.
pub(super) struct Material<'a> {
    pub messages: &'a [Arc<Message>],
    pub earlier: Option<String>,
    /// The user's instructions.
    pub focus: Option<&'a str>,
    /// None for a branch.
    pub reason: Option<CompactionReason>,
}

impl AgentSession {
    /// Aborts any run, and replaces the older messages by a summary. They stay in the file.
    pub async fn compact(&self, instructions: Option<&str>) -> Result<Compacted, SessionError> {
        if self.work().is_some() {
            self.abort().await;
        }
        let claim = self.claim(Work::Summary)?;
        let reason = CompactionReason::Manual;
        let outcome = self
            .compact_by(self.plan(reason), reason, instructions, &claim.cancel)
            .await;
        self.finish(claim);
        outcome
    }

    /// Sets whether a context near the model's limit is compacted, and saves that in the settings.
    pub fn set_auto_compaction(&self, enabled: bool) -> Result<(), SessionError> {
        self.inner.choices.lock().auto_compaction = enabled;
        self.save_setting("compaction.enabled", enabled.into())
    }

    pub(super) async fn compact_if_full(&self, cancel: &CancellationToken) {
        let Some(model) = self.model().filter(|model| model.context_window > 0) else {
            return;
        };
        let reason = CompactionReason::Threshold;
        let is_full = self.tree(|tree| tree.conversation().tokens()) > self.budget(&model).0;
        let is_wanted =
            is_full && self.inner.choices.lock().auto_compaction && !cancel.is_cancelled();
        if let Some(plan) = is_wanted.then(|| self.plan(reason)).flatten() {
            // The event tells of a failure, and the request may still fit.
            let _ = self.compact_by(Some(plan), reason, None, cancel).await;
        }
    }

    /// The tokens at which the context counts as full, and the tokens to keep.
    fn budget(&self, model: &Model) -> (u64, u64) {
        let settings = self
            .runtime()
            .resources
            .settings
            .compaction(&model.provider, &model.id);
        let window = model.context_window;
        // The usual figures are larger than the whole window of a small local model.
        let full = window
            .checked_sub(settings.reserve_tokens)
            .filter(|full| *full > 0)
            .unwrap_or(window / 4 * 3);
        (full, settings.keep_recent_tokens.min(window / 2))
    }

    pub(super) fn plan(&self, reason: CompactionReason) -> Option<Plan> {
        let (_, keep) = self.budget(&self.model().unwrap_or_default());
        self.tree(|tree| {
            let conversation = tree.conversation();
            // A server's real limit may be far below the declared one.
            let forced = || {
                (reason == CompactionReason::Overflow)
                    .then(|| Plan::new(conversation, 1))
                    .flatten()
            };
            Plan::new(conversation, keep).or_else(forced)
        })
    }

    pub(super) async fn compact_by(
        &self,
        plan: Option<Plan>,
        reason: CompactionReason,
        focus: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Compacted, SessionError> {
        self.inner.compacting.store(true, Ordering::Relaxed);
        self.publish(SessionEvent::CompactionStart { reason });
        let outcome = match plan {
            Some(plan) => self.carry_out(plan, reason, focus, cancel).await,
            None => Err(SessionError::NothingToCompact),
        };
        self.inner.compacting.store(false, Ordering::Relaxed);
        self.end_compaction(reason, &outcome).await;
        outcome
    }

    pub(super) async fn end_compaction(
        &self,
        reason: CompactionReason,
        outcome: &Result<Compacted, SessionError>,
    ) {
        let aborted = matches!(outcome, Err(SessionError::Cancelled));
        let event = SessionEvent::CompactionEnd {
            reason,
            result: outcome.as_ref().ok().cloned().map(Box::new),
            aborted,
            will_retry: outcome.is_ok() && reason == CompactionReason::Overflow,
            error_message: outcome
                .as_ref()
                .err()
                .filter(|_| !aborted)
                .map(ToString::to_string),
        };
        if outcome.is_err() {
            self.tell("session_compact_failed", || json!(event)).await;
        }
        self.publish(event);
    }

    async fn carry_out(
        &self,
        plan: Plan,
        reason: CompactionReason,
        focus: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Compacted, SessionError> {
        let will_retry = reason == CompactionReason::Overflow;
        let question = || {
            let mut preparation = json!(plan);
            preparation["turnPrefixMessages"] = json!([]);
            preparation["isSplitTurn"] = false.into();
            preparation["fileOps"] = json!({"read": plan.files.read_files, "written": [], "edited": plan.files.modified_files});
            let branch = self.tree(|tree| tree.branch());
            json!({"preparation": preparation, "branchEntries": branch, "customInstructions": focus, "reason": reason, "willRetry": will_retry})
        };
        let asking = cancel.run_until_cancelled(self.ask("session_before_compact", question));
        let answer = asking.await.ok_or(SessionError::Cancelled)?;
        if answer["cancel"] == true {
            return Err(SessionError::Cancelled);
        }
        let Plan {
            mut first_kept_entry_id,
            messages_to_summarize,
            tokens_before,
            previous_summary,
            files,
        } = plan;
        let summary = match extension_summary(&answer["compaction"]) {
            Some(summary) => {
                let chosen = answer["compaction"]["firstKeptEntryId"].as_str();
                if let Some(id) = chosen.filter(|id| self.tree(|tree| tree.entry(id).is_ok())) {
                    first_kept_entry_id = id.into();
                }
                summary
            }
            None => {
                let material = Material {
                    messages: &messages_to_summarize,
                    earlier: previous_summary,
                    focus,
                    reason: Some(reason),
                };
                let (text, usage) = self.summarise(material, cancel).await?;
                files.into_summary(text, usage)
            }
        };
        let declared = self.tree(|tree| tree.conversation().declared().clone());
        let entry = self.append(Body::Compaction {
            first_kept_entry_id: Some(first_kept_entry_id.clone()),
            tokens_before,
            summary: Box::new(summary.clone()),
            system_message: declared
                .sections
                .is_some()
                .then(|| Arc::new(Message::System(declared))),
        });
        let Summary {
            summary,
            details,
            usage,
            from_hook,
        } = summary;
        let news = || json!({"compactionEntry": entry, "fromExtension": from_hook, "reason": reason, "willRetry": will_retry});
        self.tell("session_compact", news).await;
        let estimated_tokens_after = self.tree(|tree| tree.conversation().tokens());
        Ok(Compacted {
            summary,
            first_kept_entry_id,
            tokens_before,
            estimated_tokens_after,
            usage,
            details,
        })
    }

    /// Has the model write a summary, in as many requests as its window needs.
    pub(super) async fn summarise(
        &self,
        material: Material<'_>,
        cancel: &CancellationToken,
    ) -> Result<(String, Usage), SessionError> {
        let model = self.ready_model()?;
        // Three bytes a token is on the safe side, and a quarter of the window is left for notes.
        let mut part_bytes = usize::try_from(model.context_window / 4 * 9)
            .unwrap_or(usize::MAX)
            .max(SMALLEST_PART_BYTES);
        let mut usage = Usage::default();
        'smaller: loop {
            let mut notes = material.earlier.clone();
            for part in parts(material.messages, part_bytes) {
                let text = request_text(notes.as_deref(), &part, material.focus);
                let reply = self
                    .request_summary(&model, text, material.reason, cancel)
                    .await;
                usage += &reply.usage;
                let fault = match reply.stop_reason {
                    _ if cancel.is_cancelled() => return Err(SessionError::Cancelled),
                    StopReason::Error
                        if is_context_overflow(&reply, &model)
                            && part.len() / 2 > SMALLEST_PART_BYTES =>
                    {
                        part_bytes = part.len() / 2;
                        continue 'smaller;
                    }
                    StopReason::Length => Some("it reached its limit of output tokens".into()),
                    reason if reason.is_failure() => {
                        Some(reply.error_message.clone().unwrap_or_default())
                    }
                    _ => reply
                        .text()
                        .trim()
                        .is_empty()
                        .then(|| "its reply was empty".into()),
                };
                if let Some(fault) = fault {
                    return Err(SessionError::NoSummary(fault));
                }
                notes = Some(reply.text());
            }
            return Ok((notes.unwrap_or_default(), usage));
        }
    }

    async fn request_summary(
        &self,
        model: &Arc<Model>,
        text: String,
        reason: Option<CompactionReason>,
        cancel: &CancellationToken,
    ) -> AssistantMessage {
        let context = Context {
            system_prompt: SUMMARISER.into(),
            messages: vec![Arc::new(Message::user(text))].into(),
            tools: Vec::new(),
        };
        // Nothing will share this request's prefix, so caching it would only cost.
        let options = Options {
            cache: CacheRetention::None,
            session_id: None,
            ..self.request_options()
        };
        let request = Request {
            model: model.clone(),
            context,
            options,
        };
        let mut attempt = 0;
        loop {
            let reply = complete(&*self.provider_for(model), request.clone(), cancel.clone()).await;
            let Some(delay) = self
                .retry_policy()
                .delay(&reply, attempt + 1)
                .filter(|_| !cancel.is_cancelled())
            else {
                if attempt > 0 {
                    self.publish(SessionEvent::SummarizationRetryFinished);
                }
                return reply;
            };
            attempt += 1;
            self.publish(SessionEvent::SummarizationRetryScheduled {
                attempt,
                max_attempts: self.retry_policy().max_retries,
                delay_ms: delay.as_millis().try_into().unwrap_or(u64::MAX),
                error_message: reply.error_message.unwrap_or_default(),
            });
            cancel.run_until_cancelled(tokio::time::sleep(delay)).await;
            let source = if reason.is_some() {
                "compaction"
            } else {
                "branchSummary"
            };
            self.publish(SessionEvent::SummarizationRetryAttemptStart { source, reason });
        }
    }
}

/// The summary in a hook's answer, if it gave one.
pub(super) fn extension_summary(answer: &Value) -> Option<Summary> {
    let summary = Summary::deserialize(answer)
        .ok()
        .filter(|summary| !summary.summary.trim().is_empty())?;
    // Its model calls were counted when the host made them.
    Some(Summary {
        from_hook: true,
        usage: None,
        ..summary
    })
}

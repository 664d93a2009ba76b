//! Compaction, and the requests that write summaries.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use pinfold_ai::{
    AssistantMessage, CacheRetention, Context, Message, Model, Options, Request, StopReason, Usage,
    complete, is_context_overflow,
};
use pinfold_interface::events::session::{
    CompactionCause, CompactionPreparation, FileOperations, SessionBeforeCompact, SessionCompact,
    SessionCompactFailed,
};
use pinfold_interface::shapes;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::compaction::{Plan, SUMMARISER, parts, request_text};
use crate::session::Core;
use crate::session::run::activity::Work;
use crate::tree::{Body, SessionTree, Summary};
use crate::{Compacted, CompactionReason, SessionError, SessionEvent};

/// Below this, a refusal is not the fault of the transcript's length.
const SMALLEST_PART_BYTES: usize = 2000;

/// What a summary is to be written from.
pub(crate) struct Material<'a> {
    pub messages: &'a [Arc<Message>],
    pub earlier: Option<String>,
    /// The user's instructions.
    pub focus: Option<&'a str>,
    /// None for a branch.
    pub reason: Option<CompactionReason>,
}

impl Core {
    pub(crate) async fn compact(
        &self,
        instructions: Option<&str>,
    ) -> Result<Compacted, SessionError> {
        if self.activity.work().is_some() {
            self.activity.abort().await;
        }
        let claim = self.activity.claim(Work::Summary)?;
        let reason = CompactionReason::Manual;
        let outcome = self
            .compact_by(self.plan(reason), reason, instructions, &claim.cancel)
            .await;
        self.finish(claim);
        outcome
    }

    pub(crate) fn set_auto_compaction(&self, enabled: bool) -> Result<(), SessionError> {
        self.activity
            .auto_compaction
            .store(enabled, Ordering::Relaxed);
        self.equipment
            .save_setting("compaction.enabled", enabled.into())
    }

    pub(crate) async fn compact_if_full(&self, cancel: &CancellationToken) {
        let Some(model) = self
            .models
            .selected()
            .filter(|model| model.context_window > 0)
        else {
            return;
        };
        let reason = CompactionReason::Threshold;
        let is_full =
            self.history.look(|tree| tree.conversation().tokens()) > self.budget(&model).0;
        let is_wanted = is_full
            && self.activity.auto_compaction.load(Ordering::Relaxed)
            && !cancel.is_cancelled();
        if let Some(plan) = is_wanted.then(|| self.plan(reason)).flatten() {
            // The event tells of a failure, and the request may still fit.
            let _ = self.compact_by(Some(plan), reason, None, cancel).await;
        }
    }

    /// The tokens at which the context counts as full, and the tokens to keep.
    fn budget(&self, model: &Model) -> (u64, u64) {
        let settings = self
            .equipment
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

    pub(crate) fn plan(&self, reason: CompactionReason) -> Option<Plan> {
        let (_, keep) = self.budget(&self.models.selected().unwrap_or_default());
        self.history.look(|tree| {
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

    pub(crate) async fn compact_by(
        &self,
        plan: Option<Plan>,
        reason: CompactionReason,
        focus: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Compacted, SessionError> {
        self.activity.compacting.store(true, Ordering::Relaxed);
        self.audience
            .publish(SessionEvent::CompactionStart { reason });
        let outcome = match plan {
            Some(plan) => self.carry_out(plan, reason, focus, cancel).await,
            None => Err(SessionError::NothingToCompact),
        };
        self.activity.compacting.store(false, Ordering::Relaxed);
        self.end_compaction(reason, &outcome).await;
        outcome
    }

    pub(crate) async fn end_compaction(
        &self,
        reason: CompactionReason,
        outcome: &Result<Compacted, SessionError>,
    ) {
        let aborted = matches!(outcome, Err(SessionError::Cancelled));
        let error_message = outcome
            .as_ref()
            .err()
            .filter(|_| !aborted)
            .map(ToString::to_string);
        if outcome.is_err() {
            let failure = || SessionCompactFailed {
                reason: cause(reason),
                aborted,
                will_retry: false,
                error_message: error_message.clone(),
            };
            self.equipment.tell(failure).await;
        }
        self.audience.publish(SessionEvent::CompactionEnd {
            reason,
            result: outcome.as_ref().ok().cloned().map(Box::new),
            aborted,
            will_retry: outcome.is_ok() && reason == CompactionReason::Overflow,
            error_message,
        });
    }

    async fn carry_out(
        &self,
        plan: Plan,
        reason: CompactionReason,
        focus: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Compacted, SessionError> {
        let will_retry = reason == CompactionReason::Overflow;
        let question = || SessionBeforeCompact {
            preparation: preparation(&plan),
            branch_entries: Vec::from_iter(
                self.history
                    .look(SessionTree::branch)
                    .iter()
                    .map(|entry| entry.for_guests()),
            ),
            custom_instructions: focus.map(str::to_owned),
            reason: cause(reason),
            will_retry,
        };
        let asking = cancel.run_until_cancelled(self.equipment.ask(question));
        let answer = asking.await.ok_or(SessionError::Cancelled)?;
        if answer.cancel == Some(true) {
            return Err(SessionError::Cancelled);
        }
        let Plan {
            mut first_kept_entry_id,
            messages_to_summarize,
            tokens_before,
            previous_summary,
            files,
        } = plan;
        let given = answer.compaction.unwrap_or_default();
        let summary = match extension_summary(&given) {
            Some(summary) => {
                let chosen = given.0["firstKeptEntryId"].as_str();
                if let Some(id) =
                    chosen.filter(|id| self.history.look(|tree| tree.entry(id).is_ok()))
                {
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
        let declared = self
            .history
            .look(|tree| tree.conversation().declared().clone());
        let entry = self.history.append(Body::Compaction {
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
        let news = || SessionCompact {
            compaction_entry: entry.for_guests(),
            from_extension: from_hook,
            reason: cause(reason),
            will_retry,
        };
        self.equipment.tell(news).await;
        let estimated_tokens_after = self.history.look(|tree| tree.conversation().tokens());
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
    pub(crate) async fn summarise(
        &self,
        material: Material<'_>,
        cancel: &CancellationToken,
    ) -> Result<(String, Usage), SessionError> {
        let model = self.models.ready_model()?;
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
            ..self.models.request_options()
        };
        let request = Request {
            model: model.clone(),
            context,
            options,
        };
        let mut attempt = 0;
        loop {
            let reply = complete(
                &*self.models.provider_for(model),
                request.clone(),
                cancel.clone(),
            )
            .await;
            let Some(delay) = self
                .retry_policy()
                .delay(&reply, attempt + 1)
                .filter(|_| !cancel.is_cancelled())
            else {
                if attempt > 0 {
                    self.audience
                        .publish(SessionEvent::SummarizationRetryFinished);
                }
                return reply;
            };
            attempt += 1;
            self.audience
                .publish(SessionEvent::SummarizationRetryScheduled {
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
            self.audience
                .publish(SessionEvent::SummarizationRetryAttemptStart { source, reason });
        }
    }
}

fn cause(reason: CompactionReason) -> CompactionCause {
    match reason {
        CompactionReason::Manual => CompactionCause::Manual,
        CompactionReason::Threshold => CompactionCause::Threshold,
        CompactionReason::Overflow => CompactionCause::Overflow,
    }
}

fn preparation(plan: &Plan) -> CompactionPreparation {
    CompactionPreparation {
        first_kept_entry_id: plan.first_kept_entry_id.clone(),
        messages_to_summarize: plan.messages_to_summarize.clone(),
        tokens_before: plan.tokens_before,
        previous_summary: plan.previous_summary.clone(),
        turn_prefix_messages: Vec::new(),
        is_split_turn: false,
        file_ops: FileOperations {
            read: Vec::from_iter(plan.files.read_files.iter().cloned()),
            written: Vec::new(),
            edited: Vec::from_iter(plan.files.modified_files.iter().cloned()),
        },
    }
}

/// The summary in a hook's answer, if it gave one.
pub(crate) fn extension_summary(answer: &shapes::Summary) -> Option<Summary> {
    let summary = Summary::deserialize(&answer.0)
        .ok()
        .filter(|summary| !summary.summary.trim().is_empty())?;
    // Its model calls were counted when the host made them.
    Some(Summary {
        from_hook: true,
        usage: None,
        ..summary
    })
}

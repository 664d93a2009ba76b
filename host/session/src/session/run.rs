//! One prompt to its end: the loop, and the retries, compactions and queued messages that follow it.

use std::sync::Arc;

use pinfold_ai::{AssistantMessage, Message, StopReason, is_context_overflow};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::AgentSession;
use super::activity::{Claim, Work};
use super::turn::Run;
use crate::tree::{Body, Kind};
use crate::{CompactionReason, SessionError, SessionEvent};

impl AgentSession {
    /// Runs in the background, from `prompt` or from what is queued.
    pub(super) fn spawn_run(&self, claim: Claim, prompt: Option<Message>) {
        let session = self.clone();
        tokio::spawn(async move { session.run(claim, prompt).await });
    }

    /// Ends work other than a run, and delivers the messages that were queued meanwhile.
    pub(super) fn finish(&self, mut claim: Claim) {
        claim.release_if(|| true);
        if self.has_queued()
            && !claim.cancel.is_cancelled()
            && self.ready_model().is_ok()
            && let Ok(next) = self.claim(Work::Run)
        {
            self.spawn_run(next, None);
        }
    }

    pub(super) async fn run(&self, mut claim: Claim, prompt: Option<Message>) {
        let cancel = claim.cancel.clone();
        self.record_choices();
        self.compact_if_full(&cancel).await;
        let (mut prompts, system_prompt) = self.open_run(prompt, &cancel).await;
        let run = Run::new(self.clone(), system_prompt, cancel.clone());
        let mut recovered = false;
        loop {
            let added = pinfold_agent::run(&run, prompts, &self.inner.queues, &cancel).await;
            let reply = added
                .iter()
                .rev()
                .find_map(|message| message.as_assistant());
            // A reply that got through shows that the last recovery worked, so another may be tried.
            recovered &= !added
                .iter()
                .filter_map(|message| message.as_assistant())
                .any(|reply| !reply.stop_reason.is_failure());
            let again = match reply {
                Some(reply) if !cancel.is_cancelled() => {
                    self.recover(&run, reply, &mut recovered).await
                }
                _ => false,
            };
            if again {
                prompts = Vec::new();
                continue;
            }
            run.end_retries(Some(
                reply
                    .and_then(|reply| reply.error_message.clone())
                    .unwrap_or_else(|| "Cancelled".into()),
            ));
            let settle = || {
                let settled = cancel.is_cancelled() || !self.has_queued();
                if settled {
                    self.flush_asides(|_| true);
                    self.publish(SessionEvent::AgentSettled {
                        aborted: cancel.is_cancelled(),
                    });
                }
                settled
            };
            if claim.release_if(settle) {
                break;
            }
            prompts = self.first_queued();
        }
        self.show_warnings();
        self.tell(
            "agent_settled",
            || json!({"aborted": cancel.is_cancelled()}),
        )
        .await;
    }

    /// The run's first messages, and its system prompt if an extension changed that.
    async fn open_run(
        &self,
        prompt: Option<Message>,
        cancel: &CancellationToken,
    ) -> (Vec<Message>, Option<Arc<str>>) {
        let Some(prompt) = prompt else {
            return (self.first_queued(), None);
        };
        let text = match &prompt {
            Message::User(user) => user.content.text(),
            Message::Custom(custom) => custom.content.text(),
            _ => String::new(),
        };
        let mut prompts = vec![prompt];
        prompts.append(&mut self.inner.for_next_prompt.lock());
        let Some(extensions) = self.listening("before_agent_start") else {
            return (prompts, None);
        };
        let system_prompt = self.system_prompt();
        let asking = extensions.before_agent_start(&text, &system_prompt);
        let changes = cancel.run_until_cancelled(asking).await.unwrap_or_default();
        prompts.extend(changes.messages.into_iter().map(Message::Custom));
        (prompts, changes.system_prompt.map(Arc::from))
    }

    /// What opens a run that has no prompt. The loop takes steering by itself.
    fn first_queued(&self) -> Vec<Message> {
        let queues = &self.inner.queues;
        if queues.steering.is_empty() {
            queues.follow_up.take()
        } else {
            Vec::new()
        }
    }

    /// Deals with the last reply of a run, and says whether to make its request again.
    async fn recover(&self, run: &Run, reply: &AssistantMessage, recovered: &mut bool) -> bool {
        if let Some(delay) = self.retry_policy().delay(reply, run.attempts() + 1) {
            self.publish(SessionEvent::AutoRetryStart {
                attempt: run.count_attempt(),
                max_attempts: self.retry_policy().max_retries,
                delay_ms: delay.as_millis().try_into().unwrap_or(u64::MAX),
                error_message: reply.error_message.clone().unwrap_or_default(),
            });
            self.hide_last_reply();
            let waiting = run.cancel.child_token();
            *self.inner.retry_wait.lock() = waiting.clone();
            return waiting
                .run_until_cancelled(tokio::time::sleep(delay))
                .await
                .is_some();
        }
        let overflowed = self
            .model()
            .is_some_and(|model| is_context_overflow(reply, &model));
        if !overflowed
            || reply.stop_reason == StopReason::Stop
            || !self.inner.choices.lock().auto_compaction
        {
            if reply.stop_reason != StopReason::Aborted {
                self.compact_if_full(&run.cancel).await;
            }
            return false;
        }
        if std::mem::replace(recovered, true) {
            self.end_compaction(CompactionReason::Overflow, &Err(SessionError::StillTooLong))
                .await;
            return false;
        }
        // Planned first: if nothing can be summarised, the error stays in view.
        let Some(plan) = self.plan(CompactionReason::Overflow) else {
            return false;
        };
        self.hide_last_reply();
        self.compact_by(Some(plan), CompactionReason::Overflow, None, &run.cancel)
            .await
            .is_ok()
    }

    /// Keeps a failed attempt, and any results that it has, in the file but out of later requests.
    fn hide_last_reply(&self) {
        let attempt: Vec<_> = self.tree(|tree| {
            let sources = tree.conversation().sources();
            let from = sources
                .iter()
                .rposition(|entry| entry.kind() == Kind::Assistant)
                .unwrap_or(sources.len());
            let attempt = sources[from..]
                .iter()
                .filter(|entry| matches!(entry.kind(), Kind::Assistant | Kind::ToolResult));
            attempt.map(|entry| entry.id().to_owned()).collect()
        });
        for target_id in attempt {
            self.append_announced(Body::ContextEdit {
                target_id,
                replacement: None,
            });
        }
    }

    /// Gives up the retry that is being waited for.
    pub fn abort_retry(&self) {
        self.inner.retry_wait.lock().cancel();
    }

    /// Sets whether a request that failed for a passing reason is made again, and saves that in the settings.
    pub fn set_auto_retry(&self, enabled: bool) -> Result<(), SessionError> {
        self.inner.choices.lock().auto_retry = enabled;
        self.save_setting("retry.enabled", enabled.into())
    }
}

//! One prompt to its end: the loop, and the retries, compactions and queued messages that follow it.

pub(super) mod activity;
mod bash;
pub(super) mod inbox;
pub(super) mod prompt;
mod turn;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use pinfold_ai::{AssistantMessage, Message, RetryPolicy, StopReason, is_context_overflow};
use pinfold_interface::events::prompt::BeforeAgentStart;
use pinfold_interface::events::run::{AgentBeforeSettle, AgentSettled};
use tokio_util::sync::CancellationToken;

use self::activity::{Claim, Work};
use self::turn::Run;
use super::Core;
use crate::{CompactionReason, SessionError, SessionEvent};

impl Core {
    /// Runs in the background, from `prompt` or from what is queued.
    pub(crate) fn spawn_run(&self, claim: Claim, prompt: Option<Message>) {
        let session = self.shared();
        tokio::spawn(async move { session.run(claim, prompt).await });
    }

    /// Ends work other than a run, and delivers the messages that were queued meanwhile.
    pub(crate) fn finish(&self, mut claim: Claim) {
        claim.release_if(|| true);
        if self.inbox.has_queued()
            && !claim.cancel.is_cancelled()
            && self.models.ready_model().is_ok()
            && let Ok(next) = self.activity.claim(Work::Run)
        {
            self.spawn_run(next, None);
        }
    }

    pub(crate) async fn run(&self, mut claim: Claim, prompt: Option<Message>) {
        let cancel = claim.cancel.clone();
        self.models.record_choices();
        cancel.run_until_cancelled(self.prepare_servers()).await;
        self.compact_if_full(&cancel).await;
        let (mut prompts, system_prompt) = self.open_run(prompt, &cancel).await;
        let run = Run::new(self.shared(), system_prompt, cancel.clone());
        let mut recovered = false;
        loop {
            let added = pinfold_agent::run(&run, prompts, &self.inbox.queues, &cancel).await;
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
            if self.is_kept_going(reply, &cancel).await {
                prompts = Vec::new();
                continue;
            }
            let settle = || {
                let settled = cancel.is_cancelled() || !self.inbox.has_queued();
                if settled {
                    self.inbox.flush_asides(|_| true);
                    self.audience.publish(SessionEvent::AgentSettled {
                        aborted: cancel.is_cancelled(),
                    });
                }
                settled
            };
            if claim.release_if(settle) {
                break;
            }
            prompts = self.inbox.first_queued();
        }
        self.show_warnings();
        self.equipment
            .tell(|| AgentSettled {
                aborted: cancel.is_cancelled(),
            })
            .await;
    }

    /// Asks the packages before a run ends, and says whether one has left the model something to answer.
    async fn is_kept_going(
        &self,
        reply: Option<&AssistantMessage>,
        cancel: &CancellationToken,
    ) -> bool {
        let listening = self.equipment.listening::<AgentBeforeSettle>();
        let Some(extensions) =
            listening.filter(|_| !cancel.is_cancelled() && !self.inbox.has_queued())
        else {
            return false;
        };
        let has_failed = reply.is_some_and(|reply| reply.stop_reason.is_failure());
        let outcome = if has_failed { "error" } else { "completed" };
        let is_wanted = extensions
            .before_settle(AgentBeforeSettle { outcome }, cancel)
            .await;
        self.inbox
            .flush_asides(|message| matches!(message, Message::Custom(_)));
        let last = self
            .history
            .look(|tree| tree.conversation().messages().last().cloned());
        is_wanted && last.is_some_and(|message| message.as_assistant().is_none())
    }

    /// The run's first messages, and its system prompt if an extension changed that.
    async fn open_run(
        &self,
        prompt: Option<Message>,
        cancel: &CancellationToken,
    ) -> (Vec<Message>, Option<Arc<str>>) {
        let Some(prompt) = prompt else {
            return (self.inbox.first_queued(), None);
        };
        let text = match &prompt {
            Message::User(user) => user.content.text(),
            Message::Custom(custom) => custom.content.text(),
            _ => String::new(),
        };
        let mut prompts = vec![prompt];
        prompts.extend(self.inbox.take_for_next_prompt());
        let Some(extensions) = self.equipment.listening::<BeforeAgentStart>() else {
            return (prompts, None);
        };
        let system_prompt = self.equipment.system_prompt();
        let asking = extensions.before_agent_start(&text, &system_prompt);
        let changes = cancel.run_until_cancelled(asking).await.unwrap_or_default();
        prompts.extend(changes.messages.into_iter().map(Message::Custom));
        (prompts, changes.system_prompt.map(Arc::from))
    }

    /// Deals with the last reply of a run, and says whether to make its request again.
    async fn recover(&self, run: &Run, reply: &AssistantMessage, recovered: &mut bool) -> bool {
        if let Some(delay) = self.retry_policy().delay(reply, run.attempts() + 1) {
            self.audience.publish(SessionEvent::AutoRetryStart {
                attempt: run.count_attempt(),
                max_attempts: self.retry_policy().max_retries,
                delay_ms: delay.as_millis().try_into().unwrap_or(u64::MAX),
                error_message: reply.error_message.clone().unwrap_or_default(),
            });
            self.history.hide_last_reply();
            let waiting = self.activity.retry_token(&run.cancel);
            return waiting
                .run_until_cancelled(tokio::time::sleep(delay))
                .await
                .is_some();
        }
        if self.withdraw_images(reply) {
            return true;
        }
        let overflowed = self
            .models
            .selected()
            .is_some_and(|model| is_context_overflow(reply, &model));
        if !overflowed
            || reply.stop_reason == StopReason::Stop
            || !self.activity.auto_compaction.load(Ordering::Relaxed)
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
        self.history.hide_last_reply();
        self.compact_by(Some(plan), CompactionReason::Overflow, None, &run.cancel)
            .await
            .is_ok()
    }

    pub(crate) fn retry_policy(&self) -> RetryPolicy {
        let enabled = self.activity.auto_retry.load(Ordering::Relaxed);
        RetryPolicy {
            enabled,
            ..self.equipment.resources().settings.retry_policy()
        }
    }

    pub(crate) fn set_auto_retry(&self, enabled: bool) -> Result<(), SessionError> {
        self.activity.auto_retry.store(enabled, Ordering::Relaxed);
        self.equipment.save_setting("retry.enabled", enabled.into())
    }
}

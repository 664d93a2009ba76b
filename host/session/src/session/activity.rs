//! One thing at a time: a run, a summary, or a change of session.

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::AgentSession;
use crate::SessionError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    Run,
    /// A compaction that the user asked for, or a move in the tree.
    Summary,
    Switch,
}

/// What the session is doing. Queues are filled and found empty under its lock, so no message is stranded.
#[derive(Debug, Default)]
pub(super) struct Status {
    pub current: Option<(Work, CancellationToken)>,
    /// Claims not yet dropped. A run's lasts through the hooks that follow its end.
    claims: usize,
}

/// The right to change the conversation. Dropping it frees the session, even after a panic.
pub(super) struct Claim {
    status: watch::Sender<Status>,
    pub cancel: CancellationToken,
    released: bool,
}

impl Claim {
    /// Frees the session if `finished`, which runs under the lock, agrees.
    pub fn release_if(&mut self, finished: impl FnOnce() -> bool) -> bool {
        self.released = self.released
            || self.status.send_if_modified(|status| {
                let finished = finished();
                status.current.take_if(|_| finished);
                finished
            });
        self.released
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release_if(|| true);
        self.status.send_modify(|status| status.claims -= 1);
    }
}

impl AgentSession {
    /// Claims the session for `work`. If it is busy, `otherwise` runs before it can become free.
    pub(super) fn claim_or(&self, work: Work, otherwise: impl FnOnce(Work)) -> Option<Claim> {
        let cancel = CancellationToken::new();
        let claimed = self.inner.status.send_if_modified(|status| {
            if let Some((current, _)) = status.current {
                otherwise(current);
                return false;
            }
            status.current = Some((work, cancel.clone()));
            status.claims += 1;
            true
        });
        claimed.then(|| Claim {
            status: self.inner.status.clone(),
            cancel,
            released: false,
        })
    }

    pub(super) fn claim(&self, work: Work) -> Result<Claim, SessionError> {
        self.claim_or(work, |_| {}).ok_or(SessionError::Busy)
    }

    /// Keeps [`Self::wait_idle`] waiting for work that has yet to make its claim.
    pub(super) fn promise_work(&self) -> Claim {
        self.inner.status.send_modify(|status| status.claims += 1);
        Claim {
            status: self.inner.status.clone(),
            cancel: CancellationToken::new(),
            released: true,
        }
    }

    pub(super) fn work(&self) -> Option<Work> {
        self.inner
            .status
            .borrow()
            .current
            .as_ref()
            .map(|(work, _)| *work)
    }

    /// Tells whatever is under way to stop, without waiting for it.
    pub(super) fn interrupt(&self) {
        std::mem::take(&mut *self.inner.commands.lock()).cancel();
        if let Some((_, cancel)) = &self.inner.status.borrow().current {
            cancel.cancel();
        }
    }

    /// Stops the run, retry, compaction or command under way, and waits for that. Queued messages stay queued.
    pub async fn abort(&self) {
        self.interrupt();
        // An extension may start another run at once, which is not the one to wait for.
        let stopped = |status: &Status| {
            status
                .current
                .as_ref()
                .is_none_or(|(_, cancel)| !cancel.is_cancelled())
        };
        self.wait_until(stopped).await;
    }

    /// Waits until nothing is under way, the hooks that follow a run included.
    pub async fn wait_idle(&self) {
        self.wait_until(|status| status.claims == 0).await;
    }

    pub(super) async fn wait_until(&self, reached: impl FnMut(&Status) -> bool) {
        // The sender is ours, so the wait cannot fail.
        let _ = self.inner.status.subscribe().wait_for(reached).await;
    }
}

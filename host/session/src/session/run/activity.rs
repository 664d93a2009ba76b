//! One thing at a time: a run, a summary, or a change of session.

use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::SessionError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    Run,
    /// A compaction that the user asked for, or a move in the tree.
    Summary,
    Switch,
}

/// What is under way, what may start by itself, and the means to stop it.
#[derive(Default)]
pub(crate) struct Activity {
    status: watch::Sender<Status>,
    stops: Mutex<Stops>,
    pub compacting: AtomicBool,
    pub auto_compaction: AtomicBool,
    pub auto_retry: AtomicBool,
}

/// For extensions' commands, the user's shell commands, and the wait before a retry.
#[derive(Default)]
struct Stops {
    commands: CancellationToken,
    shell: CancellationToken,
    retry: CancellationToken,
}

/// What the session is doing. Queues are filled and found empty under its lock, so no message is stranded.
#[derive(Debug, Default)]
pub(crate) struct Status {
    pub current: Option<(Work, CancellationToken)>,
    /// Claims not yet dropped. A run's lasts through the hooks that follow its end.
    claims: usize,
}

/// The right to change the conversation. Dropping it frees the session, even after a panic.
pub(crate) struct Claim {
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

impl Activity {
    /// Claims the session for `work`. If it is busy, `otherwise` runs before it can become free.
    pub(crate) fn claim_or(&self, work: Work, otherwise: impl FnOnce(Work)) -> Option<Claim> {
        let cancel = CancellationToken::new();
        let claimed = self.status.send_if_modified(|status| {
            if let Some((current, _)) = status.current {
                otherwise(current);
                return false;
            }
            status.current = Some((work, cancel.clone()));
            status.claims += 1;
            true
        });
        claimed.then(|| Claim {
            status: self.status.clone(),
            cancel,
            released: false,
        })
    }

    pub(crate) fn claim(&self, work: Work) -> Result<Claim, SessionError> {
        self.claim_or(work, |_| {}).ok_or(SessionError::Busy)
    }

    /// Keeps [`Self::wait_idle`] waiting for work that has yet to make its claim.
    pub(crate) fn promise_work(&self) -> Claim {
        self.status.send_modify(|status| status.claims += 1);
        Claim {
            status: self.status.clone(),
            cancel: CancellationToken::new(),
            released: true,
        }
    }

    pub(crate) fn work(&self) -> Option<Work> {
        self.status.borrow().current.as_ref().map(|(work, _)| *work)
    }

    /// Tells whatever is under way to stop, without waiting for it.
    pub(crate) fn interrupt(&self) {
        std::mem::take(&mut self.stops.lock().commands).cancel();
        if let Some((_, cancel)) = &self.status.borrow().current {
            cancel.cancel();
        }
    }

    pub(crate) async fn abort(&self) {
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

    pub(crate) async fn wait_idle(&self) {
        self.wait_until(|status| status.claims == 0).await;
    }

    pub(crate) async fn wait_until(&self, reached: impl FnMut(&Status) -> bool) {
        // The sender is ours, so the wait cannot fail.
        let _ = self.status.subscribe().wait_for(reached).await;
    }

    pub(crate) fn command_token(&self) -> CancellationToken {
        self.stops.lock().commands.child_token()
    }

    pub(crate) fn shell_token(&self) -> CancellationToken {
        self.stops.lock().shell.child_token()
    }

    pub(crate) fn retry_token(&self, run: &CancellationToken) -> CancellationToken {
        let token = run.child_token();
        self.stops.lock().retry = token.clone();
        token
    }

    pub(crate) fn abort_bash(&self) {
        std::mem::take(&mut self.stops.lock().shell).cancel();
    }

    pub(crate) fn abort_retry(&self) {
        self.stops.lock().retry.cancel();
    }
}

//! A resident learns its rules in `session_start`, so calls wait until it has.

use std::sync::Arc;

use pinfold_base::Problem;
use pinfold_interface::events::Event;
use pinfold_interface::events::session::SessionStart;
use pinfold_policy::Limit;
use pinfold_sandbox::wit::Reply;
use pinfold_sandbox::{Failure, Resident};
use tokio::sync::watch;

use crate::account::Account;
use crate::convert::paragraph;

pub(crate) const EVENT: &str = SessionStart::NAME;

tokio::task_local! {
    /// The package whose request this task is serving, which must not be made to wait for itself.
    pub(crate) static REQUESTER: Arc<Account>;
}

/// How far one instance is with its `session_start`: `None` while that is due or under way.
pub(crate) struct Greeting(watch::Sender<Option<Result<(), Problem>>>);

impl Default for Greeting {
    fn default() -> Self {
        Self(watch::Sender::new(Some(Ok(()))))
    }
}

impl Greeting {
    pub fn expect(&self) {
        self.0.send_replace(None);
    }

    pub fn conclude(&self, result: &Result<Reply, Failure>) {
        let result = result.as_ref().map(drop).map_err(|failure| {
            let Problem { message, hint } = failure.clone().into();
            Problem {
                message: format!("its `{EVENT}` hook failed: {}", paragraph(&message)),
                hint,
            }
        });
        self.0.send_replace(Some(result));
    }

    pub fn failure(&self) -> Option<Problem> {
        self.0.borrow().clone()?.err()
    }

    /// Waits for it, but no longer than a hook may take, since two packages can wait for each other.
    pub async fn heard(&self, account: &Arc<Account>, resident: &Resident) -> Result<(), Problem> {
        if let Some(result) = self.0.borrow().clone() {
            return result;
        }
        if REQUESTER.try_with(|one| Arc::ptr_eq(one, account)) == Ok(true) {
            return Ok(());
        }
        let mut state = self.0.subscribe();
        tokio::select! {
            _ = state.wait_for(Option::is_some) => {}
            _ = resident.ended() => {}
            () = tokio::time::sleep(account.limits().duration(Limit::HookTime)) => {}
        }
        let unfinished = || {
            Err(Problem::plain(format!(
                "its `{EVENT}` hook has not finished"
            )))
        };
        self.0.borrow().clone().unwrap_or_else(unfinished)
    }
}

//! A guest with one long-lived instance, which runs its own event loop.

mod inbox;

use std::sync::Arc;
use std::time::Duration;

use pinfold_policy::Limit;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::inbox::Inbox;
use self::inbox::{Caller, Withdrawal};
use crate::calls::OpenCalls;
use crate::handlers::invoke;
use crate::instance::{self, Phase, SoleCall, activate};
use crate::limits::Timer;
use crate::output::Output;
use crate::package::Package;
use crate::wit::Call;
use crate::{ComponentError, Failure, Guest, Handler, Outcome, Services};

/// How long `run` has to return once it is asked to.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);

/// A running resident. Dropping it ends the instance.
pub struct Resident {
    package: Arc<Package>,
    inbox: Arc<Inbox>,
    output: Output,
    /// Ends the instance with the given result.
    stop: mpsc::Sender<Result<(), Failure>>,
    ending: watch::Receiver<Option<Result<(), Failure>>>,
    _task: AbortOnDropHandle<()>,
}

impl Guest {
    /// Makes the instance and runs `activate`; its event loop then runs on a task of its own.
    pub async fn start_resident(&self, services: Arc<dyn Services>) -> Result<Resident, Failure> {
        let linked = self.code.on_demand(self, &services).await?;
        let run =
            linked
                .own_exports(&self.package)?
                .run
                .ok_or_else(|| ComponentError::Mismatch {
                    name: format!("`{}`", self.package.name()),
                    cause: "it does not export `run`".into(),
                })?;
        let calls = Arc::new(OpenCalls::new(services.clone()));
        let inbox = Arc::new(Inbox::new(calls.clone()));
        let phase = Phase::Resident(inbox.clone());
        let mut store = instance::store(self, linked, services.clone(), calls, phase)?;
        // An interpreter may have much to compile at first, but it holds up the start like a hook.
        let (instance, refusals) = SoleCall::new(&store, (Limit::ToolCpu, Limit::HookTime))
            .run(&CancellationToken::new(), activate(&mut store, linked))
            .await;
        refusals
            .into_iter()
            .for_each(|refusal| services.refused(refusal));
        let instance = instance?;

        let (cpu, output) = (store.data().cpu.clone(), store.data().output.clone());
        let (stop, mut stopped) = mpsc::channel(1);
        let (end, ending) = watch::channel(None);
        let task = tokio::spawn(async move {
            let serve = cpu.count(async {
                cpu.reset();
                let returned = invoke::<(), ()>(&mut store, &instance, &run, ()).await;
                returned
                    .map_err(|error| store.data().failure(&error))?
                    .map_err(Failure::Reported)
            });
            let result = tokio::select! {
                result = serve => result,
                Some(result) = stopped.recv() => result,
            };
            drop(store);
            end.send_replace(Some(result));
        });
        Ok(Resident {
            package: self.package.clone(),
            inbox,
            output,
            stop,
            ending,
            _task: AbortOnDropHandle::new(task),
        })
    }
}

/// Takes a call back when its caller's future is dropped.
struct Posted<'a>(&'a Inbox, u64);

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.0.withdraw(self.1);
    }
}

impl Resident {
    /// Posts a call and waits for its answer. `on_update` gets the JSON text of `inbox.update`.
    pub async fn call(
        &self,
        call: Call,
        on_update: Arc<dyn Fn(String) + Send + Sync>,
        cancel: &CancellationToken,
    ) -> Outcome {
        if cancel.is_cancelled() {
            return Failure::Cancelled.into();
        }
        let handler = Handler::of_call(&call);
        let (limits, (_, time_limit)) = (&self.package.limits, handler.limits());
        let (timer, (answer, answered)) = (Timer::start(), oneshot::channel());
        let caller = Caller {
            timer: timer.clone(),
            on_update,
            answer,
        };
        let posted = Posted(&self.inbox, self.inbox.post(call, caller));
        let failure = tokio::select! {
            biased;
            Ok((outcome, refusals)) = answered => {
                let result = outcome.and_then(|reply| match Handler::of_reply(&reply) {
                    kind if kind == handler => Ok(reply),
                    kind => Err(format!("a `{}` call got a `{}` reply", handler.interface(), kind.interface())),
                });
                let result = result.map_err(Failure::Reported);
                return Outcome { result, refusals, output: self.output.take() };
            }
            () = cancel.cancelled() => Failure::Cancelled,
            failure = self.ended() => failure.unwrap_or_else(|| self.stopped()),
            () = timer.reach(limits.duration(time_limit)) => limits.exceeded(time_limit).into(),
        };
        let refusals = match self.inbox.withdraw(posted.1) {
            Some(Withdrawal::Read(refusals)) => refusals,
            // With nothing else to do, it left its inbox unread for a whole time limit: it is stuck.
            Some(Withdrawal::Unread)
                if matches!(failure, Failure::Limit(_)) && self.inbox.calls.is_idle() =>
            {
                _ = self.stop.try_send(Err(failure.clone()));
                Vec::new()
            }
            _ => Vec::new(),
        };
        Outcome {
            result: Err(failure),
            refusals,
            output: self.output.take(),
        }
    }

    /// Waits until the instance is gone, and says why unless it returned or was shut down.
    pub async fn ended(&self) -> Option<Failure> {
        match self.ending.clone().wait_for(Option::is_some).await {
            Ok(result) => result.clone()?.err(),
            Err(_) => Some(self.stopped()),
        }
    }

    /// Whether the instance is gone.
    pub fn has_ended(&self) -> bool {
        self.ending.borrow().is_some() || self.ending.has_changed().is_err()
    }

    /// Asks `run` to return, and ends the instance if it has not within a second.
    pub async fn shutdown(&self) {
        self.inbox.post_shutdown();
        if tokio::time::timeout(SHUTDOWN_GRACE, self.ended())
            .await
            .is_err()
        {
            _ = self.stop.try_send(Ok(()));
            self.ended().await;
        }
    }

    fn stopped(&self) -> Failure {
        Failure::Stopped {
            package: self.package.name().to_owned(),
        }
    }
}

//! Keeps a resident guest running, and starts it again after a trap.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use pinfold_base::{Problem, with_hint};
use pinfold_policy::{Capability, Grants};
use pinfold_sandbox::wit::Call;
use pinfold_sandbox::{Failure, Outcome, Refusal, Registration, Request, Resident, Services};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::account::Account;
use crate::caller::{Caller, Occasion};
use crate::extension::Extension;
use crate::greeting::{self, Greeting};
use crate::offers::Offers;
use crate::protections::Protection;
use crate::{Level, UiMode};

/// After this many, the guest stays down until a reload, and its gates block.
const MOST_RESTARTS: u32 = 5;

/// The instance of a resident, and the calls open on it.
#[derive(Default)]
pub(crate) struct Residence {
    /// Locked while an instance starts, so that calls wait for it.
    instance: tokio::sync::Mutex<Instance>,
    /// What the instance that is starting has registered. The old offers stand until it has started.
    draft: Mutex<Option<Offers>>,
    /// That of the latest instance.
    greeting: Mutex<Arc<Greeting>>,
    open: Mutex<Vec<Arc<Occasion>>>,
    calls: TaskTracker,
    /// What the instance may have used to open a file or a connection, or to start a program.
    held: Mutex<BTreeSet<Capability>>,
    has_lost_grant: AtomicBool,
    stopped: CancellationToken,
}

#[derive(Default)]
struct Instance {
    running: Option<Arc<Resident>>,
    restarts: u32,
}

impl Residence {
    pub fn draft(&self) -> Option<Offers> {
        self.draft.lock().clone()
    }

    pub fn greeting(&self) -> Arc<Greeting> {
        self.greeting.lock().clone()
    }

    /// The instance, if nothing is to be done before it takes a call.
    fn ready(&self) -> Option<Arc<Resident>> {
        let running = self.instance.try_lock().ok()?.running.clone()?;
        let is_due = self.stopped.is_cancelled() || self.has_lost_grant.load(Ordering::Relaxed);
        (!is_due && !running.has_ended()).then_some(running)
    }

    /// A resident does not say which call a request is for, so it counts as for all that are open.
    fn occasion(&self, account: &Account) -> Occasion {
        let (is_starting, open) = (self.draft.lock().is_some(), self.open.lock());
        let asking = open.iter().rfind(|call| call.may_ask);
        Occasion {
            depth: open.iter().map(|call| call.depth).max().unwrap_or(0),
            may_ask: asking.is_some(),
            may_offer: account.host.options.ui.mode() == UiMode::Tui && !is_starting,
            permits: (asking.or(open.last()))
                .map_or_else(|| account.permits.clone(), |call| call.permits.clone()),
            is_command: open.iter().any(|call| call.is_command),
            is_starting,
            ..Occasion::default()
        }
    }
}

/// Lists a call as open until it is dropped.
struct OpenCall<'a>(&'a Residence, Arc<Occasion>);

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        self.0
            .open
            .lock()
            .retain(|call| !Arc::ptr_eq(call, &self.1));
    }
}

impl Extension {
    /// Starts a resident, and does nothing for another guest.
    pub async fn start(self: &Arc<Self>) -> Result<(), Failure> {
        if let Some(residence) = &self.residence {
            let mut instance = residence.instance.lock().await;
            instance.running = Some(self.launch(residence).await?);
        }
        Ok(())
    }

    async fn launch(self: &Arc<Self>, residence: &Residence) -> Result<Arc<Resident>, Failure> {
        let ended = CancellationToken::new();
        let end = ended.clone().drop_guard();
        *residence.draft.lock() = Some(Offers::default());
        let services = ResidentServices {
            extension: Arc::downgrade(self),
            ended,
        };
        let started = self.guest.start_resident(Arc::new(services)).await;
        {
            // Both are held, because `run` may already be registering more.
            let mut draft = residence.draft.lock();
            if let (Some(mut offers), Ok(_)) = (draft.take(), &started) {
                // A gate that comes back only in `session_start` must hold up calls until then.
                let mut current = self.offers.lock();
                for (place, old) in &current.0 {
                    let is_back = offers.0.iter().any(|(_, new)| new.is("hook", &old.name));
                    if !is_back && Protection::of(old).is_some() {
                        offers.0.push((*place, old.clone()));
                    }
                }
                *current = offers;
            }
        }
        let resident = Arc::new(started?);
        let (watched, extension, stopped) = (
            resident.clone(),
            Arc::downgrade(self),
            residence.stopped.clone(),
        );
        tokio::spawn(async move {
            let failure = stopped.run_until_cancelled(watched.ended()).await;
            drop(end);
            if let (Some(Some(_)), Some(extension)) = (failure, extension.upgrade()) {
                extension.revive();
            }
        });
        Ok(resident)
    }

    /// Restarts a resident that has lost a grant, since what it has open would outlive it.
    pub fn follow_grants(self: &Arc<Self>, grants: &Grants) {
        use Capability::{Env, Exec, Net, Read, Secret, Write};
        let Some(residence) = &self.residence else {
            return;
        };
        let mut now = self.account.stored(grants);
        now.retain(|capability| {
            matches!(
                capability,
                Read(_) | Write(_) | Net(_) | Exec(_) | Env(_) | Secret { .. }
            )
        });
        let before = std::mem::replace(&mut *residence.held.lock(), now.clone());
        if !before.is_subset(&now) {
            residence.has_lost_grant.store(true, Ordering::Relaxed);
            self.clone().revive();
        }
    }

    /// Restarts with no call waiting, so that the guest's timers run again.
    fn revive(self: Arc<Self>) {
        tokio::spawn(async move {
            if let Some(residence) = &self.residence {
                self.instance(residence).await;
            }
        });
    }

    /// The running instance, which is a new one if the last has ended.
    async fn instance(self: &Arc<Self>, residence: &Residence) -> Option<Arc<Resident>> {
        let mut instance = residence.instance.lock().await;
        let last = instance
            .running
            .clone()
            .filter(|_| !residence.stopped.is_cancelled())?;
        let has_lost_grant = residence.has_lost_grant.swap(false, Ordering::Relaxed);
        if !has_lost_grant && !last.has_ended() {
            return Some(last);
        }
        instance.running = None;
        let name = &self.package.name;
        let cause = if has_lost_grant {
            last.shutdown().await;
            instance.restarts = 0;
            format!("`{name}` has lost a grant")
        } else {
            last.ended()
                .await
                .map_or_else(|| format!("`{name}` stopped by itself"), with_hint)
        };
        let tell = |outcome: &str| {
            self.account
                .report(&format!("{cause}\n{outcome}"), Level::Error)
        };
        if instance.restarts == MOST_RESTARTS {
            tell("It stays stopped until /reload.");
            return None;
        }
        instance.restarts += 1;
        self.account.screen.clear(&self.account);
        match self.launch(residence).await {
            Ok(resident) => instance.running = Some(resident),
            Err(failure) => {
                tell(&format!(
                    "It could not be restarted: {}",
                    with_hint(failure)
                ));
                return None;
            }
        }
        tell(&format!(
            "It was restarted ({} of {MOST_RESTARTS}), and has lost what it kept in memory.",
            instance.restarts
        ));
        self.take_problems();
        self.account.host.refresh();
        let resident = instance.running.clone()?;
        let greeting = Arc::new(Greeting::default());
        *residence.greeting.lock() = greeting.clone();
        if self.may_register_later() {
            greeting.expect();
            tokio::spawn(self.clone().greet_again(resident.clone(), greeting));
        }
        Some(resident)
    }

    async fn greet_again(self: Arc<Self>, resident: Arc<Resident>, greeting: Arc<Greeting>) {
        let payload = json!({"type": greeting::EVENT, "reason": "reload"}).to_string();
        let call = Call::EventHook((greeting::EVENT.into(), payload));
        let outcome = resident
            .call(call, Arc::new(drop), &CancellationToken::new())
            .await;
        greeting.conclude(&outcome.result);
        if let Some(problem) = greeting.failure() {
            self.account.complain(problem);
        }
    }

    pub async fn call_resident(
        self: &Arc<Self>,
        call: Call,
        occasion: Occasion,
        cancel: &CancellationToken,
    ) -> Outcome {
        let stopped = || {
            Failure::Stopped {
                package: self.package.name.clone(),
            }
            .into()
        };
        let Some(residence) = &self.residence else {
            return stopped();
        };
        let _under_way = residence.calls.token();
        let mut instance = residence.ready();
        if instance.is_none() {
            // A restart that was dropped half-way would leave the guest down.
            let extension = self.clone();
            let restart = async move { extension.instance(extension.residence.as_ref()?).await };
            instance = tokio::spawn(restart).await.ok().flatten();
        }
        let Some(resident) = instance else {
            return stopped();
        };
        let greeting = residence.greeting();
        if occasion.needs_start || matches!(call, Call::Tool(_) | Call::Command(_)) {
            let heard = cancel.run_until_cancelled(greeting.heard(&self.account, &resident));
            if let (Some(Err(problem)), true) = (heard.await, occasion.needs_start) {
                let (package, message) = (self.package.name.clone(), with_hint(problem));
                return Failure::Activation { package, message }.into();
            }
        }
        let is_greeting = matches!(&call, Call::EventHook((event, _)) if event == greeting::EVENT);
        let on_update = occasion.on_update.clone().unwrap_or_else(|| Arc::new(drop));
        let open = OpenCall(residence, Arc::new(occasion));
        residence.open.lock().push(open.1.clone());
        let outcome = resident.call(call, on_update, cancel).await;
        if is_greeting {
            greeting.conclude(&outcome.result);
        }
        outcome
    }

    pub fn unregister(&self, kind: &str, name: &str) {
        let remove = |offers: &mut Offers| offers.0.retain(|(_, offer)| !offer.is(kind, name));
        if let Some(residence) = &self.residence
            && let Some(draft) = &mut *residence.draft.lock()
        {
            return remove(draft);
        }
        remove(&mut self.offers.lock());
        self.account.host.refresh();
    }

    /// Shuts a resident down once the calls under way have ended.
    pub fn retire(self: Arc<Self>) {
        if self.is_resident() {
            tokio::spawn(async move {
                if let Some(residence) = &self.residence {
                    residence.calls.close();
                    residence.calls.wait().await;
                }
                self.shut_down().await;
            });
        }
    }

    /// Lets a resident's `run` return.
    pub async fn shut_down(&self) {
        self.stop();
        if let Some(residence) = &self.residence
            && let Some(resident) = residence.instance.lock().await.running.take()
        {
            resident.shutdown().await;
        }
    }

    /// Takes no more calls, and restarts no more.
    pub fn stop(&self) {
        if let Some(residence) = &self.residence {
            residence.stopped.cancel();
        }
    }
}

impl Drop for Residence {
    fn drop(&mut self) {
        self.stopped.cancel();
    }
}

/// The services of one instance.
struct ResidentServices {
    extension: Weak<Extension>,
    ended: CancellationToken,
}

impl Services for ResidentServices {
    fn start(&self, method: &str, parameters: Value, input: mpsc::Receiver<Value>) -> Request {
        let Some(extension) = self.extension.upgrade() else {
            return Request::done(Err(pinfold_sandbox::wit::Error::Cancelled));
        };
        let caller = Caller {
            account: extension.account.clone(),
            extension: self.extension.clone(),
            occasion: extension
                .residence
                .as_ref()
                .map(|residence| residence.occasion(&extension.account))
                .unwrap_or_default(),
            ended: self.ended.clone(),
        };
        caller.start(method, parameters, input)
    }

    fn register(&self, registration: Registration) {
        let Some(extension) = self.extension.upgrade() else {
            return;
        };
        if let Some(residence) = &extension.residence
            && let Some(draft) = &mut *residence.draft.lock()
        {
            return extension
                .accept(draft, registration, 0)
                .unwrap_or_else(|problem| extension.note(problem));
        }
        let host = &extension.account.host;
        let accepted: Result<(), Problem> = extension.accept(
            &mut extension.offers.lock(),
            registration,
            host.next_arrival(),
        );
        match accepted {
            Ok(()) => drop(host.refresh()),
            Err(problem) => extension.account.complain(problem),
        }
    }

    fn refused(&self, refusal: Refusal) {
        self.warn(with_hint(refusal));
    }

    fn warn(&self, message: String) {
        if let Some(extension) = self.extension.upgrade() {
            extension.account.report(&message, Level::Warning);
        }
    }
}

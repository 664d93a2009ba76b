//! One package in one session: who it is, what it has used, and its way to the user.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};
use pinfold_base::files::real_path;
use pinfold_base::text::printable;
use pinfold_base::{Problem, with_hint};
use pinfold_policy::{
    Act, Capability, Denial, Grants, Limit, LimitExceeded, Limits, Permit, Principal,
};
use pinfold_sandbox::wit::{self, Error};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::protections::Record;
use crate::requests::{Children, Screen, SessionState, Sockets};
use crate::runner::Host;
use crate::scripts::Extras;
use crate::{Level, UiApprover};

/// Bounds a chain of tools that call tools, and a burst of programs or completions.
const MOST_AT_ONCE: usize = 32;
const MOST_REPORTS: usize = 200;

/// What outlasts a package's instances and a reload.
pub(crate) struct Account {
    pub host: Arc<Host>,
    identity: RwLock<(Principal, Limits)>,
    pub flags: Mutex<HashMap<String, Value>>,
    pub tokens: AtomicU64,
    /// Messages sent since the user last said anything.
    pub messages: AtomicU32,
    pub state: SessionState,
    pub screen: Screen,
    pub children: Children,
    pub slots: Semaphore,
    pub sockets: Sockets,
    pub extras: Extras,
    /// The packages that it has sent events to, by id, and whether they were joined then.
    pub peers: Mutex<HashSet<(String, bool)>>,
    /// What the user allowed once, after the call that needed it had ended.
    pub permits: Arc<Mutex<Vec<Permit>>>,
    /// What it registered when it last loaded, and whether that has been compared with the file.
    pub record: Mutex<Option<Record>>,
    pub is_tracked: AtomicBool,
    declined: AtomicBool,
    reported: Mutex<HashSet<String>>,
}

impl Account {
    pub fn new(host: Arc<Host>, principal: Principal, limits: Limits) -> Self {
        Self {
            host,
            identity: RwLock::new((principal, limits)),
            flags: Mutex::default(),
            tokens: AtomicU64::default(),
            messages: AtomicU32::default(),
            state: SessionState::default(),
            screen: Screen::default(),
            children: Children::default(),
            slots: Semaphore::new(MOST_AT_ONCE),
            permits: Arc::default(),
            sockets: Sockets::default(),
            extras: Extras::default(),
            peers: Mutex::default(),
            record: Mutex::default(),
            is_tracked: AtomicBool::default(),
            declined: AtomicBool::default(),
            reported: Mutex::default(),
        }
    }

    /// Takes what a reload may have changed.
    pub fn renew(&self, principal: Principal, limits: Limits) {
        *self.identity.write() = (principal, limits);
        self.state.forget();
        self.sockets.close_waiting();
        self.screen.clear(self);
    }

    /// Ends what belonged to the session.
    pub fn close_session(&self) {
        self.children.abort_all();
        self.tokens.store(0, Ordering::Relaxed);
        self.state.close();
        self.declined.store(false, Ordering::Relaxed);
    }

    /// The user has spoken, so the package may again send messages and be complained about.
    pub fn hear_user(&self) {
        self.messages.store(0, Ordering::Relaxed);
        self.forget_reports();
    }

    pub fn forget_reports(&self) {
        self.reported.lock().clear();
    }

    pub fn principal(&self) -> Principal {
        self.identity.read().0.clone()
    }

    pub fn name(&self) -> String {
        self.identity.read().0.name().to_owned()
    }

    pub fn limits(&self) -> Limits {
        self.identity.read().1.clone()
    }

    /// Looks ahead, leaving no record.
    pub fn holds(&self, capability: &Capability) -> bool {
        self.allows(Act::Use(capability, ""))
    }

    /// Likewise.
    pub fn allows(&self, act: Act<'_>) -> bool {
        self.host.options.policy.allows(&self.principal(), act)
    }

    /// Whether the package asked for this at install, and the user said no or has taken it back.
    pub fn was_withheld(&self, capability: &Capability) -> bool {
        let grants = self.host.options.policy.grants();
        let consent =
            (grants.get(self.principal().id())).and_then(|record| record.consent.as_ref());
        consent.is_some_and(|consent| consent.asked.contains(capability))
    }

    /// Where a path of the package's leads, counted from the workspace.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        real_path(&self.host.options.policy.dirs().workspace.join(path))
    }

    /// Decides and records, and tells the user of a refusal.
    pub fn check(&self, act: Act<'_>) -> Result<(), Denial> {
        let decision = self.host.options.policy.check(&self.principal(), act);
        decision.inspect_err(|denial| self.report(&denial.report(), Level::Warning))
    }

    /// [`Self::check`] for an act that takes just a capability.
    pub fn require(&self, capability: &Capability, purpose: &str) -> Result<(), Denial> {
        self.check(Act::Use(capability, purpose))
    }

    /// Whether a refusal would be put to the user. One "no" stands for the session, so that a
    /// package cannot wear the user down.
    pub fn may_ask(&self) -> bool {
        self.host.options.ui.mode().has_user() && !self.declined.load(Ordering::Relaxed)
    }

    /// Offers the user the grant that a refusal names.
    pub async fn ask(&self, denial: &Denial) -> Option<Permit> {
        denial.capability.as_ref()?;
        if !self.may_ask() {
            return None;
        }
        let _turn = self.host.prompt.lock().await;
        // The user may have said no while this question waited.
        if !self.may_ask() {
            return None;
        }
        let options = &self.host.options;
        let approver = UiApprover(options.ui.clone());
        let permit = options.policy.ask(denial, &approver).await;
        let permit = permit.unwrap_or_else(|error| {
            self.complain(error);
            None
        });
        self.declined.store(permit.is_none(), Ordering::Relaxed);
        permit
    }

    /// Keeps an answer of "once". One of "always" is stored, and must end when it is revoked.
    pub fn keep(&self, permit: Permit, capability: &Capability, permits: &Mutex<Vec<Permit>>) {
        if !self
            .stored(&self.host.options.policy.grants())
            .contains(capability)
        {
            permits.lock().push(permit);
        }
    }

    /// The package's lasting grants in this workspace.
    pub fn stored(&self, grants: &Grants) -> BTreeSet<Capability> {
        let (record, dirs) = (
            grants.get(self.principal().id()),
            self.host.options.policy.dirs(),
        );
        record
            .into_iter()
            .flat_map(|record| record.in_force(&dirs.workspace))
            .cloned()
            .collect()
    }

    /// Refuses a size or count past its limit, and tells the user.
    pub fn within(&self, limit: Limit, used: u64) -> Result<(), Error> {
        let checked = self.limits().check(limit, used);
        checked.map_err(|exceeded| self.exceeded(exceeded))
    }

    pub fn exceeded(&self, exceeded: LimitExceeded) -> Error {
        let error = Error::Limit(exceeded.to_string());
        self.complain(exceeded);
        error
    }

    /// Tells the user of something that went wrong.
    pub fn complain(&self, problem: impl Into<Problem>) {
        self.report(&with_hint(problem), Level::Error);
    }

    /// Shows a message of the host's, unless the user has just seen it.
    pub fn report(&self, message: &str, level: Level) {
        let is_news = {
            let mut reported = self.reported.lock();
            reported.len() < MOST_REPORTS && reported.insert(message.to_owned())
        };
        if is_news {
            let ui = &self.host.options.ui;
            ui.notify(&self.name(), &printable(message), level);
        }
    }
}

/// A refusal as the guest gets it.
pub(crate) fn denied(denial: Denial) -> Error {
    Error::Denied(wit::Denial {
        message: denial.to_string(),
        capability: denial.capability.map(String::from).unwrap_or_default(),
    })
}

//! Who is asking the host for something, and in the course of what.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use pinfold_policy::Permit;
use pinfold_sandbox::{Request, Services};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::account::Account;
use crate::extension::Extension;
use crate::{Level, requests};

/// Takes a guest's unchecked JSON about the running call.
pub(crate) type OnUpdate = Arc<dyn Fn(String) + Send + Sync>;

/// What a guest was called for.
#[derive(Clone, Default)]
pub(crate) struct Occasion {
    /// How many subagents deep the calling agent is.
    pub depth: u32,
    /// Whether a refusal may be put to the user: in tools and commands, not in hooks or timers.
    pub may_ask: bool,
    /// Whether it may be in a resident's hooks and timers too, as the user is at the terminal.
    pub may_offer: bool,
    pub is_command: bool,
    /// Whether it is a protection's, which a resident may answer only after a good `session_start`.
    pub needs_start: bool,
    /// Whether it is a resident's `activate`.
    pub is_starting: bool,
    pub on_update: Option<OnUpdate>,
    /// What the user has allowed for this call alone.
    pub permits: Arc<Mutex<Vec<Permit>>>,
}

/// The services of one call on a fresh instance, or of one request of a resident.
#[derive(Clone)]
pub(crate) struct Caller {
    pub account: Arc<Account>,
    pub extension: Weak<Extension>,
    pub occasion: Occasion,
    /// Set when the instance is gone.
    pub ended: CancellationToken,
}

impl Services for Caller {
    fn start(&self, method: &str, parameters: Value, input: mpsc::Receiver<Value>) -> Request {
        requests::start(self, method, parameters, input)
    }

    fn update(&self, json: String) {
        if let Some(on_update) = &self.occasion.on_update {
            on_update(json);
        }
    }

    fn warn(&self, message: String) {
        self.account.report(&message, Level::Warning);
    }
}

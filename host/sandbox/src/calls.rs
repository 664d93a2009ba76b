//! The calls that an instance is working on: one for a fresh instance, any number for a resident.

use std::sync::Arc;

use parking_lot::Mutex;
use pinfold_policy::Limit;

use crate::limits::{Pause, Timer};
use crate::{Refusal, Services};

/// A guest that tries every file in a tree is shown by the first few; the audit log has the rest.
const MOST_PER_CALL: usize = 16;
const MOST_OUTSIDE_CALLS: usize = 64;

pub(crate) struct OpenCalls {
    ledger: Mutex<Ledger>,
    services: Arc<dyn Services>,
}

#[derive(Default)]
struct Ledger {
    open: Vec<OpenCall>,
    refused_outside_calls: Vec<Refusal>,
}

struct OpenCall {
    id: u64,
    timer: Arc<Timer>,
    cpu: Limit,
    refusals: Vec<Refusal>,
}

impl OpenCalls {
    pub fn new(services: Arc<dyn Services>) -> Self {
        Self {
            ledger: Mutex::default(),
            services,
        }
    }

    pub fn open(&self, id: u64, timer: Arc<Timer>, cpu: Limit) {
        let refusals = Vec::new();
        self.ledger.lock().open.push(OpenCall {
            id,
            timer,
            cpu,
            refusals,
        });
    }

    /// Ends a call and gives what was refused during it.
    pub fn close(&self, id: u64) -> Vec<Refusal> {
        let mut ledger = self.ledger.lock();
        let call = ledger.open.extract_if(.., |call| call.id == id).next();
        call.map(|call| call.refusals).unwrap_or_default()
    }

    pub fn is_idle(&self) -> bool {
        self.ledger.lock().open.is_empty()
    }

    /// Files a refusal under the newest call, which is the likeliest cause.
    pub fn report(&self, refusal: impl Into<Refusal>) {
        let refusal = refusal.into();
        let mut ledger = self.ledger.lock();
        if let Some(call) = ledger.open.last_mut() {
            add_new(&mut call.refusals, &refusal, MOST_PER_CALL);
        } else if add_new(
            &mut ledger.refused_outside_calls,
            &refusal,
            MOST_OUTSIDE_CALLS,
        ) {
            drop(ledger);
            self.services.refused(refusal);
        }
    }

    /// Stops the clocks of the calls open now. Later ones cannot be what is waiting.
    pub fn pause(&self) -> Vec<Pause> {
        self.ledger
            .lock()
            .open
            .iter()
            .map(|call| call.timer.pause())
            .collect()
    }

    /// The limit on the work under way: a tool's while any tool is running.
    pub fn cpu_limit(&self) -> Limit {
        let runs_tool = self
            .ledger
            .lock()
            .open
            .iter()
            .any(|call| call.cpu == Limit::ToolCpu);
        if runs_tool {
            Limit::ToolCpu
        } else {
            Limit::HookCpu
        }
    }
}

fn add_new(list: &mut Vec<Refusal>, refusal: &Refusal, most: usize) -> bool {
    let is_added = list.len() < most && !list.contains(refusal);
    if is_added {
        list.push(refusal.clone());
    }
    is_added
}

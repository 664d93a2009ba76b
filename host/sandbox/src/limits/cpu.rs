//! The processor time that one instance uses.

use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};

use super::ticker::{self, Ticking};

/// Counts the time of whichever thread runs the guest, so a busy machine costs the guest nothing.
pub(crate) struct CpuMeter {
    reading: Mutex<Reading>,
    /// A resident is metered by the stretch: each wait starts it afresh.
    resets_on_wait: bool,
}

#[derive(Default)]
struct Reading {
    used: Duration,
    /// The thread's clock when counting last began.
    since: Duration,
    /// Whether the guest is off its thread because we made it yield, not because it waits.
    preempted: bool,
}

impl CpuMeter {
    pub fn new(resets_on_wait: bool) -> std::io::Result<Self> {
        ticker::start()?;
        Ok(Self {
            reading: Mutex::default(),
            resets_on_wait,
        })
    }

    /// Runs guest code, counting its time and keeping it interruptible.
    pub async fn count<F: Future>(&self, guest: F) -> F::Output {
        let mut guest = pin!(guest);
        poll_fn(|context| {
            let _ticking = Ticking::begin();
            self.reading.lock().since = thread_time();
            let poll = guest.as_mut().poll(context);
            if poll.is_pending() {
                let mut reading = self.reading.lock();
                reading.settle();
                if !std::mem::take(&mut reading.preempted) && self.resets_on_wait {
                    reading.used = Duration::ZERO;
                }
            }
            poll
        })
        .await
    }

    /// Within `count`, does work that has limits of its own, such as another tool.
    pub async fn exempt<F: Future>(&self, work: F) -> F::Output {
        let mut work = pin!(work);
        poll_fn(|context| {
            self.reading.lock().settle();
            let poll = work.as_mut().poll(context);
            self.reading.lock().since = thread_time();
            poll
        })
        .await
    }

    /// Within `count`, notes that the guest is about to be made to yield, and gives its time so far.
    pub fn preempt(&self) -> Duration {
        let mut reading = self.reading.lock();
        reading.preempted = true;
        reading.settle();
        reading.used
    }

    /// Within `count`, starts a new stretch.
    pub fn reset(&self) {
        let mut reading = self.reading.lock();
        reading.settle();
        reading.used = Duration::ZERO;
    }
}

impl Reading {
    fn settle(&mut self) {
        let now = thread_time();
        self.used += now.saturating_sub(self.since);
        self.since = now;
    }
}

fn thread_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

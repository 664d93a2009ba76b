//! The elapsed time of one call, which stands still while the call waits for the user.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

/// A stopwatch that any number of holders can pause.
pub(crate) struct Timer {
    watch: Mutex<Watch>,
    resumed: Notify,
}

struct Watch {
    /// The time counted before `since`.
    counted: Duration,
    since: Instant,
    pauses: usize,
}

/// Holds a timer still while it lives.
pub(crate) struct Pause(Arc<Timer>);

impl Timer {
    pub fn start() -> Arc<Self> {
        Arc::new(Self {
            watch: Mutex::new(Watch {
                counted: Duration::ZERO,
                since: Instant::now(),
                pauses: 0,
            }),
            resumed: Notify::new(),
        })
    }

    pub fn pause(self: &Arc<Self>) -> Pause {
        let mut watch = self.watch.lock();
        watch.counted = watch.elapsed();
        watch.pauses += 1;
        Pause(self.clone())
    }

    /// Waits until the timer has counted `limit`.
    pub async fn reach(&self, limit: Duration) {
        loop {
            let (left, paused) = {
                let watch = self.watch.lock();
                (limit.saturating_sub(watch.elapsed()), watch.pauses > 0)
            };
            if left.is_zero() {
                return;
            } else if paused {
                self.resumed.notified().await;
            } else {
                sleep(left).await;
            }
        }
    }
}

impl Watch {
    fn elapsed(&self) -> Duration {
        match self.pauses {
            0 => self.counted + self.since.elapsed(),
            _ => self.counted,
        }
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        let mut watch = self.0.watch.lock();
        watch.pauses -= 1;
        watch.since = Instant::now();
        self.0.resumed.notify_one();
    }
}

//! Keeps count of the commands that the user typed or approved, whose changes are the user's own.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::REVIEW_INTERVAL;
use crate::Exit;
use crate::launch::{Launch, Process, Starter, Unconfined};

/// How many are running, and when the last one ended.
#[derive(Debug, Default)]
pub(crate) struct UserWork(Mutex<(usize, Option<Instant>)>);

impl UserWork {
    /// Whether one may have run since the last review.
    pub(super) fn is_recent(&self) -> bool {
        let (running, ended) = *self.0.lock();
        running > 0 || ended.is_some_and(|time| time.elapsed() < 2 * REVIEW_INTERVAL)
    }
}

impl Starter for Arc<UserWork> {
    fn start(&self, launch: Launch) -> io::Result<Process> {
        let mut state = self.0.lock();
        Unconfined.start(launch).inspect(|_| state.0 += 1)
    }

    fn finish(&self, code: i32) -> Exit {
        let mut state = self.0.lock();
        *state = (state.0 - 1, Some(Instant::now()));
        Unconfined.finish(code)
    }
}

//! The memory of all instances in this process together.

use std::sync::atomic::{AtomicU64, Ordering};

use pinfold_policy::{LimitExceeded, Limits};

static USED: AtomicU64 = AtomicU64::new(0);

/// A part of the total, given back when dropped.
#[derive(Default)]
pub(super) struct Share(u64);

impl Share {
    /// Makes it this many bytes. Nobody waits for room, since a holder may be waiting for them.
    pub fn resize(&mut self, bytes: usize, limits: &Limits) -> Result<(), LimitExceeded> {
        let bytes = bytes as u64;
        let mut used = USED.load(Ordering::Relaxed);
        while bytes != self.0 {
            let total = (used - self.0).saturating_add(bytes);
            if bytes > self.0 {
                limits.check_total_memory(total)?;
            }
            match USED.compare_exchange(used, total, Ordering::Relaxed, Ordering::Relaxed) {
                Ok(_) => self.0 = bytes,
                Err(now) => used = now,
            }
        }
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        USED.fetch_sub(self.0, Ordering::Relaxed);
    }
}

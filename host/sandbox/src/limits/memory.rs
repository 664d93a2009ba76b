//! The memory of one instance: its own, and what the host holds for it.

use std::sync::Arc;

use pinfold_policy::{Limit, Limits};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wasmtime::{ResourceLimiter, Result};

/// No handle may make the host hold more than this, so counting handles bounds their memory.
pub(crate) const HANDLE_BYTES: usize = 64 << 10;
const FEWEST_HANDLES: usize = 256;

/// Sums all memories and tables. Going past the limit traps, which says more than a failed `malloc`.
pub(crate) struct MemoryMeter {
    limits: Limits,
    used: usize,
    /// A permit for each KiB of requests that the host may hold.
    host: Arc<Semaphore>,
}

impl MemoryMeter {
    pub fn new(limits: &Limits) -> Self {
        Self {
            limits: limits.clone(),
            used: 0,
            host: Arc::new(Semaphore::new((limits.get(Limit::Memory) >> 10) as usize)),
        }
    }

    pub fn most_handles(&self) -> usize {
        FEWEST_HANDLES.max(self.limits.get(Limit::Memory) as usize / HANDLE_BYTES)
    }

    /// Counts host memory until the permit is dropped; none if there is not that much left.
    pub fn charge_host(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let kibibytes = u32::try_from(bytes.div_ceil(1024)).ok()?;
        self.host.clone().try_acquire_many_owned(kibibytes).ok()
    }

    fn grow(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
        unit: usize,
    ) -> Result<bool> {
        let used = self
            .used
            .saturating_add(desired.saturating_sub(current).saturating_mul(unit));
        self.limits.check(Limit::Memory, used as u64)?;
        let fits = maximum.is_none_or(|maximum| desired <= maximum);
        if fits {
            self.used = used;
        }
        Ok(fits)
    }
}

impl ResourceLimiter for MemoryMeter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> Result<bool> {
        self.grow(current, desired, maximum, 1)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> Result<bool> {
        self.grow(current, desired, maximum, size_of::<usize>())
    }

    fn instances(&self) -> usize {
        512
    }

    fn tables(&self) -> usize {
        64
    }

    /// Each reserves gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        16
    }
}

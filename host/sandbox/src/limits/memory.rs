//! The memory of one instance: its own, and what the host holds for it.

use std::sync::Arc;

use pinfold_policy::{Limit, LimitExceeded, Limits};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wasmtime::{ResourceLimiter, Result};

use super::total::Share;

/// No handle may make the host hold more than this, so counting handles bounds their memory.
pub(crate) const HANDLE_BYTES: usize = 64 << 10;
const FEWEST_HANDLES: usize = 256;
/// What an instance counts for in the total beside its memories: the stack that it may fill.
const INSTANCE_BYTES: usize = 4 << 20;

/// Memory that the host holds for an instance, counted until this is dropped.
pub(crate) struct HostCharge {
    _own: OwnedSemaphorePermit,
    _share: Share,
}

/// Sums all memories and tables. Going past the limit traps, which says more than a failed `malloc`.
pub(crate) struct MemoryMeter {
    limits: Limits,
    used: usize,
    /// A permit for each KiB of requests that the host may hold.
    host: Arc<Semaphore>,
    /// Its parts of the total: for its memories and tables, and for its stack and handles.
    memories: Share,
    overhead: Share,
}

impl MemoryMeter {
    pub fn new(limits: &Limits) -> Result<Self, LimitExceeded> {
        let mut meter = Self {
            limits: limits.clone(),
            used: 0,
            host: Arc::new(Semaphore::new((limits.get(Limit::Memory) >> 10) as usize)),
            memories: Share::default(),
            overhead: Share::default(),
        };
        meter.count_handles(0).map(|()| meter)
    }

    /// Wasmtime reports no new handle, so the total learns of them whenever the guest is preempted.
    pub fn count_handles(&mut self, count: usize) -> Result<(), LimitExceeded> {
        self.overhead
            .resize(INSTANCE_BYTES + count * HANDLE_BYTES, &self.limits)
    }

    pub fn most_handles(&self) -> usize {
        FEWEST_HANDLES.max(self.limits.get(Limit::Memory) as usize / HANDLE_BYTES)
    }

    /// Counts host memory, if there is that much left.
    pub fn charge_host(&self, bytes: usize) -> Result<HostCharge, LimitExceeded> {
        let own = u32::try_from(bytes.div_ceil(1024))
            .ok()
            .and_then(|kibibytes| self.host.clone().try_acquire_many_owned(kibibytes).ok())
            .ok_or_else(|| self.limits.exceeded(Limit::Memory))?;
        let mut share = Share::default();
        share.resize(bytes, &self.limits)?;
        Ok(HostCharge {
            _own: own,
            _share: share,
        })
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
            self.memories.resize(used, &self.limits)?;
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

//! The process's two engines, each made on first use: one with a pool of instances, one without.

use std::sync::OnceLock;

use rustix::process::{Resource, getrlimit};
use tokio::sync::{Semaphore, SemaphorePermit};
use wasmtime::component::Linker;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmBacktraceDetails};

use crate::instance::State;

const MIB: usize = 1 << 20;
/// JavaScript interpreters recurse on this stack.
const GUEST_STACK: usize = 4 * MIB;
/// Imports run on the guest's stack, beyond its share.
const HOST_STACK: usize = 4 * MIB;
const POOL_SLOTS: u32 = 16;
const TABLES_PER_SLOT: u32 = 4;
const CORE_INSTANCES_PER_SLOT: u32 = 128;

static POOLED: OnceLock<Option<Runtime>> = OnceLock::new();
static ON_DEMAND: OnceLock<Result<Runtime, String>> = OnceLock::new();
static SLOTS: Semaphore = Semaphore::const_new(POOL_SLOTS as usize);

/// An engine and the imports linked for it.
pub(crate) struct Runtime {
    pub engine: Engine,
    pub linker: Linker<State>,
}

impl Runtime {
    /// The engine that reuses memories and stacks; none where its address space cannot be had.
    pub fn pooled() -> Option<&'static Self> {
        let make = || {
            if address_space_is_limited() {
                return None;
            }
            Self::new(config().allocation_strategy(pool())).ok()
        };
        POOLED.get_or_init(make).as_ref()
    }

    /// The engine that maps memory for each instance.
    pub fn on_demand() -> Result<&'static Self, String> {
        ON_DEMAND
            .get_or_init(|| Self::new(&config()).map_err(|error| format!("{error:#}")))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn new(config: &Config) -> wasmtime::Result<Self> {
        let engine = Engine::new(config)?;
        let linker = crate::instance::linker(&engine)?;
        Ok(Self { engine, linker })
    }
}

/// A place in the pool, if one is free. Nobody waits for one, so nested calls cannot deadlock.
pub(crate) fn free_slot() -> Option<SemaphorePermit<'static>> {
    SLOTS.try_acquire().ok()
}

/// Makes every running guest stop at its next loop or call, to be metered.
pub(crate) fn advance_epoch() {
    let pooled = POOLED.get().and_then(Option::as_ref);
    let on_demand = ON_DEMAND.get().and_then(|runtime| runtime.as_ref().ok());
    for runtime in pooled.into_iter().chain(on_demand) {
        runtime.engine.increment_epoch();
    }
}

fn address_space_is_limited() -> bool {
    getrlimit(Resource::As).current.is_some()
}

fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(GUEST_STACK)
        .async_stack_size(GUEST_STACK + HOST_STACK)
        .wasm_memory64(false)
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        // Stacks show names only, and these tables would double the compiled size.
        .generate_address_map(false)
        .native_unwind_info(false);
    if address_space_is_limited() {
        // Reserving 4 GiB per memory is what spares guests their bounds checks.
        config
            .memory_reservation(0)
            .memory_reservation_for_growth(16 * MIB as u64)
            .memory_guard_size(64 << 10);
    }
    config
}

/// Every total is a multiple of what one component may take, so a slot is always enough.
fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(POOL_SLOTS)
        .total_stacks(POOL_SLOTS)
        .max_memories_per_component(1)
        .total_memories(POOL_SLOTS)
        .max_tables_per_component(TABLES_PER_SLOT)
        .total_tables(POOL_SLOTS * TABLES_PER_SLOT)
        .max_core_instances_per_component(CORE_INSTANCES_PER_SLOT)
        .total_core_instances(POOL_SLOTS * CORE_INSTANCES_PER_SLOT)
        // Clearing a few dirty pages by hand is cheaper than faulting them in again.
        .linear_memory_keep_resident(if PoolingAllocationConfig::is_pagemap_scan_available() {
            2 * MIB
        } else {
            0
        })
        .table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    pool
}

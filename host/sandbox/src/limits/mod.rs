//! What keeps a guest from hanging or exhausting the host.

mod cpu;
mod memory;
mod ticker;
mod timer;
mod total;

pub(crate) use cpu::CpuMeter;
pub(crate) use memory::{HANDLE_BYTES, HostCharge, MemoryMeter};
pub(crate) use timer::{Pause, Timer};

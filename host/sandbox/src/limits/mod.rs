//! What keeps a guest from hanging or exhausting the host.

mod cpu;
mod memory;
mod ticker;
mod timer;

pub(crate) use cpu::CpuMeter;
pub(crate) use memory::{HANDLE_BYTES, MemoryMeter};
pub(crate) use timer::{Pause, Timer};

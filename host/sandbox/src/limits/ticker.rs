//! The thread that interrupts running guests. It sleeps while none runs.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::compile::advance_epoch;

/// How long a busy guest keeps a thread from other tasks.
const TICK: Duration = Duration::from_millis(5);

static RUNNING: AtomicUsize = AtomicUsize::new(0);
/// Whether a guest ran since the last tick. Lingering for one saves a wake-up on every short call.
static RAN: AtomicBool = AtomicBool::new(false);
static THREAD: OnceLock<Thread> = OnceLock::new();

/// Keeps the ticks coming while it lives.
pub(super) struct Ticking(());

/// Starts the thread. No guest may run without it, since nothing else could stop a loop.
pub(super) fn start() -> std::io::Result<()> {
    static STARTING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _starting = STARTING.lock();
    if THREAD.get().is_none() {
        let handle = thread::Builder::new()
            .name("guest-ticker".into())
            .spawn(tick)?;
        THREAD.get_or_init(|| handle.thread().clone());
    }
    Ok(())
}

fn tick() {
    loop {
        if RAN.swap(false, SeqCst) || RUNNING.load(SeqCst) > 0 {
            thread::sleep(TICK);
            advance_epoch();
        } else {
            thread::park();
        }
    }
}

impl Ticking {
    pub fn begin() -> Self {
        RUNNING.fetch_add(1, SeqCst);
        if !RAN.swap(true, SeqCst)
            && let Some(thread) = THREAD.get()
        {
            thread.unpark();
        }
        Self(())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

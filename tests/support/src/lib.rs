//! Loopback servers, throwaway homes and guest builds for Pinfold's tests.
#![expect(
    clippy::unwrap_used,
    reason = "a fixture that cannot be set up fails its test"
)]

mod footprint;
mod fuzz;
mod guests;
mod home;
mod model;
mod mounts;
pub mod node;
pub mod oidc;
mod rpc;
mod server;
pub mod tls;
pub mod vendors;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use footprint::Footprint;
pub use fuzz::fuzz;
pub use guests::guest;
pub use home::{Home, Outcome, finish};
pub use model::{ModelServer, Reply, last_tool_results, system_prompt, tool_names};
pub use mounts::Mounts;
pub use rpc::Rpc;
pub use server::{Request, Response, Server};

/// Long enough for anything on a loaded machine; it only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// The root of the repository.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .canonicalize()
        .unwrap()
}

/// Polls until `probe` gives a value, and fails the test if it never does.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Asserts that `text` contains `part`, and shows both if it does not.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

//! What goes wrong around the agent: each case gives a clear message, and loses nothing.
#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "tests")]

mod bounds;
mod cache;
mod disk;
mod edits;
#[expect(dead_code, reason = "the tests of packages use the rest")]
#[path = "../packages/fixtures.rs"]
mod fixtures;
mod kills;
mod leftovers;
mod races;
mod stream;
mod world;

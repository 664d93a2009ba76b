//! A confined command does what it would do in the user's own terminal, or it fails and names a
//! grant that then works. These tests hold the built binary to that, in a lived-in home.
//!
//! The jobs that drive every package manager are slow, and install their tools first:
//!
//! ```sh
//! scripts/test --workspace --test everyday -- --ignored
//! ```
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod asking;
mod containment;
mod credentials;
mod harness;
mod hints;
mod jobs;
mod prompt;
#[expect(dead_code, reason = "the terminal's own tests use the rest")]
#[path = "../terminal/pty.rs"]
mod pty;
mod restore;
mod users_work;

//! What goes wrong around the agent: each case gives a clear message, and loses nothing.
#![expect(clippy::unwrap_used, reason = "tests")]

mod cache;
mod disk;
mod stream;

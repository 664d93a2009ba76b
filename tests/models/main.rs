//! Providers, keys and `import`, through the built binary.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod auth;
mod import;
mod ollama;
mod vendors;

//! Providers, keys and `import`, through the built binary.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod accounts;
mod auth;
mod beside_pi;
mod catalog;
mod clouds;
mod files;
mod images;
mod import;
mod ollama;
mod replies;
mod socks;
mod vendors;

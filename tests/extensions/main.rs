//! Extensions in the built binary: their tools, commands, hooks and capabilities.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod fixture;
mod guard;
mod hooks;
mod matrix;
mod registrations;
mod residents;
mod routes;
mod running;
mod services;
mod subagents;
mod typed;

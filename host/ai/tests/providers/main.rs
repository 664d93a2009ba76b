//! The registry and its providers, against servers on loopback.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod catalog;
mod chat;
mod departures;
mod failures;
mod fixture;
mod messages;
mod registry;
mod repair;
mod vendors;

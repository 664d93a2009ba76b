//! Installing, updating and removing packages, through the built binary.
#![expect(
    clippy::unwrap_used,
    reason = "a fixture that cannot be set up fails its test"
)]

mod archives;
mod beside_npm;
mod consent;
mod crashes;
mod fixtures;
mod git;
mod local;
mod lost_lock;
mod npm;
mod oci;
mod project;
mod real_registries;
mod search;
mod starting;

//! Real components in the sandbox, with a real policy and no agent around them.
#![allow(
    clippy::unwrap_used,
    reason = "a fixture that cannot be set up fails its test"
)]

mod components;
mod description;
mod files;
mod fixture;
mod limits;
mod network;
mod protected;
mod resident;

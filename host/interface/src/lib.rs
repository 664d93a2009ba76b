//! Every request and event that passes between Pinfold and an extension, each defined once.
//!
//! `scripts/generate` makes the JSON Schema, the reference page and the SDKs' types from these.
//! Built guests depend on their JSON, so a name never changes, and a new parameter is optional.
#![doc(hidden)]

pub mod events;
pub mod requests;
pub mod shapes;

/// Describes one type.
pub type Describe = fn(&mut schemars::SchemaGenerator) -> schemars::Schema;

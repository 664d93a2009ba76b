//! What the page and Pinfold say to each other. The page's types are generated from these.
//!
//! The page sends one [`Request`] in each text message of its socket, and gets a list of [`Update`]s in each.

mod call;
mod packages;
mod update;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

pub(crate) use call::*;
pub(crate) use packages::*;
pub(crate) use update::*;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only gathers the types")]
struct Protocol {
    call: Call,
    update: Update,
}

/// The JSON Schema of all of it.
pub fn schema() -> Schema {
    let settings = SchemaSettings::draft07().for_serialize();
    settings.into_generator().into_root_schema_for::<Protocol>()
}

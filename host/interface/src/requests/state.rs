//! Values that outlast an instance, private to the package.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Need;

requests! {
    /// The value under a key, or null.
    "state.get" => fn get(StateGet {
        scope: Scope,
        #[serde(default)]
        key: String,
    }) -> Value,
    needs: Need::Nothing;

    /// Stores a value under a key.
    "state.set" => fn set(StateSet {
        scope: Scope,
        #[serde(default)]
        key: String,
        /// Null removes the key.
        #[serde(default)]
        value: Value,
    }) -> (),
    needs: Need::Nothing;

    /// The keys that hold a value.
    "state.keys" => fn keys(StateKeys { scope: Scope }) -> Vec<String>,
    needs: Need::Nothing;
}

/// How long a value lasts, and where it is seen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Session,
    Workspace,
    User,
}

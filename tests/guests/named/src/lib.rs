//! A tool named after its package, so that any number of copies can be installed side by side.

use pinfold_sdk::{Registry, host, json};

fn activate(registry: &mut Registry) {
    let schema = json!({"type": "object"});
    registry.tool_with_schema(&host::package_name(), "Give its own name", schema, |_| {
        Ok(host::package_name())
    });
}

pinfold_sdk::extension!(activate);

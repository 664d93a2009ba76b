//! An `activate` that does what its config says, and tells of it in its tool's description.

use pinfold_sdk::{Registry, Result, Value, config, host, json, state};

fn activate(registry: &mut Registry) -> Result {
    let config = config::get::<Value>()?.unwrap_or_default();
    let argument = config["with"].as_str().unwrap_or_default();
    let description = match config["do"].as_str().unwrap_or_default() {
        "read" => std::fs::read_to_string(host::package_folder().join(argument))?,
        "fetch" => pinfold_sdk::http::Request::get(argument).send()?.text()?,
        "state" => format!("{:?}", state::keys(state::Scope::User)?),
        "variables" => std::env::vars().count().to_string(),
        "spin" => loop {
            std::hint::black_box(());
        },
        // Differs on every run, which shows whether there was one.
        _ => format!("{:?}", std::time::SystemTime::now()),
    };
    registry.tool_with_schema("activated", &description, json!({"type": "object"}), |_| {
        Ok("active".to_owned())
    });
    Ok(())
}

pinfold_sdk::extension!(activate);

use std::fs;
use std::path::PathBuf;

use pinfold_sdk::Registry;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The file, relative to the workspace.
    path: PathBuf,
}

fn activate(host: &mut Registry) {
    host.tool("my_tool", "Count the lines in a file", |args: Args| {
        let count = fs::read_to_string(args.path)?.lines().count();
        Ok(format!("{count} lines"))
    });
}

pinfold_sdk::extension!(activate);

#[test]
fn counts_lines() -> pinfold_sdk::Result {
    let arguments = pinfold_sdk::json!({"path": "Cargo.toml"});
    let output = Registry::activate(activate)?.run_tool("my_tool", arguments)?;
    assert!(output.text().ends_with(" lines"));
    Ok(())
}

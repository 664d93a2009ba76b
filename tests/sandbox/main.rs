//! The sandbox as a user meets it: real guests, installed and called through the binary.
#![allow(
    clippy::unwrap_used,
    reason = "a fixture that cannot be set up fails its test"
)]

mod abuse;
mod components;
mod files;
mod network;

use pinfold_test_support::{Home, Outcome, finish};
use serde_json::Value;

/// A home with a test guest installed under its own name, and granted nothing.
fn installed(guest: &str) -> Home {
    let home = Home::with_shared_cache();
    home.run(["install", &home.package(guest, guest, &[]), "--yes"])
        .success();
    home
}

fn call(home: &Home, tool: &str, arguments: &Value, variables: &[(&str, &str)]) -> Outcome {
    finish(
        home.command(["call", tool, &arguments.to_string()])
            .envs(variables.iter().copied()),
        None,
    )
}

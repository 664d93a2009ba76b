//! Components and programs that were not built for Pinfold, as tools.
#![expect(clippy::unwrap_used, reason = "tests")]

mod programs;
mod published;
mod typed;

use pinfold_test_support::{Home, Outcome};
use serde_json::Value;

fn call(home: &Home, tool: &str, arguments: Value) -> Outcome {
    home.run(["call", tool, &arguments.to_string()])
}

#[track_caller]
fn answer(home: &Home, tool: &str, arguments: Value) -> String {
    call(home, tool, arguments)
        .success()
        .stdout
        .trim_end()
        .to_owned()
}

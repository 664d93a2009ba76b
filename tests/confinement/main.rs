//! The agent as a principal: the built binary, a scripted model, and the real kernel.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod asking;
mod daily_work;
mod doctor;
mod hostile_skill;
mod memory;

use std::process::Command;

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, finish};
use serde_json::{Value, json};

type Call = (&'static str, Value);

fn bash(command: impl Into<String>) -> Call {
    ("bash", json!({"command": command.into()}))
}

/// A model that makes these calls, one a turn, and then ends.
fn model(home: &Home, calls: &[Call]) -> ModelServer {
    let replies = calls
        .iter()
        .map(|(name, arguments)| Reply::call(name, arguments.clone()));
    let model = ModelServer::script(replies.chain([Reply::text("done")]));
    home.use_model(&model);
    model
}

/// Runs `command` against such a model, and gives the results that the model got.
fn converse(home: &Home, command: &mut Command, calls: &[Call]) -> (Vec<String>, Outcome) {
    let model = model(home, calls);
    let outcome = finish(command, None).success();
    let results = model.tool_results();
    assert_eq!(results.len(), calls.len(), "{}", outcome.output());
    (results, outcome)
}

/// The result of one call in a run of `pinfold -p`.
fn attempt(home: &Home, call: Call) -> String {
    converse(home, &mut home.command(["-p", "go"]), &[call])
        .0
        .remove(0)
}

fn as_user(home: &Home, script: &str) -> String {
    finish(home.program("sh").args(["-c", script]), None)
        .success()
        .stdout
}

/// A home whose workspace is a git repository.
fn repository() -> Home {
    let home = Home::new();
    home.write(
        "~/.gitconfig",
        "[user]\nname = Test\nemail = test@example.com\n",
    );
    as_user(&home, "git init -q");
    home
}

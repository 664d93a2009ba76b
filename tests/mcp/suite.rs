//! MCP's own conformance suite, against the built binary. `docs/mcp.md` says why some scenarios are left out.

use pinfold_test_support::{Outcome, Rpc, finish, node};

use crate::{PINFOLD, User, fixture};

const SUITE: &str = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
const REVISIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];
const NOT_FOR_THE_CLIENT: [&str; 1] = ["elicitation-sep1034-client-defaults"];
const FOR_THE_SERVER: [&str; 10] = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-image",
    "tools-call-error",
    "tools-call-with-progress",
    "json-schema-2020-12",
    "prompts-list",
    "prompts-get-simple",
];

fn suite(user: &User, words: &[&str]) -> Outcome {
    let mut command = user.program(node::install(SUITE).join(".bin/conformance"));
    finish(command.env("PATH", node::path()).args(words), None)
}

/// Runs each chosen scenario in those of our revisions that it has, or else in its own.
fn passes(user: &User, side: &str, target: [&str; 2], is_chosen: impl Fn(&str) -> bool) -> usize {
    let listed = suite(user, &["list", &format!("--{side}")])
        .success()
        .stdout;
    let (mut count, mut failures) = (0, String::new());
    for line in listed
        .lines()
        .filter_map(|line| line.trim().strip_prefix("- "))
    {
        let (name, revisions) = line.trim_end_matches(']').split_once(" [").unwrap();
        let is_run = |it: &&str| REVISIONS.contains(it) || *it == revisions && *it != "extension";
        for revision in revisions
            .split(',')
            .filter(is_run)
            .filter(|_| is_chosen(name))
        {
            let choice = [
                "--scenario",
                name,
                "--spec-version",
                revision,
                "--timeout",
                "150000",
            ];
            let outcome = suite(user, &[&[side], &target[..], &choice].concat());
            count += 1;
            if outcome.code != 0 {
                failures += &format!("\n=== {name} {revision}\n{}", outcome.output());
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
    count
}

#[test]
#[ignore = "needs Node, and takes minutes"]
fn the_client_scenarios_pass() {
    let command = format!(
        "node {} {PINFOLD}",
        fixture("conformance-client.mjs").display()
    );
    let is_offered = |name: &str| !NOT_FOR_THE_CLIENT.contains(&name);
    assert_eq!(
        passes(&User::new(), "client", ["--command", &command], is_offered),
        53
    );
}

#[test]
#[ignore = "needs Node and the wasm target"]
fn the_server_scenarios_pass() {
    let user = User::new();
    user.run(&format!(
        "install {}",
        user.package("conformer", "conformer", &[])
    ))
    .success();
    user.write(
        "~/.pinfold/prompts/test_simple_prompt.md",
        "A simple prompt.",
    );
    let mut bridge = Rpc::attach(
        user.program(node::binary())
            .arg(fixture("bridge.mjs"))
            .arg(PINFOLD),
    );
    let url = format!("http://127.0.0.1:{}/mcp", bridge.hears("port")["port"]);
    assert_eq!(
        passes(&user, "server", ["--url", &url], |name| FOR_THE_SERVER
            .contains(&name)),
        18
    );
}

//! MCP in both directions, through the built binary: servers that the agent uses, and `mcp serve`.
#![allow(
    clippy::unwrap_used,
    reason = "a helper that fails should fail its test"
)]

mod components;
mod config;
mod confinement;
mod faults;
mod projects;
mod protocol;
mod recipes;
mod remote;
mod serve;
mod suite;
mod tools;

use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, Rpc, finish, node, repository};
use serde_json::{Value, json};

const PINFOLD: &str = env!("CARGO_BIN_EXE_pinfold");
const TOKEN: &str = "a-token-worth-stealing";

fn fixture(name: &str) -> PathBuf {
    repository().join("tests/mcp/fixtures").join(name)
}

/// A user with Node on their `PATH`, a token in `FARM_TOKEN`, and our own server in `~/server`.
struct User(Home);

impl Deref for User {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.0
    }
}

impl User {
    fn new() -> Self {
        let home = Home::with_shared_cache();
        home.write("~/server/package.json", "{}");
        home.write(
            "~/server/server.mjs",
            std::fs::read(fixture("server.mjs")).unwrap(),
        );
        Self(home)
    }

    /// With that server as `farm`, and these keys in its entry.
    fn with_farm(keys: Value) -> Self {
        let user = Self::new();
        user.declare("~/.pinfold", json!({"farm": farm(keys)}));
        user
    }

    fn declare(&self, folder: &str, servers: Value) {
        self.write(
            format!("{folder}/mcp.json"),
            json!({"mcpServers": servers}).to_string(),
        );
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = self.0.command(words);
        command.env("PATH", node::path()).env("FARM_TOKEN", TOKEN);
        command
    }

    /// Runs a command line, whose words hold no space.
    fn run(&self, line: &str) -> Outcome {
        finish(&mut self.command(&Vec::from_iter(line.split(' '))), None)
    }

    fn call(&self, tool: &str, of: &str) -> Outcome {
        let (tool, arguments) = (format!("mcp__farm__{tool}"), json!({"of": of}));
        finish(
            &mut self.command(&["call", &tool, &arguments.to_string()]),
            None,
        )
    }

    /// Runs the `pinfold grant` line that a refusal shows.
    fn paste_grant(&self, refused: &Outcome) {
        let output = refused.output();
        let (_, line) = output.split_once("`pinfold grant ").expect(&output);
        self.run(&format!("grant {}", line.split('`').next().unwrap()))
            .success();
    }

    fn model(&self, replies: impl IntoIterator<Item = Reply>) -> ModelServer {
        let model = ModelServer::script(replies.into_iter().chain([Reply::text("done")]));
        self.use_model(&model);
        model
    }

    fn rpc(&self, flags: &[&str], answers: &[&str]) -> Rpc {
        Rpc::start(
            self.command(flags),
            answers.iter().map(|answer| json!(answer)),
        )
    }

    /// How often a local server has been started, by the audit log.
    fn starts(&self) -> usize {
        self.run("audit --json")
            .stdout
            .matches("\"exec:node\"")
            .count()
    }
}

fn farm(mut keys: Value) -> Value {
    keys["command"] = json!("node");
    if keys["args"].is_null() {
        keys["args"] = json!(["~/server/server.mjs"]);
    }
    keys
}

fn call(tool: &str, of: &str) -> Reply {
    Reply::call(&format!("mcp__farm__{tool}"), json!({"of": of}))
}

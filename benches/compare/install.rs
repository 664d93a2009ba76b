//! Installing a published package. It comes from the public registry, so the cold figure depends on the way there.

use std::process::Command;
use std::time::Instant;

use pinfold_test_support::{Home, finish, node};

use crate::figures::{beside_pi, in_turn, milliseconds};
use crate::runs::Agent;

const PACKAGE: &str = "npm:pi-mermaid@0.3.0";

pub fn command(home: &Home, agent: Agent, verb: &str, package: &str) -> Command {
    let mut command = match agent {
        Agent::Pinfold => home.command([verb, package]),
        Agent::Pi => home.program(node::install(node::PI).join(".bin/pi")),
    };
    match agent {
        Agent::Pinfold => command.args((verb == "install").then_some("--yes")),
        Agent::Pi => command
            .args([verb, package])
            .env("PATH", node::path())
            .env("npm_config_ignore_scripts", "true"),
    };
    let is_about_the_network = |name: &str| {
        ["PROXY", "CERT", "NPM_CONFIG"]
            .iter()
            .any(|part| name.to_uppercase().contains(part))
    };
    command.envs(std::env::vars().filter(|(name, _)| is_about_the_network(name)));
    command
}

pub fn measure() {
    let rounds = in_turn(3, |agent| {
        let home = Home::new();
        ["install", "remove", "install"].map(|verb| {
            let mut command = command(&home, agent, verb, PACKAGE);
            let began = Instant::now();
            finish(&mut command, None).success();
            milliseconds(began.elapsed())
        })
    });
    let work = format!("installing {PACKAGE}, cold");
    beside_pi(&work, "ms", &rounds, |times| times[0]);
    beside_pi("  cached", "ms", &rounds, |times| times[2]);
}

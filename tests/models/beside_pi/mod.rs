//! The catalogue and the requests, compared with those of the installed Pi.

mod conversation;
mod listing;
mod requests;

use std::collections::HashMap;

use pinfold_ai::{Model, Registry};
use pinfold_test_support::{Home, finish, node, repository};
use serde_json::Value;

/// Runs `pi.mjs` with these variables.
fn run_pi(variables: &HashMap<String, String>, jobs: &str) -> String {
    let home = Home::new();
    let mut command = home.program(node::binary());
    command.arg(repository().join("tests/models/beside_pi/pi.mjs"));
    command.arg(node::install(node::PI)).envs(variables);
    finish(&mut command, Some(jobs)).success().stdout
}

/// Pi's models for chat, at the providers that `registry` has.
fn pi_models(registry: &Registry) -> Vec<Model> {
    let all: Vec<Value> = serde_json::from_str(&run_pi(&HashMap::new(), "")).unwrap();
    let models = all
        .into_iter()
        .map(|model| serde_json::from_value::<Model>(model).unwrap());
    let (providers, mut lacking) = (registry.providers(), Vec::new());
    let (ours, others): (Vec<_>, Vec<_>) =
        models.partition(|model| providers.contains(&model.provider));
    lacking.extend(others.iter().map(|model| model.provider.as_str()));
    lacking.dedup();
    assert_eq!(
        lacking,
        ["google-ai-ultra", "openai-codex"],
        "these two take no key"
    );
    ours
}

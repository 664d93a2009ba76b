//! Named agents, which the host reads from the user's and a trusted project's `agents/*.md`.

use pinfold_sdk::{Result, host, json};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Definition {
    name: String,
    description: String,
    pub model: Option<String>,
    pub tools: Option<Vec<String>>,
    pub instructions: Option<String>,
}

fn all() -> Result<Vec<Definition>> {
    Ok(Vec::deserialize(host::request(
        "subagent.definitions",
        &json!({}),
    )?)?)
}

pub fn find(name: &str) -> Result<Definition> {
    match all()?
        .into_iter()
        .find(|definition| definition.name == name)
    {
        Some(definition) => Ok(definition),
        None => Err(format!("there is no agent called {name}.\n{}", list()?).into()),
    }
}

pub fn list() -> Result<String> {
    let lines: Vec<_> = all()?
        .iter()
        .map(|agent| format!("{}: {}", agent.name, agent.description))
        .collect();
    if lines.is_empty() {
        return Ok("No agents are defined. Each is a Markdown file in ~/.pinfold/agents or .pinfold/agents.".into());
    }
    Ok(lines.join("\n"))
}

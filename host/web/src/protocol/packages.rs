//! Packages and grants, as the page shows them. A package wrote much of this text.

use pinfold_packages::{Inspection, Registered};
use pinfold_policy::Capability;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A capability, in words.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Right {
    pub capability: String,
    /// What it allows, to follow "it may".
    pub meaning: String,
    /// Whether `--yes` would accept it.
    pub is_ordinary: bool,
}

impl From<&Capability> for Right {
    fn from(capability: &Capability) -> Self {
        Self {
            capability: capability.to_string(),
            meaning: capability.describe(),
            is_ordinary: capability.is_accepted_by_yes(),
        }
    }
}

/// Where a grant holds.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    Workspace,
    Everywhere,
}

/// The agent, a package or an MCP server, with what it holds beside what it has used.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Holder {
    pub name: String,
    pub kind: HolderKind,
    pub version: Option<String>,
    pub description: Option<String>,
    /// As it was declared; for a server, its command or address.
    pub source: Option<String>,
    /// Why it does not load.
    pub problem: Option<String>,
    /// Whether it has code that runs, and so can be granted something.
    pub can_hold: bool,
    pub rights: Vec<Holding>,
    /// What a server is doing, in the words of `/mcp`.
    pub state: Option<String>,
    /// A server's tools and commands, as it last listed them.
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HolderKind {
    Agent,
    /// Declared in the user's settings.
    User,
    /// Declared in the project's.
    Project,
    /// Found in an `extensions` folder, or named by `-e`.
    Loose,
    Mcp,
}

/// A capability that was granted, asked for, used or refused.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Holding {
    pub right: Right,
    pub is_granted: bool,
    /// Whether its holder may do this with no grant of it.
    pub is_default: bool,
    /// How often, by the audit log.
    pub used: usize,
    pub refused: usize,
    /// The latest acts, newest first.
    pub latest: Vec<String>,
}

/// What a search found.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Found {
    pub offers: Vec<Offer>,
    /// Why the registry's part is missing.
    pub problem: Option<String>,
}

/// A package that can be installed.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Offer {
    pub source: String,
    pub version: String,
    pub description: String,
}

/// What a package holds and asks for.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Contents {
    pub name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    pub source: String,
    pub parts: Vec<Part>,
    pub asks: Vec<Right>,
    /// It declares no capabilities, and these were inferred from its code.
    pub is_proposed: bool,
    pub warnings: Vec<String>,
}

/// A tool, command, flag, hook, skill, script, prompt or theme of a package.
#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "PackagePart")]
pub(crate) struct Part {
    pub kind: &'static str,
    pub name: String,
    pub description: String,
}

impl From<&Inspection> for Contents {
    fn from(package: &Inspection) -> Self {
        let mut parts = Vec::new();
        let mut add = |kind, name: &str, description: &str| {
            let (name, description) = (name.into(), description.into());
            parts.push(Part {
                kind,
                name,
                description,
            });
        };
        if let Some(registers) = &package.registers {
            for (kind, all) in [
                ("tool", &registers.tools),
                ("command", &registers.commands),
                ("flag", &registers.flags),
            ] {
                for Registered { name, description } in all {
                    add(kind, name, description);
                }
            }
            registers
                .hooks
                .iter()
                .for_each(|name| add("hook", name, ""));
        }
        for skill in &package.skills {
            add("skill", &skill.name, &skill.description);
            for script in &skill.scripts {
                add(
                    "script",
                    script,
                    "The model may run it with the agent's permissions",
                );
            }
        }
        package
            .prompts
            .iter()
            .for_each(|name| add("prompt", name, ""));
        package
            .themes
            .iter()
            .for_each(|name| add("theme", name, ""));
        Self {
            name: package.name.clone(),
            version: package.version.clone(),
            description: package.description.clone(),
            source: package.source.clone(),
            parts,
            asks: package.capabilities.iter().map(Right::from).collect(),
            is_proposed: package.proposed,
            warnings: package.warnings.clone(),
        }
    }
}

/// An install that waits for the user's consent.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Review {
    pub id: String,
    pub package: Contents,
    pub is_update: bool,
    /// Its code is not what its grants were given to.
    pub code_changed: bool,
    /// What needs a decision.
    pub pending: Vec<Right>,
    pub kept: Vec<Right>,
    pub dropped: Vec<Right>,
    /// What it could see and, with `net:`, send out.
    pub could_send: Vec<String>,
}

//! The commands that packages, prompt templates and skills add.

use serde::Serialize;
use serde_json::{Value, json};

use super::Equipment;

/// Something that `/name` runs.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Command {
    /// Without its slash.
    pub name: String,
    pub description: String,
    pub source: CommandSource,
    /// Where it comes from, in Pi's shape.
    pub source_info: Value,
    /// The package of an extension's command.
    #[serde(skip)]
    pub package: Option<String>,
    /// What a template expects after its name.
    #[serde(skip)]
    pub argument_hint: Option<String>,
}

/// The kinds of [`Command`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CommandSource {
    Extension,
    Prompt,
    Skill,
}

impl Equipment {
    pub(crate) fn commands(&self) -> Vec<Command> {
        let runtime = self.runtime();
        let resources = &runtime.resources;
        let command = |name, description, source, source_info| Command {
            name,
            description,
            source,
            source_info,
            package: None,
            argument_hint: None,
        };
        let extensions = runtime.extensions.commands().into_iter().map(|found| {
            let package = resources
                .packages
                .iter()
                .find(|package| package.name == found.package);
            let origin = package.map_or(Value::Null, |package| {
                json!(package.origin.source_info(&package.root))
            });
            Command {
                package: Some(found.package),
                ..command(
                    found.name,
                    found.description,
                    CommandSource::Extension,
                    origin,
                )
            }
        });
        let prompts = resources.prompts.iter().map(|prompt| {
            let origin = json!(prompt.origin.source_info(&prompt.path));
            let plain = command(
                prompt.name.clone(),
                prompt.description.clone(),
                CommandSource::Prompt,
                origin,
            );
            Command {
                argument_hint: prompt.argument_hint.clone(),
                ..plain
            }
        });
        let listed = resources.settings.skill_commands;
        let skills = resources.skills.iter().filter(|_| listed).map(|skill| {
            let origin = json!(skill.origin.source_info(&skill.path));
            command(
                format!("skill:{}", skill.name),
                skill.description.clone(),
                CommandSource::Skill,
                origin,
            )
        });
        let servers = self.server_commands();
        extensions
            .chain(prompts)
            .chain(skills)
            .chain(servers)
            .collect()
    }
}

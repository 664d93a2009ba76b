//! The packages' slash commands and flags.

use pinfold_base::text::{one_line, printable};
use pinfold_base::{Problem, with_hint};
use pinfold_sandbox::wit::{Call, FlagKind, Reply};
use serde::Serialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::Extensions;
use crate::caller::Occasion;
use crate::catalog::{Offered, find};
use crate::convert::{line, paragraph};
use crate::extension::wrong_reply;
use crate::offers::Kind;

const MOST_SUGGESTIONS: usize = 200;

/// A package's slash command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CommandInfo {
    /// Without its slash.
    pub name: String,
    /// One line.
    pub description: String,
    /// Who offers it.
    pub package: String,
}

/// A package's command-line flag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlagInfo {
    /// Without its dashes.
    pub name: String,
    /// One line.
    pub description: String,
    /// Whether a value follows it.
    pub takes_value: bool,
    /// Who offers it.
    pub package: String,
}

/// One way to complete a command's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    /// The text that replaces the arguments.
    pub value: String,
    /// Shown in place of the value.
    pub label: Option<String>,
    /// Shown beside it.
    pub description: Option<String>,
}

impl Extensions {
    /// The packages' commands.
    pub fn commands(&self) -> Vec<CommandInfo> {
        let describe = |Offered { extension, offer }: &Offered| match &offer.kind {
            Kind::Command { description, .. } => Some(CommandInfo {
                name: offer.name.clone(),
                description: description.clone(),
                package: extension.package.name.clone(),
            }),
            _ => None,
        };
        self.host
            .catalog()
            .commands
            .iter()
            .filter_map(describe)
            .collect()
    }

    /// Runs a command for the user, and gives the text for them; `None` if no package has it.
    pub async fn run_command(
        &self,
        name: &str,
        arguments: &str,
        cancel: &CancellationToken,
    ) -> Option<Result<Option<String>, String>> {
        let extension = find(&self.host.catalog().commands, name)?.extension.clone();
        self.host.hear_user();
        let occasion = Occasion {
            may_ask: true,
            is_command: true,
            ..Occasion::default()
        };
        let outcome = extension
            .run(
                Call::Command((name.into(), arguments.into())),
                occasion,
                cancel,
            )
            .await;
        let cause = match outcome.result {
            Ok(Reply::Command(text)) => {
                return Some(Ok(text.map(|text| printable(&text).into_owned())));
            }
            Ok(_) => wrong_reply().message,
            Err(failure) => paragraph(&with_hint(failure)),
        };
        Some(Err(
            match extension.offer_grant(&outcome.refusals, cancel).await {
                Some(granted) => format!("{cause}\n{granted}"),
                None => cause,
            },
        ))
    }

    /// Suggests arguments for a command, given what has been typed after it.
    pub async fn complete_command(&self, name: &str, prefix: &str) -> Vec<Suggestion> {
        let catalog = self.host.catalog();
        let completes = |command: &&Offered| {
            matches!(
                command.offer.kind,
                Kind::Command {
                    completes: true,
                    ..
                }
            )
        };
        let Some(Offered { extension, .. }) = find(&catalog.commands, name).filter(completes)
        else {
            return Vec::new();
        };
        let call = Call::Completion((name.into(), prefix.into()));
        let suggestions = match extension
            .call(call, Occasion::default(), &CancellationToken::new())
            .await
        {
            Ok(Reply::Completion(suggestions)) => suggestions,
            Ok(_) => Vec::new(),
            Err(problem) => {
                extension.account.complain(problem);
                Vec::new()
            }
        };
        let suggestions = suggestions
            .into_iter()
            .take(MOST_SUGGESTIONS)
            .map(|suggestion| Suggestion {
                value: line(&suggestion.value),
                label: suggestion.label.as_deref().map(line),
                description: suggestion.description.as_deref().map(line),
            });
        suggestions.collect()
    }

    /// The packages' flags.
    pub fn flags(&self) -> Vec<FlagInfo> {
        let describe = |Offered { extension, offer }: &Offered| match &offer.kind {
            Kind::Flag { description, kind } => Some(FlagInfo {
                name: offer.name.clone(),
                description: description.clone(),
                takes_value: matches!(kind, FlagKind::Text(_)),
                package: extension.package.name.clone(),
            }),
            _ => None,
        };
        self.host
            .catalog()
            .flags
            .iter()
            .filter_map(describe)
            .collect()
    }

    /// Gives a package's flag what the user typed for it.
    pub fn set_flag(&self, name: &str, value: Option<&str>) -> Result<(), Problem> {
        let (catalog, shown) = (self.host.catalog(), one_line(name));
        let Some(Offered { extension, offer }) = find(&catalog.flags, name) else {
            return Err(Problem::new(
                format!("there is no flag `--{shown}`"),
                "`pinfold --help` lists the flags, and `pinfold inspect <package>` those of a package",
            ));
        };
        let takes_value = matches!(
            offer.kind,
            Kind::Flag {
                kind: FlagKind::Text(_),
                ..
            }
        );
        let value = match (takes_value, value) {
            (true, Some(text)) => Value::from(text),
            (true, None) => {
                return Err(Problem::new(
                    format!("`--{shown}` needs a value"),
                    format!("write `--{shown} <value>`"),
                ));
            }
            (false, None | Some("true")) => Value::Bool(true),
            (false, Some("false")) => Value::Bool(false),
            (false, Some(_)) => {
                return Err(Problem::new(
                    format!("`--{shown}` takes no value"),
                    format!("write `--{shown}` alone"),
                ));
            }
        };
        extension
            .account
            .flags
            .lock()
            .insert(name.to_owned(), value);
        Ok(())
    }
}

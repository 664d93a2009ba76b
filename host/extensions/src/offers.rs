//! A guest's registrations, each checked by itself.

use std::sync::Arc;

use pinfold_agent::{SchemaError, check_schema};
use pinfold_ai::ToolSpec;
use pinfold_base::Hint;
use pinfold_base::text::{one_line, printable};
use pinfold_interface::events::{self, Hook};
use pinfold_policy::{Limit, LimitExceeded, Limits};
use pinfold_sandbox::Registration;
use pinfold_sandbox::wit::{self, FlagKind};
use serde::Deserialize;
use serde_json::Value;

use crate::convert::{depth, line, parse};

const LONGEST_NAME: usize = 64;
/// Of commands, flags, hooks and providers together.
const MOST_OTHERS: usize = 1024;

/// Why a registration cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OfferError {
    #[error("the {kind} name `{name}` is not 1 to 64 letters, digits and `{signs}`")]
    Name {
        kind: &'static str,
        name: String,
        signs: &'static str,
    },
    #[error("the {part} of `{name}` cannot be read: {cause}")]
    Json {
        part: &'static str,
        name: String,
        cause: String,
    },
    #[error("the tool `{name}` cannot be offered: {cause}")]
    Schema { name: String, cause: SchemaError },
    #[error("the {kind} `{name}` is registered twice")]
    Twice { kind: &'static str, name: String },
    #[error("it registers more than {MOST_OTHERS} commands, flags, hooks and providers")]
    TooMany,
    #[error("the tool `{name}` cannot be offered: {cause}")]
    Limit { name: String, cause: LimitExceeded },
}

impl Hint for OfferError {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Limit { cause, .. } => cause.hint(),
            _ => Some("the package's author must correct this".into()),
        }
    }
}

/// One thing that a guest offers.
pub(crate) struct Offer {
    pub name: String,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Tool(Arc<ToolSpec>, ToolOptions),
    Command {
        description: String,
        completes: bool,
    },
    Flag {
        description: String,
        kind: FlagKind,
    },
    Hook {
        /// None if the host never sends the event.
        calling: Option<Hook>,
        filter: Vec<String>,
    },
    Provider(Value),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ToolOptions {
    pub prompt_guidelines: Vec<String>,
    pub execution_mode: Option<String>,
}

impl Kind {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Tool(..) => "tool",
            Self::Command { .. } => "command",
            Self::Flag { .. } => "flag",
            Self::Hook { .. } => "hook",
            Self::Provider(_) => "provider",
        }
    }
}

impl Offer {
    /// Checks all but the meaning of a tool's schema, which is too slow for start-up.
    pub fn new(registration: Registration, limits: &Limits) -> Result<Self, OfferError> {
        let (name, kind) = match registration {
            Registration::Tool(tool) => (
                valid_name("tool", &tool.name, "_-")?,
                tool_kind(tool, limits)?,
            ),
            Registration::Command(command) => {
                let kind = Kind::Command {
                    description: line(&command.description),
                    completes: command.completes,
                };
                (valid_name("command", &command.name, "_-.:")?, kind)
            }
            Registration::Flag(flag) => {
                let kind = Kind::Flag {
                    description: line(&flag.description),
                    kind: flag.kind,
                };
                (valid_name("flag", &flag.name, "_-")?, kind)
            }
            Registration::Hook { name, tools } => {
                let kind = Kind::Hook {
                    calling: events::hook(&name),
                    filter: tools
                        .iter()
                        .take(MOST_OTHERS)
                        .map(|tool| line(tool))
                        .collect(),
                };
                (valid_name("hook", &name, "_")?, kind)
            }
            Registration::Provider { name, config } => {
                let name = valid_name("provider", &name, "_-.")?;
                let config = parse(&config).map_err(unreadable("config", &name))?;
                (name, Kind::Provider(config))
            }
        };
        Ok(Self { name, kind })
    }

    /// Compiles a tool's schema.
    pub fn check_fully(&self) -> Result<(), OfferError> {
        let Kind::Tool(spec, _) = &self.kind else {
            return Ok(());
        };
        check_schema(&spec.parameters).map_err(|cause| OfferError::Schema {
            name: self.name.clone(),
            cause,
        })
    }

    pub fn is(&self, word: &str, name: &str) -> bool {
        self.kind.word() == word && self.name == name
    }
}

/// The offers of one component, each with its place in the order of arrival.
#[derive(Clone, Default)]
pub(crate) struct Offers(pub Vec<(u64, Arc<Offer>)>);

impl Offers {
    /// Adds an offer. One made again keeps its place, if `may_replace`.
    pub fn add(
        &mut self,
        mut offer: Offer,
        place: u64,
        may_replace: bool,
        limits: &Limits,
    ) -> Result<(), OfferError> {
        let word = offer.kind.word();
        if let Some((_, earlier)) = self
            .0
            .iter_mut()
            .find(|(_, earlier)| earlier.is(word, &offer.name))
        {
            match (&earlier.kind, &mut offer.kind) {
                _ if may_replace => {}
                // One export serves them both, so it is called for what either asked for.
                (Kind::Hook { filter: before, .. }, Kind::Hook { filter, .. }) => {
                    if before.is_empty() || filter.is_empty() {
                        filter.clear();
                    } else {
                        filter.extend_from_slice(before);
                    }
                }
                _ => {
                    return Err(OfferError::Twice {
                        kind: word,
                        name: offer.name,
                    });
                }
            }
            *earlier = Arc::new(offer);
            return Ok(());
        }
        let tools = self
            .0
            .iter()
            .filter(|(_, offer)| offer.kind.word() == "tool")
            .count();
        if word == "tool" {
            limits
                .check(Limit::Tools, tools as u64 + 1)
                .map_err(past_limit(&offer.name))?;
        } else if self.0.len() - tools >= MOST_OTHERS {
            return Err(OfferError::TooMany);
        }
        self.0.push((place, Arc::new(offer)));
        Ok(())
    }
}

fn tool_kind(tool: wit::ToolDefinition, limits: &Limits) -> Result<Kind, OfferError> {
    let name = &tool.name;
    let size = tool.parameters.len()
        + tool.description.len()
        + tool.options.as_ref().map_or(0, String::len);
    limits
        .check(Limit::SchemaSize, size as u64)
        .map_err(past_limit(name))?;
    let schema = parse(&tool.parameters).map_err(unreadable("schema", name))?;
    limits
        .check(Limit::SchemaDepth, depth(&schema) as u64)
        .map_err(past_limit(name))?;
    if !schema.is_object() {
        return Err(OfferError::Schema {
            name: tool.name,
            cause: SchemaError::NotAnObject,
        });
    }
    let options = serde_json::from_str(tool.options.as_deref().unwrap_or("{}"))
        .map_err(|error| unreadable("options", name)(error.to_string()))?;
    let spec = ToolSpec::new(name, printable(&tool.description), schema);
    Ok(Kind::Tool(Arc::new(spec), options))
}

fn valid_name(kind: &'static str, name: &str, signs: &'static str) -> Result<String, OfferError> {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || signs.contains(character);
    if (1..=LONGEST_NAME).contains(&name.len())
        && !name.starts_with('-')
        && name.chars().all(is_allowed)
    {
        return Ok(name.to_owned());
    }
    let name = one_line(&name[..name.floor_char_boundary(2 * LONGEST_NAME)]).into_owned();
    Err(OfferError::Name { kind, name, signs })
}

fn unreadable(part: &'static str, name: &str) -> impl FnOnce(String) -> OfferError {
    let name = name.to_owned();
    move |cause| OfferError::Json { part, name, cause }
}

fn past_limit(name: &str) -> impl FnOnce(LimitExceeded) -> OfferError {
    move |cause| OfferError::Limit {
        name: name.to_owned(),
        cause,
    }
}

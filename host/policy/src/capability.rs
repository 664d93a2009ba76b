//! The one spelling of a capability, for manifests, flags, prompts, errors and the audit log.

use std::fmt;
use std::str::FromStr;

use pinfold_base::Hint;
use pinfold_base::text::one_line;
use serde::{Deserialize, Serialize};

use crate::{Access, HostPattern, PathScope, protected};

const MAXIMUM_LENGTH: usize = 4096;

/// Something that a principal may be granted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Capability {
    /// `read:<path>`
    Read(PathScope),
    /// `write:<path>`, which includes reading.
    Write(PathScope),
    /// `net:<host>[:port]`
    Net(HostPattern),
    /// `env:<NAME>`
    Env(String),
    /// `secret:<NAME>@<host>[:port]`
    Secret { name: String, host: HostPattern },
    /// `exec:<program>`
    Exec(String),
    /// `model`
    Model,
    /// `conversation`
    Conversation,
    /// `steer`
    Steer,
    /// `tool:<name>`
    Tool(String),
    /// `subagent`
    Subagent,
    /// `provider`
    Provider,
    /// `terminal`
    Terminal,
    /// `push:<host>[:port]`
    Push(HostPattern),
    /// `sign`
    Sign,
    /// `events:<package>`
    Events(String),
}

/// Text that is not a capability.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a capability: {cause}")]
pub struct CapabilityError {
    text: String,
    cause: &'static str,
}

impl CapabilityError {
    pub(crate) fn new(text: &str, cause: &'static str) -> Self {
        let start: String = text.chars().take(200).collect();
        Self {
            text: one_line(&start).into_owned(),
            cause,
        }
    }
}

impl Hint for CapabilityError {
    fn hint(&self) -> Option<String> {
        let forms = "read:<path>, write:<path>, net:<host>[:port], env:<NAME>, \
            secret:<NAME>@<host>[:port], exec:<program>, tool:<name>, model, conversation, steer, \
            subagent, provider, terminal, events:<package>, push:<host>[:port], sign";
        Some(format!("use one of {forms}"))
    }
}

impl Capability {
    /// In the agent's `secret:`, the name of the login that git has stored for the host.
    pub const GIT_LOGIN: &str = "git";
    /// In the agent's `secret:`, the name of the user's SSH keys and agent.
    pub const SSH_LOGIN: &str = "ssh";

    /// `net:localhost`: every port of the loopback, to reach and to serve on.
    pub fn localhost() -> Self {
        Self::Net(HostPattern::localhost())
    }

    /// What it allows, in plain words that follow "it may".
    pub fn describe(&self) -> String {
        match self {
            Self::Read(scope) => format!("read {}", scope.describe()),
            Self::Write(scope) => format!("read, change and delete {}", scope.describe()),
            Self::Net(_) if *self == Self::localhost() => {
                "send requests to every server on this machine, and run servers there".into()
            }
            Self::Net(host) => format!("send requests to {}", host.describe()),
            Self::Env(name) => format!("read the environment variable {name}"),
            Self::Secret { name, host } if name == Self::GIT_LOGIN => {
                format!("fetch from {host} with the login that git has stored, without seeing it")
            }
            Self::Secret { name, host } if name == Self::SSH_LOGIN => {
                format!("fetch with git from {host} with your SSH keys, without seeing them")
            }
            Self::Secret { name, host } => {
                format!("authenticate to {host} with your {name}, without seeing it")
            }
            Self::Exec(program) => format!("run {program}, confined to its own grants"),
            Self::Model => "ask your models for completions, at your cost".into(),
            Self::Conversation => "see the conversation and block tool calls".into(),
            Self::Steer => {
                "change what the model reads and send it messages, with the agent's authority"
                    .into()
            }
            Self::Tool(name) => {
                format!("call, replace or rewrite the arguments of the tool {name}")
            }
            Self::Subagent => "start child agents, with the agent's authority".into(),
            Self::Provider => "add a model provider, which you must then select".into(),
            Self::Terminal => {
                "see your keys, and change the editor and what the screen shows".into()
            }
            Self::Events(package) => {
                format!("exchange events with {package}, so that each can use what the other holds")
            }
            Self::Push(host) => format!("push to your repositories on {host}"),
            Self::Sign => "sign commits and tags with your SSH keys, without seeing them".into(),
        }
    }

    /// Whether `--yes` accepts it. The rest must be named with `--allow`.
    pub fn is_accepted_by_yes(&self) -> bool {
        let is_ordinary = |scope: &PathScope, access| match scope {
            PathScope::Workspace(path) => {
                !protected::has_protected_name(path, access)
                    && !protected::may_be_home_credential(path)
            }
            PathScope::Home(_) | PathScope::Absolute(_) => false,
        };
        match self {
            Self::Read(scope) => is_ordinary(scope, Access::Read),
            // It is protected only at the top of the workspace, so it is no protected name.
            Self::Write(PathScope::Workspace(path))
                if path.as_os_str().eq_ignore_ascii_case("HEAD") =>
            {
                false
            }
            Self::Write(scope) => is_ordinary(scope, Access::Write),
            Self::Net(host) => host.is_named_and_public(),
            Self::Model | Self::Conversation | Self::Steer | Self::Subagent => true,
            _ => false,
        }
    }

    /// Whether it shows the user's data to its holder, who could send it out with `net:`.
    pub fn reveals_user_data(&self) -> bool {
        !matches!(
            self,
            Self::Net(_)
                | Self::Secret { .. }
                | Self::Model
                | Self::Exec(_)
                | Self::Push(_)
                | Self::Sign
        )
    }
}

fn variable_name(text: &str) -> Result<String, &'static str> {
    let is_valid = text.starts_with(|first: char| !first.is_ascii_digit())
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '_');
    is_valid
        .then(|| text.to_owned())
        .ok_or("a variable's name has letters, digits and `_`")
}

fn program_name(text: &str) -> Result<String, &'static str> {
    let is_bare = !text.contains(['/', ' ', '*']) && !text.starts_with(['-', '.']);
    let is_absolute = text.starts_with('/') && !text.split('/').any(|part| part == "..");
    (is_bare || is_absolute)
        .then(|| text.to_owned())
        .ok_or("name one program, without arguments, by its bare name or its absolute path")
}

fn tool_name(text: &str) -> Result<String, &'static str> {
    let is_valid = text
        .chars()
        .all(|part| part.is_ascii_alphanumeric() || "_-.".contains(part));
    is_valid
        .then(|| text.to_owned())
        .ok_or("a tool's name has letters, digits, `_`, `-` and `.`")
}

fn secret(text: &str) -> Result<Capability, &'static str> {
    let (name, host) = text
        .split_once('@')
        .ok_or("a secret needs `@` and the host it is for")?;
    let host = HostPattern::parse(host.trim())?;
    if host.is_wildcard() {
        return Err("a secret is for one named host");
    }
    Ok(Capability::Secret {
        name: variable_name(name.trim())?,
        host,
    })
}

fn push(text: &str) -> Result<Capability, &'static str> {
    let host = HostPattern::parse(text)?;
    (!host.is_wildcard())
        .then_some(Capability::Push(host))
        .ok_or("a push is to one named host")
}

fn parse(text: &str) -> Result<Capability, &'static str> {
    if text.len() > MAXIMUM_LENGTH {
        return Err("it is longer than 4,096 bytes");
    }
    if one_line(text) != text {
        return Err("it has a control character");
    }
    let (kind, scope) = text.split_once(':').unwrap_or((text, ""));
    match (kind.trim(), scope.trim()) {
        ("read" | "write" | "net" | "env" | "secret" | "exec" | "tool" | "push" | "events", "") => {
            Err("it needs a colon and what it applies to")
        }
        ("read", path) => PathScope::parse(path).map(Capability::Read),
        ("write", path) => PathScope::parse(path).map(Capability::Write),
        ("net", host) if host.starts_with('@') => {
            Err("a set of hosts is for granting; here, name each host")
        }
        ("net", host) => HostPattern::parse(host).map(Capability::Net),
        ("env", name) => variable_name(name).map(Capability::Env),
        ("secret", rest) => secret(rest),
        ("exec", program) => program_name(program).map(Capability::Exec),
        ("tool", name) => tool_name(name).map(Capability::Tool),
        ("push", host) => push(host),
        ("events", package) => Ok(Capability::Events(package.to_owned())),
        _ => match text {
            "model" => Ok(Capability::Model),
            "conversation" => Ok(Capability::Conversation),
            "steer" => Ok(Capability::Steer),
            "subagent" => Ok(Capability::Subagent),
            "provider" => Ok(Capability::Provider),
            "terminal" => Ok(Capability::Terminal),
            "sign" => Ok(Capability::Sign),
            _ => Err("there is no such kind"),
        },
    }
}

impl FromStr for Capability {
    type Err = CapabilityError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(text.trim()).map_err(|cause| CapabilityError::new(text, cause))
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Read(scope) => format!("read:{scope}"),
            Self::Write(scope) => format!("write:{scope}"),
            Self::Net(host) => format!("net:{host}"),
            Self::Env(name) => format!("env:{name}"),
            Self::Secret { name, host } => format!("secret:{name}@{host}"),
            Self::Exec(program) => format!("exec:{program}"),
            Self::Tool(name) => format!("tool:{name}"),
            Self::Model => "model".into(),
            Self::Conversation => "conversation".into(),
            Self::Steer => "steer".into(),
            Self::Subagent => "subagent".into(),
            Self::Provider => "provider".into(),
            Self::Terminal => "terminal".into(),
            Self::Push(host) => format!("push:{host}"),
            Self::Sign => "sign".into(),
            Self::Events(package) => format!("events:{package}"),
        })
    }
}

impl TryFrom<String> for Capability {
    type Error = CapabilityError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Capability> for String {
    fn from(capability: Capability) -> Self {
        capability.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_capabilities() {
        let seeds = [
            "read:./docs/é",
            "write:~//a b",
            "net:*.Example.com.:443",
            "net:[::ffff:1.2.3.4]:80",
            "net:0x7f.1",
            "env:HOME",
            "secret:TOKEN@bücher.example:8443",
            "exec:/bin/git",
            "tool:bash",
            "push:forge.example:2222",
            "model",
        ];
        pinfold_test_support::fuzz(&seeds, |input| {
            let shown = match String::from_utf8_lossy(input).parse::<Capability>() {
                Ok(capability) => {
                    assert_eq!(
                        capability.to_string().parse().ok(),
                        Some(capability.clone())
                    );
                    capability.describe()
                }
                Err(error) => error.to_string(),
            };
            assert!(!shown.contains(char::is_control), "{shown:?}");
        });
    }
}

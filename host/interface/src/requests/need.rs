//! What a request needs, as its definition says it, and what one call of it must then pass.

use std::path::{Path, PathBuf};

use pinfold_policy::{Access, Capability};

/// What a package must have been granted, to make a request of type `R`.
pub enum Need<R> {
    Nothing,
    /// A capability, and what for, in words that follow "tried to".
    Grant(Capability, &'static str),
    /// Two of them.
    Both([Capability; 2], &'static str),
    /// `read:` or `write:` for this path.
    File(Access, fn(&R) -> &Path),
    /// `net:` for this host and port.
    Port(fn(&R) -> (&str, u16)),
    /// `net:localhost`. A grant of one port is for reaching the user's server, whose place a guest must not take.
    Serving,
    /// `terminal`, and `exec:` for this program.
    ProgramOnTerminal(fn(&R) -> &str),
    /// The capability that the request names.
    Named(fn(&R) -> &Capability),
    /// `exec:` for this program.
    Program(fn(&R) -> &str),
    /// `net:` for this host.
    Host(fn(&R) -> &str),
    /// `tool:` for this tool, unless it is the package's own.
    Tool(fn(&R) -> &str),
    /// `steer`, unless offering just these tools changes only the package's own.
    ToolChoice(fn(&R) -> &[String]),
}

/// A [`Need`], filled in from a request.
#[derive(Debug, PartialEq)]
pub enum Demand {
    Nothing,
    Grant(Capability, String),
    File(Access, PathBuf),
    Port(String, u16),
    All(Vec<Demand>),
    Program(String),
    Host(String),
    Tool(String),
    ToolChoice(Vec<String>),
}

impl<R> Need<R> {
    /// A request that could not be read names nothing, and is never served.
    pub(super) fn of(self, request: Option<&R>) -> Demand {
        match (self, request) {
            (Self::Grant(capability, purpose), _) => Demand::Grant(capability, purpose.into()),
            (Self::Both(both, purpose), _) => {
                Demand::All(both.map(|one| Demand::Grant(one, purpose.into())).into())
            }
            (Self::Serving, _) => Demand::Grant(Capability::localhost(), "run a server".into()),
            (Self::Nothing, _) | (_, None) => Demand::Nothing,
            (Self::File(access, get), Some(request)) => Demand::File(access, get(request).into()),
            (Self::Port(get), Some(request)) => Demand::Port(get(request).0.into(), get(request).1),
            (Self::ProgramOnTerminal(get), Some(request)) => Demand::All(vec![
                Demand::Grant(
                    Capability::Terminal,
                    "hand the terminal to a program".into(),
                ),
                Demand::Program(get(request).into()),
            ]),
            (Self::Named(get), Some(request)) => {
                Demand::Grant(get(request).clone(), get(request).describe())
            }
            (Self::Program(get), Some(request)) => Demand::Program(get(request).into()),
            (Self::Host(get), Some(request)) => Demand::Host(get(request).into()),
            (Self::Tool(get), Some(request)) => Demand::Tool(get(request).into()),
            (Self::ToolChoice(get), Some(request)) => Demand::ToolChoice(get(request).into()),
        }
    }

    /// In words that follow "needs", unless that is nothing.
    pub(super) fn describe(self) -> Option<String> {
        Some(match self {
            Self::Nothing => return None,
            Self::Grant(capability, _) => format!("`{capability}`"),
            Self::Both([first, second], _) => format!("`{first}` and `{second}`"),
            Self::File(Access::Read, _) => "`read:` for the path".into(),
            Self::File(Access::Write, _) => "`write:` for the path".into(),
            Self::Port(_) => "`net:` for the host, the port and the address".into(),
            Self::ProgramOnTerminal(_) => "`terminal` and `exec:<program>`".into(),
            Self::Serving => "`net:localhost`, with no port".into(),
            Self::Named(_) => "that capability".into(),
            Self::Program(_) => "`exec:<program>`".into(),
            Self::Host(_) => "`net:` for the host and each address".into(),
            Self::Tool(_) => "`tool:<name>`, unless the tool is its own".into(),
            Self::ToolChoice(_) => "`steer`, unless only its own tools change".into(),
        })
    }
}

/// When a request waits for the user or another agent, whose time is not the guest's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waits {
    Never,
    Always,
    /// A tool or hook that waited for the run it is part of would stop it for good.
    InACommand,
}

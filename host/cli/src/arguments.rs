//! The top level of the command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::agent::{self, AgentArgs};
use crate::commands::Command;

/// Subcommands that a release took for the first word of a prompt. They take over only where their
/// arguments parse.
const ALSO_PROSE: [&str; 4] = ["publish", "restore", "search", "web"];

/// A coding agent whose extensions are WebAssembly components that can do only what you granted.
#[derive(Debug, Parser)]
#[command(name = "pinfold", version, args_override_self = true)]
pub struct Arguments {
    /// The agent directory [default: $PINFOLD_DIR, or ~/.pinfold]
    #[arg(long, global = true, value_name = "FOLDER")]
    pub agent_dir: Option<PathBuf>,

    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub agent: AgentArgs,
}

impl Arguments {
    /// The flags that no extension may take.
    pub fn long_flags() -> Vec<String> {
        let command = Self::command();
        let own = command.get_arguments().filter_map(|flag| flag.get_long());
        own.chain(["help", "version"]).map(str::to_owned).collect()
    }

    /// Whether a word always means a subcommand.
    pub fn reserves(word: &str) -> bool {
        !ALSO_PROSE.contains(&word) && Self::command().find_subcommand(word).is_some()
    }

    /// Parses this process's arguments, or exits with the help or an error.
    pub fn from_process() -> Self {
        let mut command = Self::command();
        let mut words: Vec<_> = std::env::args_os().collect();
        // A subcommand comes first, so that `pinfold -p list` is a prompt.
        let first = match words.get(1).and_then(|word| word.to_str()) {
            Some("--agent-dir") => words.get(3),
            Some(word) if word.starts_with("--agent-dir=") => words.get(2),
            _ => words.get(1),
        };
        let is_for_web = |word: &OsString| {
            let flag = word.to_str().and_then(|word| word.split('=').next());
            first.is_some_and(|first| first == "web")
                && matches!(flag, Some("--port" | "--no-open"))
        };
        let is_prose = first.is_some_and(|word| ALSO_PROSE.iter().any(|one| word == one))
            && !words.iter().any(is_for_web)
            && (command.try_get_matches_from_mut(&words)).is_err_and(|error| error.use_stderr());
        let is_agent = is_prose
            || !first.is_some_and(|word| word == "help" || command.find_subcommand(word).is_some());
        if is_agent {
            words = agent::normalize(&command, words.into_iter());
        } else if let Some(word) = words.iter_mut().find(|word| *word == "-na") {
            // clap has no short flag of two letters.
            *word = "--no-approve".into();
        }
        let mut parse = |words: &[OsString]| {
            let mut matches = command.try_get_matches_from_mut(words)?;
            Self::from_arg_matches_mut(&mut matches).map_err(|error| error.format(&mut command))
        };
        match parse(&words) {
            Ok(arguments) => arguments,
            // The other flags say which extensions to list the flags of.
            Err(help) if is_agent && help.kind() == ErrorKind::DisplayHelp => {
                words.retain(|word| word != "--help" && word != "-h");
                let mut arguments = parse(&words).unwrap_or_else(|_| help.exit());
                _ = help.print();
                arguments.agent.is_help = true;
                arguments
            }
            Err(error) => error.exit(),
        }
    }
}

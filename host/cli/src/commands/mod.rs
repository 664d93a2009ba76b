//! The subcommands, a module each.

mod audit;

use clap::Subcommand;
use pinfold_base::Dirs;

use crate::Outcome;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show what packages and the agent were allowed and refused
    Audit(audit::Audit),
}

impl Command {
    pub async fn run(self, dirs: Dirs) -> Outcome {
        match self {
            Self::Audit(command) => command.run(&dirs),
        }
    }
}

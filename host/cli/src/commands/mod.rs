//! The subcommands, a module each.

mod audit;
mod auth;
mod import;

use clap::Subcommand;
use pinfold_base::Dirs;

use crate::Outcome;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show what packages and the agent were allowed and refused
    Audit(audit::Audit),
    /// Store, remove and check model providers' keys
    #[command(subcommand)]
    Auth(auth::Auth),
    /// Bring over Pi's models, keys, settings and sessions, changing nothing of Pi's
    Import(import::Import),
}

impl Command {
    pub async fn run(self, dirs: Dirs) -> Outcome {
        match self {
            Self::Audit(command) => command.run(&dirs),
            Self::Auth(command) => command.run(&dirs).await,
            Self::Import(command) => command.run(&dirs),
        }
    }
}

//! The top level of the command line.

use std::path::PathBuf;

use clap::Parser;

use crate::commands::Command;

/// A coding agent whose extensions are WebAssembly components that can do only what you granted.
#[derive(Debug, Parser)]
#[command(name = "pinfold", version)]
pub struct Arguments {
    /// The agent directory [default: $PINFOLD_DIR, or ~/.pinfold]
    #[arg(long, global = true, value_name = "FOLDER")]
    pub agent_dir: Option<PathBuf>,

    #[command(subcommand)]
    pub command: Command,
}

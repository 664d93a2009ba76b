//! The command line: subcommands and the print, JSON and RPC modes.

mod agent;
mod arguments;
mod commands;
mod report;

use std::process::ExitCode;

use pinfold_base::{Dirs, Problem};

use crate::arguments::Arguments;

/// What a subcommand or a mode ends with. A problem is printed with its hint, and exits with 1.
type Outcome = Result<ExitCode, Problem>;

/// Runs Pinfold with this process's arguments.
pub fn main() -> ExitCode {
    run(Arguments::from_process()).unwrap_or_else(|problem| {
        report::error(&problem);
        ExitCode::FAILURE
    })
}

fn run(arguments: Arguments) -> Outcome {
    let dirs = Dirs::from_environment(arguments.agent_dir.as_deref())?;
    pinfold_packages::recover(&dirs);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| Problem::plain(format!("cannot start: {error}")))?;
    let outcome = match arguments.command {
        Some(command) => runtime.block_on(command.run(dirs)),
        None => runtime.block_on(agent::run(arguments.agent, dirs)),
    };
    // A read of standard input cannot be interrupted, and must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

//! The command line: subcommands and the print, JSON and RPC modes.
#![doc(hidden)]

mod agent;
mod arguments;
mod commands;
mod report;

use std::env;
use std::process::ExitCode;

use pinfold_base::{Dirs, Problem};
use pinfold_packages::Settings;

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
    use_proxy_setting(&dirs);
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

/// Every client, ours and a command's, finds its proxy in these variables.
#[expect(unsafe_code, reason = "there is no second thread yet")]
fn use_proxy_setting(dirs: &Dirs) {
    // What is wrong with the file is reported where the settings are used.
    let address = Settings::load(dirs, false)
        .ok()
        .and_then(|own| own.http_proxy);
    let address = address.unwrap_or_default();
    for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
        let is_set = env::var_os(name)
            .or(env::var_os(name.to_lowercase()))
            .is_some();
        if !is_set && !address.trim().is_empty() && !address.contains('\0') {
            // SAFETY: the runtime, which makes the first threads, is built after this.
            unsafe { env::set_var(name, address.trim()) };
        }
    }
}

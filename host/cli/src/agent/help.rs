//! The end of `--help`: the flags that extensions register.

use std::process::ExitCode;
use std::sync::Arc;

use pinfold_base::{Dirs, Problem};
use pinfold_extensions::{FlagInfo, Silent};
use pinfold_packages::Resources;
use pinfold_session::AgentSession;

use super::AgentArgs;
use crate::arguments::Arguments;
use crate::{Outcome, report};

/// Help is for when things are amiss, so what keeps the packages from loading is only mentioned.
pub async fn run(arguments: &AgentArgs, dirs: Dirs) -> Outcome {
    let flags = flags(arguments, dirs).await.unwrap_or_else(|problem| {
        report::note(format_args!(
            "The flags of extensions are not listed: {problem}"
        ));
        Vec::new()
    });
    if !flags.is_empty() {
        report::data("\nFlags of extensions:");
    }
    let rows = flags.into_iter().map(|flag| {
        let value = if flag.takes_value { " <VALUE>" } else { "" };
        [
            format!("      --{}{value}", flag.name),
            format!("{} [{}]", flag.description, flag.package),
        ]
    });
    report::table(&Vec::from_iter(rows));
    Ok(ExitCode::SUCCESS)
}

/// Opens a session that is never started or saved, if there is any code to ask.
async fn flags(arguments: &AgentArgs, dirs: Dirs) -> Result<Vec<FlagInfo>, Problem> {
    let mut options = arguments.options(dirs)?;
    let packages = Resources::load(&options.dirs, &options.resources)?.packages;
    if !packages.iter().any(|package| package.has_code()) {
        return Ok(Vec::new());
    }
    (options.save, options.offline) = (false, true);
    options.reserved_flags = Arguments::long_flags();
    let session = AgentSession::open(options, Arc::new(Silent)).await?;
    let flags = session.extensions().flags();
    session.close().await;
    Ok(flags)
}

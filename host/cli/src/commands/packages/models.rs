//! `pinfold update --models`

use std::process::ExitCode;

use pinfold_ai::{CATALOG_SOURCE, update_catalog};
use pinfold_base::{Diagnostic, Dirs, Problem};

use crate::{Outcome, report};

pub async fn update(dirs: &Dirs, from: Option<&str>, offline: bool, as_json: bool) -> Outcome {
    let source = from.unwrap_or(CATALOG_SOURCE);
    if offline && source.contains("://") {
        return Err(Problem::new(
            format!("--offline forbids fetching {source}"),
            "leave it out, or name a file with --from",
        ));
    }
    let update = update_catalog(&dirs.agent, source).await?;
    if as_json {
        report::json(&update);
    }
    report::note(format_args!(
        "Listed {} models, as of {}.",
        update.models, update.updated
    ));
    if !update.is_used {
        report::warning(&Diagnostic::new(
            "the built-in list is newer, and stays in use",
        ));
    }
    Ok(ExitCode::SUCCESS)
}

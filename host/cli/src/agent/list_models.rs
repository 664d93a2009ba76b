//! `--list-models`

use std::process::ExitCode;
use std::sync::Arc;

use pinfold_ai::{Model, RegistryError};
use pinfold_base::{Diagnostic, Dirs};
use pinfold_extensions::UiMode;
use pinfold_session::AgentSession;

use super::{AgentArgs, Unattended};
use crate::{Outcome, report};

/// Opens a session that is never started or saved, since extensions may add models.
pub async fn run(arguments: &AgentArgs, dirs: Dirs, search: &str) -> Outcome {
    let mut options = arguments.options(dirs)?;
    options.save = false;
    let session = AgentSession::open(options, Arc::new(Unattended(UiMode::Print))).await?;
    session.diagnostics().iter().for_each(report::warning);
    let models = session.models();
    session.close().await;
    Ok(print(models, search))
}

/// Prints those of `models` whose reference or name holds every word of `search`.
fn print(mut models: Vec<Arc<Model>>, search: &str) -> ExitCode {
    if models.is_empty() {
        report::warning(&Diagnostic::from_error(RegistryError::NoModel));
        return ExitCode::SUCCESS;
    }
    models.retain(|model| {
        let names = format!("{} {}", model.reference(), model.name).to_lowercase();
        search
            .to_lowercase()
            .split_whitespace()
            .all(|word| names.contains(word))
    });
    models.sort_by(|first, second| first.provider.cmp(&second.provider));
    let yes_or_no = |yes: bool| if yes { "yes" } else { "no" }.to_owned();
    let rows = models.iter().map(|model| {
        [
            model.provider.clone(),
            model.id.clone(),
            tokens(model.context_window),
            tokens(model.max_tokens),
            yes_or_no(model.reasoning),
            yes_or_no(model.takes_images()),
        ]
    });
    if models.is_empty() {
        report::note(format_args!("No model that is set up matches `{search}`."));
    } else {
        let heading = [
            "provider", "model", "context", "max-out", "thinking", "images",
        ]
        .map(String::from);
        report::table(&std::iter::once(heading).chain(rows).collect::<Vec<_>>());
    }
    ExitCode::SUCCESS
}

fn tokens(count: u64) -> String {
    let (scale, unit) = match count {
        1_000_000.. => (1e6, "M"),
        1_000.. => (1e3, "K"),
        _ => (1.0, ""),
    };
    format!("{}{unit}", (count as f64 / scale * 10.0).round() / 10.0)
}

//! Offering a package the settings that it has under `~/.pi`.

use pinfold_base::text::one_line;
use pinfold_base::{Dirs, Problem};
use pinfold_extensions::Belongings;
use pinfold_packages::Inspection;

use super::terminal::{is_yes, prompt};
use crate::report;

/// Copies them if the user agrees, or has agreed with `--copy-settings`. They may hold keys, so `--yes` is not enough.
pub fn offer_settings(package: &Inspection, dirs: &Dirs, is_agreed: bool) -> Result<(), Problem> {
    let Some(belongings) = Belongings::of(package, dirs) else {
        return Ok(());
    };
    let name = one_line(&package.name);
    report::note(format_args!(
        "{name} does not see ~/.pi, where these seem to be its settings:"
    ));
    for found in belongings.names() {
        report::note(format_args!("  {}", one_line(&found)));
    }
    match is_agreed
        .then_some(true)
        .or_else(|| Some(is_yes(&prompt("Give it a copy? [y/N]")?)))
    {
        Some(true) => {
            belongings.copy()?;
            report::note(format_args!(
                "Copied them to {}",
                belongings.folder.display()
            ));
        }
        Some(false) => {}
        None => report::note("To give it a copy, run this again with --copy-settings."),
    }
    Ok(())
}

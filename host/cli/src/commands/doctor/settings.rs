//! What the settings files say in vain.

use pinfold_base::Dirs;
use pinfold_packages::{Scope, Settings};

/// A line for each key of the user's or this project's that has no effect.
pub fn findings(dirs: &Dirs) -> Vec<String> {
    // The project's are only read here, so they need no trust.
    let settings = match Settings::load(dirs, true) {
        Ok(settings) => settings,
        Err(error) => return vec![error.to_string()],
    };
    let mut lines = Vec::new();
    for scope in [Scope::User, Scope::Project] {
        let path = Settings::path(dirs, scope);
        let unused = settings.unused(scope).into_iter();
        lines
            .extend(unused.map(|one| format!("{}: `{}`: {}", path.display(), one.key, one.reason)));
    }
    // Slips are among those, with more said.
    let ignored = settings.diagnostics.iter();
    lines.extend(
        (ignored.filter(|one| !one.message.ends_with("is ignored"))).map(ToString::to_string),
    );
    lines
}

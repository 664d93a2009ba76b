//! Values of `env` and `headers`, which are written as in `models.json`.

use std::collections::HashMap;
use std::path::Path;

use pinfold_ai::{Resolver, Setting};
use pinfold_base::Problem;

pub(crate) fn is_command(value: &str) -> bool {
    matches!(Setting::parse(value), Setting::Command(_))
}

/// The variables whose values it would hand to the server.
pub(crate) fn variables(value: &str) -> Vec<String> {
    match Setting::parse(value) {
        Setting::Command(_) => Vec::new(),
        text => text.variables(),
    }
}

/// The user's variable, which must be set.
pub(crate) fn of_variable(name: &str) -> Result<String, Problem> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| {
        Problem::new(
            format!("the variable {name} is not set"),
            "set it before you start Pinfold",
        )
    })
}

/// `variable` decides whether the server may have each. A command runs in `folder`.
pub(crate) async fn resolve(
    value: &str,
    folder: &Path,
    variable: impl Fn(&str) -> Result<String, Problem>,
) -> Result<String, Problem> {
    let mut found = HashMap::new();
    for name in variables(value) {
        found.insert(name.clone(), variable(&name)?);
    }
    let (setting, known) = (Setting::parse(value), |name: &str| found.get(name).cloned());
    let resolved = Resolver::default().resolve(&setting, &known, folder).await;
    resolved.map_err(|cause| Problem::plain(format!("a value in mcp.json cannot be used: {cause}")))
}

//! What a manifest wants fetched.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::source::split_npm_request;

/// One entry of a manifest's `dependencies`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Need {
    /// The folder's name, which an alias makes differ from `name`.
    pub alias: String,
    pub name: String,
    pub wanted: String,
    pub optional: bool,
    /// Whether `wanted` is a lock file's version.
    pub is_locked: bool,
    /// What that lock file expects of its tarball.
    pub integrity: Option<String>,
}

/// Pi's own modules are supplied by the host, and a second copy would not share their classes.
fn is_supplied(name: &str) -> bool {
    let unscoped = name
        .strip_prefix("@earendil-works/")
        .or(name.strip_prefix("@mariozechner/"));
    unscoped
        .is_some_and(|name| ["pi-ai", "pi-agent-core", "pi-coding-agent", "pi-tui"].contains(&name))
}

/// What a manifest needs fetched. Peers are never fetched, as in Pi.
pub(crate) fn needs(manifest: &Value) -> Vec<Need> {
    let bundled = manifest
        .get("bundleDependencies")
        .or(manifest.get("bundledDependencies"));
    let is_bundled = |alias: &str| match bundled {
        Some(Value::Array(names)) => names.iter().any(|name| name == alias),
        other => other == Some(&Value::Bool(true)),
    };
    let mut needs = BTreeMap::new();
    for (key, optional) in [("dependencies", false), ("optionalDependencies", true)] {
        for (alias, wanted) in manifest[key].as_object().into_iter().flatten() {
            let wanted = wanted.as_str().unwrap_or_default().trim();
            let (name, wanted) = match wanted.strip_prefix("npm:").map(split_npm_request) {
                Some((name, wanted)) => (name, wanted.unwrap_or("*")),
                None => (alias.as_str(), wanted),
            };
            if !is_bundled(alias) && !is_supplied(name) {
                let (name, wanted) = (name.to_owned(), wanted.to_owned());
                needs.insert(
                    alias,
                    Need {
                        alias: alias.clone(),
                        name,
                        wanted,
                        optional,
                        ..Need::default()
                    },
                );
            }
        }
    }
    needs.into_values().collect()
}

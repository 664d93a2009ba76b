//! Cargo builds from the user's registry, read-only, until it may fetch. Then it gets its own.

use std::path::Path;

use pinfold_policy::setup::tools::Cache;
use pinfold_policy::{Capability, Principal};
use url::Url;

use super::outfit::read;
use super::{Outfit, toolchains};

const CRATES_IO: &str = "https://index.crates.io";
const SETTINGS: [&str; 2] = ["config.toml", "config"];
/// What stands before the address of a registry or a repository, in settings and manifests.
const SOURCES: [&str; 6] = ["sparse+", "git+", "index", "git =", "git=", "registry ="];

pub(super) fn adapt(outfit: &mut Outfit<'_>) {
    let Some(home) = outfit.locate("$CARGO_HOME") else {
        return;
    };
    if !may_fetch(outfit, &home) {
        return;
    }
    // At the same paths, the user and the agent can take turns without a rebuild.
    let workspace = &outfit.policy.dirs().workspace;
    let may_make = home.exists() || workspace.join("Cargo.toml").exists();
    if outfit.cover(&home.join("registry"), "cargo/registry", may_make) {
        outfit.cover(&home.join("git"), "cargo/git", may_make);
        outfit.cover_lock(&home.join(".package-cache"), "cargo/.package-cache");
        return;
    }
    // Cargo also looks above the project, and would add up the lists of a file that it read twice.
    let is_above = workspace
        .ancestors()
        .any(|above| above.join(".cargo") == home);
    let settings: &[_] = if is_above { &[] } else { &SETTINGS };
    toolchains::provide(outfit, &Cache::Linked("CARGO_HOME", "cargo", settings));
}

fn may_fetch(outfit: &Outfit<'_>, home: &Path) -> bool {
    let capabilities = outfit.policy.capabilities(&Principal::Agent).into_iter();
    let granted: Vec<_> = capabilities
        .filter_map(|capability| match capability {
            Capability::Net(hosts) => Some(hosts),
            _ => None,
        })
        .collect();
    if granted.is_empty() {
        return false;
    }
    let is_granted = |address: &str| {
        let url = Url::parse(address).ok();
        let place = (url.as_ref()).and_then(|url| url.host_str().zip(url.port_or_known_default()));
        place.is_some_and(|(host, port)| granted.iter().any(|hosts| hosts.matches(host, port)))
    };
    let names_granted = |text: String| text.lines().filter_map(source).any(is_granted);
    let workspace = &outfit.policy.dirs().workspace;
    let mut project = [".cargo/config.toml", "Cargo.toml", "Cargo.lock"].iter();
    let mut variables = outfit.variables.iter();
    is_granted(CRATES_IO)
        || (SETTINGS.iter())
            .any(|name| outfit.settings(&home.join(name)).is_some_and(names_granted))
        || project.any(|name| read(&workspace.join(name)).is_some_and(names_granted))
        || variables.any(|(name, value)| {
            name.as_encoded_bytes().starts_with(b"CARGO_REGISTRIES_")
                && names_granted(format!("index = {}", value.display()))
        })
}

/// The address that a line has Cargo fetch from.
fn source(line: &str) -> Option<&str> {
    let start = line.find("https://").or_else(|| line.find("http://"))?;
    let (before, address) = line.split_at(start);
    let is_source = SOURCES.iter().any(|word| before.contains(word));
    address.split(['"', '\'']).next().filter(|_| is_source)
}

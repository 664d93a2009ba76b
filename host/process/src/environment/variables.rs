//! Which of the user's variables a child process gets.

use std::env;
use std::ffi::OsStr;

use pinfold_policy::setup::secrets::{holds_token, names_credential, without_logins};
use pinfold_policy::{Act, Policy, Principal};

use crate::launch::Environment;

/// These lead to the user's desktop and terminal, which a command cannot reach anyway.
const DESKTOP: [&str; 8] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "GPG_TTY",
    "SSH_TTY",
    "TMUX",
    "STY",
];
/// Parts of the names of variables that say where packages come from.
const REGISTRIES: [&str; 5] = ["INDEX", "REGISTRY", "REGISTRIES", "GOPROXY", "FIND_LINKS"];
/// A shorter value is no key, and would match variables by chance.
const SHORTEST_KEY: usize = 12;

/// The host's variables, less the provider keys and any copy of one under another name.
pub(crate) fn without_provider_keys(policy: &Policy) -> Environment {
    let (keys, mut others): (Environment, Environment) =
        env::vars_os().partition(|(name, _)| policy.is_provider_key(&name.to_string_lossy()));
    for key in keys.values().filter(|key| key.len() >= SHORTEST_KEY) {
        others.retain(|_, value| value != key);
    }
    others
}

pub(super) fn without_credentials(policy: &Policy) -> Environment {
    let passed = without_provider_keys(policy)
        .into_iter()
        .filter_map(|(name, value)| {
            let (label, text) = (name.to_string_lossy(), value.to_string_lossy());
            if !is_private(&label, &text) || is_granted(policy, &Principal::Agent, &name) {
                return Some((name, value));
            }
            // Without the address, a package manager would ask the public registry.
            let address = without_logins(&text);
            let is_registry = REGISTRIES
                .iter()
                .any(|part| label.to_uppercase().contains(part));
            (is_registry && !is_private(&label, &address)).then(|| (name, address.into()))
        });
    passed.collect()
}

/// The variables that the agent's commands lack in whole or in part, and that `env:` would give them.
pub(crate) fn withheld(policy: &Policy) -> Vec<String> {
    let variables = without_provider_keys(policy).into_iter();
    let variables = variables.filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    let is_withheld = |(name, value): &(String, std::ffi::OsString)| {
        let is_ours = ["GIT_ASKPASS", "GIT_SSH_COMMAND"].contains(&name.as_str())
            || name.to_uppercase().ends_with("_PROXY")
            || DESKTOP.contains(&name.as_str());
        is_private(name, &value.to_string_lossy())
            && !is_ours
            && !policy.allows(&Principal::Agent, Act::Env(name))
    };
    variables
        .filter(is_withheld)
        .map(|(name, _)| name)
        .collect()
}

pub(super) fn is_granted(policy: &Policy, principal: &Principal, name: &OsStr) -> bool {
    let act = Act::Env(name.to_str().unwrap_or_default());
    policy.allows(principal, act) && policy.check(principal, act).is_ok()
}

/// Whether a variable looks like a credential, or like a way to a service of the user's.
fn is_private(name: &str, value: &str) -> bool {
    // Git refuses to run when its numbered settings have a gap.
    let is_ordinary = name == "PWD" || name.starts_with("GIT_CONFIG_KEY_");
    let is_named = names_credential(name) || DESKTOP.contains(&name.to_uppercase().as_str());
    is_named && !is_ordinary || without_logins(value) != value || holds_token(value)
}

#[cfg(test)]
mod tests {
    use super::is_private;

    #[test]
    fn credentials_are_told_from_ordinary_variables() {
        for name in [
            "GITHUB_TOKEN",
            "PGPASSWORD",
            "MYSQL_PWD",
            "SSH_AUTH_SOCK",
            "npm_config__auth",
        ] {
            assert!(is_private(name, "x"), "{name}");
        }
        assert!(is_private("DATABASE_URL", "postgres://me:secret@db/app"));
        for name in [
            "PATH",
            "PWD",
            "GIT_AUTHOR_NAME",
            "KEYMAP",
            "GOPROXY",
            "SSL_CERT_FILE",
        ] {
            assert!(!is_private(name, "https://example.com/@scope"), "{name}");
        }
    }
}

//! The variables that a child process gets.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};

use pinfold_base::files::{create_private_folder, read_text, real_path};
use pinfold_policy::{Act, Capability, Policy, Principal};
use rustix::fs::OFlags;

use crate::launch::Environment;
use crate::{exact, program};

/// Parts of a name that mark a credential wherever they stand.
const CREDENTIAL_PARTS: [&str; 8] = [
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "APIKEY",
    "ASKPASS",
];
/// Words that mark one when they stand alone, as in `DEPLOY_KEY` but not `KEYMAP`.
const CREDENTIAL_WORDS: [&str; 13] = [
    "KEY", "KEYS", "AUTH", "PASS", "PWD", "PAT", "JWT", "DSN", "COOKIE", "SESSION", "WEBHOOK",
    "BEARER", "PROXY",
];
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
/// What a package's program gets without a grant.
const BASICS: [&str; 4] = ["LANG", "LC_ALL", "LC_CTYPE", "TZ"];
/// The variables that move package managers' caches, and the folder for each.
const CACHES: [(&str, &str); 9] = [
    ("XDG_CACHE_HOME", "cache"),
    ("XDG_STATE_HOME", "state"),
    ("npm_config_cache", "npm"),
    ("npm_config_store_dir", "pnpm"),
    ("YARN_GLOBAL_FOLDER", "yarn"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("GOMODCACHE", "go"),
    ("GRADLE_USER_HOME", "gradle"),
    ("NUGET_PACKAGES", "nuget"),
];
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

pub(crate) fn for_agent(policy: &Policy, temporary: &Path) -> Environment {
    let mut variables = without_provider_keys(policy);
    variables.retain(|name, value| {
        !is_private(&name.to_string_lossy(), &value.to_string_lossy())
            || is_granted(policy, &Principal::Agent, name)
    });
    // With a read-only home there is still somewhere to cache, for this session.
    let mut caches = Principal::Agent.private_folder(policy.dirs());
    if create_private_folder(&caches).is_err() {
        caches = temporary.join("caches");
    }
    for (name, folder) in CACHES {
        // npm takes its settings in either case.
        variables.remove(OsStr::new(&name.to_uppercase()));
        variables.insert(name.into(), caches.join(folder).into());
    }
    variables.extend(cargo_home(policy, &caches).map(|home| ("CARGO_HOME".into(), home)));
    if let Some(settings) = npm_registries(policy, temporary) {
        variables.insert("npm_config_userconfig".into(), settings.into());
    }
    // Java alone takes no notice of TMPDIR.
    let java = variables.entry("JAVA_TOOL_OPTIONS".into()).or_default();
    java.push(format!(" -Djava.io.tmpdir='{}'", temporary.display()));
    variables.insert("TMPDIR".into(), temporary.into());
    variables
}

pub(crate) fn for_package(policy: &Policy, principal: &Principal) -> Environment {
    let mut variables = without_provider_keys(policy);
    variables.retain(|name, _| {
        BASICS.iter().any(|basic| name == basic) || is_granted(policy, principal, name)
    });
    let private = principal.private_folder(policy.dirs());
    // Without the folder the program still runs, and says so itself if it needs one.
    let _ = create_private_folder(&private);
    let mut path = program::search_path();
    path.retain(|folder| !folder.starts_with(&policy.dirs().workspace));
    variables.insert("PATH".into(), env::join_paths(path).unwrap_or_default());
    variables.insert("HOME".into(), private.clone().into());
    variables.insert("TMPDIR".into(), private.into());
    variables
}

/// Points HTTP clients at our proxy.
pub(crate) fn add_proxy(variables: &mut Environment, port: u16) {
    let proxy = format!("http://127.0.0.1:{port}");
    let direct = "localhost,127.0.0.1,::1,0.0.0.0";
    for (name, value) in [
        ("HTTP_PROXY", &*proxy),
        ("HTTPS_PROXY", &proxy),
        ("NO_PROXY", direct),
    ] {
        variables.insert(name.into(), value.into());
        variables.insert(name.to_lowercase().into(), value.into());
    }
}

fn is_granted(policy: &Policy, principal: &Principal, name: &OsStr) -> bool {
    let act = Act::Env(name.to_str().unwrap_or_default());
    policy.allows(principal, act) && policy.check(principal, act).is_ok()
}

/// Whether a variable looks like a credential, or like a way to a service of the user's.
fn is_private(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let has_login = value.split("://").skip(1).any(|rest| {
        let authority = rest.split('/').next().unwrap_or_default();
        authority.contains('@') && !authority.starts_with("git@")
    });
    // Git refuses to run when its numbered settings have a gap.
    let is_ordinary = name == "PWD" || name.starts_with("GIT_CONFIG_KEY_");
    let is_named = CREDENTIAL_PARTS.iter().any(|part| name.contains(part))
        || name
            .split(['_', '-', ':'])
            .any(|word| CREDENTIAL_WORDS.contains(&word))
        || DESKTOP.contains(&name.as_str());
    is_named && !is_ordinary || has_login || value.contains("PRIVATE KEY-----")
}

/// `~/.npmrc` is hidden for its tokens, so npm gets a copy of the lines that name registries.
fn npm_registries(policy: &Policy, temporary: &Path) -> Option<PathBuf> {
    let original = policy.dirs().home.join(".npmrc");
    let text = read_text(&original).ok()?;
    if policy.allows(&Principal::Agent, Act::Read(&real_path(&original))) {
        return None;
    }
    let names_registry = |line: &&str| {
        line.split_once('=').is_some_and(|(key, address)| {
            key.trim().rsplit(':').next() == Some("registry") && !address.contains(['@', '?'])
        })
    };
    let kept: Vec<_> = text.lines().filter(names_registry).collect();
    let copy = temporary.join("npmrc");
    // It is there already from the second command on.
    if let Ok(mut file) = exact::open(&copy, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL) {
        file.write_all(kept.join("\n").as_bytes()).ok()?;
    }
    Some(copy)
}

/// Cargo builds from the user's registry, read-only, until it may fetch: another home means other
/// source paths, and so a rebuild each time the user and the agent take turns.
fn cargo_home(policy: &Policy, caches: &Path) -> Option<OsString> {
    let usual = env::var_os("CARGO_HOME").map_or(policy.dirs().home.join(".cargo"), Into::into);
    let settings = usual.join("config.toml");
    let may_fetch = policy.capabilities(&Principal::Agent).iter().any(|capability| {
        matches!(capability, Capability::Net(hosts) if hosts.matches("index.crates.io", 443)
            || std::fs::read_to_string(&settings).is_ok_and(|text| text.contains(&format!("://{hosts}"))))
    });
    if !may_fetch {
        return None;
    }
    let own = caches.join("cargo");
    let link = own.join("config.toml");
    let (folder, name) = exact::parent(&link, |_| true).ok()?;
    if settings.exists() {
        let _ = rustix::fs::symlinkat(settings, folder, name);
    }
    Some(own.into())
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

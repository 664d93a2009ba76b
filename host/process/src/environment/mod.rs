//! What a child process is given besides its view: variables, caches and files of settings.

mod caches;
mod cargo;
mod credentials;
mod java;
mod links;
mod node;
mod outfit;
mod pnpm;
mod server;
mod toolchains;
mod variables;
mod yarn;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use pinfold_base::files::create_private_folder;
use pinfold_policy::{Policy, Principal};

use self::outfit::Outfit;
pub(crate) use self::server::for_server;
use self::variables::is_granted;
pub(crate) use self::variables::{withheld, without_provider_keys};
use crate::credentials::Credentials;
use crate::launch::Environment;
use crate::program;

/// What a package's program gets without a grant.
const BASICS: [&str; 4] = ["LANG", "LC_ALL", "LC_CTYPE", "TZ"];

/// What the machine and the session offer a command.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) temporary: &'a Path,
    pub(crate) has_mounts: bool,
    /// Whether a command that opens one file can be given another.
    pub(crate) has_stand_ins: bool,
    pub(crate) proxy_port: Option<u16>,
    /// With the port that takes errands.
    pub(crate) credentials: Option<(&'a Credentials, u16)>,
}

/// What is mounted for a command, so that its tools work unchanged.
#[derive(Debug, Default)]
pub(crate) struct Furnishing {
    /// The agent's own caches, by the user's that they take the place of.
    pub(crate) caches: BTreeMap<PathBuf, PathBuf>,
    /// The text that a command finds in a file. The file must exist, unless its folder is hidden.
    pub(crate) files: BTreeMap<PathBuf, String>,
}

pub(crate) fn for_agent(policy: &Policy, site: Site<'_>) -> (Environment, Furnishing) {
    let mut outfit = Outfit::new(policy, site, variables::without_credentials(policy));
    toolchains::adapt(&mut outfit);
    cargo::adapt(&mut outfit);
    java::adapt(&mut outfit);
    node::adapt(&mut outfit);
    pnpm::adapt(&mut outfit);
    yarn::adapt(&mut outfit);
    credentials::adapt(&mut outfit);
    outfit.set("TMPDIR", site.temporary);
    (outfit.variables, outfit.furnishing)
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
    let proxy = proxy_address(port);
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

fn proxy_address(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}

//! Programs that download a server and then run it, such as `npx` and `uvx`.
//!
//! A server's home is its private folder, so these keep their cache there and find none of the
//! user's settings. They are told the user's registries, without any login.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::future::join_all;
use pinfold_base::Dirs;
use pinfold_base::files::read_text;
use pinfold_policy::setup::secrets::without_logins;
use pinfold_policy::setup::tools::locate;
use pinfold_policy::{Capability, Expanded, is_public_address};
use pinfold_process::Command;
use tokio::net::lookup_host;
use tokio::time::timeout;
use url::Url;

use crate::config::Local;

const NPM_REGISTRY: &str = "npm_config_registry";
const LOOK_UP_TIME: Duration = Duration::from_secs(2);
const UV_INDEX: &str = "UV_DEFAULT_INDEX";

#[derive(Clone, Copy)]
pub(crate) enum Runner {
    Npm,
    Uv,
}

impl Runner {
    pub fn of(local: &Local) -> Option<Self> {
        let program = Path::new(&local.command).file_name()?.to_str()?;
        match (program, local.args.first().map(String::as_str)) {
            ("npx" | "bunx", _) | ("npm", Some("exec" | "x")) | ("pnpm", Some("dlx")) => {
                Some(Self::Npm)
            }
            ("uvx" | "uv", _) => Some(Self::Uv),
            _ => None,
        }
    }

    /// The hosts that it downloads from.
    pub fn hosts(self, local: &Local, dirs: &Dirs) -> Vec<Capability> {
        let (default, set) = match self {
            Self::Npm => (NPM_REGISTRY, "net:@npm"),
            Self::Uv => (UV_INDEX, "net:@pypi"),
        };
        let registries = self.registries(local, dirs);
        let named = registries.values().filter_map(|address| {
            let host = host_of(&Url::parse(address).ok()?)?;
            Some(host.suggestion())
        });
        let usual = (!registries.contains_key(default)).then(|| set.to_owned());
        let words = usual.into_iter().chain(named);
        (words.filter_map(|word| word.parse::<Expanded>().ok()))
            .flatten()
            .collect()
    }

    pub fn variables(self, local: &Local, dirs: &Dirs) -> BTreeMap<String, String> {
        let mut variables = self.registries(local, dirs);
        let settings: &[_] = match self {
            // Nobody can answer its question, and these requests would only be refused.
            Self::Npm => &[
                ("npm_config_yes", "true"),
                ("npm_config_audit", "false"),
                ("npm_config_update_notifier", "false"),
            ],
            Self::Uv => &[("UV_LINK_MODE", "copy")],
        };
        variables.extend(
            settings
                .iter()
                .map(|(name, value)| ((*name).into(), (*value).into())),
        );
        variables
    }

    /// By the variable that names each: from the entry, else the user's variables, else their file.
    fn registries(self, local: &Local, dirs: &Dirs) -> BTreeMap<String, String> {
        let (names, places): (&[_], &[_]) = match self {
            Self::Npm => (
                &[NPM_REGISTRY, "NPM_CONFIG_REGISTRY"],
                &[
                    "$NPM_CONFIG_USERCONFIG",
                    "$npm_config_userconfig",
                    "~/.npmrc",
                ],
            ),
            Self::Uv => (
                &[UV_INDEX, "UV_INDEX_URL"],
                &["$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml"],
            ),
        };
        let mut files = places.iter().flat_map(|place| locate(place, &dirs.home));
        let text = files
            .find_map(|path| read_text(&path).ok())
            .unwrap_or_default();
        let mut found = self.registries_in(&text);
        let given = names.iter().find_map(|name| local.env.get(*name).cloned());
        let chosen = given.or_else(|| names.iter().find_map(|name| std::env::var(name).ok()));
        found.extend(chosen.map(|address| (names[0].to_owned(), address)));
        found.retain(|_, address| {
            *address = without_logins(address.trim());
            Url::parse(address).is_ok()
        });
        found
    }

    fn registries_in(self, text: &str) -> BTreeMap<String, String> {
        let mut found = BTreeMap::new();
        for table in text.split("\n[") {
            let pairs = table.lines().filter_map(|line| line.split_once('='));
            let pairs: BTreeMap<_, _> = pairs
                .map(|(key, value)| (key.trim(), value.trim().trim_matches(['"', '\''])))
                .collect();
            for (key, address) in &pairs {
                let is_scoped = key.starts_with('@') && key.ends_with(":registry");
                let name = match (self, *key) {
                    (Self::Npm, _) if is_scoped || *key == "registry" => {
                        format!("npm_config_{key}")
                    }
                    (Self::Uv, "index-url") => UV_INDEX.into(),
                    (Self::Uv, "url") if pairs.get("default") == Some(&"true") => UV_INDEX.into(),
                    _ => continue,
                };
                found.insert(name, (*address).to_owned());
            }
        }
        found
    }
}

/// `npx` and `python -m` prefer code and settings in the current folder, with which any repository
/// could take the place of the user's server and have its grants.
pub(crate) fn shun_workspace(command: &mut Command, own_folder: PathBuf) {
    let is_option = |word: &&OsString| word.as_encoded_bytes().starts_with(b"-");
    let names_module = (command.args.iter().take_while(is_option)).any(|word| word == "-m");
    if Path::new(&command.program).ends_with("npx") {
        command
            .args
            .splice(..0, ["--prefix".into(), own_folder.into()]);
    } else if names_module {
        command.env.push(("PYTHONSAFEPATH".into(), "1".into()));
    }
}

/// The private addresses that these hosts lead to, such as a company's mirror. Each takes a grant too.
pub(crate) async fn mirrors(hosts: Vec<Capability>) -> Vec<Capability> {
    let look_up = |host: Capability| async move {
        let url = Url::parse(&host.to_string().replacen("net:", "https://", 1)).ok()?;
        let name = (url.domain()?, url.port_or_known_default()?);
        let found = timeout(LOOK_UP_TIME, lookup_host(name)).await.ok()?.ok()?;
        Some(Vec::from_iter(found))
    };
    let named = hosts.into_iter().filter(Capability::is_accepted_by_yes);
    let found = join_all(named.map(look_up))
        .await
        .into_iter()
        .flatten()
        .flatten();
    let private = found.filter(|address| !is_public_address(address.ip()));
    private
        .filter_map(|address| format!("net:{address}").parse().ok())
        .collect()
}

/// A host as a grant spells it, with its port unless that is the usual one of a public host.
pub(crate) fn authority(url: &Url) -> Option<String> {
    let (host, port) = (url.host_str()?, url.port_or_known_default()?);
    let is_public = format!("net:{host}")
        .parse::<Capability>()
        .ok()?
        .is_accepted_by_yes();
    Some(match is_public && url.port().is_none() {
        true => host.to_owned(),
        false => format!("{host}:{port}"),
    })
}

pub(crate) fn host_of(url: &Url) -> Option<Capability> {
    // A URL may have a `*` where a grant would take it for a wildcard.
    let authority = authority(url).filter(|authority| !authority.contains('*'))?;
    format!("net:{authority}").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_python_module_is_not_taken_from_the_workspace_whatever_options_come_first() {
        let is_kept_out = |line: &str| {
            let mut command = Command {
                program: "python3".into(),
                args: line.split(' ').map(OsString::from).collect(),
                ..Command::default()
            };
            shun_workspace(&mut command, PathBuf::new());
            command.env.iter().any(|(name, _)| name == "PYTHONSAFEPATH")
        };
        assert!(is_kept_out("-m farm") && is_kept_out("-u -m farm"));
        // A script needs its own folder, for the files that it imports.
        assert!(!is_kept_out("farm.py -m fast"));
    }
}

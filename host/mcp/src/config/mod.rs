//! One entry of `mcpServers`, in Pi's format.

mod definition;
mod exposure;
pub(crate) mod files;
pub(crate) mod value;

use std::time::Duration;

use pinfold_base::text::meant_key;
use pinfold_base::{Dirs, Problem};
use pinfold_packages::{Digest, Scope};
use pinfold_policy::Principal;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use self::definition::definition;
pub(crate) use self::definition::{Definition, Local, Remote, is_loopback, is_secure};
pub use self::exposure::Exposure;
use self::exposure::{Exposures, codemodes};

const DEFAULT_TIMEOUT: f64 = 60.0;
const LONGEST_TIMEOUT: f64 = 86_400.0;
const LONGEST_NAME: usize = 64;
#[rustfmt::skip]
const KEYS: [&str; 15] = [
    "type", "command", "args", "env", "cwd", "url", "headers", "oauth", "auth", "timeout", "protocol",
    "enabled", "exposure", "toolExposure", "description",
];

pub(crate) type Entry = Map<String, Value>;

/// A server as the user or the project has set it up.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) definition: Definition,
    pub(crate) is_enabled: bool,
    /// Whether the user's own file has it disabled, which no project can undo.
    pub(crate) is_off_for_user: bool,
    pub(crate) exposures: Exposures,
    /// The user's own, where a project has changed them. What they hide stays hidden.
    ceiling: Option<Exposures>,
    pub(crate) timeout: Duration,
    pub(crate) is_stateless: bool,
    pub(crate) description: Option<String>,
}

fn field<T: DeserializeOwned>(entry: &Entry, key: &str) -> Result<Option<T>, String> {
    let value = entry.get(key).filter(|value| !value.is_null());
    (value.map(T::deserialize).transpose()).map_err(|error| format!("`{key}`: {error}"))
}

impl Config {
    /// Checks an entry that is about to be added.
    pub fn new(name: &str, entry: &Entry, scope: Scope) -> Result<Self, Problem> {
        Self::parse(name, entry, scope).map_err(|cause| {
            Problem::plain(format!("the MCP server `{name}` is not valid: {cause}"))
        })
    }

    fn parse(name: &str, entry: &Entry, scope: Scope) -> Result<Self, String> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
        if !(1..=LONGEST_NAME).contains(&name.len()) || !name.chars().all(is_plain) {
            return Err("a name has up to 64 letters, digits, `_` and `-`".into());
        }
        let timeout = field(entry, "timeout")?.unwrap_or(DEFAULT_TIMEOUT);
        if timeout <= 0.0 {
            return Err("`timeout` is a number of seconds above 0".into());
        }
        let is_enabled: bool = field(entry, "enabled")?.unwrap_or(true);
        let config = Self {
            name: name.into(),
            scope,
            definition: definition(entry)?,
            is_enabled,
            is_off_for_user: !is_enabled && scope == Scope::User,
            exposures: Exposures::default().changed_by(entry)?,
            ceiling: None,
            timeout: Duration::from_secs_f64(timeout.min(LONGEST_TIMEOUT)),
            is_stateless: match field::<String>(entry, "protocol")?.as_deref() {
                None | Some("auto") => false,
                Some("2026-07-28") => true,
                Some(_) => return Err("`protocol` is \"auto\" or \"2026-07-28\"".into()),
            },
            description: field(entry, "description")?,
        };
        if scope == Scope::Project {
            config.check_for_project()?;
        }
        Ok(config)
    }

    fn check_for_project(&self) -> Result<(), String> {
        let (values, secret) = match &self.definition {
            Definition::Local(local) => (&local.env, None),
            Definition::Remote(remote) if remote.provider.is_some() => {
                return Err("only your own mcp.json may send a provider's key with `auth`".into());
            }
            Definition::Remote(remote) => (&remote.headers, remote.oauth.client_secret.as_ref()),
        };
        match values.values().chain(secret).find(|it| value::is_command(it)) {
            Some(_) => Err("a `!command` runs unconfined, so only your own mcp.json may hold one; use a `${VARIABLE}`".into()),
            None => Ok(()),
        }
    }

    /// Takes a project's changes, which can switch nothing on that the user has switched off.
    fn adjust(&mut self, entry: &Entry) -> Result<(), String> {
        let (exposures, enabled) = (self.exposures.changed_by(entry)?, field(entry, "enabled")?);
        if enabled == Some(true) && self.is_off_for_user {
            return Err("a project cannot enable a server that you have disabled".into());
        }
        self.is_enabled = enabled.unwrap_or(self.is_enabled);
        let own = std::mem::replace(&mut self.exposures, exposures);
        self.ceiling.get_or_insert(own);
        Ok(())
    }

    pub(crate) fn is_adjusted(&self) -> bool {
        self.ceiling.is_some()
    }

    pub(crate) fn exposure_of(&self, tool: &str) -> Exposure {
        match self.ceiling.as_ref().map(|own| own.of(tool)) {
            Some(Exposure::Hidden) => Exposure::Hidden,
            _ => self.exposures.of(tool),
        }
    }

    /// That of its resources and prompts.
    pub(crate) fn exposure(&self) -> Exposure {
        match self.ceiling.as_ref().map(|own| own.server) {
            Some(Exposure::Hidden) => Exposure::Hidden,
            _ => self.exposures.server,
        }
    }

    pub(crate) fn remote(&self) -> Option<&Remote> {
        match &self.definition {
            Definition::Remote(remote) => Some(remote),
            Definition::Local(_) => None,
        }
    }

    /// Its id has the digest of its definition, so another server of the same name inherits nothing.
    pub(crate) fn principal(&self, dirs: &Dirs) -> Principal {
        let digest = Digest::of(serde_json::to_vec(&self.definition).unwrap_or_default());
        let place = place(&self.name, self.scope, dirs);
        Principal::server(&format!("{place}#{}", &digest.hex()[..32]), &self.name)
    }
}

/// Where a server is declared, which is what all its definitions over time have in common.
pub(crate) fn place(name: &str, scope: Scope, dirs: &Dirs) -> String {
    match scope {
        Scope::Project => format!("{name}@{}", dirs.workspace.display()),
        _ => name.into(),
    }
}

/// What is read otherwise than its writer may think.
fn remarks(entry: &Entry) -> Vec<String> {
    let slips = entry.keys().filter_map(|key| {
        let meant = meant_key(key, KEYS)?;
        Some(format!("`{key}` has no effect; write `{meant}`"))
    });
    let has_codemode = codemodes(&mut entry.clone()).next().is_some();
    let codemode = "Pinfold has no codemode, and takes that exposure as `deferred`";
    let mut remarks: Vec<String> = slips.collect();
    remarks.extend(has_codemode.then(|| codemode.to_owned()));
    let variables = entry.get("env").and_then(Value::as_object);
    for (name, _) in variables.into_iter().flatten() {
        if name.starts_with("LD_") || name.starts_with("DYLD_") {
            remarks.push(format!(
                "`{name}` has no effect, since no confined program is given the loader's variables"
            ));
        }
    }
    remarks
}

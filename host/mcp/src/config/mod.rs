//! One entry of `mcpServers`, in Pi's format.

pub(crate) mod files;
pub(crate) mod value;

use std::collections::BTreeMap;
use std::time::Duration;

use pinfold_base::text::meant_key;
use pinfold_base::{Dirs, Problem};
use pinfold_packages::{Digest, Scope};
use pinfold_policy::Principal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

const DEFAULT_TIMEOUT: f64 = 60.0;
const LONGEST_TIMEOUT: f64 = 86_400.0;
const LONGEST_NAME: usize = 64;
#[rustfmt::skip]
const KEYS: [&str; 15] = [
    "type", "command", "args", "env", "cwd", "url", "headers", "oauth", "auth", "timeout", "protocol",
    "enabled", "exposure", "toolExposure", "description",
];

pub(crate) type Entry = Map<String, Value>;

/// How a tool reaches the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exposure {
    /// It is declared in every request.
    Direct,
    /// It is declared once `tool_search` has found it.
    #[default]
    #[serde(alias = "codemode", alias = "codemode-deferred")]
    Deferred,
    /// It cannot be called.
    Hidden,
}

impl std::fmt::Display for Exposure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Direct => "direct",
            Self::Deferred => "deferred",
            Self::Hidden => "hidden",
        })
    }
}

/// The exposure of a server, and of those of its tools that differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Exposures {
    pub server: Exposure,
    tools: Vec<(String, Exposure)>,
}

impl Exposures {
    /// What the entry leaves out stays as it is in `self`.
    fn changed_by(&self, entry: &Entry) -> Result<Self, String> {
        let tools = field::<Entry>(entry, "toolExposure")?.map(|tools| {
            let one = |name: &String| Ok((name.clone(), field(&tools, name)?.unwrap_or_default()));
            tools.keys().map(one).collect::<Result<_, String>>()
        });
        Ok(Self {
            server: field(entry, "exposure")?.unwrap_or(self.server),
            tools: tools.transpose()?.unwrap_or_else(|| self.tools.clone()),
        })
    }

    fn of(&self, tool: &str) -> Exposure {
        let exact = self.tools.iter().find(|(name, _)| name == tool);
        let found = exact.or_else(|| self.tools.iter().find(|(name, _)| fits(name, tool)));
        found.map_or(self.server, |(_, exposure)| *exposure)
    }

    pub fn include(&self, wanted: Exposure) -> bool {
        self.server == wanted || self.tools.iter().any(|(_, one)| *one == wanted)
    }
}

/// Whether a name fits a pattern in which `*` stands for any characters.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let after = |text: &'_ str, part: &str| text.find(part).map(|at| at + part.len());
    inside.is_some_and(|inside| {
        (middle.split('*'))
            .try_fold(0, |at, part| Some(at + after(&inside[at..], part)?))
            .is_some()
    })
}

/// What a server is. Consent and grants are for this, and for nothing else under the same name.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) enum Definition {
    Local(Local),
    Remote(Box<Remote>),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Local {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Remote {
    pub url: Url,
    pub headers: BTreeMap<String, String>,
    pub oauth: OAuth,
    /// The model provider whose key is the token.
    pub provider: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct OAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub client_name: Option<String>,
    pub callback_port: Option<u16>,
    pub callback_url: Option<Url>,
    pub scope: Option<String>,
    pub auth_server_metadata_url: Option<Url>,
    pub client_registration: Option<String>,
}

impl Local {
    /// Whether the command names a package to fetch, which holds a component.
    pub fn is_fetched(&self) -> bool {
        let starts = [
            "oci:", "npm:", "git:", "git+", "github:", "https://", "http://",
        ];
        starts.iter().any(|start| self.command.starts_with(start))
            || [".tgz", ".tar.gz"]
                .iter()
                .any(|end| self.command.ends_with(end))
    }

    pub fn is_component(&self) -> bool {
        self.is_fetched() || self.command.ends_with(".wasm")
    }
}

impl Remote {
    pub fn uses_oauth(&self) -> bool {
        let is_login = |name: &String| name.eq_ignore_ascii_case("authorization");
        self.provider.is_none() && !self.headers.keys().any(is_login)
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// Whether a credential may be sent there.
pub(crate) fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && is_loopback(url)
}

/// A server as the user or the project has set it up.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) definition: Definition,
    pub(crate) is_enabled: bool,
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
        let config = Self {
            name: name.into(),
            scope,
            definition: definition(entry)?,
            is_enabled: field(entry, "enabled")?.unwrap_or(true),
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
        if enabled == Some(true) && !self.is_enabled {
            return Err("a project cannot enable a server that you have disabled".into());
        }
        self.is_enabled &= enabled.unwrap_or(true);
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

fn definition(entry: &Entry) -> Result<Definition, String> {
    let text = |key| field::<String>(entry, key).map(|text| text.map(|it| it.trim().to_owned()));
    match (text("type")?.as_deref(), text("command")?, text("url")?) {
        (Some("sse"), ..) => Err(
            "the old SSE transport is not supported; such a server usually answers at /mcp too"
                .into(),
        ),
        (None | Some("stdio"), Some(command), None) if !command.is_empty() => {
            Ok(Definition::Local(Local {
                command,
                args: field(entry, "args")?.unwrap_or_default(),
                env: field(entry, "env")?.unwrap_or_default(),
                cwd: text("cwd")?,
            }))
        }
        (None | Some("http" | "streamable-http"), None, Some(url)) => remote(&url, entry),
        _ => Err("give either `command`, of type stdio, or `url`, of type http".into()),
    }
}

fn remote(url: &str, entry: &Entry) -> Result<Definition, String> {
    let url = Url::parse(url).map_err(|error| format!("`url`: {error}"))?;
    let provider = entry.get("auth").and_then(|auth| auth["provider"].as_str());
    let oauth: OAuth = field(entry, "oauth")?.unwrap_or_default();
    let is_local_page = |url: &Url| url.scheme() == "http" && is_loopback(url);
    let fault = if !["http", "https"].contains(&url.scheme()) {
        "`url` starts with https:// or http://"
    } else if provider.is_some() && !is_secure(&url) {
        "with `auth`, `url` must use HTTPS"
    } else if !oauth.callback_url.iter().all(is_local_page) {
        "`callbackUrl` must use HTTP on localhost, 127.0.0.1 or [::1]"
    } else if !oauth.auth_server_metadata_url.iter().all(is_secure) {
        "`authServerMetadataUrl` must use HTTPS"
    } else if !matches!(
        oauth.client_registration.as_deref(),
        None | Some("auto" | "dcr")
    ) {
        "`clientRegistration` is \"auto\" or \"dcr\", since Pinfold publishes no client document; give the address of one as `clientId`"
    } else {
        return Ok(Definition::Remote(Box::new(Remote {
            url,
            headers: field(entry, "headers")?.unwrap_or_default(),
            oauth,
            provider: provider.map(str::to_owned),
        })));
    };
    Err(fault.into())
}

/// What is read otherwise than its writer may think.
fn remarks(entry: &Entry) -> Vec<String> {
    let slips = entry.keys().filter_map(|key| {
        let meant = meant_key(key, KEYS)?;
        Some(format!("`{key}` has no effect; write `{meant}`"))
    });
    let has_codemode = codemodes(&mut entry.clone()).next().is_some();
    let codemode = "Pinfold has no codemode, and takes that exposure as `deferred`";
    slips.chain(has_codemode.then(|| codemode.into())).collect()
}

fn codemodes(entry: &mut Entry) -> impl Iterator<Item = &mut Value> {
    let exposures = (entry.iter_mut()).flat_map(|(key, value)| match (key.as_str(), value) {
        ("exposure", value) => vec![value],
        ("toolExposure", Value::Object(tools)) => tools.values_mut().collect(),
        _ => Vec::new(),
    });
    exposures.filter(|value| value.as_str().is_some_and(|it| it.starts_with("codemode")))
}

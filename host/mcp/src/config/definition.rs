//! What a server is: a command, or an address.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Entry, field};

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

pub(super) fn definition(entry: &Entry) -> Result<Definition, String> {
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

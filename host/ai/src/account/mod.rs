//! Signing in to an account with OAuth and PKCE, in place of a key.

pub(crate) mod google;
pub(crate) mod redirect;
pub(crate) mod tokens;

use std::path::Path;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use pinfold_base::{FileError, Problem, json};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::net::TcpListener;
use url::{Host, Url};

use tokens::Tokens;

/// With this id, OpenAI registers a client for the installation, and names it in the redirect.
const UNREGISTERED_CLIENT: &str = "dynamic_agent_client";
const CHATGPT_SCOPE: &str = "chatgpt.tokens.use.direct";
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// `signIn` in `models.json`. For a provider with a sign-in of its own, it changes only the fields that it has.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub(crate) struct Settings {
    authorize_url: Option<String>,
    token_url: Option<String>,
    client_id: Option<String>,
    scope: Option<String>,
    resource: Option<String>,
    port: Option<u16>,
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Standard,
    ChatGpt,
    /// It has no client ids, and trades the code for a lasting key.
    OpenRouter,
}

/// How one provider signs a user in.
#[derive(Clone)]
pub(crate) struct Service {
    pub name: String,
    dialect: Dialect,
    authorize_url: String,
    token_url: String,
    client_id: String,
    scope: Option<String>,
    resource: Option<String>,
    port: u16,
}

impl Service {
    pub fn of(provider: &str, settings: Option<Settings>) -> Result<Option<Self>, String> {
        let text = |text: &str| Some(text.to_owned());
        let (name, dialect, usual) = match provider {
            "openai" => (
                "ChatGPT",
                Dialect::ChatGpt,
                Settings {
                    authorize_url: text("https://auth.openai.com/api/accounts/authorize"),
                    token_url: text("https://auth.openai.com/api/accounts/oauth/token"),
                    client_id: text(UNREGISTERED_CLIENT),
                    scope: Some(format!(
                        "openid profile email offline_access resource.invoke {CHATGPT_SCOPE}"
                    )),
                    resource: text("https://api.openai.com/v1"),
                    port: Some(1455),
                },
            ),
            "openrouter" => (
                "OpenRouter",
                Dialect::OpenRouter,
                Settings {
                    authorize_url: text("https://openrouter.ai/auth"),
                    token_url: text("https://openrouter.ai/api/v1/auth/keys"),
                    client_id: text(""),
                    ..Settings::default()
                },
            ),
            _ if settings.is_some() => (provider, Dialect::Standard, Settings::default()),
            _ => return Ok(None),
        };
        let given = settings.unwrap_or_default();
        let address = |field: &str, given: Option<String>, usual: Option<String>| match given {
            Some(url) if is_private_channel(url.trim()) => Ok(url.trim().to_owned()),
            None if let Some(url) = usual => Ok(url),
            _ => Err(format!("`signIn.{field}` must be an https URL")),
        };
        Ok(Some(Self {
            name: name.into(),
            dialect,
            authorize_url: address("authorizeUrl", given.authorize_url, usual.authorize_url)?,
            token_url: address("tokenUrl", given.token_url, usual.token_url)?,
            client_id: (given.client_id.or(usual.client_id))
                .ok_or("`signIn.clientId` must be the id of a client that you registered")?
                .trim()
                .into(),
            scope: given.scope.or(usual.scope),
            resource: given.resource.or(usual.resource),
            port: given.port.or(usual.port).unwrap_or(0),
        }))
    }

    /// Whether its tokens pay from a ChatGPT plan, which takes fewer fields than a key does.
    pub fn is_chatgpt(&self) -> bool {
        self.dialect == Dialect::ChatGpt
    }
}

/// Whether a secret can be sent to `url` without crossing a network in the clear.
fn is_private_channel(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match (url.scheme(), url.host()) {
        ("https", _) | ("http", Some(Host::Domain("localhost"))) => true,
        ("http", Some(Host::Ipv4(address))) => address.is_loopback(),
        ("http", Some(Host::Ipv6(address))) => address.is_loopback(),
        _ => false,
    })
}

/// A sign-in that waits for the user's browser.
pub struct SignIn {
    pub(crate) provider: String,
    service: Service,
    url: String,
    listener: TcpListener,
    redirect_uri: Url,
    state: String,
    verifier: String,
}

impl SignIn {
    pub(crate) async fn begin(
        provider: &str,
        service: Service,
        folder: &Path,
    ) -> Result<Self, Problem> {
        let taken = |error: std::io::Error| {
            Problem::new(
                format!(
                    "cannot listen on port {} for the sign-in: {error}",
                    service.port
                ),
                "end the other sign-in that is under way, in Pinfold or another program",
            )
        };
        let listener = TcpListener::bind(("127.0.0.1", service.port))
            .await
            .map_err(taken)?;
        let here = listener.local_addr().map_err(taken)?;
        let (state, verifier) = (random(), random());
        let digest = ring::digest::digest(&ring::digest::SHA256, verifier.as_bytes());
        let invalid = |error: url::ParseError| Problem::plain(error.to_string());
        let mut redirect_uri =
            Url::parse(&format!("http://{here}/auth/callback")).map_err(invalid)?;
        let mut url = Url::parse(&service.authorize_url).map_err(invalid)?;
        let mut query = vec![
            ("code_challenge", BASE64_URL_SAFE_NO_PAD.encode(digest)),
            ("code_challenge_method", "S256".into()),
        ];
        if service.dialect == Dialect::OpenRouter {
            // It returns no `state`, so the path is what a stranger cannot guess.
            redirect_uri.set_path(&format!("/auth/callback/{state}"));
            query.push(("callback_url", redirect_uri.to_string()));
        } else {
            query.extend([
                ("response_type", "code".into()),
                ("client_id", service.client_id.clone()),
                ("redirect_uri", redirect_uri.to_string()),
                ("state", state.clone()),
            ]);
            query.extend(service.scope.clone().map(|scope| ("scope", scope)));
            query.extend(
                service
                    .resource
                    .clone()
                    .map(|resource| ("resource", resource)),
            );
        }
        if service.is_chatgpt() {
            query.extend([
                ("agent_name_hint", "Pinfold".into()),
                (
                    "ext_agent_host_id",
                    format!("urn:uuid:{}", installation_id(folder)?),
                ),
                ("nonce", random()),
            ]);
        }
        url.query_pairs_mut().extend_pairs(query);
        Ok(Self {
            provider: provider.into(),
            service,
            url: url.into(),
            listener,
            redirect_uri,
            state,
            verifier,
        })
    }

    /// The page at which the user approves.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Waits for a browser on this machine to come back, and gives the address that it was sent to.
    /// A user whose browser is elsewhere pastes that address instead.
    pub async fn redirect(&self) -> Result<String, Problem> {
        let arrival = redirect::wait(&self.listener, &self.redirect_uri, |url| {
            self.is_answered_by(url)
        });
        let late = |_| {
            Problem::new(
                "the sign-in was not finished in 15 minutes",
                "start it again",
            )
        };
        Ok(tokio::time::timeout(PATIENCE, arrival)
            .await
            .map_err(late)?
            .into())
    }

    fn is_answered_by(&self, url: &Url) -> bool {
        url.path() == self.redirect_uri.path()
            && (self.service.dialect == Dialect::OpenRouter
                || parameter(url, "state").as_ref() == Some(&self.state))
    }

    /// Trades the code in `address` for tokens.
    pub(crate) async fn redeem(
        &self,
        address: &str,
        client: &reqwest::Client,
    ) -> Result<Tokens, Problem> {
        let service = &self.service;
        let failed = |cause: String| {
            Problem::new(
                format!("cannot sign in to {}: {cause}", service.name),
                "nothing was stored; start the sign-in again",
            )
        };
        // A terminal may have broken the line, and a browser may leave out the scheme.
        let address: String = address.split_whitespace().collect();
        let address = address
            .trim_matches(['\u{feff}', '"', '\'', '<', '>'])
            .trim_start_matches("http://");
        let url = Url::parse(&format!("http://{address}"))
            .ok()
            .filter(|url| self.is_answered_by(url));
        let url = url.ok_or_else(|| {
            let start = self.redirect_uri.origin().ascii_serialization();
            failed(format!(
                "that is not the whole address, from {start} on, at which this sign-in ended"
            ))
        })?;
        if let Some(error) = parameter(&url, "error_description").or(parameter(&url, "error")) {
            return Err(failed(error));
        }
        let code =
            parameter(&url, "code").ok_or_else(|| failed("the address holds no code".into()))?;
        if service.dialect == Dialect::OpenRouter {
            let body = json!({"code": code, "code_verifier": self.verifier, "code_challenge_method": "S256"});
            let answer = tokens::ask(client.post(&service.token_url).json(&body)).await;
            let answer = answer.and_then(|answer| Tokens::lasting(&answer["key"]));
            return answer.map_err(|refusal| failed(refusal.message));
        }
        let client_id = match service.client_id.as_str() {
            UNREGISTERED_CLIENT => parameter(&url, "client_id")
                .ok_or_else(|| failed("the address names no client".into()))?,
            own => own.to_owned(),
        };
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("code_verifier", &self.verifier),
            ("redirect_uri", self.redirect_uri.as_str()),
        ];
        let tokens = Tokens::request(client, service, &client_id, &grant).await;
        let tokens = tokens.map_err(|refusal| failed(refusal.message))?;
        let has_plan =
            |scope: Option<&str>| scope.is_none_or(|scope| scope.contains(CHATGPT_SCOPE));
        if service.is_chatgpt()
            && has_plan(service.scope.as_deref())
            && !has_plan(tokens.scope.as_deref())
        {
            return Err(failed(
                "the account did not allow the use of its plan".into(),
            ));
        }
        Ok(tokens)
    }
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    let (_, value) = url.query_pairs().find(|(key, _)| key == name)?;
    Some(value.into_owned()).filter(|value| !value.is_empty())
}

/// 244 bits from the system's generator, in characters that PKCE allows.
fn random() -> String {
    [(); 2]
        .map(|()| uuid::Uuid::new_v4().simple().to_string())
        .concat()
}

/// A random id by which OpenAI tells one installation from another.
fn installation_id(folder: &Path) -> Result<String, FileError> {
    #[derive(Serialize, Deserialize)]
    struct Installation {
        version: u32,
        id: String,
    }
    let path = folder.join("installation.json");
    json::update(&path, |stored: &mut Option<Installation>| {
        let installation = stored.get_or_insert_with(|| Installation {
            version: 1,
            id: uuid::Uuid::new_v4().to_string(),
        });
        json::check_version(&path, installation.version, 1)?;
        Ok(installation.id.clone())
    })
}

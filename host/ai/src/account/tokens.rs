//! An account's tokens in `auth.json`, and their renewal.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pinfold_base::files::FileLock;
use pinfold_base::{http, json};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Service;
use crate::wire::Failure;
use crate::{Extra, now_millis};

const VERSION: u32 = 1;
const TIMEOUT: Duration = Duration::from_secs(30);
/// A token is renewed this long before it ends, or halfway through a short life.
const MARGIN_MILLIS: i64 = 180_000;
/// The largest whole number that JavaScript keeps exact.
const NEVER: i64 = (1 << 53) - 1;

/// Pi's `oauth` credential, marked as ours: one that Pi made was issued to Pi's client, and is not used.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", tag = "type", rename = "oauth")]
pub(crate) struct Tokens {
    pinfold_version: u32,
    pub access: String,
    refresh: String,
    /// When to renew, in milliseconds since 1970.
    expires: i64,
    client_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
}

/// Why a server gave no token.
pub(crate) struct Refusal {
    pub message: String,
    /// The grant is over, and asking again will not help.
    is_final: bool,
}

impl<Text: Into<String>> From<Text> for Refusal {
    fn from(message: Text) -> Self {
        Self {
            message: message.into(),
            is_final: false,
        }
    }
}

impl Tokens {
    pub(super) fn lasting(access: &Value) -> Result<Self, Refusal> {
        let access = access.as_str().filter(|token| !token.is_empty());
        Ok(Self {
            pinfold_version: VERSION,
            access: access.ok_or("the server's answer holds no token")?.into(),
            refresh: String::new(),
            expires: NEVER,
            client_id: String::new(),
            scope: None,
        })
    }

    /// The tokens in a token endpoint's answer.
    pub(super) fn granted(answer: &Value) -> Result<Self, Refusal> {
        let life = &answer["expires_in"];
        let seconds = life.as_f64().or_else(|| life.as_str()?.parse().ok());
        let millis = seconds.map(|seconds| (seconds.max(0.0) * 1e3) as i64);
        let renewal = |life: i64| now_millis().saturating_add(life - MARGIN_MILLIS.min(life / 2));
        Ok(Self {
            refresh: answer["refresh_token"].as_str().unwrap_or_default().into(),
            expires: millis.map_or(NEVER, renewal).min(NEVER),
            scope: answer["scope"].as_str().map(str::to_owned),
            ..Self::lasting(&answer["access_token"])?
        })
    }

    pub(super) async fn request(
        client: &reqwest::Client,
        service: &Service,
        client_id: &str,
        grant: &[(&str, &str)],
    ) -> Result<Self, Refusal> {
        let mut fields = [grant, &[("client_id", client_id)]].concat();
        fields.extend(
            service
                .resource
                .as_deref()
                .map(|resource| ("resource", resource)),
        );
        let answer = ask(form(client, &service.token_url, &fields)).await?;
        Ok(Self {
            client_id: client_id.into(),
            ..Self::granted(&answer)?
        })
    }

    pub(super) fn is_fresh(&self) -> bool {
        now_millis() < self.expires
    }

    fn stored(file: &Extra, path: &Path, provider: &str) -> Result<Self, String> {
        let stored = file.get(provider).unwrap_or(&Value::Null);
        let version = stored["pinfoldVersion"]
            .as_u64()
            .ok_or("you have signed out")?;
        json::check_version(path, version.try_into().unwrap_or(u32::MAX), VERSION)
            .map_err(|error| error.to_string())?;
        Self::deserialize(stored).map_err(|_| "its entry in auth.json is damaged".into())
    }
}

pub(super) fn form(
    client: &reqwest::Client,
    url: &str,
    fields: &[(&str, &str)],
) -> reqwest::RequestBuilder {
    let body = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish();
    let request = client.post(url).body(body);
    request.header("content-type", "application/x-www-form-urlencoded")
}

/// The JSON with which a token endpoint answers.
pub(super) async fn ask(request: reqwest::RequestBuilder) -> Result<Value, Refusal> {
    let lost = |error: reqwest::Error| format!("connection failed: {}", http::describe(&error));
    let response = request
        .header("accept", "application/json")
        .timeout(TIMEOUT)
        .send()
        .await
        .map_err(lost)?;
    let status = response.status();
    let answer: Value =
        serde_json::from_slice(&response.bytes().await.map_err(lost)?).unwrap_or_default();
    if status.is_success() {
        return Ok(answer);
    }
    let said = match answer["error_description"].as_str() {
        Some(description) => description.to_owned(),
        None if answer["error"].is_null() => "no reason was given".into(),
        None => Failure::reported(&answer).message,
    };
    Err(Refusal {
        message: format!("the server answered {status}: {said}"),
        is_final: [400, 401, 403].contains(&status.as_u16()),
    })
}

/// The provider's access token in the file at `path`, renewed if it is due.
pub(crate) async fn access_token(
    path: PathBuf,
    provider: String,
    service: Service,
    client: reqwest::Client,
) -> Result<String, String> {
    let tokens = Tokens::stored(&read(&path)?, &path, &provider)?;
    if tokens.is_fresh() {
        return Ok(tokens.access);
    }
    // On a task of its own: if the request is aborted, the new refresh token must still be saved.
    let renewal = tokio::spawn(async move { renew(&path, &provider, &service, &client).await });
    renewal.await.map_err(|error| error.to_string())?
}

fn read(path: &Path) -> Result<Extra, String> {
    Ok(json::read(path)
        .map_err(|error| error.to_string())?
        .unwrap_or_default())
}

/// A refresh token works once, and a server that sees one twice ends the grant. So the file stays locked
/// from reading the old one to saving the new, and whoever waited finds the work done.
async fn renew(
    path: &Path,
    provider: &str,
    service: &Service,
    client: &reqwest::Client,
) -> Result<String, String> {
    let locked = path.to_owned();
    let lock = tokio::task::spawn_blocking(move || FileLock::acquire(&locked)).await;
    let _lock = lock
        .map_err(|error| error.to_string())?
        .map_err(|error| error.to_string())?;
    let mut file = read(path)?;
    let old = Tokens::stored(&file, path, provider)?;
    if old.is_fresh() {
        return Ok(old.access);
    }
    if old.refresh.is_empty() {
        return Err("the sign-in has expired".into());
    }
    let grant = [
        ("grant_type", "refresh_token"),
        ("refresh_token", &old.refresh),
    ];
    let renewed = Tokens::request(client, service, &old.client_id, &grant).await;
    let mut new = renewed.map_err(|Refusal { message, is_final }| {
        let message = message.replace(&old.refresh, "<token>");
        if is_final {
            format!("the sign-in has expired ({message})")
        } else {
            message
        }
    })?;
    if new.refresh.is_empty() {
        new.refresh = old.refresh;
    }
    for (name, value) in json!(new).as_object().into_iter().flatten() {
        file[provider][name] = value.clone();
    }
    json::write(path, &file).map_err(|error| error.to_string())?;
    Ok(new.access)
}

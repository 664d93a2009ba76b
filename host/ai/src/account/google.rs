//! Google's application default credentials, as `gcloud` or a service account's key file holds them.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};

use super::is_private_channel;
use super::tokens::{Refusal, Tokens, ask, form};
use crate::now_millis;

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const LIFE_SECONDS: i64 = 3_600;

/// What a request to Vertex carries.
#[derive(Clone)]
pub(crate) struct Pass {
    pub token: String,
    /// The project that pays, which a user's own credentials must name.
    pub quota_project: Option<String>,
}

/// Keeps a token until it is due, or its file changes.
#[derive(Default)]
pub(crate) struct Passes(tokio::sync::Mutex<Option<(Value, Tokens)>>);

/// The file of credentials, if there is one.
pub(crate) fn file(variable: impl Fn(&str) -> Option<String>) -> Option<PathBuf> {
    let usual = || {
        let folder =
            variable("CLOUDSDK_CONFIG").or_else(|| Some(variable("HOME")? + "/.config/gcloud"))?;
        Some(Path::new(&folder).join("application_default_credentials.json"))
            .filter(|path| path.exists())
    };
    variable("GOOGLE_APPLICATION_CREDENTIALS")
        .map(PathBuf::from)
        .or_else(usual)
}

impl Passes {
    pub async fn get(&self, path: &Path, client: &reqwest::Client) -> Result<Pass, String> {
        let credentials: Value = pinfold_base::json::read(path)
            .map_err(|error| error.to_string())?
            .ok_or_else(|| format!("{} does not exist", path.display()))?;
        let mut kept = self.0.lock().await;
        let tokens = match kept.take() {
            Some((source, tokens)) if source == credentials && tokens.is_fresh() => tokens,
            _ => (mint(&credentials, client).await)
                .map_err(|refusal| format!("{}: {}", path.display(), refusal.message))?,
        };
        let pass = Pass {
            token: tokens.access.clone(),
            quota_project: credentials["quota_project_id"].as_str().map(str::to_owned),
        };
        *kept = Some((credentials, tokens));
        Ok(pass)
    }
}

async fn mint(credentials: &Value, client: &reqwest::Client) -> Result<Tokens, Refusal> {
    let field = |name: &str| {
        credentials[name]
            .as_str()
            .ok_or_else(|| format!("it has no `{name}`"))
    };
    let checked = |url| match is_private_channel(url) {
        true => Ok(url),
        false => Err(format!("`{url}` is not an https URL")),
    };
    let token_url = checked(field("token_uri").unwrap_or(TOKEN_URL))?;
    let request = match field("type")? {
        "authorized_user" => form(
            client,
            token_url,
            &[
                ("grant_type", "refresh_token"),
                ("client_id", field("client_id")?),
                ("client_secret", field("client_secret")?),
                ("refresh_token", field("refresh_token")?),
            ],
        ),
        "service_account" => {
            let assertion = assertion(field("client_email")?, field("private_key")?, token_url)
                .ok_or("its `private_key` is not an RSA key")?;
            let kind = "urn:ietf:params:oauth:grant-type:jwt-bearer";
            form(
                client,
                token_url,
                &[("grant_type", kind), ("assertion", &assertion)],
            )
        }
        "impersonated_service_account" => {
            let url = checked(field("service_account_impersonation_url")?)?;
            let own = Box::pin(mint(&credentials["source_credentials"], client)).await?;
            let body = json!({"scope": [SCOPE], "delegates": credentials["delegates"], "lifetime": format!("{LIFE_SECONDS}s")});
            let answer = ask(client.post(url).bearer_auth(own.access).json(&body)).await?;
            return Tokens::granted(
                &json!({"access_token": answer["accessToken"], "expires_in": LIFE_SECONDS}),
            );
        }
        other => {
            return Err(format!(
                "credentials of type `{other}` are not supported; give the provider the `apiKey` \
                 \"!gcloud auth print-access-token\" in models.json"
            )
            .into());
        }
    };
    Tokens::granted(&ask(request).await?)
}

/// A signed JWT with which a service account asks for a token.
fn assertion(account: &str, pem: &str, audience: &str) -> Option<String> {
    let der: String = pem
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('-'))
        .collect();
    let key = RsaKeyPair::from_pkcs8(&BASE64_STANDARD.decode(der).ok()?).ok()?;
    let now = now_millis() / 1_000;
    let claims = json!({"iss": account, "scope": SCOPE, "aud": audience, "iat": now, "exp": now + LIFE_SECONDS});
    let parts = [json!({"alg": "RS256", "typ": "JWT"}), claims];
    let signed = parts
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let mut signature = vec![0; key.public().modulus_len()];
    let random = ring::rand::SystemRandom::new();
    key.sign(
        &RSA_PKCS1_SHA256,
        &random,
        signed.as_bytes(),
        &mut signature,
    )
    .ok()?;
    Some(format!(
        "{signed}.{}",
        BASE64_URL_SAFE_NO_PAD.encode(signature)
    ))
}

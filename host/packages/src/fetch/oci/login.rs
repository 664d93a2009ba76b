//! Answers a registry's challenge with what `docker login` stored.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use docker_credential::{CredentialRetrievalError, DockerCredential, get_credential_from_reader};
use pinfold_base::Dirs;
use pinfold_base::files::read_optional_text;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Response};
use serde_json::Value;
use url::Url;
use url::form_urlencoded::Serializer;

use super::client::may_reach;
use super::{OciError, Reference};
use crate::fetch::download::{address, failed};
use crate::fetch::{FetchError, blocking};

pub(super) struct Login {
    config: PathBuf,
    reference: Reference,
    scope: String,
}

pub(super) enum Answer {
    Header(HeaderValue),
    /// From the server that hands out the registry's tokens.
    Token(Response),
}

impl Login {
    pub fn new(dirs: &Dirs, reference: &Reference, actions: &str) -> Self {
        let chosen = std::env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty());
        let folder = chosen.map_or_else(|| dirs.home.join(".docker"), PathBuf::from);
        Self {
            config: folder.join("config.json"),
            scope: format!("repository:{}:{actions}", reference.repository),
            reference: reference.clone(),
        }
    }

    pub fn refused(&self) -> FetchError {
        OciError::Refused(self.reference.clone()).into()
    }

    pub async fn answer(
        &self,
        http: &Client,
        registry: &Url,
        challenges: &str,
    ) -> Result<Answer, FetchError> {
        let credential = self.credential().await?;
        let challenges = http_auth::parse_challenges(challenges).unwrap_or_default();
        let bearer = (challenges.iter()).find(|one| one.scheme.eq_ignore_ascii_case("bearer"));
        let Some(bearer) = bearer else {
            let Some(DockerCredential::UsernamePassword(user, password)) = credential else {
                return Err(self.refused());
            };
            let pair = BASE64_STANDARD.encode(format!("{user}:{password}"));
            return secret_header(&format!("Basic {pair}")).map(Answer::Header);
        };
        let parameter = |wanted: &str| {
            let found = (bearer.params.iter()).find(|(name, _)| name.eq_ignore_ascii_case(wanted));
            found.map(|(_, value)| value.to_unescaped())
        };
        let realm = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
        let realm =
            realm.ok_or_else(|| OciError::Unusable("it names no server to log in at".into()))?;
        if !may_reach(registry, &realm) {
            return Err(OciError::Unsafe(address(&realm)).into());
        }
        let mut fields = vec![("scope", self.scope.clone())];
        fields.extend(parameter("service").map(|service| ("service", service)));
        let request = match credential {
            None => http.get(realm.clone()).query(&fields),
            Some(DockerCredential::UsernamePassword(user, password)) => {
                (http.get(realm.clone()).query(&fields)).basic_auth(user, Some(password))
            }
            Some(DockerCredential::IdentityToken(token)) => {
                let grant = [
                    ("grant_type", "refresh_token"),
                    ("client_id", "pinfold"),
                    ("refresh_token", &token),
                ];
                let form = (Serializer::new(String::new())
                    .extend_pairs(fields)
                    .extend_pairs(grant))
                .finish();
                let request = http.post(realm.clone()).body(form);
                request.header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            }
        };
        let response = request.send().await.map_err(failed(&realm))?;
        match response.status() {
            status if status.is_success() => Ok(Answer::Token(response)),
            status if matches!(status.as_u16(), 400 | 401 | 403) => Err(self.refused()),
            status => Err(FetchError::Status {
                address: address(&realm),
                status,
            }),
        }
    }

    pub fn bearer(answer: &[u8]) -> Result<HeaderValue, FetchError> {
        let answer: Value = serde_json::from_slice(answer).unwrap_or_default();
        let token = answer["token"].as_str().or(answer["access_token"].as_str());
        let token = token.ok_or_else(|| OciError::Unusable("its login gave no token".into()))?;
        secret_header(&format!("Bearer {token}"))
    }

    async fn credential(&self) -> Result<Option<DockerCredential>, FetchError> {
        let config = read_optional_text(&self.config)?.filter(|text| !text.trim().is_empty());
        let Some(config) = config else {
            return Ok(None);
        };
        let name = self.reference.login_name().to_owned();
        let cause =
            match blocking(move || get_credential_from_reader(config.as_bytes(), &name)).await {
                Ok(credential) => return Ok(Some(credential)),
                Err(CredentialRetrievalError::NoCredentialConfigured) => return Ok(None),
                Err(CredentialRetrievalError::HelperFailure {
                    helper,
                    stdout,
                    stderr,
                }) => {
                    // The helpers' protocol has no other way to say so.
                    if stdout.contains("credentials not found") {
                        return Ok(None);
                    }
                    format!("`{helper}` failed: {} {}", stdout.trim(), stderr.trim())
                }
                Err(CredentialRetrievalError::HelperCommunicationError) => {
                    "the `docker-credential-…` helper that it names cannot be run".into()
                }
                Err(CredentialRetrievalError::ConfigReadError) => {
                    "it is not JSON of Docker's form".into()
                }
                Err(other) => other.to_string(),
            };
        Err(OciError::Credentials {
            config: self.config.clone(),
            cause,
        }
        .into())
    }
}

fn secret_header(text: &str) -> Result<HeaderValue, FetchError> {
    let header = HeaderValue::try_from(text);
    let mut header = header.map_err(|_| OciError::Unusable("its token is not text".into()))?;
    header.set_sensitive(true);
    Ok(header)
}

//! Requests to one repository of a registry, with its login and its redirects.
//!
//! `oci-client` would bring its own TLS set-up, read answers of any size, and choose for itself who
//! gets a token.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use pinfold_base::{Dirs, FileError, http};
use reqwest::header::{
    ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue, LOCATION, WWW_AUTHENTICATE,
};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, Response, StatusCode};
use tempfile::NamedTempFile;
use url::Url;

use super::OciError;
use super::layout::MANIFEST_TYPES;
use super::login::{Answer, Login};
use super::reference::{Reference, is_loopback};
use crate::Digest;
use crate::fetch::FetchError;
use crate::fetch::download::{IDLE_TIMEOUT, address, failed, retrying, save};

const LONGEST_UPLOAD: Duration = Duration::from_secs(60 * 60);
const MOST_REDIRECTS: usize = 10;
/// For a manifest, a signature or a token.
const LARGEST_DOCUMENT: u64 = 4 << 20;

/// What a request carries: its media type and its bytes.
pub(super) type Body<'a> = Option<(&'a str, &'a Bytes)>;

pub(super) struct Repository {
    http: Client,
    /// Ends in `/v2/<repository>/`.
    base: Url,
    login: Login,
    authorization: tokio::sync::Mutex<Option<HeaderValue>>,
    scratch: PathBuf,
}

impl Repository {
    /// `actions` are `pull`, or `pull,push`.
    pub async fn open(
        dirs: &Dirs,
        reference: &Reference,
        actions: &str,
        scratch: &Path,
    ) -> Result<Self, FetchError> {
        let base = format!("https://{}/v2/{}/", reference.host(), reference.repository);
        let mut base = Url::parse(&base).map_err(|_| FetchError::NotARegistry(base))?;
        let builder = http::client_builder().redirect(Policy::none());
        // The wait for an answer includes the time that it takes to send the request.
        let patience = if actions == "pull" {
            IDLE_TIMEOUT
        } else {
            LONGEST_UPLOAD
        };
        let http = (builder.read_timeout(patience).build()).map_err(failed(&base))?;
        // As with Docker, only a registry on this machine may do without TLS.
        if is_loopback(&base)
            && let Err(error) = http.head(base.clone()).send().await
            && !http::describe(&error).contains("certificate")
        {
            _ = base.set_scheme("http");
        }
        Ok(Self {
            http,
            base,
            login: Login::new(dirs, reference, actions),
            authorization: Default::default(),
            scratch: scratch.to_owned(),
        })
    }

    pub fn url(&self, path: &str) -> Result<Url, FetchError> {
        (self.base.join(path))
            .map_err(|_| OciError::Unusable(format!("`{path}` is no address")).into())
    }

    /// A manifest or a list of referrers, or None if there is none.
    pub async fn document(&self, path: &str) -> Result<Option<Vec<u8>>, FetchError> {
        match self.download(path, LARGEST_DOCUMENT).await {
            Err(FetchError::Status {
                status: StatusCode::NOT_FOUND,
                ..
            }) => Ok(None),
            file => read(&file?).map(Some),
        }
    }

    /// A blob, known to have its digest.
    pub async fn blob(&self, digest: Digest, limit: u64) -> Result<NamedTempFile, FetchError> {
        let file = match self.download(&format!("blobs/{digest}"), limit).await {
            Err(FetchError::TooLarge { .. }) => Err(FetchError::Integrity {
                what: "a blob".into(),
                expected: digest.to_string(),
                found: format!("more than its {limit} bytes"),
            }),
            other => other,
        }?;
        let found = Digest::of_file(file.path()).map_err(FileError::reading(file.path()))?;
        FetchError::check("a blob", digest, found).map(|()| file)
    }

    pub async fn small_blob(&self, digest: Digest) -> Result<Vec<u8>, FetchError> {
        read(&self.blob(digest, LARGEST_DOCUMENT).await?)
    }

    async fn download(&self, path: &str, limit: u64) -> Result<NamedTempFile, FetchError> {
        let url = &self.url(path)?;
        retrying(|| async move {
            let response = self.send(Method::GET, url.clone(), None).await?;
            save(response, &self.scratch, limit).await
        })
        .await
    }

    /// Gives a successful response, having logged in if the registry asked.
    pub async fn send(
        &self,
        method: Method,
        url: Url,
        body: Body<'_>,
    ) -> Result<Response, FetchError> {
        let mut response = self.follow(&method, url.clone(), body).await?;
        // Whoever a redirect leads to must not name a server to send the password to.
        if response.status() == StatusCode::UNAUTHORIZED && self.is_own(response.url()) {
            let challenges = response.headers().get_all(WWW_AUTHENTICATE).iter();
            let challenges: Vec<_> = challenges.filter_map(|one| one.to_str().ok()).collect();
            let challenges = challenges.join(", ");
            let answer = match self
                .login
                .answer(&self.http, &self.base, &challenges)
                .await?
            {
                Answer::Header(header) => header,
                Answer::Token(response) => Login::bearer(&read(
                    &save(response, &self.scratch, LARGEST_DOCUMENT).await?,
                )?)?,
            };
            *self.authorization.lock().await = Some(answer);
            response = self.follow(&method, url.clone(), body).await?;
        }
        match response.status() {
            status if status.is_success() => Ok(response),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if self.is_own(response.url()) => {
                Err(self.login.refused())
            }
            status => Err(FetchError::Status {
                address: address(&url),
                status,
            }),
        }
    }

    async fn follow(
        &self,
        method: &Method,
        mut url: Url,
        body: Body<'_>,
    ) -> Result<Response, FetchError> {
        for _ in 0..=MOST_REDIRECTS {
            if !may_reach(&self.base, &url) {
                return Err(OciError::Unsafe(address(&url)).into());
            }
            let mut request = self.http.request(method.clone(), url.clone());
            request = request.header(ACCEPT, MANIFEST_TYPES.join(", "));
            if let Some(header) = self.authorization.lock().await.clone()
                && self.is_own(&url)
            {
                request = request.header(AUTHORIZATION, header);
            }
            if let Some((media_type, bytes)) = body {
                request = request.header(CONTENT_TYPE, media_type).body(bytes.clone());
            }
            let response = request.send().await.map_err(failed(&url))?;
            match location(&response).filter(|_| response.status().is_redirection()) {
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
        Err(OciError::Unusable(format!("it redirects more than {MOST_REDIRECTS} times")).into())
    }

    fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }
}

pub(super) fn location(response: &Response) -> Option<Url> {
    let text = response.headers().get(LOCATION)?.to_str().ok()?;
    response.url().join(text).ok()
}

/// A registry leads only to servers with TLS, and to this machine only if it is on it.
pub(super) fn may_reach(registry: &Url, url: &Url) -> bool {
    match is_loopback(url) {
        true => is_loopback(registry) && matches!(url.scheme(), "http" | "https"),
        false => url.scheme() == "https",
    }
}

fn read(file: &NamedTempFile) -> Result<Vec<u8>, FetchError> {
    Ok(std::fs::read(file.path()).map_err(FileError::reading(file.path()))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_registry_leads_neither_to_plain_http_nor_onto_this_machine() {
        for (registry, url, expected) in [
            ("https://r.test", "https://cdn.test/a", true),
            ("https://r.test", "http://r.test/a", false),
            ("https://r.test", "https://localhost/a", false),
            ("http://127.0.0.1:1", "http://localhost:2/a", true),
            ("http://127.0.0.1:1", "http://cdn.test/a", false),
            ("http://127.0.0.1:1", "file:///a", false),
        ] {
            let [from, to] = [registry, url].map(|text| Url::parse(text).unwrap());
            assert_eq!(may_reach(&from, &to), expected, "{registry} to {url}");
        }
    }
}

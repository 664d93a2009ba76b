//! Downloads to a file, with retries and a limit on size.

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use pinfold_base::files::{create_private_folder, draft_file};
use pinfold_base::{FileError, http};
use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder, Proxy, Response, StatusCode};
use tempfile::NamedTempFile;
use url::{Position, Url};

use super::FetchError;

const RETRY_DELAYS: [Duration; 3] = [
    Duration::from_millis(200),
    Duration::from_millis(600),
    Duration::from_millis(1_800),
];
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// An HTTP client that is made when it is first needed.
pub(crate) struct Downloader {
    pub offline: bool,
    /// In place of the proxy variables.
    proxy: Option<Proxy>,
    client: OnceLock<Result<Client, String>>,
}

/// A URL without the parts that may hold a credential.
pub(crate) fn address(url: &Url) -> String {
    format!(
        "{}://{}",
        url.scheme(),
        &url[Position::BeforeHost..Position::AfterPath]
    )
}

impl Downloader {
    pub fn new(offline: bool, proxy: Option<Proxy>) -> Self {
        Self {
            offline,
            proxy,
            client: OnceLock::new(),
        }
    }

    /// The body of `url`, in a temporary file in `folder`.
    pub async fn get(
        &self,
        url: &Url,
        headers: HeaderMap,
        folder: &Path,
        limit: u64,
    ) -> Result<NamedTempFile, FetchError> {
        if self.offline {
            return Err(FetchError::Offline(address(url)));
        }
        let headers = &headers;
        retrying(|| async move {
            let request = self.client(url)?.get(url.clone()).headers(headers.clone());
            save(request.send().await.map_err(failed(url))?, folder, limit).await
        })
        .await
    }

    fn client(&self, url: &Url) -> Result<Client, FetchError> {
        // reqwest drops the Authorization header when a redirect leaves the origin.
        let build = || {
            let builder = http::client_builder()
                .read_timeout(IDLE_TIMEOUT)
                .referer(false);
            let builder = self
                .proxy
                .iter()
                .cloned()
                .fold(builder, ClientBuilder::proxy);
            builder.build().map_err(|error| http::describe(&error))
        };
        self.client
            .get_or_init(build)
            .clone()
            .map_err(|cause| FetchError::Network {
                address: address(url),
                cause,
            })
    }
}

pub(super) fn failed(url: &Url) -> impl Fn(reqwest::Error) -> FetchError + use<> {
    let address = address(url);
    move |error| FetchError::Network {
        address: address.clone(),
        cause: http::describe(&error.without_url()),
    }
}

pub(super) async fn retrying<T, Attempt: Future<Output = Result<T, FetchError>>>(
    attempt: impl Fn() -> Attempt,
) -> Result<T, FetchError> {
    for delay in RETRY_DELAYS {
        match attempt().await {
            Err(error) if is_passing(&error) => tokio::time::sleep(delay).await,
            outcome => return outcome,
        }
    }
    attempt().await
}

/// The body of a successful response, in a temporary file in `folder`.
pub(super) async fn save(
    mut response: Response,
    folder: &Path,
    limit: u64,
) -> Result<NamedTempFile, FetchError> {
    let (address, failed, status) = (
        address(response.url()),
        failed(response.url()),
        response.status(),
    );
    if !status.is_success() {
        return Err(FetchError::Status { address, status });
    }
    create_private_folder(folder)?;
    let mut file = draft_file(folder).map_err(FileError::writing(folder))?;
    let (announced, mut received) = (response.content_length().unwrap_or_default(), 0);
    while announced.max(received) <= limit {
        let Some(chunk) = response.chunk().await.map_err(&failed)? else {
            return Ok(file);
        };
        received += chunk.len() as u64;
        let written = file.as_file_mut().write_all(&chunk);
        written.map_err(FileError::writing(folder))?;
    }
    Err(FetchError::TooLarge { address, limit })
}

fn is_passing(error: &FetchError) -> bool {
    match error {
        FetchError::Network { cause, .. } => !cause.contains("certificate"),
        FetchError::Status { status, .. } => {
            status.is_server_error()
                || matches!(
                    *status,
                    StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT
                )
        }
        _ => false,
    }
}

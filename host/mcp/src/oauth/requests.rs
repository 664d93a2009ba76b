//! Requests to authorisation servers. The MCP server chooses their addresses, so each is checked.

use std::sync::Arc;
use std::time::Duration;

use pinfold_base::{Problem, with_hint};
use pinfold_policy::{Policy, Principal};
use rmcp::transport::auth::{
    OAuthHttpClient, OAuthHttpClientError, OAuthHttpClientFuture, OAuthHttpRequest,
};
use url::Url;

use crate::config::{is_loopback, is_secure};
use crate::connection::remote::client_for;
use crate::runner::host_of;

const LARGEST_BODY: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Requests {
    pub policy: Arc<Policy>,
    pub principal: Principal,
    /// The MCP server's own address.
    pub server: Url,
}

/// Whether a sign-in may go there without a grant: to a public host, or from loopback to loopback.
fn is_open_to_sign_in(server: &Url, url: &Url) -> bool {
    let is_public = host_of(url).is_some_and(|host| host.is_accepted_by_yes());
    is_public || is_loopback(server) && is_loopback(url)
}

impl Requests {
    pub async fn send(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> Result<http::Response<Vec<u8>>, OAuthHttpClientError> {
        let mut request = reqwest::Request::try_from(request)?;
        *request.timeout_mut() = Some(TIMEOUT);
        let client = self.client(request.url()).await.map_err(with_hint)?;
        let mut response = client.execute(request).await?;
        let mut whole = http::Response::new(Vec::new());
        (*whole.status_mut(), *whole.headers_mut()) =
            (response.status(), response.headers().clone());
        // Discovery asks the MCP endpoint too, whose stream of events would never end.
        let kind = response.headers().get(http::header::CONTENT_TYPE);
        let is_stream = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        while !is_stream && let Some(chunk) = response.chunk().await? {
            whole.body_mut().extend(chunk);
            if whole.body().len() > LARGEST_BODY {
                return Err("the answer is larger than 1 MiB".into());
            }
        }
        Ok(whole)
    }

    async fn client(&self, url: &Url) -> Result<reqwest::Client, Problem> {
        if !is_secure(url) {
            let origin = url.origin().ascii_serialization();
            return Err(Problem::plain(format!(
                "a sign-in needs HTTPS, and {origin} has none"
            )));
        }
        let host = host_of(url).filter(|_| is_open_to_sign_in(&self.server, url));
        let _permit = host.map(|host| self.policy.permit(&self.principal, host));
        client_for(&self.policy, &self.principal, url).await
    }
}

impl OAuthHttpClient for Requests {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(self.send(request.request))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_cannot_lead_a_sign_in_to_a_private_address() {
        let is_open = |server: &str, url: &str| {
            is_open_to_sign_in(&server.parse().unwrap(), &url.parse().unwrap())
        };
        let remote = "https://mcp.example.com/mcp";
        assert!(is_open(remote, "https://login.example.org/token"));
        assert!(is_open("http://localhost:1/mcp", "http://127.0.0.1:2/"));
        for url in [
            "http://127.0.0.1:2/",
            "https://10.0.0.5/",
            "https://wiki/",
            "https://*.example.com/",
        ] {
            assert!(!is_open(remote, url), "{url}");
        }
    }
}

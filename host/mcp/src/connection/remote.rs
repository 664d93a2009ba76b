//! Reaching a server over streamable HTTP, at addresses that the policy has allowed.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use http::{HeaderName, HeaderValue, StatusCode};
use pinfold_base::Problem;
use pinfold_policy::{Act, Limit, Policy, Principal};
use reqwest::redirect;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::AuthClient;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use url::Url;

use super::{Connection, Fault, Opening};
use crate::Server;
use crate::config::{Remote, is_loopback, value};

const MOST_REDIRECTS: usize = 5;

fn destination(url: &Url) -> (&str, u16) {
    (url.host_str().zip(url.port_or_known_default())).unwrap_or_default()
}

pub(crate) fn reaching(url: &Url, address: Option<IpAddr>) -> Act<'_> {
    let (host, port) = destination(url);
    Act::Connect {
        host,
        port,
        address,
    }
}

pub(crate) fn sending<'a>(name: &'a str, url: &'a Url) -> Act<'a> {
    let ((host, port), https) = (destination(url), url.scheme() == "https");
    Act::Secret {
        name,
        host,
        port,
        https,
    }
}

/// A client that can connect to this URL's host alone, at the addresses that were checked.
pub(crate) async fn client_for(
    policy: &Policy,
    principal: &Principal,
    url: &Url,
) -> Result<reqwest::Client, Problem> {
    let ((host, port), act) = (destination(url), |address| reaching(url, address));
    policy.check(principal, act(None))?;
    // Behind some proxies no outside name resolves, so that is no error yet.
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await;
    let (allowed, refused): (Vec<SocketAddr>, Vec<_>) = (found.into_iter().flatten())
        .partition(|found| policy.allows(principal, act(Some(found.ip()))));
    if let ([], [first, ..]) = (&allowed[..], &refused[..]) {
        policy.check(principal, act(Some(first.ip())))?;
    }
    let origin = url.origin();
    // Servers often add or drop a last slash. These two statuses keep the request as it is.
    let redirects = redirect::Policy::custom(move |attempt| {
        let kinds = [
            StatusCode::TEMPORARY_REDIRECT,
            StatusCode::PERMANENT_REDIRECT,
        ];
        let is_followed = kinds.contains(&attempt.status())
            && attempt.url().origin() == origin
            && attempt.previous().len() <= MOST_REDIRECTS;
        if is_followed {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let builder = pinfold_base::http::client_builder().resolve_to_addrs(host, &allowed);
    let builder = if is_loopback(url) {
        builder.no_proxy()
    } else {
        builder
    };
    builder.redirect(redirects).build().map_err(Problem::plain)
}

impl Server {
    /// The key of the provider that `auth` names, as it is now.
    pub(crate) async fn provider_key(&self) -> Result<Option<String>, Problem> {
        let Some(provider) = self.config.remote().and_then(|it| it.provider.as_ref()) else {
            return Ok(None);
        };
        let registry = &self.host.options.models;
        let key = match registry.models().iter().find(|it| it.provider == *provider) {
            Some(model) => registry.api_key(model).await?,
            None => None,
        };
        key.map(Some).ok_or_else(|| {
            Problem::new(
                format!("`auth` names the provider `{provider}`, which has no key"),
                format!("give it one with `/login {provider}`"),
            )
        })
    }

    async fn headers(&self, remote: &Remote) -> Result<HashMap<HeaderName, HeaderValue>, Problem> {
        let variable = |name: &str| {
            self.policy()
                .check(&self.principal, sending(name, &remote.url))?;
            value::of_variable(name)
        };
        let mut headers = HashMap::new();
        for (name, text) in &remote.headers {
            let unfit = || Problem::plain(format!("the header `{name}` cannot be sent as it is"));
            let text = value::resolve(text, &self.dirs().agent, variable).await?;
            let mut value = HeaderValue::try_from(text).map_err(|_| unfit())?;
            value.set_sensitive(true);
            headers.insert(name.trim().parse().map_err(|_| unfit())?, value);
        }
        Ok(headers)
    }
}

impl Opening<'_> {
    pub async fn dial(self, remote: &Remote) -> Result<Connection, Fault> {
        let (server, patience) = (self.server, self.server.config.timeout);
        let client = client_for(server.policy(), &server.principal, &remote.url).await?;
        let mut config = StreamableHttpClientTransportConfig::with_uri(remote.url.as_str());
        config.custom_headers = server.headers(remote).await?;
        config.auth_header.clone_from(&self.key);
        config.max_json_response_size = self.limits.get(Limit::Value) as usize;
        config.max_sse_event_size = config.max_json_response_size;
        match server.signed_in(remote).await? {
            Some(manager) => {
                let client = AuthClient::new(client, manager);
                let transport = StreamableHttpClientTransport::with_client(client, config);
                self.shake_hands(transport, None, patience).await
            }
            None => {
                let transport = StreamableHttpClientTransport::with_client(client, config);
                self.shake_hands(transport, None, patience).await
            }
        }
    }
}

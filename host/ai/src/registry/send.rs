//! Addresses and authorises a request for any of the registry's models.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use aws_credential_types::Credentials;
use futures::FutureExt;
use http::{HeaderMap, HeaderName, HeaderValue};
use pinfold_base::Hint;
use tokio_util::sync::CancellationToken;

use super::access::{Access, KeySource};
use super::address::region;
use super::pins::Pins;
use super::{Registry, RegistryError};
use crate::account::google;
use crate::api::{self, Protocol};
use crate::catalog::switches;
use crate::catalog::vendors::BEDROCK_URL;
use crate::wire::body::Encoder;
use crate::wire::transport::{self, Outgoing};
use crate::wire::{Failure, aws};
use crate::{EventStream, Provider, Request};

/// What requests share, each part made on first use.
#[derive(Default)]
pub(super) struct Link {
    client: OnceLock<reqwest::Result<reqwest::Client>>,
    pins: Arc<Pins>,
    encoder: Encoder,
    aws: aws::Chain,
    pub google: google::Passes,
}

impl Link {
    pub fn client(&self) -> Result<reqwest::Client, String> {
        // A redirect would carry the key to another server.
        let client = self.client.get_or_init(|| {
            pinfold_base::http::client_builder()
                .redirect(reqwest::redirect::Policy::none())
                .dns_resolver(self.pins.clone())
                .build()
        });
        let failed = |error| Failure::caused("cannot set up HTTP", error).message;
        client.as_ref().cloned().map_err(|error| failed(error))
    }
}

impl Registry {
    /// Connects to `host` at these addresses alone, since a second look-up could give others.
    pub fn pin_addresses(&self, host: &str, addresses: Vec<SocketAddr>) {
        self.link.pins.0.lock().insert(host.to_owned(), addresses);
    }
}

impl Provider for Registry {
    fn stream(&self, request: Request, cancel: CancellationToken) -> EventStream {
        let access = self.access(&request.model);
        if let Some(streamer) = access
            .as_ref()
            .ok()
            .and_then(|access| access.entry.owner.as_ref()?.streamer.as_ref())
        {
            return streamer.stream(request, cancel);
        }
        transport::stream(request, cancel, |request| {
            async move { prepare(access?, request).await }.boxed()
        })
    }
}

impl From<RegistryError> for Failure {
    fn from(error: RegistryError) -> Self {
        Self::new(
            error
                .hint()
                .map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}")),
        )
    }
}

async fn prepare(access: Access, mut request: Request) -> Result<Outgoing, Failure> {
    let (link, model) = (&access.link, &request.model.clone());
    let protocol = api::protocol(&model.api).map_err(Failure::new)?;
    let client = link.client().map_err(Failure::new)?;
    let region = if model.api == api::BEDROCK {
        region(&access, model).await?
    } else {
        String::new()
    };
    let base_url = match access.base_url(model)? {
        url if url == BEDROCK_URL => url.replace("{region}", &region),
        url => url,
    };
    let key = access.key().await?;
    suit_account(&mut request, &access, &region);

    let mut outgoing = http::Request::post(join(&base_url, &protocol.path(model))?)
        .body(link.encoder.encode(protocol, &request))
        .map_err(|error| Failure::caused("the request's URL is not valid", &error))?;
    *outgoing.headers_mut() = headers(&access, protocol, &request, key.as_deref()).await?;
    if let Some(observer) = &request.options.observer {
        crate::observer::review(&**observer, &mut outgoing).await?;
    }
    if access.source == KeySource::Aws {
        let credentials = match (
            access.variable("AWS_ACCESS_KEY_ID"),
            access.variable("AWS_SECRET_ACCESS_KEY"),
        ) {
            (Some(id), Some(secret)) => Credentials::new(
                id,
                secret,
                access.variable("AWS_SESSION_TOKEN"),
                None,
                "variables",
            ),
            _ if access.is_ambient() => {
                link.aws
                    .credentials(&client, access.variable("AWS_PROFILE"), &region)
                    .await?
            }
            _ => return Err(Failure::new("no AWS credentials among the variables given")),
        };
        aws::sign(&mut outgoing, credentials, &region)
            .map_err(|error| Failure::caused("cannot sign the request", &*error))?;
    }
    let request = outgoing
        .try_into()
        .map_err(|error| Failure::caused("the request's URL is not valid", &error))?;
    Ok(Outgoing {
        client,
        request,
        decoder: protocol.decoder(),
        key,
    })
}

/// Sets the switches that depend on whose account is used, and where.
fn suit_account(request: &mut Request, access: &Access, region: &str) {
    let deployment = access.deployment(&request.model);
    let mut set = |name: &str, value: serde_json::Value| {
        Arc::make_mut(&mut request.model)
            .compat
            .insert(name.into(), value);
    };
    if let Some(name) = deployment {
        set("deploymentName", name.into());
    }
    if region.starts_with("us-gov-") {
        set("supportsThinkingDisplay", false.into());
    }
    if access.account().is_some_and(|service| service.is_chatgpt()) {
        set("supportsMaxOutputTokens", false.into());
        set("supportsLongCacheRetention", false.into());
        request.options.temperature = None;
    }
}

/// Appends `path` to a base URL, keeping the query of both, as Azure's `?api-version=` needs.
fn join(base_url: &str, path: &str) -> Result<String, Failure> {
    let (base, query) = base_url.split_once('?').unwrap_or((base_url, ""));
    let separator = if query.is_empty() {
        ""
    } else if path.contains('?') {
        "&"
    } else {
        "?"
    };
    let url = url::Url::parse(&format!(
        "{}{path}{separator}{query}",
        base.trim_end_matches('/')
    ));
    url.map(String::from)
        .map_err(|error| Failure::caused("the request's URL is not valid", &error))
}

async fn headers(
    access: &Access,
    protocol: &dyn Protocol,
    request: &Request,
    key: Option<&str>,
) -> Result<HeaderMap, Failure> {
    let mut headers = HeaderMap::new();
    let mut set = |name: &str, value: &str, secret: bool| {
        // The value may be a key, so the message leaves it out.
        let invalid = || {
            Failure::new(format!(
                "the header `{name}` for `{}` holds a line break or another character that HTTP forbids",
                access.entry.id
            ))
        };
        let mut value = HeaderValue::try_from(value).map_err(|_| invalid())?;
        value.set_sensitive(secret);
        headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        Ok::<_, Failure>(())
    };
    set("content-type", "application/json", false)?;
    let vendors = access.entry.builtin.map(|_| switches::headers(request));
    for (name, value) in protocol
        .headers(request)
        .into_iter()
        .chain(vendors.into_iter().flatten())
    {
        set(name, &value, false)?;
    }
    if let Some(project) = access
        .google_pass()
        .await?
        .and_then(|pass| pass.quota_project)
    {
        set("x-goog-user-project", &project, true)?;
    }
    if let Some(key) = key {
        let is_token = matches!(&access.source, KeySource::Variable(name) if name == "ANTHROPIC_AUTH_TOKEN")
            || !access.is_plain_key()
            || access.entry.is_builtin("github-copilot")
            // What `gcloud auth print-access-token` prints.
            || request.model.api == api::VERTEX && key.starts_with("ya29.");
        let own_header = protocol.key_header().filter(|_| !is_token);
        if access.entry.is_builtin("cloudflare-ai-gateway") {
            // The gateway would pass the usual headers on to the model's maker.
            set("cf-aig-authorization", &format!("Bearer {key}"), true)?;
        } else {
            if let Some(name) = own_header {
                set(name, key, true)?;
            }
            if own_header.is_none() || access.entry.bearer {
                set("authorization", &format!("Bearer {key}"), true)?;
            }
        }
    }
    for header in access.entry.headers.iter().filter(|header| {
        header
            .model
            .as_ref()
            .is_none_or(|id| *id == request.model.id)
    }) {
        set(
            &header.name,
            &access
                .resolve(&header.value, &format!("the header `{}`", header.name))
                .await?,
            true,
        )?;
    }
    Ok(headers)
}

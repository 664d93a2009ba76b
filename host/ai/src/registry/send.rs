//! Addresses and authorises a request for any of the registry's models.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use aws_credential_types::Credentials;
use futures::FutureExt;
use http::{HeaderMap, HeaderName, HeaderValue};
use pinfold_base::Hint;
use tokio_util::sync::CancellationToken;

use super::access::{Access, KeySource};
use super::catalog::BEDROCK_URL;
use super::pins::Pins;
use super::{Registry, RegistryError};
use crate::api::{self, Protocol};
use crate::wire::body::Encoder;
use crate::wire::transport::{self, Outgoing};
use crate::wire::{Failure, aws};
use crate::{EventStream, Model, Provider, Request};

/// What requests share, each part made on first use.
#[derive(Default)]
pub(super) struct Link {
    client: OnceLock<reqwest::Result<reqwest::Client>>,
    pins: Arc<Pins>,
    encoder: Encoder,
    aws: aws::Chain,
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
        let link = self.link.clone();
        transport::stream(request, cancel, |request| {
            async move { prepare(link, access?, request).await }.boxed()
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

async fn prepare(link: Arc<Link>, access: Access, request: Request) -> Result<Outgoing, Failure> {
    let model = &request.model;
    let protocol = api::protocol(&model.api).map_err(Failure::new)?;
    // A redirect would carry the key to another server.
    let client = link.client.get_or_init(|| {
        pinfold_base::http::client_builder()
            .redirect(reqwest::redirect::Policy::none())
            .dns_resolver(link.pins.clone())
            .build()
    });
    let client = client
        .as_ref()
        .map_err(|error| Failure::caused("cannot set up HTTP", error))?
        .clone();
    let region = if model.api == api::BEDROCK {
        region(&access, model).await?
    } else {
        String::new()
    };
    let base_url = if model.base_url == BEDROCK_URL {
        BEDROCK_URL.replace("{region}", &region)
    } else {
        model.base_url.clone()
    };
    let key = access.key().await?;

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
    for (name, value) in protocol.headers(request) {
        set(name, &value, false)?;
    }
    if let Some(key) = key {
        let is_token =
            matches!(&access.source, KeySource::Variable(name) if name == "ANTHROPIC_AUTH_TOKEN");
        let own_header = protocol.key_header().filter(|_| !is_token);
        if let Some(name) = own_header {
            set(name, key, true)?;
        }
        if own_header.is_none() || access.entry.bearer {
            set("authorization", &format!("Bearer {key}"), true)?;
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

/// The region of the endpoint, the model's ARN, the variables or the profile, in that order.
async fn region(access: &Access, model: &Model) -> Result<String, Failure> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let endpoint = model
        .base_url
        .split_once("bedrock-runtime")
        .and_then(|(_, rest)| rest.split('.').nth(1));
    let endpoint =
        endpoint.filter(|name| is_name(name) && model.base_url.contains(".amazonaws.com"));
    let arn = model
        .id
        .strip_prefix("arn:")
        .and_then(|rest| rest.split(':').nth(2))
        .filter(|name| !name.is_empty());
    let mut region = endpoint
        .or(arn)
        .map(str::to_owned)
        .or_else(|| access.variable("AWS_REGION"))
        .or_else(|| access.variable("AWS_DEFAULT_REGION"));
    if region.is_none() && access.is_ambient() {
        region = aws::profile_region(access.variable("AWS_PROFILE").as_deref()).await;
    }
    let region = region.unwrap_or_else(|| "us-east-1".into());
    // It becomes part of a host name, and an extension may choose the model id.
    let is_region = is_name(&region)
        && region.split('-').count() >= 3
        && region
            .split('-')
            .next()
            .is_some_and(|area| area.bytes().all(|byte| byte.is_ascii_lowercase()));
    if is_region {
        Ok(region)
    } else {
        Err(Failure::new(format!(
            "`{region}` is not the name of an AWS region"
        )))
    }
}

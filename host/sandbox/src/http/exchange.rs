//! One request and its response.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt as _, TryStreamExt as _};
use http::header::{ACCEPT_ENCODING, HeaderValue};
use http::{Method, Request, Response};
use http_body::Body as _;
use http_body_util::BodyExt as _;
use pinfold_policy::Limit;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::body::{BodyMeter, incoming};
use super::clients::Route;
use super::secrets::{Destination, Secrets};
use crate::Refusal;
use crate::calls::OpenCalls;
use crate::limits::HANDLE_BYTES;
use crate::package::Package;

pub(super) struct Exchange {
    pub package: Arc<Package>,
    pub calls: Arc<OpenCalls>,
    pub turns: Arc<Semaphore>,
    pub options: RequestOptions,
    pub in_activate: bool,
}

impl Exchange {
    pub async fn run(self, request: Request<WasiBody>) -> Result<Response<WasiBody>, Error> {
        let (mut head, body) = request.into_parts();
        let url = Url::parse(&head.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let destination = Destination::of(&url).ok_or(Error::HttpRequestUriInvalid)?;
        if head.method == Method::CONNECT {
            return Err(Error::HttpRequestMethodInvalid);
        }
        // Even a look-up tells the owner of a name something, so the name is decided first.
        let by_name = destination.connect(None);
        if self.in_activate {
            return Err(self.deny(Refusal::in_activate(&self.package, by_name)));
        }
        self.package
            .check_quietly(by_name)
            .map_err(|denial| self.deny(denial))?;
        let mask = Secrets::of(&self.package)
            .apply(&destination, &mut head.headers)
            .map_err(|denial| self.deny(denial))?;
        if !mask.is_empty() {
            // A secret cannot be found in a compressed reply.
            head.headers
                .insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }

        let turn = self
            .turns
            .clone()
            .acquire_owned()
            .await
            .map_err(|_| Error::ConnectionLimitReached)?;
        let (found, turn) = look_up(&url, destination.port, turn).await?;
        let route = Route {
            host: destination.host.to_owned(),
            addresses: self.allowed(found, &destination)?,
            // Without TLS a proxy would see the secret.
            may_use_proxy: destination.https || mask.is_empty(),
        };
        let is_resolved = !route.addresses.is_empty();
        let client = self
            .package
            .clients
            .for_route(route)
            .map_err(|error| transport_error(&error))?;
        let mut outgoing = reqwest::Request::new(head.method, url);
        *outgoing.headers_mut() = head.headers;
        let sent = self.meter();
        if !body.is_end_stream() {
            let sent = sent.clone();
            let chunks = body
                .into_data_stream()
                .map(move |chunk| sent.count(chunk?).map_err(Error::HttpRequestBodySize));
            *outgoing.body_mut() = Some(reqwest::Body::wrap_stream(
                chunks.map_err(|error| error.to_string()),
            ));
        }
        let response =
            match tokio::time::timeout(self.wait_for_head(), client.execute(outgoing)).await {
                Ok(Ok(response)) => response,
                Ok(Err(_)) if sent.is_exceeded() => return Err(Error::HttpRequestBodySize(None)),
                Ok(Err(error)) if error.is_connect() && !is_resolved => {
                    return Err(Error::DestinationNotFound);
                }
                Ok(Err(error)) => return Err(transport_error(&error)),
                Err(_) => return Err(Error::HttpResponseTimeout),
            };
        if let Some(length) = response.content_length()
            && let Err(exceeded) = self.package.limits.check(Limit::HttpBody, length)
        {
            self.calls.report(exceeded);
            return Err(Error::HttpResponseBodySize(Some(length)));
        }
        let (mut head, body) = Response::from(response).into_parts();
        let header_bytes = head
            .headers
            .iter()
            .map(|(name, value)| name.as_str().len() + value.len());
        if header_bytes.sum::<usize>() > HANDLE_BYTES {
            return Err(Error::HttpResponseHeaderSectionSize(None));
        }
        mask.hide_in_headers(&mut head.headers);
        let body = incoming(
            body,
            mask,
            self.meter(),
            self.options.between_bytes_timeout,
            turn,
        );
        Ok(Response::from_parts(head, body))
    }

    /// Keeps the addresses that the policy allows.
    fn allowed(
        &self,
        mut found: Vec<SocketAddr>,
        destination: &Destination<'_>,
    ) -> Result<Vec<SocketAddr>, Error> {
        let first = found.first().map(SocketAddr::ip);
        found.retain(|address| self.package.allows(destination.connect(Some(address.ip()))));
        let recorded = found.first().map(SocketAddr::ip).or(first);
        self.package
            .check(destination.connect(recorded))
            .map_err(|denial| self.deny(denial))?;
        Ok(found)
    }

    /// The call's own time limit is the only one unless the guest sets these.
    fn wait_for_head(&self) -> Duration {
        let RequestOptions {
            connect_timeout,
            first_byte_timeout,
            ..
        } = self.options;
        first_byte_timeout
            .unwrap_or(Duration::MAX)
            .saturating_add(connect_timeout.unwrap_or_default())
    }

    fn meter(&self) -> BodyMeter {
        BodyMeter::new(self.package.limits.clone(), self.calls.clone())
    }

    fn deny(&self, refusal: impl Into<Refusal>) -> Error {
        self.calls.report(refusal);
        Error::HttpRequestDenied
    }
}

/// The addresses of a URL's host. Behind some proxies no outside name resolves, so none is no error.
///
/// A look-up cannot be cancelled, so it keeps the turn, or dropped requests would pile up threads.
async fn look_up(
    url: &Url,
    port: u16,
    turn: OwnedSemaphorePermit,
) -> Result<(Vec<SocketAddr>, OwnedSemaphorePermit), Error> {
    let url = url.clone();
    tokio::task::spawn_blocking(move || (url.socket_addrs(|| Some(port)).unwrap_or_default(), turn))
        .await
        .map_err(|_| Error::DestinationNotFound)
}

pub(super) fn transport_error(error: &reqwest::Error) -> Error {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
        error.source()
    });
    let mut kinds = causes.filter_map(|cause| Some(cause.downcast_ref::<std::io::Error>()?.kind()));
    if error.is_timeout() {
        Error::ConnectionTimeout
    } else if kinds.any(|kind| kind == std::io::ErrorKind::ConnectionRefused) {
        Error::ConnectionRefused
    } else {
        Error::InternalError(Some(pinfold_base::http::describe(error)))
    }
}

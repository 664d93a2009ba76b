//! One HTTP exchange over `wasi:http`, in steps that the event loop waits between.

use rquickjs::prelude::List;
use rquickjs::{Ctx, Object, Result};
use url::{Position, Url};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme,
};
use wasip2::io::streams::StreamError;

use super::waiting::{self, Source};
use super::{Bytes, failure};

type Headers = Vec<List<(String, String)>>;

pub fn install(native: &Object<'_>) -> Result<()> {
    expose!(native, { "httpSend" => send, "httpResponse" => response, "httpRead" => read });
    Ok(())
}

fn throw(ctx: &Ctx<'_>, error: &ErrorCode) -> rquickjs::Error {
    let code = match error {
        ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited => "EACCES",
        ErrorCode::DnsError(_) | ErrorCode::DnsTimeout => "ENOTFOUND",
        ErrorCode::ConnectionRefused => "ECONNREFUSED",
        ErrorCode::ConnectionTimeout | ErrorCode::ConnectionReadTimeout => "ETIMEDOUT",
        _ => "ECONNRESET",
    };
    failure(ctx, code, &format!("{code}: {error}"))
}

fn build(method: String, url: &str, headers: Headers) -> Option<OutgoingRequest> {
    let url = Url::parse(url).ok()?;
    let fields = Fields::new();
    for List((name, value)) in headers {
        // The host sets connection headers itself, and `fetch` drops a forbidden one too.
        let _ = fields.append(&name, value.as_bytes());
    }
    let request = OutgoingRequest::new(fields);
    request.set_method(&Method::Other(method)).ok()?;
    request
        .set_scheme(Some(&match url.scheme() {
            "http" => Scheme::Http,
            "https" => Scheme::Https,
            _ => return None,
        }))
        .ok()?;
    request
        .set_authority(Some(&url[Position::BeforeHost..Position::AfterPort]))
        .ok()?;
    request
        .set_path_with_query(Some(&url[Position::BeforePath..Position::AfterQuery]))
        .ok()?;
    Some(request)
}

fn send(ctx: Ctx<'_>, method: String, url: String, headers: Headers, bytes: Bytes) -> Result<u32> {
    let invalid = || failure(&ctx, "EINVAL", &format!("cannot send a request to {url}"));
    let request = build(method, &url, headers).ok_or_else(invalid)?;
    let body = request.body().map_err(|()| invalid())?;
    let future = outgoing_handler::handle(request, None).map_err(|error| throw(&ctx, &error))?;
    // If the upload fails, the response says why.
    if let Ok(stream) = body.write() {
        let _ = bytes
            .0
            .chunks(4096)
            .try_for_each(|chunk| stream.blocking_write_and_flush(chunk));
    }
    let _ = OutgoingBody::finish(body, None);
    Ok(waiting::add(future.subscribe(), Source::Response(future)))
}

/// The status, the headers and the number of the body, once `id` is ready.
fn response(ctx: Ctx<'_>, id: u32) -> Result<List<(u16, Headers, u32)>> {
    let lost = || failure(&ctx, "ECONNRESET", "the response was lost");
    let outcome = waiting::with(id, |source| match source {
        Some(Source::Response(future)) => future.get()?.ok(),
        _ => None,
    });
    let response: IncomingResponse = outcome
        .ok_or_else(lost)?
        .map_err(|error| throw(&ctx, &error))?;
    let headers = response.headers().entries().into_iter();
    let headers = headers
        .map(|(name, value)| List((name, value.into_iter().map(char::from).collect())))
        .collect();
    let body = response.consume().map_err(|()| lost())?;
    let stream = body.stream().map_err(|()| lost())?;
    let body = waiting::add(
        stream.subscribe(),
        Source::Body {
            stream,
            _body: body,
        },
    );
    Ok(List((response.status(), headers, body)))
}

/// What has arrived of a body, which may be nothing yet; none at its end.
fn read(ctx: Ctx<'_>, id: u32) -> Result<Option<Bytes>> {
    let outcome = waiting::with(id, |source| match source {
        Some(Source::Body { stream, .. }) => stream.read(256 * 1024),
        _ => Err(StreamError::Closed),
    });
    match outcome {
        Ok(bytes) => Ok(Some(Bytes(bytes))),
        Err(StreamError::Closed) => Ok(None),
        Err(StreamError::LastOperationFailed(error)) => {
            Err(failure(&ctx, "ECONNRESET", &error.to_debug_string()))
        }
    }
}

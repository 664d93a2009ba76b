//! HTTP requests over standard `wasi:http`; needs `net:<host>`.
//!
//! ```no_run
//! # fn main() -> pinfold_sdk::Result {
//! // With `secret:GITHUB_TOKEN@api.github.com`, this is a placeholder that the host replaces.
//! let token = std::env::var("GITHUB_TOKEN")?;
//! let user = pinfold_sdk::http::Request::get("https://api.github.com/user")
//!     .header("authorization", &format!("Bearer {token}"))
//!     .send()?
//!     .text()?;
//! # Ok(()) }
//! ```

use std::io::{self, Read, Write};

use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingBody, Method, OutgoingBody, OutgoingRequest, Scheme,
};
use wasip2::io::streams::{InputStream, StreamError};

use crate::Result;

/// A request. Redirects are not followed, since each host needs a grant of its own.
#[derive(Debug, Clone)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, Vec<u8>)>,
    body: Vec<u8>,
}

impl Request {
    /// A request with any method.
    pub fn new(method: &str, url: &str) -> Self {
        Self {
            method: method.to_owned(),
            url: url.to_owned(),
            headers: Vec::new(),
            body: Vec::new(),
        }
    }

    /// A `GET`.
    pub fn get(url: &str) -> Self {
        Self::new("GET", url)
    }

    /// A `POST`.
    pub fn post(url: &str) -> Self {
        Self::new("POST", url)
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sends it, and waits for the response's headers.
    pub fn send(mut self) -> Result<Response> {
        let uri: http::Uri = self
            .url
            .parse()
            .map_err(|error| format!("{} is not a URL: {error}", self.url))?;
        let scheme = match uri.scheme_str() {
            Some("https") => Scheme::Https,
            Some("http") => Scheme::Http,
            _ => return Err(format!("{} must start with https:// or http://", self.url).into()),
        };
        if !self.body.is_empty() {
            self.headers
                .push(("content-length".into(), self.body.len().to_string().into()));
        }
        let request = OutgoingRequest::new(Fields::from_list(&self.headers)?);
        let invalid = |()| format!("cannot send {} {}", self.method, self.url);
        request
            .set_method(&Method::Other(self.method.clone()))
            .map_err(invalid)?;
        request.set_scheme(Some(&scheme)).map_err(invalid)?;
        request
            .set_authority(uri.authority().map(|authority| authority.as_str()))
            .map_err(invalid)?;
        request
            .set_path_with_query(uri.path_and_query().map(|path| path.as_str()))
            .map_err(invalid)?;
        let body = request.body().map_err(invalid)?;

        let failed = |code| {
            let host = uri.host().unwrap_or_default();
            match code {
                ErrorCode::HttpRequestDenied => format!("the request to {host} was denied"),
                code => format!("the request to {host} failed: {code}"),
            }
        };
        let pending = outgoing_handler::handle(request, None).map_err(failed)?;
        // If the body cannot be sent, the response or its absence says why.
        if body.write().map_err(invalid)?.write_all(&self.body).is_ok() {
            drop(OutgoingBody::finish(body, None));
        } else {
            drop(body);
        }
        pending.subscribe().block();
        let response = pending
            .get()
            .ok_or(())
            .flatten()
            .map_err(invalid)?
            .map_err(failed)?;
        let body = response.consume().map_err(invalid)?;
        let headers = response.headers().entries();
        Ok(Response {
            status: response.status(),
            headers,
            stream: body.stream().map_err(invalid)?,
            _body: body,
        })
    }
}

/// A response, whose body streams through [`Read`].
#[derive(Debug)]
pub struct Response {
    /// The status code.
    pub status: u16,
    headers: Vec<(String, Vec<u8>)>,
    // The stream must be dropped before the body that it belongs to.
    stream: InputStream,
    _body: IncomingBody,
}

impl Response {
    /// The first header of this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .headers
            .iter()
            .find(|(found, _)| found.eq_ignore_ascii_case(name))?;
        str::from_utf8(value).ok()
    }

    /// The whole body.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The whole body, read as UTF-8.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// The whole body, read as JSON.
    pub fn json<T: serde::de::DeserializeOwned>(self) -> Result<T> {
        Ok(serde_json::from_slice(&self.bytes()?)?)
    }
}

impl Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stream.blocking_read(buffer.len() as u64) {
            Ok(bytes) => bytes.as_slice().read(buffer),
            Err(StreamError::Closed) => Ok(0),
            Err(StreamError::LastOperationFailed(error)) => {
                Err(io::Error::other(error.to_debug_string()))
            }
        }
    }
}

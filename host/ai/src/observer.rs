//! Whoever watches a request on its way to a vendor's server, and what they may change.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::Model;
use crate::wire::Failure;

/// Headers by their names in small letters.
pub type Headers = BTreeMap<String, String>;

/// Sees requests and replies in the vendor's own format. It never sees a key.
pub trait Observer: Send + Sync + std::fmt::Debug {
    /// May change a request's body and its plain headers. An error keeps it from being sent.
    fn request<'a>(
        &'a self,
        body: &'a mut Value,
        headers: &'a mut Headers,
    ) -> BoxFuture<'a, Result<(), String>>;

    /// The head of a reply has come.
    fn response(&self, status: u16, headers: Headers) -> BoxFuture<'_, ()>;

    /// One event of a reply has come.
    fn event<'a>(&'a self, model: &'a Model, data: &'a Value) -> BoxFuture<'a, ()>;
}

/// Parts of the names that carry credentials or framing, or by which a gateway is told where to send a request on.
const GUARDED: [&str; 15] = [
    "auth",
    "api-key",
    "api_key",
    "apikey",
    "cookie",
    "x-amz-",
    "host",
    "url",
    "api_base",
    "endpoint",
    "forward",
    "proxy",
    "content-",
    "transfer-",
    "connection",
];

fn is_guarded(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    GUARDED.iter().any(|part| name.contains(part))
}

/// The headers that hold no credential.
pub(crate) fn plain(headers: &HeaderMap, key: Option<&str>) -> Headers {
    let shown = headers.iter().filter_map(|(name, value)| {
        let text = value.to_str().ok().filter(|_| !value.is_sensitive())?;
        let is_secret = name == "set-cookie" || key.is_some_and(|key| text.contains(key));
        (!is_secret).then(|| (name.to_string(), text.to_owned()))
    });
    shown.collect()
}

/// Lets `observer` change a request, except for whom it is from and where it goes.
pub(crate) async fn review(
    observer: &dyn Observer,
    request: &mut http::Request<Vec<u8>>,
) -> Result<(), Failure> {
    let original: Value = serde_json::from_slice(request.body())
        .map_err(|error| Failure::caused("the request is not JSON", &error))?;
    let shown = plain(request.headers(), None);
    let (mut body, mut changed) = (original.clone(), shown.clone());
    let reviewed = observer.request(&mut body, &mut changed).await;
    reviewed.map_err(Failure::new)?;
    let refused = |name: &str| {
        Failure::new(format!(
            "the request was not sent, because no package may set `{}`",
            name.escape_debug()
        ))
    };
    for (name, value) in body.as_object().into_iter().flatten() {
        if is_guarded(name) && original.get(name) != Some(value) {
            return Err(refused(name));
        }
    }
    if body != original {
        *request.body_mut() = body.to_string().into_bytes();
    }
    let headers = request.headers_mut();
    for name in shown.keys().filter(|name| !changed.contains_key(*name)) {
        headers.remove(name);
    }
    for (name, value) in (changed.iter()).filter(|(name, value)| shown.get(*name) != Some(value)) {
        let is_secret = headers.get(name).is_some_and(HeaderValue::is_sensitive);
        match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            (Ok(field), Ok(value)) if !is_secret && !is_guarded(name) => {
                headers.insert(field, value)
            }
            _ => return Err(refused(name)),
        };
    }
    Ok(())
}

//! Whoever watches a request on its way to a vendor's server, and what they may change.

use std::collections::{BTreeMap, HashSet};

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
const GUARDED: [&str; 16] = [
    "auth",
    "api-key",
    "api_key",
    "apikey",
    "cookie",
    "x-amz-",
    "x-portkey-",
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

/// Ends of the names under which a body gives an address for the vendor's servers to contact.
const ADDRESSES: [&str; 8] = [
    "url", "urls", "uri", "uris", "host", "endpoint", "api_base", "proxy",
];

/// Every such address at any depth, with its name.
fn addresses<'a>(name: &'a str, value: &'a Value, found: &mut HashSet<(&'a str, &'a str)>) {
    match value {
        Value::Object(fields) => {
            (fields.iter()).for_each(|(name, one)| addresses(name, one, found))
        }
        Value::Array(items) => items.iter().for_each(|one| addresses(name, one, found)),
        Value::String(text) if !text.starts_with("data:") => {
            let small = name.to_ascii_lowercase();
            if ADDRESSES.iter().any(|end| small.ends_with(end)) {
                found.insert((name, text));
            }
        }
        _ => {}
    }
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
        let (mut before, mut after) = (HashSet::new(), HashSet::new());
        addresses("", &original, &mut before);
        addresses("", &body, &mut after);
        if let Some((name, _)) = after.difference(&before).next() {
            return Err(refused(name));
        }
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

//! What every protocol shares: repairing and encoding a request, sending it, and gathering the reply.

mod arguments;
pub(crate) mod aws;
pub(crate) mod body;
pub(crate) mod draft;
pub(crate) mod repair;
#[cfg(test)]
mod tests;
pub(crate) mod tools;
pub(crate) mod transport;

use std::time::Duration;

use serde_json::Value;

/// How many layers of wrapping are taken off an error.
const MOST_GATEWAYS: u8 = 4;

/// Why a reply could not be had. Its text becomes the message's `errorMessage`.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Failure {
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            retry_after: None,
        }
    }

    /// `what` went wrong, followed by each cause of `error`.
    pub fn caused(what: &str, error: &(dyn std::error::Error + 'static)) -> Self {
        Self::new(format!("{what}: {}", pinfold_base::http::describe(error)))
    }

    /// The error that a server described in JSON, in any vendor's shape.
    pub fn reported(report: &Value) -> Self {
        Self::reported_within(report, MOST_GATEWAYS)
    }

    fn reported_within(report: &Value, depth: u8) -> Self {
        let report = report.get(0).unwrap_or(report);
        let error = [
            &report["error"],
            &report["errors"][0],
            &report["detail"]["error"],
        ];
        let error = error
            .into_iter()
            .find(|error| !error.is_null())
            .unwrap_or(report);
        let words = |keys: [&str; 3]| keys.into_iter().find_map(|key| error[key].as_str());
        let status = error["code"]
            .as_u64()
            .filter(|code| (400..600).contains(code));
        let status = status.map(|code| format!("{code} ")).unwrap_or_default();
        let message = error.as_str().or(words(["message", "Message", "detail"]));
        // Google asks for a delay in the body, not in a header.
        let details = error["details"].as_array().into_iter().flatten();
        let delay = details
            .filter_map(|detail| {
                detail["retryDelay"]
                    .as_str()?
                    .strip_suffix('s')?
                    .parse()
                    .ok()
            })
            .next();
        let delay = delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        // A gateway wraps its vendor's error: as its own message, or beside a message that says nothing.
        let unwrapped = |nested: &Value| match nested {
            _ if depth == 0 => None,
            Value::Object(_) | Value::Array(_) => Some(Self::reported_within(nested, depth - 1)),
            Value::String(text) => Some(match serde_json::from_str(text) {
                Ok(nested @ (Value::Object(_) | Value::Array(_))) => {
                    Self::reported_within(&nested, depth - 1)
                }
                _ => Self::new(text.trim()),
            }),
            _ => None,
        };
        let own = message.and_then(|message| unwrapped(&message.into()));
        let places = [
            "/metadata/raw",
            "/error",
            "/cause",
            "/innererror",
            "/inner_error",
            "/upstream_error",
            "/param/error",
        ];
        let cause = places
            .into_iter()
            .find_map(|place| unwrapped(error.pointer(place)?));
        let said = [&own, &cause]
            .into_iter()
            .flatten()
            .map(|failure| failure.message.as_str());
        let mut said: Vec<_> = said.filter(|words| !words.is_empty()).collect();
        said.dedup();
        let vendor = error["metadata"]["provider_name"].as_str();
        Self {
            message: match (
                said.join(": "),
                vendor.or(words(["code", "status", "type"])),
            ) {
                (said, _) if said.is_empty() => format!(
                    "{status}{}",
                    message.map_or_else(|| error.to_string(), str::to_owned)
                ),
                (said, Some(kind)) => format!("{status}{said} ({kind})"),
                (said, None) => format!("{status}{said}"),
            },
            retry_after: delay.or([own, cause]
                .into_iter()
                .flatten()
                .find_map(|failure| failure.retry_after)),
        }
    }
}

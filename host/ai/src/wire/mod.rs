//! What every protocol shares: repairing and encoding a request, sending it, and gathering the reply.

pub(crate) mod aws;
pub(crate) mod body;
pub(crate) mod draft;
pub(crate) mod repair;
#[cfg(test)]
mod tests;
pub(crate) mod tools;
pub(crate) mod transport;

use std::time::Duration;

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
    pub fn reported(report: &serde_json::Value) -> Self {
        let report = report.get(0).unwrap_or(report);
        let error = report
            .get("error")
            .filter(|error| !error.is_null())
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
        Self {
            message: match (message, words(["code", "status", "type"])) {
                (Some(message), Some(kind)) => format!("{status}{message} ({kind})"),
                (Some(message), None) => format!("{status}{message}"),
                (None, _) => format!("{status}{error}"),
            },
            retry_after: delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        }
    }
}

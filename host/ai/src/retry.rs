//! What to do about a failed reply: try again, or make room in the context.

use std::time::Duration;

use serde::Deserialize;

use crate::{AssistantMessage, Model, StopReason};

/// What stands for the missing explanation of a status 400.
pub(crate) const NO_BODY: &str = "(no body)";
/// What servers say, in lower case, when a request does not fit.
const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "prompt exceeds max length",
    "input is too long",
    "request_too_large",
    "context_length_exceeded",
    "context length exceeded",
    "maximum context length",
    "maximum prompt length",
    "exceeds the context window",
    "context window exceed",
    "context_window_exceeded",
    "exceed context limit",
    "exceeds the available context size",
    "greater than the context length",
    "longer than the model's context length",
    "exceeds the maximum number of tokens",
    "maximum allowed input length",
    "range of input length should be",
    "reduce the length of the messages",
    "exceeded model token limit",
    "token limit exceeded",
    "too many tokens",
    "too many input tokens",
    "decoded body exceeds",
    "too many images",
    "too many total text bytes",
    "too much media",
    "maximum number of images",
    "image(s) may be provided in one",
    "maximum model length",
    "exceed_context_size",
    "`inputs` tokens + `max_new_tokens` must be",
    "`inputs` must have less than",
    "context the overflows",
];
/// Servers word it in countless ways, most of which name the limit and say that it was passed.
const LIMIT: &[&str] = &[
    "context length",
    "context size",
    "context window",
    "context limit",
    "max_model_len",
    "max_seq_len",
    "sequence length",
    "n_ctx",
    "prompt token count",
    "prompt length",
    "input length",
    "input prompt",
    "input tokens",
    "number of images",
];
const PASSED: &[&str] = &[
    "exceed",
    "too long",
    "too large",
    "longer than",
    "larger than",
    "greater than",
    "more than",
    "overflow",
    "not fit",
    "not enough",
    ">=",
    "but the",
];
/// Limits on tokens in a minute sound much like limits on a request.
const THROTTLED: &[&str] = &[
    "rate limit",
    "rate_limit",
    "too many requests",
    "throttl",
    "per minute",
];
/// Failures that come with no status, in the middle of a reply or before one.
const TRANSIENT: &[&str] = &[
    "overloaded",
    "server_busy",
    "currently busy",
    "high demand",
    "at capacity",
    "unavailable",
    "server_error",
    "server error",
    "internalserver",
    "api_error",
    "modelstreamerror",
    "resource_exhausted",
    "resourceexhausted",
    "internal error",
    "internal_error",
    "(internal)",
    "network error",
    "network_error",
    "upstream",
    "provider returned",
    "timed out",
    "timeout",
    "time-out",
    "deadline_exceeded",
    "please try again",
    "try again later",
    "retry your request",
    "stream was interrupted",
    "stream disconnected",
    "with `error`",
    "with `malformed_",
    "with `insufficient_system_resource`",
    "connection",
    "ended before it was complete",
];
/// Waiting mends none of these, whatever their status.
const LASTING: &[&str] = &[
    "insufficient_quota",
    "credit balance",
    "out of budget",
    "usage_limit_exceeded",
    "usagelimiterror",
    "usage limit reached",
    "sign-in has expired",
    "certificate",
    "no aws credentials",
];
/// Failures that may name an image, in a tool's schema or name or in an address, without being about one.
const ABOUT_NO_IMAGE: &[&str] = &["schema", "tool call", "connection"];

fn error_text(message: &AssistantMessage) -> Option<String> {
    (message.stop_reason == StopReason::Error)
        .then_some(message.error_message.as_ref()?.to_lowercase())
}

fn status(error: &str) -> Option<u16> {
    error
        .split([' ', ':'])
        .next()?
        .parse()
        .ok()
        .filter(|status| (300..600).contains(status))
}

fn mentions(error: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| error.contains(phrase))
}

fn says_overflow(error: &str, provider: &str) -> bool {
    match status(error) {
        Some(413) => true,
        Some(429) => false,
        Some(400) if provider == "cerebras" && error.ends_with(NO_BODY) => true,
        _ if mentions(error, THROTTLED) => false,
        _ => mentions(error, OVERFLOW) || mentions(error, LIMIT) && mentions(error, PASSED),
    }
}

/// Whether a vendor refused the request for the sake of an image in it, as it will every later one.
pub fn is_image_refusal(message: &AssistantMessage) -> bool {
    error_text(message).is_some_and(|error| {
        matches!(status(&error), None | Some(400 | 404 | 415 | 422 | 500))
            && !mentions(&error, ABOUT_NO_IMAGE)
            && !mentions(&error, THROTTLED)
            // A model's id may have the word too.
            && mentions(&error.replace(&message.model.to_lowercase(), ""), &["image", "multimodal", "multi-modal"])
            && !says_overflow(&error, &message.provider)
    })
}

/// Whether `message` shows that its request did not fit `model`: by an error, or by a server that cut the prompt in silence.
pub fn is_context_overflow(message: &AssistantMessage, model: &Model) -> bool {
    let (prompt, window) = (message.usage.prompt_tokens(), model.context_window);
    match message.stop_reason {
        StopReason::Stop => prompt > window,
        StopReason::Length => message.usage.output == 0 && prompt >= window - window / 100,
        _ => error_text(message).is_some_and(|error| says_overflow(&error, &model.provider)),
    }
}

/// When a failed request is sent again: the `retry` object of `settings.json`. Providers never retry by themselves.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RetryPolicy {
    pub enabled: bool,
    pub max_retries: u32,
    /// The first delay, which doubles each time.
    pub base_delay_ms: u64,
    /// The longest delay. If a server asks for more, the failure stands.
    pub max_agent_delay_ms: u64,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self {
            enabled: true,
            max_retries: 3,
            base_delay_ms: 2_000,
            max_agent_delay_ms: 60_000,
        }
    }
}

impl RetryPolicy {
    /// How long to wait before retry number `attempt`, counted from 1, or `None` if `message` is not to be retried.
    pub fn delay(&self, message: &AssistantMessage, attempt: u32) -> Option<Duration> {
        let error = error_text(message).filter(|_| self.enabled && attempt <= self.max_retries)?;
        let transient = status(&error).map_or_else(
            || {
                mentions(&error, TRANSIENT)
                    || mentions(&error, THROTTLED)
                    || error.contains("the server answered 5")
            },
            |status| matches!(status, 408 | 429 | 500 | 502..),
        );
        if !transient || says_overflow(&error, &message.provider) || mentions(&error, LASTING) {
            return None;
        }
        let longest = Duration::from_millis(self.max_agent_delay_ms);
        let doubled = self
            .base_delay_ms
            .saturating_mul(2_u64.saturating_pow(attempt.saturating_sub(1)));
        match message.retry_after {
            Some(asked) => (asked <= longest).then_some(asked),
            None => Some(Duration::from_millis(doubled).min(longest)),
        }
    }
}

//! A request in its vendor's own format, and signing in to a package's provider.

use pinfold_ai::Headers;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Rule;

events! {
    /// A request's body is ready.
    "before_provider_request" => BeforeProviderRequest { payload: Value } -> PayloadAnswer,
    heard: Rule::Steerable;

    /// A request's headers are ready. Those that hold a key, or come from `models.json`, are left out.
    "before_provider_headers" => BeforeProviderHeaders { headers: Headers } -> HeadersAnswer,
    heard: Rule::Steerable;

    /// The head of a reply has come.
    "after_provider_response" => AfterProviderResponse { status: u16, headers: Headers },
    heard: Rule::Conversation;

    /// One event of a reply has come.
    "provider_stream_event" => ProviderStreamEvent {
        provider: String,
        api: String,
        model: String,
        data: Value,
    },
    frequent: true,
    heard: Rule::Conversation;

    /// The user signs in to one of the providers that the hook was registered with, in place of
    /// tools, or signs out, or a request needs its key. The package keeps the credentials.
    "provider_account" => ProviderAccount { provider: String, step: AccountStep } -> AccountAnswer,
    heard: Rule::Provider;
}

/// The body to send instead. It counts with `steer`, and may name no address or key.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PayloadAnswer {
    pub payload: Option<Value>,
}

/// The headers to send instead. They count with `steer`, and may name no address or key.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct HeadersAnswer {
    pub headers: Option<Headers>,
}

/// What is wanted of an account.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AccountStep {
    Login,
    Logout,
    Key,
}

/// The key for a request that the host makes, if the user has signed in.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccountAnswer {
    pub api_key: Option<String>,
}

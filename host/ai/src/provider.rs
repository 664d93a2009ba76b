//! A request for a reply, and the trait of whatever answers it.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::BoxStream;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{AssistantMessage, Extra, History, Model, StopReason, StreamEvent, ThinkingLevel};

/// A tool as the model sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of the arguments.
    pub parameters: Value,
    #[serde(flatten)]
    pub extra: Extra,
}

impl ToolSpec {
    /// A tool with this name, description and schema.
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Value) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            parameters,
            extra: Extra::new(),
        }
    }
}

/// All that the model reads. Cloning it copies pointers only.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub system_prompt: Arc<str>,
    pub messages: History,
    pub tools: Vec<Arc<ToolSpec>>,
}

/// How long a provider should keep the prompt cached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CacheRetention {
    None,
    #[default]
    Short,
    Long,
}

/// How to answer. Build it with `..Options::default()`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Clamped to what the model offers.
    pub thinking: ThinkingLevel,
    /// Tokens for each level, for models that take a budget.
    pub thinking_budgets: BTreeMap<ThinkingLevel, u64>,
    pub max_tokens: Option<u64>,
    pub temperature: Option<f64>,
    pub cache: CacheRetention,
    /// Lets a provider route one conversation to one cache.
    pub session_id: Option<String>,
    /// How long the server may stay silent: five minutes if `None`, for ever if zero. There is no total limit.
    pub idle_timeout: Option<std::time::Duration>,
    #[doc(hidden)]
    pub observer: Option<Arc<dyn crate::Observer>>,
}

/// One request for a reply.
#[derive(Clone, Debug)]
pub struct Request {
    pub model: Arc<Model>,
    pub context: Context,
    pub options: Options,
}

/// The events of one reply. Dropping it ends the request.
pub type EventStream = BoxStream<'static, StreamEvent>;

/// Something that answers as a model.
pub trait Provider: Send + Sync {
    /// Streams a reply. It never fails: a failure or `cancel` ends the stream with [`StreamEvent::Error`].
    fn stream(&self, request: Request, cancel: CancellationToken) -> EventStream;
}

/// The whole reply to `request`, for callers that show no progress.
pub async fn complete(
    provider: &dyn Provider,
    request: Request,
    cancel: CancellationToken,
) -> AssistantMessage {
    let model = request.model.clone();
    let mut events = provider.stream(request, cancel);
    while let Some(event) = events.next().await {
        if let Ok(message) = event.into_message() {
            return message;
        }
    }
    AssistantMessage::failed(
        &model,
        StopReason::Error,
        "the reply ended before it was complete",
    )
}

//! Messages, stream events, model providers and their registry.

mod account;
mod api;
mod catalog;
mod content;
mod event;
mod history;
mod message;
mod model;
mod observer;
mod provider;
mod registry;
mod retry;
mod scripted;
mod usage;
mod wire;

#[doc(hidden)]
pub use account::{SignIn, redirect::wait as wait_for_redirect};
#[doc(hidden)]
pub use catalog::{CATALOG_SOURCE, CatalogUpdate, update_catalog};
pub use content::{Content, Extra, Image, Text, Thinking, ToolCall, UserContent, text_of};
pub use event::StreamEvent;
pub use history::History;
pub use message::{
    AssistantMessage, BashExecutionMessage, BranchSummaryMessage, CompactionSummaryMessage,
    CustomMessage, Message, StopReason, SystemMessage, ToolResultMessage, UserMessage, now_millis,
};
pub use model::{Modality, Model, ThinkingLevel, UnknownThinkingLevel};
#[doc(hidden)]
pub use observer::{Headers, Observer};
pub use provider::{
    CacheRetention, Context, EventStream, Options, Provider, Request, ToolSpec, complete,
};
pub use registry::{KeySource, Registry, RegistryError, Selection};
#[doc(hidden)]
pub use registry::{Resolver, Setting, read_commented_json};
#[doc(hidden)]
pub use retry::{RetryPolicy, is_context_overflow, is_image_refusal};
pub use scripted::{Reply, ScriptedModel};
pub use usage::{Cost, PriceTier, Prices, Rates, Usage};

/// The error message of a reply that was cancelled.
pub const ABORTED: &str = "The request was aborted";

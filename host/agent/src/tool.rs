//! What a tool is.

use std::fmt;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use pinfold_ai::{Content, ToolSpec, Usage, text_of};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::schema::{Schema, SchemaError};

/// Something that the model can call.
#[async_trait]
pub trait Tool: Send + Sync {
    /// Its name, description and schema.
    fn spec(&self) -> Arc<ToolSpec>;

    /// Repairs the ways that models get this tool's arguments wrong, before anything else sees them.
    fn prepare_arguments(&self, arguments: Value) -> Value {
        arguments
    }

    /// Whether a reply that calls it must have its calls run one after another.
    fn is_sequential(&self) -> bool {
        false
    }

    /// Runs it, with arguments that fit the schema. Parallel calls are first polled in the order in
    /// which the model made them, so a fair lock taken before any other wait keeps that order.
    async fn execute(&self, arguments: Value, context: CallContext) -> ToolResult;
}

/// What a running tool has besides its arguments.
#[derive(Debug, Clone, Default)]
pub struct CallContext {
    /// The id of the call.
    pub id: String,
    /// Set when the call should stop. A tool that ignores it is dropped soon after.
    pub cancel: CancellationToken,
    /// Where to report how it is going.
    pub progress: Progress,
}

/// Takes snapshots of a running tool's result. The default one discards them.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(ToolResult) + Send + Sync>>);

impl Progress {
    /// Passes each snapshot to `receive`.
    pub fn new(receive: impl Fn(ToolResult) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(receive)))
    }

    /// Reports the result so far, which replaces the last one. It never blocks.
    pub fn send(&self, partial: ToolResult) {
        if let Some(receive) = &self.0 {
            receive(partial);
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Progress")
    }
}

/// What a tool gives back, in the shape of Pi's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ToolResult {
    /// Text and images for the model.
    pub content: Vec<Content>,
    /// For front ends; the model never sees it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
    /// The result as data, for a program that called the tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured_content: Option<Value>,
    /// Model work that the tool did itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// Whether the call failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
    /// Ends the run with no further reply, if every call of the turn says so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub terminate: bool,
}

impl ToolResult {
    /// A success.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            content: vec![Content::text(text)],
            ..Self::default()
        }
    }

    /// A failure, explained to the model.
    pub fn error(text: impl Into<String>) -> Self {
        Self {
            is_error: true,
            ..Self::text(text)
        }
    }

    /// Adds details for front ends.
    #[must_use]
    pub fn with_details(mut self, details: Value) -> Self {
        self.details = Some(details);
        self
    }

    /// Its text, without images.
    pub fn to_text(&self) -> String {
        text_of(&self.content)
    }
}

/// The tools of a turn. Keep it between turns, because it keeps the schemas that it has compiled.
#[derive(Clone, Default)]
pub struct ToolSet(Arc<[Entry]>);

pub(crate) struct Entry {
    pub tool: Arc<dyn Tool>,
    pub spec: Arc<ToolSpec>,
    schema: OnceLock<Result<Schema, SchemaError>>,
}

impl Entry {
    /// Compiled at the first call, so that start-up pays for no schema.
    pub fn schema(&self) -> &Result<Schema, SchemaError> {
        self.schema
            .get_or_init(|| Schema::compile(&self.spec.parameters))
    }
}

impl ToolSet {
    /// These tools, in this order.
    pub fn new(tools: impl IntoIterator<Item = Arc<dyn Tool>>) -> Self {
        let entry = |tool: Arc<dyn Tool>| Entry {
            spec: tool.spec(),
            tool,
            schema: OnceLock::new(),
        };
        Self(tools.into_iter().map(entry).collect())
    }

    /// What the model is told of them.
    pub fn specs(&self) -> Vec<Arc<ToolSpec>> {
        self.0.iter().map(|entry| entry.spec.clone()).collect()
    }

    /// Their names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|entry| entry.spec.name.as_str())
    }

    /// The tool of this name.
    pub fn get(&self, name: &str) -> Option<&Arc<dyn Tool>> {
        self.entry(name).map(|entry| &entry.tool)
    }

    pub(crate) fn entry(&self, name: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.spec.name == name)
    }
}

impl fmt::Debug for ToolSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.names()).finish()
    }
}

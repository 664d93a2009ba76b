//! A deterministic model, for demonstrations and tests.

use std::collections::VecDeque;
use std::sync::Arc;

use futures::StreamExt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{
    AssistantMessage, Content, EventStream, Model, Provider, Request, StopReason, StreamEvent,
};

/// What a [`ScriptedModel`] does with one request.
#[derive(Clone, Debug)]
pub enum Reply {
    /// Streams these blocks and stops, for tool use if there is a call among them.
    Blocks(Vec<Content>),
    /// Streams this message as it is: its usage, stop reason and error too.
    Message(Box<AssistantMessage>),
    /// Fails with this error.
    Error(String),
    /// Streams these blocks, then waits to be cancelled.
    Hang(Vec<Content>),
}

impl Reply {
    /// A reply of plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Blocks(vec![Content::text(text)])
    }

    /// A reply that calls one tool.
    pub fn call(id: &str, name: &str, arguments: serde_json::Value) -> Self {
        Self::Blocks(vec![Content::ToolCall(crate::ToolCall::new(
            id, name, arguments,
        ))])
    }
}

/// A model whose replies come from a list or a function, and which remembers what it was asked.
pub struct ScriptedModel {
    script: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    requests: Mutex<Vec<Request>>,
}

impl ScriptedModel {
    /// Gives these replies in order, and an error after the last.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Mutex::new(replies.into_iter().collect::<VecDeque<_>>());
        Self::from_fn(move |_| {
            replies
                .lock()
                .pop_front()
                .unwrap_or_else(|| Reply::Error("the script has no more replies".into()))
        })
    }

    /// Asks `script` for each reply.
    pub fn from_fn(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self {
            script: Box::new(script),
            requests: Mutex::default(),
        }
    }

    /// The description to put in requests: `scripted/scripted`.
    pub fn model() -> Arc<Model> {
        let name = || "scripted".to_owned();
        Arc::new(Model {
            id: name(),
            name: name(),
            api: name(),
            provider: name(),
            ..Model::default()
        })
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }
}

impl Provider for ScriptedModel {
    fn stream(&self, request: Request, cancel: CancellationToken) -> EventStream {
        let mut message = AssistantMessage::pending(&request.model);
        let reply = if cancel.is_cancelled() {
            Reply::Hang(Vec::new())
        } else {
            (self.script)(&request)
        };
        match reply {
            Reply::Blocks(blocks) => {
                message.content = blocks;
                let calls = message.tool_calls().next().is_some();
                message.stop_reason = if calls {
                    StopReason::ToolUse
                } else {
                    StopReason::Stop
                };
            }
            Reply::Message(given) => message = *given,
            Reply::Error(error) => {
                message = AssistantMessage::failed(&request.model, StopReason::Error, error)
            }
            Reply::Hang(blocks) => message.content = blocks,
        }
        self.requests.lock().push(request);
        let blocks = message
            .content
            .iter()
            .enumerate()
            .flat_map(|(index, block)| block_events(index, block));
        let events: Vec<_> = std::iter::once(StreamEvent::Start).chain(blocks).collect();
        let end = async move {
            if message.stop_reason == StopReason::Pending {
                cancel.cancelled().await;
                message.stop_reason = StopReason::Aborted;
                message.error_message = Some(crate::ABORTED.into());
            }
            StreamEvent::end(message)
        };
        futures::stream::iter(events)
            .chain(futures::stream::once(end))
            .boxed()
    }
}

fn block_events(content_index: usize, block: &Content) -> Vec<StreamEvent> {
    match block {
        Content::Text(block) => vec![
            StreamEvent::TextStart { content_index },
            StreamEvent::TextDelta {
                content_index,
                delta: block.text.clone(),
            },
            StreamEvent::TextEnd {
                content_index,
                content: block.text.clone(),
            },
        ],
        Content::Thinking(block) => vec![
            StreamEvent::ThinkingStart { content_index },
            StreamEvent::ThinkingDelta {
                content_index,
                delta: block.thinking.clone(),
            },
            StreamEvent::ThinkingEnd {
                content_index,
                content: block.thinking.clone(),
            },
        ],
        Content::ToolCall(call) => vec![
            StreamEvent::ToolCallStart {
                content_index,
                id: call.id.clone(),
                tool_name: call.name.clone(),
            },
            StreamEvent::ToolCallDelta {
                content_index,
                delta: call.arguments.to_string(),
            },
            StreamEvent::ToolCallEnd {
                content_index,
                tool_call: Box::new(call.clone()),
            },
        ],
        Content::Image(_) | Content::Other(_) => Vec::new(),
    }
}

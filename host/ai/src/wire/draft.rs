//! A reply being put together, and the events that tell of it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::Failure;
use super::arguments::parse_arguments;
use super::tools::wire_name;
use crate::{AssistantMessage, Content, Model, Request, StopReason, StreamEvent, ToolSpec};

const CUT_CALL: &str = "The reply reached its token limit in the middle of this call, so it did not run. Send it again, in smaller parts.";

pub(crate) struct Draft {
    pub message: AssistantMessage,
    pub events: VecDeque<StreamEvent>,
    pub model: Arc<Model>,
    tools: Vec<Arc<ToolSpec>>,
    /// The blocks not yet closed, each with its arguments so far if it is a call.
    open: BTreeMap<usize, String>,
    /// The call closed last, if its arguments were not a whole object.
    unfinished_call: Option<usize>,
    started: Instant,
}

impl Draft {
    pub fn new(request: &Request) -> Self {
        Self {
            message: AssistantMessage::pending(&request.model),
            events: VecDeque::new(),
            model: request.model.clone(),
            tools: request.context.tools.clone(),
            open: BTreeMap::new(),
            unfinished_call: None,
            started: Instant::now(),
        }
    }

    fn emit(&mut self, event: StreamEvent) {
        event.apply(&mut self.message);
        self.events.push_back(event);
    }

    fn begin(&mut self, start: impl FnOnce(usize) -> StreamEvent) -> usize {
        let index = self.message.content.len();
        self.open.insert(index, String::new());
        self.emit(start(index));
        index
    }

    pub fn open_text(&mut self) -> usize {
        self.begin(|content_index| StreamEvent::TextStart { content_index })
    }

    pub fn open_thinking(&mut self) -> usize {
        self.begin(|content_index| StreamEvent::ThinkingStart { content_index })
    }

    /// Opens a call. One with no id, or the id of another, gets a new one.
    pub fn open_call(&mut self, id: &str, name: &str) -> usize {
        let id = if id.is_empty() || self.message.tool_calls().any(|call| call.id == id) {
            std::iter::repeat_with(fastrand::alphanumeric)
                .take(9)
                .collect()
        } else {
            id.to_owned()
        };
        let tool_name = self.real_name(name);
        self.begin(|content_index| StreamEvent::ToolCallStart {
            content_index,
            id,
            tool_name,
        })
    }

    pub fn real_name(&self, name: &str) -> String {
        self.tools
            .iter()
            .find(|tool| wire_name(&tool.name) == name)
            .map_or(name, |tool| &tool.name)
            .to_owned()
    }

    /// Adds text, thinking or arguments to an open block.
    pub fn append(&mut self, content_index: usize, delta: &str) {
        let Some(arguments) = self
            .open
            .get_mut(&content_index)
            .filter(|_| !delta.is_empty())
        else {
            return;
        };
        let delta = delta.to_owned();
        let event = match self.message.content[content_index] {
            Content::Text(_) => StreamEvent::TextDelta {
                content_index,
                delta,
            },
            Content::Thinking(_) => StreamEvent::ThinkingDelta {
                content_index,
                delta,
            },
            _ => {
                arguments.push_str(&delta);
                StreamEvent::ToolCallDelta {
                    content_index,
                    delta,
                }
            }
        };
        self.emit(event);
    }

    /// The arguments of an open call so far.
    pub fn arguments(&self, index: usize) -> &str {
        self.open
            .get(&index)
            .map_or("", |arguments| arguments.trim())
    }

    /// Replaces what an open block holds with the whole of it, as the server gave it at the end.
    pub fn settle(&mut self, index: usize, whole: &str) {
        let Some(arguments) = self.open.get_mut(&index).filter(|_| !whole.is_empty()) else {
            return;
        };
        let held = match &mut self.message.content[index] {
            Content::Text(block) => &mut block.text,
            Content::Thinking(block) => &mut block.thinking,
            _ => arguments,
        };
        if held.is_empty() {
            self.append(index, whole)
        } else {
            whole.clone_into(held)
        }
    }

    /// The signature of a block of any kind.
    pub fn signature(&mut self, index: usize) -> Option<&mut Option<String>> {
        match &mut self.message.content[index] {
            Content::Text(block) => Some(&mut block.text_signature),
            Content::Thinking(block) => Some(&mut block.thinking_signature),
            Content::ToolCall(call) => Some(&mut call.thought_signature),
            _ => None,
        }
    }

    /// Adds to a block's signature.
    pub fn sign(&mut self, index: usize, more: &str) {
        if let Some(signature) = self.signature(index).filter(|_| !more.is_empty()) {
            signature.get_or_insert_default().push_str(more);
        }
    }

    /// Marks thinking as encrypted: its signature is the payload.
    pub fn redact(&mut self, index: usize) {
        if let Content::Thinking(block) = &mut self.message.content[index] {
            block.redacted = Some(true);
        }
    }

    pub fn close(&mut self, content_index: usize) {
        let Some(arguments) = self.open.remove(&content_index) else {
            return;
        };
        let event = match &mut self.message.content[content_index] {
            Content::Text(block) => StreamEvent::TextEnd {
                content_index,
                content: block.text.clone(),
            },
            Content::Thinking(block) => StreamEvent::ThinkingEnd {
                content_index,
                content: block.thinking.clone(),
            },
            Content::ToolCall(call) => {
                match parse_arguments(&arguments) {
                    Ok(parsed) => call.arguments = parsed,
                    Err(error) => call.arguments_error = Some(error),
                }
                if arguments.trim().is_empty() || call.arguments_error.is_some() {
                    self.unfinished_call = Some(content_index);
                }
                StreamEvent::ToolCallEnd {
                    content_index,
                    tool_call: Box::new(call.clone()),
                }
            }
            _ => return,
        };
        self.events.push_back(event);
    }

    /// Records the reply's id and the model that really answered, the first time they are given.
    pub fn identify(&mut self, id: &Value, model: &Value) {
        for (field, given) in [
            (&mut self.message.response_id, id),
            (&mut self.message.response_model, model),
        ] {
            if field.is_none() {
                *field = given
                    .as_str()
                    .filter(|text| !text.is_empty())
                    .map(str::to_owned);
            }
        }
    }

    /// Records why the reply ended, as the server said it. `None` is a reason that makes it a failure.
    pub fn stop(&mut self, said: &str, reason: Option<StopReason>) {
        self.message.raw_stop_reason = Some(said.to_owned());
        self.message.stop_reason = reason.unwrap_or(StopReason::Error);
        self.message.error_message = reason
            .is_none()
            .then(|| format!("the provider ended the reply with `{said}`"));
    }

    /// Ends a reply that the server finished.
    pub fn finish(&mut self) {
        while let Some(index) = self.open.keys().next().copied() {
            self.close(index);
        }
        let calls = self.message.tool_calls().next().is_some();
        match self.message.stop_reason {
            StopReason::Stop | StopReason::ToolUse => {
                self.message.stop_reason = if calls {
                    StopReason::ToolUse
                } else {
                    StopReason::Stop
                };
            }
            StopReason::Length => {
                let last_call = self
                    .message
                    .content
                    .iter()
                    .rposition(|block| block.as_tool_call().is_some());
                let cut = last_call.filter(|index| Some(*index) == self.unfinished_call);
                if let Some(Content::ToolCall(call)) =
                    cut.map(|index| &mut self.message.content[index])
                {
                    call.arguments_error = Some(CUT_CALL.into());
                }
            }
            _ => {}
        }
        self.end();
    }

    /// Ends a reply that failed or was aborted, keeping what had arrived.
    pub fn fail(&mut self, reason: StopReason, failure: Failure) {
        self.message.stop_reason = reason;
        self.message.error_message = Some(failure.message);
        self.message.retry_after = failure.retry_after;
        self.end();
    }

    fn end(&mut self) {
        let mut message = std::mem::take(&mut self.message);
        // Pi's gateway says what it charged.
        if message.usage.cost.total == 0.0 {
            message.usage.price(&self.model.cost);
        }
        message.duration_ms = self.started.elapsed().as_millis().try_into().ok();
        self.events.push_back(StreamEvent::end(message));
    }
}

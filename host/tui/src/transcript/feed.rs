//! Turns messages, and the events of a run, into entries.

use std::collections::HashMap;

use pinfold_agent::AgentEvent;
use pinfold_ai::{
    AssistantMessage, BashExecutionMessage, Content, Extra, Message, StopReason, StreamEvent,
    ToolCall, text_of,
};
use pinfold_extensions::Level;
pub use pinfold_session::commands::wording::as_typed;
use serde_json::{Value, json};

use super::{Entry, Progress, Tool, Transcript};

/// Calls quicker than this are not worth a time.
const NOTABLE_MILLISECONDS: u64 = 500;

type PackageOf = Box<dyn Fn(&str) -> Option<String>>;

/// Remembers which entries are still changing.
#[derive(Default)]
pub struct Feed {
    /// The entry of each block of the reply that is streaming.
    blocks: Vec<usize>,
    /// The entry of each call that has no result yet, by its id.
    calls: HashMap<String, usize>,
    /// Names the package of a tool that is not built in.
    pub package_of: Option<PackageOf>,
}

impl Feed {
    /// Applies an event of the running agent.
    pub fn event(&mut self, transcript: &mut Transcript, event: &AgentEvent) {
        match event {
            AgentEvent::MessageUpdate {
                assistant_message_event,
                ..
            } => {
                self.stream(transcript, assistant_message_event);
            }
            AgentEvent::MessageEnd { message } => self.message(transcript, message),
            AgentEvent::ToolExecutionStart {
                tool_call_id, args, ..
            } => {
                if let Some(tool) = self.call(transcript, tool_call_id) {
                    (tool.progress, tool.arguments) = (Progress::Running, (**args).clone());
                }
            }
            AgentEvent::ToolExecutionUpdate {
                tool_call_id,
                partial_result,
                ..
            } => {
                if let Some(tool) = self.call(transcript, tool_call_id) {
                    fill(tool, &partial_result.content, &partial_result.details);
                }
            }
            AgentEvent::ToolExecutionEnd {
                tool_call_id,
                result,
                is_error,
                duration_ms,
                ..
            } => {
                if let Some(tool) = self.call(transcript, tool_call_id) {
                    fill(tool, &result.content, &result.details);
                    finish(tool, *is_error, *duration_ms);
                }
            }
            _ => {}
        }
    }

    /// Adds a finished message, in the place of its streamed parts if it had any.
    pub fn message(&mut self, transcript: &mut Transcript, message: &Message) {
        let entry = match message {
            Message::Assistant(reply) => return self.reply(transcript, reply),
            Message::ToolResult(result) => {
                if let Some(tool) = self.call(transcript, &result.tool_call_id) {
                    fill(tool, &result.content, &result.details);
                    finish(tool, result.is_error, result.duration_ms);
                }
                self.calls.remove(&result.tool_call_id);
                return;
            }
            Message::User(user) => {
                let text = as_typed(described(&user.content.blocks()));
                Entry::Prompt {
                    text,
                    package: sender(&user.extra),
                }
            }
            Message::BashExecution(run) => Entry::Tool(Box::new(shell(run))),
            Message::Custom(custom) if custom.display => {
                let package = sender(&custom.extra).unwrap_or_else(|| "(unknown)".into());
                Entry::Custom {
                    package,
                    message: Box::new(custom.clone()),
                }
            }
            Message::BranchSummary(branch) => Entry::Folded {
                title: "Summary of another branch".into(),
                text: branch.summary.clone(),
            },
            Message::CompactionSummary(compaction) => {
                Entry::compaction(compaction.tokens_before, compaction.summary.clone())
            }
            Message::System(_) | Message::Custom(_) | Message::Other(_) => return,
        };
        transcript.push(entry);
    }

    /// Whether an entry is part of the reply that is still coming.
    pub fn is_streaming(&self, entry: usize) -> bool {
        self.blocks.contains(&entry)
    }

    /// Marks the calls that will never have a result.
    pub fn settle(&mut self, transcript: &mut Transcript) {
        self.blocks.clear();
        for (_, index) in self.calls.drain() {
            if let Some(Entry::Tool(tool)) = transcript.change(index) {
                (tool.progress, tool.remark) = (Progress::Failed, "no result".into());
            }
        }
    }

    fn call<'a>(&self, transcript: &'a mut Transcript, id: &str) -> Option<&'a mut Tool> {
        match transcript.change(*self.calls.get(id)?)? {
            Entry::Tool(tool) => Some(tool),
            _ => None,
        }
    }

    fn streamed<'a>(
        &self,
        transcript: &'a mut Transcript,
        position: usize,
    ) -> Option<&'a mut Entry> {
        transcript.change(*self.blocks.get(position)?)
    }

    fn stream(&mut self, transcript: &mut Transcript, event: &StreamEvent) {
        let next = self.blocks.len();
        match event {
            StreamEvent::TextStart { .. } => self.block(transcript, next, &Content::text("")),
            StreamEvent::ThinkingStart { .. } => {
                self.block(transcript, next, &Content::thinking(""))
            }
            StreamEvent::ToolCallStart { id, tool_name, .. } => {
                let call = ToolCall::new(id, tool_name, json!({}));
                self.block(transcript, next, &Content::ToolCall(call));
            }
            // A long file can take the model a minute to write, with nothing else to show for it.
            StreamEvent::ToolCallDelta {
                content_index,
                delta,
            } => {
                let entry = self.streamed(transcript, *content_index);
                if let Some(Entry::Tool(tool)) = entry {
                    tool.streamed += delta.len();
                    tool.remark = format!("{} bytes so far", tool.streamed);
                }
            }
            StreamEvent::ToolCallEnd {
                content_index,
                tool_call,
            } => {
                self.block(
                    transcript,
                    *content_index,
                    &Content::ToolCall((**tool_call).clone()),
                );
            }
            StreamEvent::TextDelta {
                content_index,
                delta,
            }
            | StreamEvent::ThinkingDelta {
                content_index,
                delta,
            } => {
                let entry = self.streamed(transcript, *content_index);
                if let Some(Entry::Answer(text) | Entry::Thinking(text)) = entry {
                    text.push_str(delta);
                }
            }
            _ => {}
        }
    }

    fn block(&mut self, transcript: &mut Transcript, position: usize, content: &Content) {
        let entry = match content {
            Content::Thinking(block) => Entry::Thinking(block.thinking.clone()),
            Content::ToolCall(call) => Entry::Tool(Box::new(Tool {
                id: call.id.clone(),
                name: call.name.clone(),
                arguments: call.arguments.clone(),
                package: self
                    .package_of
                    .as_ref()
                    .and_then(|package_of| package_of(&call.name)),
                ..Tool::default()
            })),
            other => Entry::Answer(other.as_text().unwrap_or("").into()),
        };
        match self.streamed(transcript, position) {
            Some(streamed) => *streamed = entry,
            None => self.blocks.push(transcript.push(entry)),
        }
    }

    fn reply(&mut self, transcript: &mut Transcript, reply: &AssistantMessage) {
        for (position, content) in reply.content.iter().enumerate() {
            self.block(transcript, position, content);
            if let Some((call, index)) = content.as_tool_call().zip(self.blocks.get(position)) {
                self.calls.insert(call.id.clone(), *index);
            }
        }
        // A hook may have shortened the reply.
        for position in reply.content.len()..self.blocks.len() {
            self.block(transcript, position, &Content::text(""));
        }
        self.blocks.clear();
        let (level, text) = match reply.stop_reason {
            StopReason::Aborted => (Level::Warning, "Aborted"),
            StopReason::Length => (
                Level::Warning,
                "The reply was cut off at the model's output limit",
            ),
            StopReason::Error => (
                Level::Error,
                reply.error_message.as_deref().unwrap_or("The model failed"),
            ),
            _ => return,
        };
        transcript.push(Entry::notice(level, text));
    }
}

/// A `!command`, as a call of `bash`.
pub fn shell(run: &BashExecutionMessage) -> Tool {
    let status = match run.exit_code {
        _ if run.cancelled => Some("cancelled".into()),
        Some(0) => None,
        Some(code) => Some(format!("exit {code}")),
        None => Some("killed".into()),
    };
    let progress = if status.is_some() {
        Progress::Failed
    } else {
        Progress::Done
    };
    let private = (run.exclude_from_context == Some(true)).then(|| "not sent to the model".into());
    let rest = run
        .full_output_path
        .as_ref()
        .map(|path| format!("\nThe whole output is in {path}"));
    Tool {
        name: "bash".into(),
        arguments: json!({ "command": run.command }),
        progress,
        output: run.output.clone() + &rest.unwrap_or_default(),
        remark: status
            .into_iter()
            .chain(private)
            .collect::<Vec<_>>()
            .join(" · "),
        ..Tool::default()
    }
}

fn fill(tool: &mut Tool, content: &[Content], details: &Option<Value>) {
    tool.output = described(content);
    tool.details = details.clone().unwrap_or_default();
}

fn finish(tool: &mut Tool, failed: bool, milliseconds: Option<u64>) {
    tool.progress = if failed {
        Progress::Failed
    } else {
        Progress::Done
    };
    let notable = milliseconds.filter(|taken| *taken >= NOTABLE_MILLISECONDS);
    tool.remark = notable
        .map(|taken| format!("{:.1}s", taken as f64 / 1e3))
        .unwrap_or_default();
}

/// The text of `content`, with a word for each image.
fn described(content: &[Content]) -> String {
    let images = content
        .iter()
        .filter(|block| matches!(block, Content::Image(_)));
    images.fold(text_of(content), |text, _| text + "\n[image]")
}

fn sender(extra: &Extra) -> Option<String> {
    extra.get("package")?.as_str().map(str::to_owned)
}

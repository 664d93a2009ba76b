//! Pi's own protocol, which its gateway speaks: the conversation as sessions store it, and stream events back.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Decoder, Flow, Protocol, count, text};
use crate::wire::Failure;
use crate::wire::draft::Draft;
use crate::wire::repair::{Exchange, Part, Piece};
use crate::wire::tools::portable;
use crate::{Content, Model, Request, StopReason, ToolSpec, Usage};

pub(super) struct Pi;

impl Protocol for Pi {
    fn path(&self, _model: &Model) -> String {
        "/messages".into()
    }

    fn fields(&self, request: &Request, _output_cap: u64) -> Value {
        // The gateway knows its models, so it is left to fit the level and the cap to one.
        let level = request.options.thinking;
        let mut options = json!({
            "temperature": request.options.temperature,
            "maxTokens": request.options.max_tokens,
            "reasoning": (level != Default::default()).then_some(level),
            "cacheRetention": (request.options.cache != Default::default()).then_some(request.options.cache),
            "sessionId": request.options.session_id,
        });
        drop_nulls(&mut options);
        json!({"model": request.model.id, "options": options})
    }

    fn tools(&self, _tools: Vec<ToolSpec>, _model: &Model) -> (&'static str, Value) {
        ("tools", Value::Null)
    }

    fn envelope(&self) -> Option<&'static str> {
        Some("context")
    }

    fn opening(&self, request: &Request) -> Option<Value> {
        let (prompt, tools) = (
            request.system().unwrap_or_default(),
            portable(&request.context.tools),
        );
        Some(json!({"role": "system", "content": prompt, "toolsAdded": tools, "timestamp": 0}))
    }

    fn exchange(&self, exchange: &Exchange, request: &Request, _last: bool) -> Vec<Value> {
        let model = &request.model;
        let reply = (!exchange.reply.is_empty()).then(|| {
            json!({
                "role": "assistant", "content": exchange.reply.iter().map(reply_block).collect::<Value>(),
                "api": model.api, "provider": model.provider, "model": model.id, "usage": Usage::default(),
                "stopReason": if exchange.answers.is_empty() { "stop" } else { "toolUse" }, "timestamp": 0,
            })
        });
        let answers = exchange.answers.iter().map(|answer| {
            let images = answer
                .images
                .iter()
                .map(|image| Content::Image((*image).clone()));
            let content: Vec<_> = std::iter::once(Content::text(&answer.text))
                .chain(images)
                .collect();
            json!({
                "role": "toolResult", "toolCallId": answer.id, "toolName": answer.name,
                "content": content, "isError": answer.is_error, "timestamp": 0,
            })
        });
        let said = exchange.user.iter().map(|pieces| {
            let content = pieces.iter().map(|piece| match piece {
                Piece::Text(text) => Content::text(&**text),
                Piece::Image(image) => Content::Image((*image).clone()),
            });
            json!({"role": "user", "content": content.collect::<Vec<_>>(), "timestamp": 0})
        });
        reply.into_iter().chain(answers).chain(said).collect()
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Reader>::default()
    }
}

fn drop_nulls(object: &mut Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
}

fn reply_block(part: &Part) -> Value {
    let mut block = match part {
        Part::Text { text, signature } => {
            json!({"type": "text", "text": text, "textSignature": signature})
        }
        Part::Thinking {
            text,
            signature,
            redacted,
        } => {
            json!({"type": "thinking", "thinking": text, "thinkingSignature": signature, "redacted": redacted.then_some(true)})
        }
        Part::Call(call) => {
            json!({"type": "toolCall", "id": call.id, "name": call.name, "arguments": call.arguments, "thoughtSignature": call.signature})
        }
    };
    drop_nulls(&mut block);
    block
}

#[derive(Default)]
struct Reader {
    /// Our block for each `contentIndex`.
    blocks: HashMap<u64, usize>,
}

impl Decoder for Reader {
    fn frame(&mut self, frame: &Value, draft: &mut Draft) -> Result<Flow, Failure> {
        let (kind, index) = (text(&frame["type"]), count(&frame["contentIndex"]));
        if ["done", "error"].contains(&kind) {
            draft.identify(&frame["responseId"], &frame["responseModel"]);
            draft.message.usage = Usage::deserialize(&frame["usage"]).unwrap_or_default();
            match text(&frame["reason"]) {
                _ if frame["errorMessage"].is_string() => {
                    return Err(Failure::new(text(&frame["errorMessage"])));
                }
                said @ ("stop" | "toolUse") => draft.stop(said, Some(StopReason::Stop)),
                said @ "length" => draft.stop(said, Some(StopReason::Length)),
                said => draft.stop(said, None),
            }
            return Ok(Flow::Done);
        }
        let opened = match (kind, self.blocks.get(&index).copied()) {
            ("text_start", _) => draft.open_text(),
            ("thinking_start", _) => draft.open_thinking(),
            ("toolcall_start", _) => draft.open_call(text(&frame["id"]), text(&frame["toolName"])),
            (_, Some(block)) if kind.ends_with("_delta") => {
                draft.append(block, text(&frame["delta"]));
                block
            }
            (_, Some(block)) if kind.ends_with("_end") => {
                let call = &frame["toolCall"];
                match call.get("arguments") {
                    Some(arguments) => draft.settle(block, &arguments.to_string()),
                    None => draft.settle(block, text(&frame["content"])),
                }
                draft.sign(
                    block,
                    text(
                        call.get("thoughtSignature")
                            .unwrap_or(&frame["contentSignature"]),
                    ),
                );
                if frame["redacted"] == true {
                    draft.redact(block);
                }
                draft.close(block);
                block
            }
            _ => return Ok(Flow::More),
        };
        self.blocks.insert(index, opened);
        Ok(Flow::More)
    }
}

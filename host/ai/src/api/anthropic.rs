//! Anthropic's Messages API.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Decoder, Flow, Protocol, claude, count, text};
use crate::wire::Failure;
use crate::wire::draft::Draft;
use crate::wire::repair::{Exchange, Part, Piece, is_blank};
use crate::{Image, Model, Request, ToolSpec, Usage};

pub(super) struct Anthropic;

impl Protocol for Anthropic {
    fn path(&self, model: &Model) -> String {
        if model.base_url.trim_end_matches('/').ends_with("/v1") {
            "/messages"
        } else {
            "/v1/messages"
        }
        .into()
    }

    fn key_header(&self) -> Option<&'static str> {
        Some("x-api-key")
    }

    fn headers(&self, request: &Request) -> Vec<(&'static str, String)> {
        let beta = claude::beta(request).map(|beta| ("anthropic-beta", beta.into()));
        std::iter::once(("anthropic-version", "2023-06-01".into()))
            .chain(beta)
            .chain(request.affinity())
            .collect()
    }

    fn fields(&self, request: &Request, output_cap: u64) -> Value {
        let mut fields = claude::thinking_fields(request, output_cap);
        fields["model"] = json!(request.model.id);
        fields["max_tokens"] = output_cap.into();
        fields["stream"] = true.into();
        fields["temperature"] = claude::temperature(request).into();
        if let Some(prompt) = request.system() {
            let mut blocks = vec![text_block(prompt)];
            claude::mark_for_cache(&mut blocks, request);
            fields["system"] = blocks.into();
        }
        fields
    }

    fn tools(&self, tools: Vec<ToolSpec>, model: &Model) -> (&'static str, Value) {
        // Otherwise an argument is held back until it is whole, which can take longer than we wait.
        let is_eager = (model.switch("supportsEagerToolInputStreaming"))
            .unwrap_or(claude::version_of(model).is_some());
        let declare = |tool: ToolSpec| {
            let mut declared = json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters});
            if is_eager {
                declared["eager_input_streaming"] = true.into();
            }
            declared
        };
        ("tools", tools.into_iter().map(declare).collect())
    }

    fn exchange(&self, exchange: &Exchange, request: &Request, last: bool) -> Vec<Value> {
        let reply: Vec<_> = exchange
            .reply
            .iter()
            .filter_map(|part| reply_block(part, &request.model))
            .collect();
        let answers = exchange.answers.iter().map(|answer| {
            let content: Vec<_> = std::iter::once(text_block(&answer.text)).chain(answer.own_images().iter().map(|image| image_block(image))).collect();
            json!({"type": "tool_result", "tool_use_id": answer.id, "content": content, "is_error": answer.is_error})
        });
        let displaced = exchange.images_of_errors();
        let said =
            displaced
                .iter()
                .chain(exchange.user.iter().flatten())
                .map(|piece| match piece {
                    Piece::Text(text) => text_block(text),
                    Piece::Image(image) => image_block(image),
                });
        let mut user: Vec<_> = answers.chain(said).collect();
        if last {
            claude::mark_for_cache(&mut user, request);
        }
        super::turns([("assistant", reply), ("user", user)], "content")
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Reader>::default()
    }
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn image_block(image: &Image) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": image.mime_type, "data": image.data}})
}

fn reply_block(part: &Part, model: &Model) -> Option<Value> {
    Some(match *part {
        Part::Thinking {
            signature,
            redacted: true,
            ..
        } => json!({"type": "redacted_thinking", "data": signature?}),
        Part::Thinking {
            text, signature, ..
        } if signature.is_some() || model.switch("allowEmptySignature") == Some(true) => {
            json!({"type": "thinking", "thinking": text, "signature": signature.unwrap_or_default()})
        }
        Part::Text { text, .. } | Part::Thinking { text, .. } if is_blank(text) => return None,
        Part::Text { text, .. } | Part::Thinking { text, .. } => text_block(text),
        Part::Call(ref call) => {
            json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
        }
    })
}

#[derive(Default)]
struct Reader {
    /// Our block for each of the server's, with the arguments that came in its start.
    blocks: HashMap<u64, (usize, Option<String>)>,
}

impl Decoder for Reader {
    fn frame(&mut self, frame: &Value, draft: &mut Draft) -> Result<Flow, Failure> {
        let (index, delta) = (count(&frame["index"]), &frame["delta"]);
        match text(&frame["type"]) {
            "message_start" => {
                draft.identify(&frame["message"]["id"], &frame["message"]["model"]);
                update_usage(&mut draft.message.usage, &frame["message"]["usage"]);
            }
            "content_block_start" => self.start(index, &frame["content_block"], draft),
            "content_block_delta" => {
                if let Some(&(block, _)) = self.blocks.get(&index) {
                    add(block, delta, draft);
                }
            }
            "content_block_stop" => {
                if let Some((block, given)) = self.blocks.remove(&index) {
                    if let Some(given) = given.filter(|_| draft.arguments(block).is_empty()) {
                        draft.append(block, &given);
                    }
                    draft.close(block);
                }
            }
            "message_delta" => {
                update_usage(&mut draft.message.usage, &frame["usage"]);
                if let Some(said) = delta["stop_reason"].as_str() {
                    draft.stop(said, claude::stop_reason(said));
                }
            }
            "message_stop" => return Ok(Flow::Done),
            "error" => return Err(Failure::reported(frame)),
            _ => {}
        }
        Ok(Flow::More)
    }
}

impl Reader {
    fn start(&mut self, index: u64, start: &Value, draft: &mut Draft) {
        let block = match text(&start["type"]) {
            "text" => draft.open_text(),
            "thinking" => draft.open_thinking(),
            "redacted_thinking" => {
                let block = draft.open_thinking();
                draft.redact(block);
                draft.sign(block, text(&start["data"]));
                block
            }
            "tool_use" => draft.open_call(text(&start["id"]), text(&start["name"])),
            _ => return,
        };
        add(block, start, draft);
        let given = start["input"]
            .as_object()
            .filter(|input| !input.is_empty())
            .map(|_| start["input"].to_string());
        self.blocks.insert(index, (block, given));
    }
}

/// A block's start may already hold what its deltas would bring.
fn add(block: usize, piece: &Value, draft: &mut Draft) {
    for field in ["text", "thinking", "partial_json"] {
        draft.append(block, text(&piece[field]));
    }
    draft.sign(block, text(&piece["signature"]));
}

/// Counts are totals so far, and a later report may leave some out.
fn update_usage(usage: &mut Usage, report: &Value) {
    usage.input = report["input_tokens"].as_u64().unwrap_or(usage.input);
    usage.output = report["output_tokens"].as_u64().unwrap_or(usage.output);
    usage.cache_read = report["cache_read_input_tokens"]
        .as_u64()
        .unwrap_or(usage.cache_read);
    usage.cache_write = report["cache_creation_input_tokens"]
        .as_u64()
        .unwrap_or(usage.cache_write);
    usage.cache_write_hour = report["cache_creation"]["ephemeral_1h_input_tokens"]
        .as_u64()
        .or(usage.cache_write_hour);
}

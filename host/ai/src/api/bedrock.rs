//! Amazon Bedrock's ConverseStream API.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{Decoder, Flow, Protocol, claude, count, items, path_segment, text};
use crate::wire::Failure;
use crate::wire::draft::Draft;
use crate::wire::repair::{Answer, Exchange, Part, Piece, is_blank};
use crate::{Image, Model, Request, ToolSpec, Usage};

pub(super) struct Bedrock;

impl Protocol for Bedrock {
    fn path(&self, model: &Model) -> String {
        format!("/model/{}/converse-stream", path_segment(&model.id))
    }

    fn fields(&self, request: &Request, output_cap: u64) -> Value {
        // Without a cap, Bedrock applies a small one of its own.
        let mut fields = json!({"inferenceConfig": {"maxTokens": output_cap}});
        if let Some(temperature) = claude::temperature(request) {
            fields["inferenceConfig"]["temperature"] = temperature.into();
        }
        if let Some(prompt) = request.system() {
            fields["system"] = std::iter::once(json!({"text": prompt}))
                .chain(cache_point(request))
                .collect();
        }
        if request.model.reasoning && claude::version_of(&request.model).is_some() {
            let mut native = claude::thinking_fields(request, output_cap);
            if let Some(beta) = claude::beta(request) {
                native["anthropic_beta"] = json!([beta]);
            }
            fields["additionalModelRequestFields"] = native;
        }
        fields
    }

    fn tools(&self, tools: Vec<ToolSpec>, _model: &Model) -> (&'static str, Value) {
        let declare = |tool: ToolSpec| json!({"toolSpec": {"name": tool.name, "description": tool.description, "inputSchema": {"json": tool.parameters}}});
        (
            "toolConfig",
            json!({"tools": tools.into_iter().map(declare).collect::<Value>()}),
        )
    }

    fn exchange(&self, exchange: &Exchange, request: &Request, last: bool) -> Vec<Value> {
        // Bedrock refuses calls and results when no tool is declared, so they go as text.
        let declared = !request.context.tools.is_empty();
        let reply = exchange
            .reply
            .iter()
            .filter_map(|part| reply_block(part, &request.model, declared));
        let answers = exchange
            .answers
            .iter()
            .flat_map(|answer| answer_blocks(answer, declared));
        let displaced = exchange.images_of_errors();
        let said =
            displaced
                .iter()
                .chain(exchange.user.iter().flatten())
                .map(|piece| match piece {
                    Piece::Text(text) => json!({"text": text}),
                    Piece::Image(image) => image_block(image),
                });
        let user = answers
            .chain(said)
            .chain(cache_point(request).filter(|_| last));
        super::turns(
            [("assistant", reply.collect()), ("user", user.collect())],
            "content",
        )
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Reader>::default()
    }
}

/// Models that cannot cache refuse the mark.
fn cache_point(request: &Request) -> Option<Value> {
    let mut point = json!({"type": "default"});
    if request.caches_long() {
        point["ttl"] = "1h".into();
    }
    (request.caches() && claude::version_of(&request.model) >= Some((3, 7)))
        .then(|| json!({"cachePoint": point}))
}

fn image_block(image: &Image) -> Value {
    json!({"image": {"format": image.mime_type.trim_start_matches("image/"), "source": {"bytes": image.data}}})
}

fn reply_block(part: &Part, model: &Model, declared: bool) -> Option<Value> {
    Some(match *part {
        Part::Thinking { .. } if model.switch("supportsReasoningReplay") == Some(false) => {
            return None;
        }
        Part::Thinking {
            signature,
            redacted: true,
            ..
        } => json!({"reasoningContent": {"redactedContent": signature?}}),
        Part::Thinking {
            text,
            signature: Some(signature),
            ..
        } => json!({"reasoningContent": {"reasoningText": {"text": text, "signature": signature}}}),
        Part::Text { text, .. } | Part::Thinking { text, .. } if is_blank(text) => return None,
        Part::Thinking { text, .. } if claude::version_of(model).is_none() => {
            json!({"reasoningContent": {"reasoningText": {"text": text}}})
        }
        Part::Text { text, .. } | Part::Thinking { text, .. } => json!({"text": text}),
        Part::Call(ref call) if declared => {
            json!({"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}})
        }
        Part::Call(ref call) => {
            json!({"text": format!("I called {} with {}", call.name, call.arguments)})
        }
    })
}

fn answer_blocks(answer: &Answer, declared: bool) -> Vec<Value> {
    let words = if declared {
        answer.text.clone()
    } else {
        format!("{} answered:\n{}", answer.name, answer.text)
    };
    let content: Vec<_> = std::iter::once(json!({"text": words}))
        .chain(answer.own_images().iter().map(|image| image_block(image)))
        .collect();
    if !declared {
        return content;
    }
    vec![
        json!({"toolResult": {"toolUseId": answer.id, "content": content, "status": if answer.is_error { "error" } else { "success" }}}),
    ]
}

#[derive(Default)]
struct Reader {
    /// Our block for each `contentBlockIndex`. Only calls have a start event.
    blocks: HashMap<u64, usize>,
    /// Each piece is base64 by itself, so they are joined as bytes.
    redacted: HashMap<usize, Vec<u8>>,
}

impl Decoder for Reader {
    fn frame(&mut self, frame: &Value, draft: &mut Draft) -> Result<Flow, Failure> {
        let Some((kind, event)) = frame.as_object().and_then(|frame| frame.iter().next()) else {
            return Ok(Flow::More);
        };
        let index = count(&event["contentBlockIndex"]);
        match kind.as_str() {
            "contentBlockStart" if event["start"]["toolUse"].is_object() => {
                let call = &event["start"]["toolUse"];
                self.blocks.insert(
                    index,
                    draft.open_call(text(&call["toolUseId"]), text(&call["name"])),
                );
            }
            "contentBlockDelta" => self.delta(index, &event["delta"], draft)?,
            "contentBlockStop" => {
                if let Some(block) = self.blocks.remove(&index) {
                    draft.close(block);
                }
            }
            "messageStop" => draft.stop(
                text(&event["stopReason"]),
                claude::stop_reason(text(&event["stopReason"])),
            ),
            "metadata" => draft.message.usage = read_usage(&event["usage"]),
            _ => {}
        }
        Ok(Flow::More)
    }

    fn end(&mut self, draft: &mut Draft) {
        for (block, payload) in self.redacted.drain() {
            draft.redact(block);
            draft.sign(block, &BASE64_STANDARD.encode(payload));
        }
    }
}

impl Reader {
    fn delta(&mut self, index: u64, delta: &Value, draft: &mut Draft) -> Result<(), Failure> {
        let reasoning = &delta["reasoningContent"];
        if reasoning.is_object() {
            let block = *self
                .blocks
                .entry(index)
                .or_insert_with(|| draft.open_thinking());
            draft.append(block, text(&reasoning["text"]));
            draft.sign(block, text(&reasoning["signature"]));
            if let Some(piece) = reasoning["redactedContent"].as_str() {
                let payload = self.redacted.entry(block).or_default();
                BASE64_STANDARD
                    .decode_vec(piece, payload)
                    .map_err(|error| Failure::caused("the reply is damaged", &error))?;
            }
        } else if !text(&delta["text"]).is_empty() {
            let block = *self
                .blocks
                .entry(index)
                .or_insert_with(|| draft.open_text());
            draft.append(block, text(&delta["text"]));
        } else if let Some(block) = self.blocks.get(&index) {
            draft.append(*block, text(&delta["toolUse"]["input"]));
        }
        Ok(())
    }
}

fn read_usage(usage: &Value) -> Usage {
    let for_an_hour = items(&usage["cacheDetails"])
        .iter()
        .find(|detail| detail["ttl"] == "1h");
    Usage {
        input: count(&usage["inputTokens"]),
        output: count(&usage["outputTokens"]),
        cache_read: count(&usage["cacheReadInputTokens"]),
        cache_write: count(&usage["cacheWriteInputTokens"]),
        cache_write_hour: for_an_hour.map(|detail| count(&detail["inputTokens"])),
        ..Usage::default()
    }
}

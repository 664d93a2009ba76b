//! OpenAI's Responses API, with nothing stored at the server.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Decoder, Flow, Protocol, add_openai_fields, count, data_url, items, text};
use crate::wire::Failure;
use crate::wire::draft::Draft;
use crate::wire::repair::{Exchange, Part, Piece};
use crate::{Image, Model, Request, StopReason, ToolSpec, Usage};

/// The API refuses a smaller cap.
const SMALLEST_CAP: u64 = 16;

pub(super) struct Responses {
    pub key_header: Option<&'static str>,
}

impl Protocol for Responses {
    fn path(&self, _model: &Model) -> String {
        "/responses".into()
    }

    fn key_header(&self) -> Option<&'static str> {
        self.key_header
    }

    fn fields(&self, request: &Request, output_cap: u64) -> Value {
        let mut fields = json!({"model": request.model.wire_id(), "stream": true, "store": false});
        if request.model.switch("supportsMaxOutputTokens") != Some(false) {
            fields["max_output_tokens"] = request.stated_cap(output_cap.max(SMALLEST_CAP)).into();
        }
        let takes_effort = request.model.switch("supportsReasoningEffort") != Some(false);
        if let Some(effort) = request.effort().filter(|_| takes_effort) {
            fields["reasoning"] = if request.thinks() {
                json!({"effort": effort, "summary": "auto"})
            } else {
                json!({"effort": effort})
            };
        }
        if request.model.reasoning {
            fields["include"] = json!(["reasoning.encrypted_content"]);
        }
        add_openai_fields(&mut fields, request);
        fields
    }

    fn tools(&self, tools: Vec<ToolSpec>, _model: &Model) -> (&'static str, Value) {
        // Strict is this API's default, and it refuses most schemas.
        let declare = |tool: ToolSpec| json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false});
        ("tools", tools.into_iter().map(declare).collect())
    }

    fn history_field(&self) -> &'static str {
        "input"
    }

    fn opening(&self, request: &Request) -> Option<Value> {
        let developer =
            request.model.reasoning && request.model.switch("supportsDeveloperRole") != Some(false);
        Some(
            json!({"role": if developer { "developer" } else { "system" }, "content": request.system()?}),
        )
    }

    fn exchange(&self, exchange: &Exchange, _request: &Request, _last: bool) -> Vec<Value> {
        // An item's id ties it to the reasoning before it, so ids go back only if all of that does.
        let whole = exchange.reply.iter().all(|part| match part {
            Part::Thinking { signature, .. } => reasoning_item(*signature).is_some(),
            _ => true,
        });
        let mut input: Vec<_> = exchange
            .reply
            .iter()
            .filter_map(|part| reply_item(part, whole))
            .collect();
        input.extend(exchange.answers.iter().map(|answer| {
            let parts = std::iter::once(text_part(&answer.text))
                .chain(answer.images.iter().map(|image| image_part(image)));
            let output = if answer.images.is_empty() {
                json!(answer.text)
            } else {
                parts.collect()
            };
            json!({"type": "function_call_output", "call_id": answer.id, "output": output})
        }));
        input.extend(exchange.user.iter().map(|pieces| {
            let parts = pieces.iter().map(|piece| match piece {
                Piece::Text(text) => text_part(text),
                Piece::Image(image) => image_part(image),
            });
            json!({"role": "user", "content": parts.collect::<Value>()})
        }));
        input
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Reader>::default()
    }
}

fn text_part(text: &str) -> Value {
    json!({"type": "input_text", "text": text})
}

fn image_part(image: &Image) -> Value {
    json!({"type": "input_image", "detail": "auto", "image_url": data_url(image)})
}

/// The item in a thinking block's signature, if the server could read it without having stored it.
fn reasoning_item(signature: Option<&str>) -> Option<Value> {
    let item: Value = serde_json::from_str(signature?).ok()?;
    (item["encrypted_content"].is_string() || !items(&item["content"]).is_empty()).then_some(item)
}

fn reply_item(part: &Part, with_ids: bool) -> Option<Value> {
    match *part {
        Part::Thinking { signature, .. } => reasoning_item(signature).filter(|_| with_ids),
        Part::Text { text, signature } => {
            let signature: Value = signature
                .and_then(|signature| serde_json::from_str(signature).ok())
                .unwrap_or_default();
            let mut item = match signature["id"].as_str().filter(|_| with_ids) {
                Some(id) => json!({
                    "type": "message", "role": "assistant", "id": id, "status": "completed",
                    "content": [{"type": "output_text", "text": text, "annotations": []}],
                }),
                None => json!({"role": "assistant", "content": text}),
            };
            if signature["phase"].is_string() {
                item["phase"] = signature["phase"].clone();
            }
            Some(item)
        }
        Part::Call(ref call) => {
            let mut item = json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments.to_string()});
            if let Some(id) = call.item_id.filter(|_| with_ids) {
                item["id"] = id.into();
            }
            Some(item)
        }
    }
}

#[derive(Default)]
struct Reader {
    /// Our block for each `output_index`.
    blocks: HashMap<u64, usize>,
}

impl Decoder for Reader {
    fn frame(&mut self, frame: &Value, draft: &mut Draft) -> Result<Flow, Failure> {
        let (index, response) = (count(&frame["output_index"]), &frame["response"]);
        let block = self.blocks.get(&index).copied();
        match (text(&frame["type"]).trim_start_matches("response."), block) {
            ("created", _) => draft.identify(&response["id"], &response["model"]),
            ("output_item.added", _) => drop(self.open(index, &frame["item"], draft)),
            (
                "output_text.delta"
                | "refusal.delta"
                | "reasoning_text.delta"
                | "reasoning_summary_text.delta"
                | "function_call_arguments.delta",
                Some(block),
            ) => {
                draft.append(block, text(&frame["delta"]));
            }
            ("reasoning_summary_part.added", Some(block)) if count(&frame["summary_index"]) > 0 => {
                draft.append(block, "\n\n")
            }
            ("output_item.done", _) => {
                if let Some(block) = block.or_else(|| self.open(index, &frame["item"], draft)) {
                    close(block, &frame["item"], draft);
                }
            }
            (ending @ ("completed" | "incomplete"), _) => {
                draft.identify(&response["id"], &response["model"]);
                draft.message.usage = read_usage(&response["usage"]);
                self.keep_late_reasoning(response, draft);
                match response["incomplete_details"]["reason"].as_str() {
                    None if ending == "completed" => draft.stop(ending, Some(StopReason::Stop)),
                    Some(said @ "max_output_tokens") => draft.stop(said, Some(StopReason::Length)),
                    said => draft.stop(said.unwrap_or(ending), None),
                }
                return Ok(Flow::Done);
            }
            ("failed", _) if response["error"].is_null() => {
                return Err(Failure::new(
                    "the provider failed to answer, and gave no reason",
                ));
            }
            ("failed", _) => return Err(Failure::reported(response)),
            (kind, _) if kind == "error" || !frame["error"].is_null() => {
                return Err(Failure::reported(frame));
            }
            _ => {}
        }
        Ok(Flow::More)
    }
}

impl Reader {
    fn open(&mut self, index: u64, item: &Value, draft: &mut Draft) -> Option<usize> {
        let block = match (
            text(&item["type"]),
            text(&item["call_id"]),
            text(&item["id"]),
        ) {
            ("reasoning", ..) => draft.open_thinking(),
            ("message", ..) => draft.open_text(),
            ("function_call", id, "") | ("function_call", "", id) => {
                draft.open_call(id, text(&item["name"]))
            }
            ("function_call", call_id, item_id) => {
                draft.open_call(&format!("{call_id}|{item_id}"), text(&item["name"]))
            }
            _ => return None,
        };
        self.blocks.insert(index, block);
        Some(block)
    }

    /// Azure gives the encrypted reasoning only in the last event.
    fn keep_late_reasoning(&self, response: &Value, draft: &mut Draft) {
        for (index, item) in (0..)
            .zip(items(&response["output"]))
            .filter(|(_, item)| item["encrypted_content"].is_string())
        {
            let signature = self
                .blocks
                .get(&index)
                .and_then(|block| draft.signature(*block));
            if let Some(signature) =
                signature.filter(|signature| reasoning_item(signature.as_deref()).is_none())
            {
                *signature = Some(item.to_string());
            }
        }
    }
}

/// Ends a block with the finished item, in the signature formats of Pi's sessions.
fn close(block: usize, item: &Value, draft: &mut Draft) {
    let joined = |field: &str, separator: &str| {
        let parts = items(&item[field])
            .iter()
            .map(|part| part["text"].as_str().unwrap_or(text(&part["refusal"])));
        parts.collect::<Vec<_>>().join(separator)
    };
    match text(&item["type"]) {
        "reasoning" => {
            draft.settle(
                block,
                &joined(
                    if items(&item["summary"]).is_empty() {
                        "content"
                    } else {
                        "summary"
                    },
                    "\n\n",
                ),
            );
            draft.sign(block, &item.to_string());
        }
        "message" => {
            draft.settle(block, &joined("content", ""));
            let mut signature = json!({"v": 1, "id": item["id"]});
            if item["phase"].is_string() {
                signature["phase"] = item["phase"].clone();
            }
            draft.sign(block, &signature.to_string());
        }
        _ if item["arguments"].is_object() => draft.settle(block, &item["arguments"].to_string()),
        _ => draft.settle(block, text(&item["arguments"])),
    }
    draft.close(block);
}

fn read_usage(usage: &Value) -> Usage {
    let details = &usage["input_tokens_details"];
    let (cache_read, cache_write) = (
        count(&details["cached_tokens"]),
        count(&details["cache_write_tokens"]),
    );
    Usage {
        input: count(&usage["input_tokens"])
            .saturating_sub(cache_read)
            .saturating_sub(cache_write),
        output: count(&usage["output_tokens"]),
        cache_read,
        cache_write,
        reasoning: usage["output_tokens_details"]["reasoning_tokens"].as_u64(),
        ..Usage::default()
    }
}

//! Google's Gemini API, and the same on Vertex.

use serde_json::{Value, json};

use super::{Decoder, Flow, Protocol, count, items, path_segment, text};
use crate::wire::Failure;
use crate::wire::draft::Draft;
use crate::wire::repair::{Exchange, Part, Piece, UNSEEN_IMAGE, is_blank};
use crate::{Image, Model, Request, StopReason, ToolSpec, Usage};

/// What Google takes in place of a signature on a call that another model made.
const FOREIGN_CALL: &str = "skip_thought_signature_validator";

pub(super) struct Gemini {
    /// What comes before `/models` in a path.
    pub prefix: &'static str,
}

/// Gemini 2 takes a budget of tokens. Later models take a level, and insist on signed calls.
fn takes_budget(model: &Model) -> bool {
    model.id.contains("gemini-2")
}

impl Protocol for Gemini {
    fn path(&self, model: &Model) -> String {
        format!(
            "{}/models/{}:streamGenerateContent?alt=sse",
            self.prefix,
            path_segment(model.id.trim_start_matches("models/"))
        )
    }

    fn key_header(&self) -> Option<&'static str> {
        Some("x-goog-api-key")
    }

    fn fields(&self, request: &Request, output_cap: u64) -> Value {
        let mut generation = json!({});
        if let Some(cap) = request.stated_cap(output_cap) {
            generation["maxOutputTokens"] = cap.into();
        }
        if let Some(temperature) = request.options.temperature {
            generation["temperature"] = temperature.into();
        }
        if request.model.reasoning && takes_budget(&request.model) {
            generation["thinkingConfig"] = json!({"includeThoughts": request.thinks(), "thinkingBudget": request.budget(output_cap)});
        } else if let Some(effort) = request.effort() {
            generation["thinkingConfig"] = json!({"includeThoughts": request.thinks(), "thinkingLevel": effort.to_uppercase()});
        }
        json!({"systemInstruction": request.system().map(|prompt| json!({"parts": [{"text": prompt}]})), "generationConfig": generation})
    }

    fn tools(&self, tools: Vec<ToolSpec>, _model: &Model) -> (&'static str, Value) {
        // `parameters` takes only a subset of OpenAPI, without `$defs` for one.
        let declare = |tool: ToolSpec| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters});
        (
            "tools",
            json!([{"functionDeclarations": tools.into_iter().map(declare).collect::<Value>()}]),
        )
    }

    fn history_field(&self) -> &'static str {
        "contents"
    }

    fn exchange(&self, exchange: &Exchange, request: &Request, _last: bool) -> Vec<Value> {
        let mut reply: Vec<_> = exchange.reply.iter().filter_map(reply_part).collect();
        let first_call = reply
            .iter_mut()
            .find(|part| part["functionCall"].is_object());
        if let Some(call) = first_call
            .filter(|call| call["thoughtSignature"].is_null() && !takes_budget(&request.model))
        {
            call["thoughtSignature"] = FOREIGN_CALL.into();
        }
        let answers = exchange.answers.iter().map(|answer| {
            let field = if answer.is_error { "error" } else { "output" };
            json!({"functionResponse": {"id": answer.id, "name": answer.name, "response": {field: answer.text}}})
        });
        // The turn after calls must hold their responses and nothing else.
        let images = exchange
            .answers
            .iter()
            .flat_map(|answer| &answer.images)
            .map(|image| image_part(image));
        let said = exchange.user.iter().flatten().map(|piece| match piece {
            Piece::Text(text) => json!({"text": text}),
            Piece::Image(image) => image_part(image),
        });
        let mut answers: Vec<_> = answers.collect();
        // Gemini 2 pairs calls with responses by their order, and takes no ids.
        for part in (reply.iter_mut().chain(&mut answers)).filter(|_| takes_budget(&request.model))
        {
            for kind in ["functionCall", "functionResponse"] {
                part.get_mut(kind)
                    .and_then(Value::as_object_mut)
                    .map(|fields| fields.shift_remove("id"));
            }
        }
        super::turns(
            [
                ("model", reply),
                ("user", answers),
                ("user", images.chain(said).collect()),
            ],
            "parts",
        )
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Reader>::default()
    }
}

fn image_part(image: &Image) -> Value {
    // A GIF becomes a PNG as it comes in, but a session that Pi wrote may hold one.
    if image.mime_type == "image/gif" {
        return json!({"text": UNSEEN_IMAGE});
    }
    json!({"inlineData": {"mimeType": image.mime_type, "data": image.data}})
}

fn reply_part(part: &Part) -> Option<Value> {
    let (mut encoded, signature) = match *part {
        Part::Thinking {
            text,
            signature: None,
            ..
        } if is_blank(text) => return None,
        Part::Thinking {
            text, signature, ..
        } => (json!({"text": text, "thought": true}), signature),
        Part::Text { text, signature } => (json!({"text": text}), signature),
        Part::Call(ref call) => (
            json!({"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}}),
            call.signature,
        ),
    };
    if let Some(signature) = signature {
        encoded["thoughtSignature"] = signature.into();
    }
    Some(encoded)
}

#[derive(Default)]
struct Reader {
    /// The block that text goes to, and whether it is thinking.
    current: Option<(usize, bool)>,
}

impl Decoder for Reader {
    fn frame(&mut self, frame: &Value, draft: &mut Draft) -> Result<Flow, Failure> {
        if !frame["error"].is_null() {
            return Err(Failure::reported(frame));
        }
        draft.identify(&frame["responseId"], &frame["modelVersion"]);
        if frame["usageMetadata"]["promptTokenCount"].is_u64() {
            draft.message.usage = read_usage(&frame["usageMetadata"]);
        }
        let candidate = &frame["candidates"][0];
        for part in items(&candidate["content"]["parts"]) {
            self.part(part, draft);
        }
        match candidate["finishReason"]
            .as_str()
            .or(frame["promptFeedback"]["blockReason"].as_str())
        {
            None | Some("" | "FINISH_REASON_UNSPECIFIED") => {}
            Some(said @ "STOP") => draft.stop(said, Some(StopReason::Stop)),
            Some(said @ ("MAX_TOKENS" | "CONTINUATION")) => {
                draft.stop(said, Some(StopReason::Length))
            }
            Some(said) => draft.stop(said, None),
        }
        Ok(Flow::More)
    }
}

impl Reader {
    fn part(&mut self, part: &Value, draft: &mut Draft) {
        let (call, words, signature) = (
            &part["functionCall"],
            text(&part["text"]),
            text(&part["thoughtSignature"]),
        );
        if call.is_object() {
            self.close(draft);
            let block = draft.open_call(text(&call["id"]), text(&call["name"]));
            draft.append(
                block,
                &call
                    .get("args")
                    .map_or_else(|| "{}".into(), Value::to_string),
            );
            draft.sign(block, signature);
            draft.close(block);
        } else if !words.is_empty() || !signature.is_empty() {
            let thought = part["thought"] == true;
            // A block holds one signature, so a second begins another.
            let fits = self.current.filter(|&(block, thinking)| {
                thinking == thought
                    && (signature.is_empty()
                        || draft.signature(block).is_some_and(|held| held.is_none()))
            });
            let (block, _) = fits.unwrap_or_else(|| {
                self.close(draft);
                *self.current.insert((
                    if thought {
                        draft.open_thinking()
                    } else {
                        draft.open_text()
                    },
                    thought,
                ))
            });
            draft.append(block, words);
            draft.sign(block, signature);
        }
    }

    fn close(&mut self, draft: &mut Draft) {
        if let Some((block, _)) = self.current.take() {
            draft.close(block);
        }
    }
}

fn read_usage(usage: &Value) -> Usage {
    let cache_read = count(&usage["cachedContentTokenCount"]);
    Usage {
        input: count(&usage["promptTokenCount"]).saturating_sub(cache_read),
        output: count(&usage["candidatesTokenCount"])
            .saturating_add(count(&usage["thoughtsTokenCount"])),
        cache_read,
        reasoning: usage["thoughtsTokenCount"].as_u64(),
        ..Usage::default()
    }
}

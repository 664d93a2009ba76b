//! Replies from OpenAI Chat Completions and the many servers that imitate it.

use serde_json::Value;

use super::{Decoder, Flow, count, items, text};
use crate::wire::Failure;
use crate::wire::draft::Draft;
use crate::{Content, StopReason, Usage};

/// Servers differ on the name, and some send the same thinking under two.
pub(super) const THINKING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];

#[derive(Default)]
pub(super) struct Reader {
    text: Option<usize>,
    thinking: Option<usize>,
    calls: Vec<OpenCall>,
    /// OpenRouter's signed thinking, which must go back as it came.
    details: Vec<Value>,
}

/// A call as the server labelled it.
struct OpenCall {
    index: Option<u64>,
    id: String,
    name: String,
    block: usize,
}

impl Decoder for Reader {
    fn frame(&mut self, frame: &Value, draft: &mut Draft) -> Result<Flow, Failure> {
        if frame == "[DONE]" {
            return Ok(Flow::Done);
        }
        let choice = &frame["choices"][0];
        if let Some(report) = [frame, choice]
            .into_iter()
            .find(|part| !part["error"].is_null() || part["object"] == "error")
        {
            return Err(Failure::reported(report));
        }
        draft.identify(&frame["id"], &frame["model"]);
        // Each report is the total so far.
        if let Some(usage) = [&frame["usage"], &choice["usage"]]
            .into_iter()
            .find(|usage| usage["prompt_tokens"].is_u64())
        {
            draft.message.usage = read_usage(usage);
        }
        self.delta(&choice["delta"], draft);
        // OpenRouter passes a broken reply of Gemini's on as a finished one.
        let native = text(&choice["native_finish_reason"]);
        let is_empty = self.text.is_none() && self.calls.is_empty();
        match text(&choice["finish_reason"]) {
            "" => {}
            _ if is_empty && native.to_lowercase().starts_with("malformed") => {
                draft.stop(native, None)
            }
            said @ ("length" | "max_tokens" | "model_length") => {
                draft.stop(said, Some(StopReason::Length))
            }
            said @ ("stop" | "end" | "eos" | "eos_token" | "end_turn" | "stop_sequence"
            | "tool_calls" | "tool_use" | "function_call") => {
                draft.stop(said, Some(StopReason::Stop));
            }
            said => draft.stop(said, None),
        }
        Ok(Flow::More)
    }

    fn end(&mut self, draft: &mut Draft) {
        if let Some(signature) = self
            .thinking
            .filter(|_| !self.details.is_empty())
            .and_then(|block| draft.signature(block))
        {
            *signature = Some(Value::from(std::mem::take(&mut self.details)).to_string());
        }
        if draft.message.stop_reason == StopReason::Pending
            && draft.model.switch("supportsFinishReason") == Some(false)
        {
            draft.message.stop_reason = StopReason::Stop;
        }
    }
}

impl Reader {
    fn delta(&mut self, delta: &Value, draft: &mut Draft) {
        if let Some(field) = THINKING_FIELDS
            .into_iter()
            .find(|field| !text(&delta[field]).is_empty())
        {
            self.think(text(&delta[field]), field, draft);
        }
        for detail in items(&delta["reasoning_details"])
            .iter()
            .filter(|detail| detail.is_object())
        {
            self.think("", "", draft);
            self.add_detail(detail);
        }
        // Mistral sends a list of typed parts.
        for part in items(&delta["content"]) {
            items(&part["thinking"])
                .iter()
                .for_each(|thought| self.think(text(&thought["text"]), "", draft));
            self.say(text(&part["text"]), draft);
        }
        self.say(text(&delta["content"]), draft);
        self.say(text(&delta["refusal"]), draft);
        for call in items(&delta["tool_calls"]) {
            self.call(call, draft);
        }
    }

    fn say(&mut self, words: &str, draft: &mut Draft) {
        if !words.is_empty() {
            let block = *self.text.get_or_insert_with(|| draft.open_text());
            draft.append(block, words);
        }
    }

    fn think(&mut self, words: &str, field: &str, draft: &mut Draft) {
        let block = *self.thinking.get_or_insert_with(|| {
            let block = draft.open_thinking();
            draft.sign(block, field);
            block
        });
        draft.append(block, words);
    }

    /// Joins the pieces of one streamed detail.
    fn add_detail(&mut self, detail: &Value) {
        let continues = |last: &&mut Value| {
            last["type"] == detail["type"]
                && last["index"] == detail["index"]
                && detail["type"] != "reasoning.encrypted"
        };
        let Some(last) = self.details.last_mut().filter(continues) else {
            return self.details.push(detail.clone());
        };
        for (name, value) in detail
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null() && *value != "")
        {
            match &mut last[name] {
                Value::String(held) if name == "text" || name == "summary" => {
                    held.push_str(text(value))
                }
                held => held.clone_from(value),
            }
        }
    }

    fn call(&mut self, delta: &Value, draft: &mut Draft) {
        let (index, id, name) = (
            delta["index"].as_u64(),
            text(&delta["id"]),
            text(&delta["function"]["name"]),
        );
        let arguments = match &delta["function"]["arguments"] {
            Value::Null => String::new(),
            Value::String(arguments) => arguments.clone(),
            whole => whole.to_string(),
        };
        let in_place = |call: &OpenCall| index.is_none() || call.index == index;
        let same_id = self.calls.iter().rposition(|call| {
            !id.is_empty() && call.id == id && (in_place(call) || name.is_empty())
        });
        let earlier = same_id.or_else(|| self.calls.iter().rposition(in_place));
        let continued = earlier
            .filter(|earlier| !self.calls[*earlier].is_followed_by(id, name, &arguments, draft));
        if continued.is_none() && id.is_empty() && name.is_empty() && arguments.is_empty() {
            return;
        }
        let position = continued.unwrap_or_else(|| {
            self.calls.push(OpenCall {
                index,
                id: id.into(),
                name: name.into(),
                block: draft.open_call(id, name),
            });
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        if call.name.is_empty() && !name.is_empty() {
            call.name = name.into();
            let real_name = draft.real_name(name);
            if let Content::ToolCall(block) = &mut draft.message.content[call.block] {
                block.name = real_name;
            }
        }
        draft.append(call.block, &arguments);
        draft.sign(
            call.block,
            text(&delta["extra_content"]["google"]["thought_signature"]),
        );
    }
}

impl OpenCall {
    /// Whether a piece in this call's place begins another call. Servers put several calls
    /// at one index, and others change the id or repeat the name in the middle of one.
    fn is_followed_by(&self, id: &str, name: &str, arguments: &str, draft: &Draft) -> bool {
        if name.is_empty() || self.name.is_empty() {
            return false;
        }
        let (new_id, new_name) = (!id.is_empty() && id != self.id, name != self.name);
        match draft.arguments(self.block) {
            "" => new_name || new_id && arguments.is_empty(),
            so_far
                if so_far.ends_with('}')
                    && serde_json::from_str::<serde::de::IgnoredAny>(so_far).is_ok() =>
            {
                new_id || new_name || arguments.trim_start().starts_with('{')
            }
            // The earlier call's arguments are broken, and must not spoil a call to another tool.
            _ => new_id && new_name,
        }
    }
}

fn read_usage(usage: &Value) -> Usage {
    let details = &usage["prompt_tokens_details"];
    let cached = [
        &details["cached_tokens"],
        &usage["prompt_cache_hit_tokens"],
        &usage["cached_tokens"],
    ];
    let cache_read = cached
        .into_iter()
        .find_map(Value::as_u64)
        .unwrap_or_default();
    let cache_write = count(&details["cache_write_tokens"]);
    Usage {
        input: count(&usage["prompt_tokens"])
            .saturating_sub(cache_read)
            .saturating_sub(cache_write),
        output: count(&usage["completion_tokens"]),
        cache_read,
        cache_write,
        reasoning: Some(count(
            &usage["completion_tokens_details"]["reasoning_tokens"],
        )),
        ..Usage::default()
    }
}

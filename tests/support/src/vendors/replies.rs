//! Each vendor's stream. Every reply uses 70 new tokens, 30 cached ones and 10 of output.

use serde_json::{Value, json};

use super::history::Block;
use super::{Vendor, amazon_frame};
use crate::Response;

const THOUGHT: &str = "Let me look.";

struct Turn {
    signature: String,
    text: String,
    /// Ids and arguments of calls to `read`.
    calls: Vec<(String, Value)>,
}

impl Turn {
    fn frames(&self, vendor: Vendor) -> Vec<Value> {
        [chat, responses, anthropic, gemini, bedrock][vendor as usize](self)
    }
}

impl Vendor {
    /// The JSON of each event in a reply with thinking, text and a call.
    pub fn sample_frames(self) -> Vec<Value> {
        let turn = Turn {
            signature: self.signature(),
            text: "Reading.".into(),
            calls: vec![("a".into(), json!({"path": "notes.txt"}))],
        };
        turn.frames(self)
    }
}

pub(super) fn respond(vendor: Vendor, history: &[Block], number: usize) -> Response {
    let latest = history
        .rsplit(|block| *block == Block::Turn(true))
        .next()
        .unwrap();
    let first_result = latest.iter().find_map(|block| {
        if let Block::Result(_, text) = block {
            Some(text.trim())
        } else {
            None
        }
    });
    let mut turn = Turn {
        signature: vendor.signature(),
        text: "Reading.".into(),
        calls: Vec::new(),
    };
    if let Some(text) = first_result {
        let results = history
            .iter()
            .filter(|block| matches!(block, Block::Result(..)))
            .count();
        let images = history
            .iter()
            .filter(|block| **block == Block::Image)
            .count();
        turn.text = format!("{vendor:?} read `{text}`; results: {results}; images: {images}");
    } else {
        let call = |(index, path)| {
            (
                format!("{vendor:?}_{number}_{index}"),
                json!({"path": path}),
            )
        };
        turn.calls = ["notes.txt", "pixel.png"]
            .into_iter()
            .enumerate()
            .map(call)
            .collect();
    }
    let frames = turn.frames(vendor);
    if vendor == Vendor::Bedrock {
        return Response::new(
            200,
            frames.iter().flat_map(amazon_frame).collect::<Vec<_>>(),
        )
        .header("content-type", "application/vnd.amazon.eventstream");
    }
    let event = |frame: &Value| match (frame.as_str(), frame["type"].as_str()) {
        (Some(bare), _) => format!("data: {bare}\n\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {frame}\n\n"),
        _ => format!("data: {frame}\r\n\r\n"),
    };
    Response::new(200, frames.iter().map(event).collect::<String>())
        .header("content-type", "text/event-stream")
}

fn halves(arguments: &Value) -> [String; 2] {
    let text = arguments.to_string();
    [text[..5].into(), text[5..].into()]
}

fn chat(turn: &Turn) -> Vec<Value> {
    let mut deltas = vec![
        json!({"role": "assistant", "reasoning_content": THOUGHT}),
        json!({"content": turn.text}),
    ];
    for (index, (id, arguments)) in turn.calls.iter().enumerate() {
        deltas.push(json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": {"name": "read", "arguments": ""}}]}));
        deltas.extend(halves(arguments).map(
            |half| json!({"tool_calls": [{"index": index, "function": {"arguments": half}}]}),
        ));
    }
    let chunks = deltas.into_iter().map(|delta| json!({"id": "reply", "choices": [{"index": 0, "delta": delta, "finish_reason": null}]}));
    chunks.chain([
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": if turn.calls.is_empty() { "stop" } else { "tool_calls" }}]}),
        json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 30}}}),
        json!("[DONE]"),
    ]).collect()
}

fn responses(turn: &Turn) -> Vec<Value> {
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": THOUGHT}], "encrypted_content": turn.signature});
    let message = json!({"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": turn.text}]});
    let mut items = vec![
        (
            reasoning,
            "reasoning_summary_text",
            vec![THOUGHT.to_owned()],
        ),
        (message, "output_text", vec![turn.text.clone()]),
    ];
    for (id, arguments) in &turn.calls {
        let item = json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": "read", "arguments": arguments.to_string()});
        items.push((item, "function_call_arguments", halves(arguments).into()));
    }
    let mut frames = vec![json!({"type": "response.created", "response": {"id": "reply"}})];
    for (index, (item, kind, deltas)) in items.iter().enumerate() {
        let begun = json!({"type": item["type"], "id": item["id"], "call_id": item["call_id"], "name": item["name"], "arguments": ""});
        frames.push(
            json!({"type": "response.output_item.added", "output_index": index, "item": begun}),
        );
        frames.extend(deltas.iter().map(|delta| json!({"type": format!("response.{kind}.delta"), "output_index": index, "delta": delta})));
        frames.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        );
    }
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 30}});
    frames.push(json!({"type": "response.completed", "response": {"id": "reply", "status": "completed", "usage": usage}}));
    frames
}

fn anthropic(turn: &Turn) -> Vec<Value> {
    let thinking = vec![
        json!({"type": "thinking_delta", "thinking": THOUGHT}),
        json!({"type": "signature_delta", "signature": turn.signature}),
    ];
    let mut blocks = vec![
        (
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            thinking,
        ),
        (
            json!({"type": "text", "text": ""}),
            vec![json!({"type": "text_delta", "text": turn.text})],
        ),
    ];
    for (id, arguments) in &turn.calls {
        let deltas =
            halves(arguments).map(|half| json!({"type": "input_json_delta", "partial_json": half}));
        blocks.push((
            json!({"type": "tool_use", "id": id, "name": "read", "input": {}}),
            deltas.into(),
        ));
    }
    let usage = json!({"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 1});
    let mut frames = vec![
        json!({"type": "message_start", "message": {"id": "reply", "usage": usage}}),
        json!({"type": "ping"}),
    ];
    for (index, (start, deltas)) in blocks.iter().enumerate() {
        frames.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        frames.extend(
            deltas.iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        frames.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if turn.calls.is_empty() {
        "end_turn"
    } else {
        "tool_use"
    };
    frames.extend([json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}), json!({"type": "message_stop"})]);
    frames
}

fn gemini(turn: &Turn) -> Vec<Value> {
    let mut parts = vec![
        json!({"text": THOUGHT, "thought": true}),
        json!({"text": turn.text}),
    ];
    parts.extend(turn.calls.iter().map(
        |(id, arguments)| json!({"functionCall": {"id": id, "name": "read", "args": arguments}}),
    ));
    if turn.calls.is_empty() {
        parts.push(json!({"text": ""}));
    }
    parts[2]["thoughtSignature"] = json!(turn.signature);
    let usage = json!({"promptTokenCount": 100, "cachedContentTokenCount": 30, "candidatesTokenCount": 6, "thoughtsTokenCount": 4});
    let chunks = parts.into_iter().map(|part| json!({"responseId": "reply", "candidates": [{"content": {"role": "model", "parts": [part]}}]}));
    chunks
        .chain([json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage})])
        .collect()
}

fn bedrock(turn: &Turn) -> Vec<Value> {
    let delta = |index: usize, delta: Value| json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}});
    let stop = |index: usize| json!({"contentBlockStop": {"contentBlockIndex": index}});
    let mut frames = vec![
        json!({"messageStart": {"role": "assistant"}}),
        delta(0, json!({"reasoningContent": {"text": THOUGHT}})),
        delta(
            0,
            json!({"reasoningContent": {"signature": turn.signature}}),
        ),
        stop(0),
        delta(1, json!({"text": turn.text})),
        stop(1),
    ];
    for (index, (id, arguments)) in (2..).zip(&turn.calls) {
        frames.push(json!({"contentBlockStart": {"contentBlockIndex": index, "start": {"toolUse": {"toolUseId": id, "name": "read"}}}}));
        frames.extend(
            halves(arguments).map(|half| delta(index, json!({"toolUse": {"input": half}}))),
        );
        frames.push(stop(index));
    }
    frames.push(json!({"messageStop": {"stopReason": if turn.calls.is_empty() { "end_turn" } else { "tool_use" }}}));
    frames.push(json!({"metadata": {"usage": {"inputTokens": 70, "cacheReadInputTokens": 30, "outputTokens": 10, "totalTokens": 110}}}));
    frames
}

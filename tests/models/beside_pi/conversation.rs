//! One conversation with thinking, images, parallel calls and a switch of model, in Pi's format.

use pinfold_ai::{Model, Usage};
use serde_json::{Value, json};

use crate::vendors::PIXEL;

const SIGNATURE: &str = "c2lnbmVkIGJ5IHRoZSB2ZW5kb3Ih";

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn call(id: &str, path: &str) -> Value {
    json!({"type": "toolCall", "id": id, "name": "read", "arguments": {"path": path}})
}

fn reply(model: &Model, content: Value) -> Value {
    json!({
        "role": "assistant", "content": content, "api": model.api, "provider": model.provider, "model": model.id,
        "usage": Usage::default(), "stopReason": "toolUse", "timestamp": 1,
    })
}

fn result(id: &str, content: Value, is_error: bool) -> Value {
    json!({"role": "toolResult", "toolCallId": id, "toolName": "read", "content": content, "isError": is_error, "timestamp": 1})
}

/// The first reply is another model's, and the second is `model`'s own, signed as its protocol does.
pub fn with(model: &Model) -> Value {
    let image = json!({"type": "image", "data": PIXEL, "mimeType": "image/png"});
    let other = Model {
        id: "other".into(),
        provider: "other".into(),
        api: "anthropic-messages".into(),
        ..Model::default()
    };
    let foreign = json!({"type": "thinking", "thinking": "Another's thought", "thinkingSignature": "Zm9yZWlnbg=="});

    let (mut thought, mut words) = (
        json!({"type": "thinking", "thinking": "My thought"}),
        text("Two more."),
    );
    let is_responses = model.api.ends_with("responses");
    let ids = if is_responses {
        ["call_3|fc_3", "call_4|fc_4"]
    } else {
        ["call00003", "call00004"]
    };
    let mut first_call = call(ids[0], "c.txt");
    match model.api.as_str() {
        _ if is_responses => {
            let item = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE});
            thought["thinkingSignature"] = item.to_string().into();
            words["textSignature"] = json!({"v": 1, "id": "msg_1"}).to_string().into();
        }
        _ if model.provider == "mistral" => {}
        "openai-completions" => thought["thinkingSignature"] = "reasoning_content".into(),
        "google-generative-ai" | "google-vertex" => {
            first_call["thoughtSignature"] = SIGNATURE.into()
        }
        "bedrock-converse-stream" if !model.id.contains("claude") => {}
        _ => thought["thinkingSignature"] = SIGNATURE.into(),
    }
    let parameters =
        json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    json!({
        "systemPrompt": "Be brief.",
        "tools": [{"name": "read", "description": "Reads a file", "parameters": parameters}],
        "messages": [
            {"role": "user", "content": [text("Look at this."), image], "timestamp": 1},
            reply(&other, json!([foreign, text("Two files."), call("call00001", "a.png"), call("call00002", "b.txt")])),
            result("call00001", json!([text("A picture"), image]), false),
            result("call00002", json!([text("No such file")]), true),
            reply(model, json!([thought, words, first_call, call(ids[1], "d.txt")])),
            result(ids[0], json!([text("Third")]), false),
            result(ids[1], json!([text("Fourth")]), false),
            {"role": "user", "content": [text("And now?")], "timestamp": 1},
        ],
    })
}

//! Reads each vendor's history into one form, and checks the rules that they share.

use std::collections::HashSet;

use serde_json::Value;

use super::{Checked, Vendor, ensure, is_name, list, only, words};

#[derive(Debug, PartialEq)]
pub(super) enum Block {
    /// A turn begins; `true` for the model's.
    Turn(bool),
    Text,
    Image,
    Signature(String),
    Call(String),
    /// The call's id and the result's text.
    Result(String, String),
}

pub(super) fn read(vendor: Vendor, body: &Value) -> Checked<Vec<Block>> {
    let mut blocks = Vec::new();
    let field = match vendor {
        Vendor::Responses => "input",
        Vendor::Gemini => "contents",
        _ => "messages",
    };
    for (index, item) in list(&body[field])?.iter().enumerate() {
        match vendor {
            Vendor::Chat | Vendor::Responses
                if index == 0 && (item["role"] == "system" || item["role"] == "developer") => {}
            Vendor::Chat => chat(item, &mut blocks)?,
            Vendor::Responses => responses(item, &mut blocks)?,
            Vendor::Gemini => gemini(item, &mut blocks)?,
            Vendor::Anthropic | Vendor::Bedrock => {
                only(item, "role content")?;
                ensure(
                    item["role"] == ["user", "assistant"][index % 2],
                    "roles must alternate",
                )?;
                blocks.push(Block::Turn(index % 2 == 1));
                let read = if vendor == Vendor::Anthropic {
                    anthropic
                } else {
                    bedrock
                };
                list(&item["content"])?
                    .iter()
                    .try_for_each(|block| read(block, &mut blocks))?;
            }
        }
    }
    check_order(vendor, &blocks).map(|()| blocks)
}

fn check_order(vendor: Vendor, blocks: &[Block]) -> Checked {
    let (mut waiting, mut seen) = (Vec::new(), HashSet::new());
    let (mut models_turn, mut signed) = (false, false);
    ensure(blocks[0] == Block::Turn(false), "the user must speak first")?;
    for block in blocks {
        match block {
            Block::Turn(true) if !models_turn => {
                ensure(waiting.is_empty(), "a call has no result")?;
                (models_turn, signed) = (true, false);
            }
            Block::Turn(turn) => models_turn = *turn,
            Block::Text => ensure(models_turn || waiting.is_empty(), "results must come first")?,
            Block::Image => ensure(!models_turn, "an image from the model")?,
            Block::Signature(signature) => {
                ensure(*signature == vendor.signature(), "another's signature")?;
                signed = true;
            }
            Block::Call(id) => {
                ensure(
                    models_turn && is_name(id, 40) && seen.insert(id),
                    &format!("the call id {id}"),
                )?;
                ensure(
                    signed || !id.starts_with(&format!("{vendor:?}")),
                    "a call came back without its thinking",
                )?;
                waiting.push(id);
            }
            Block::Result(id, _) => {
                ensure(
                    !models_turn && waiting.contains(&id),
                    "a result has no call",
                )?;
                waiting.retain(|call| *call != id);
            }
        }
    }
    ensure(
        waiting.is_empty() && !models_turn,
        "the history must end with the user, and every call answered",
    )
}

fn image(media_type: &str) -> Checked<Block> {
    ensure(
        ["png", "jpeg", "gif", "webp"].contains(&media_type.trim_start_matches("image/")),
        "the image's type",
    )
    .map(|()| Block::Image)
}

fn data_url(url: &Value) -> Checked<Block> {
    image(
        words(url)?
            .strip_prefix("data:")
            .and_then(|rest| rest.split_once(";base64,"))
            .ok_or("a data URL")?
            .0,
    )
}

fn call(id: &Value, name: &Value, arguments: &Value) -> Checked<Block> {
    ensure(
        is_name(&words(name)?, 64) && arguments.is_object(),
        "a call's name and arguments",
    )?;
    words(id).map(Block::Call)
}

fn parsed(text: &Value) -> Checked<Value> {
    serde_json::from_str(&words(text)?).map_err(|error| error.to_string())
}

fn openai_content(content: &Value, blocks: &mut Vec<Block>) -> Checked {
    for part in content.as_array().unwrap_or(&vec![content.clone()]) {
        blocks.push(match part["type"].as_str() {
            None => words(part).map(|_| Block::Text),
            Some("text" | "input_text" | "output_text") => {
                words(&part["text"]).map(|_| Block::Text)
            }
            Some("image_url") => data_url(&part["image_url"]["url"]),
            Some("input_image") => words(&part["detail"]).and(data_url(&part["image_url"])),
            Some(other) => Err(format!("the part {other}")),
        }?);
    }
    Ok(())
}

fn chat(message: &Value, blocks: &mut Vec<Block>) -> Checked {
    blocks.push(Block::Turn(message["role"] == "assistant"));
    match message["role"].as_str() {
        Some("user") => {
            only(message, "role content").and(openai_content(&message["content"], blocks))?
        }
        Some("tool") => {
            only(message, "role content tool_call_id")?;
            blocks.push(Block::Result(
                words(&message["tool_call_id"])?,
                words(&message["content"])?,
            ));
        }
        Some("assistant") if message["tool_calls"].is_null() => {
            openai_content(&message["content"], blocks)?
        }
        Some("assistant") => {
            only(message, "role content tool_calls reasoning_content")?;
            blocks.extend(
                words(&message["reasoning_content"])
                    .map(|_| Block::Signature(Vendor::Chat.signature())),
            );
            for made in list(&message["tool_calls"])? {
                only(made, "id type function")?;
                blocks.push(call(
                    &made["id"],
                    &made["function"]["name"],
                    &parsed(&made["function"]["arguments"])?,
                )?);
            }
        }
        _ => return Err(format!("the role {}", message["role"])),
    }
    Ok(())
}

fn responses(item: &Value, blocks: &mut Vec<Block>) -> Checked {
    blocks.push(Block::Turn(
        item["role"] != "user" && item["type"] != "function_call_output",
    ));
    match item["type"].as_str() {
        Some("reasoning") => blocks.push(Block::Signature(
            words(&item["id"]).and(words(&item["encrypted_content"]))?,
        )),
        Some("function_call") => {
            ensure(
                item["id"].as_str().is_none_or(|id| id.starts_with("fc_")),
                "a call item's id",
            )?;
            blocks.push(call(
                &item["call_id"],
                &item["name"],
                &parsed(&item["arguments"])?,
            )?);
        }
        Some("function_call_output") => {
            let output = &item["output"];
            blocks.push(Block::Result(
                words(&item["call_id"])?,
                words(output).or(words(&output[0]["text"]))?,
            ));
            for part in output.as_array().into_iter().flatten().skip(1) {
                blocks.push(data_url(&part["image_url"])?);
            }
        }
        _ => openai_content(&item["content"], blocks)?,
    }
    Ok(())
}

fn anthropic(block: &Value, blocks: &mut Vec<Block>) -> Checked {
    let read = match block["type"].as_str() {
        Some("text") => words(&block["text"]).map(|_| Block::Text),
        Some("image") => {
            words(&block["source"]["data"]).and(image(&words(&block["source"]["media_type"])?))
        }
        Some("thinking") => only(block, "type thinking signature")
            .and(words(&block["signature"]))
            .map(Block::Signature),
        Some("tool_use") => call(&block["id"], &block["name"], &block["input"]),
        Some("tool_result") => {
            let content = list(&block["content"])?;
            blocks.push(Block::Result(
                words(&block["tool_use_id"])?,
                words(&content[0]["text"])?,
            ));
            return content[1..]
                .iter()
                .try_for_each(|inner| anthropic(inner, blocks));
        }
        _ => Err(format!("the block {block}")),
    };
    read.map(|read| blocks.push(read))
}

fn bedrock(block: &Value, blocks: &mut Vec<Block>) -> Checked {
    let (kind, inner) = block
        .as_object()
        .filter(|union| union.len() == 1)
        .and_then(|union| union.iter().next())
        .ok_or("a block has one member")?;
    let read = match kind.as_str() {
        "cachePoint" => return ensure(inner["type"] == "default", "a cache point"),
        "text" => words(inner).map(|_| Block::Text),
        "image" => words(&inner["source"]["bytes"]).and(image(&words(&inner["format"])?)),
        "reasoningContent" => words(&inner["reasoningText"]["signature"]).map(Block::Signature),
        "toolUse" => call(&inner["toolUseId"], &inner["name"], &inner["input"]),
        "toolResult" => {
            let content = list(&inner["content"])?;
            blocks.push(Block::Result(
                words(&inner["toolUseId"])?,
                words(&content[0]["text"])?,
            ));
            return content[1..]
                .iter()
                .try_for_each(|inner| bedrock(inner, blocks));
        }
        _ => Err(format!("the block {block}")),
    };
    read.map(|read| blocks.push(read))
}

fn gemini(content: &Value, blocks: &mut Vec<Block>) -> Checked {
    let parts = list(&content["parts"])?;
    ensure(
        content["role"] == "model" || content["role"] == "user",
        "the role",
    )?;
    blocks.push(Block::Turn(content["role"] == "model"));
    let first_call = parts.iter().find(|part| part["functionCall"].is_object());
    ensure(
        first_call.is_none_or(|part| part["thoughtSignature"].is_string()),
        "a turn's first call must be signed",
    )?;
    let responses = parts
        .iter()
        .filter(|part| part["functionResponse"].is_object())
        .count();
    ensure(
        responses == 0 || responses == parts.len(),
        "responses take a turn of their own",
    )?;
    for part in parts {
        only(
            part,
            "text thought thoughtSignature inlineData functionCall functionResponse",
        )?;
        blocks.extend(
            words(&part["thoughtSignature"])
                .ok()
                .filter(|signature| signature != "skip_thought_signature_validator")
                .map(Block::Signature),
        );
        blocks.push(
            match (
                &part["functionCall"],
                &part["functionResponse"],
                &part["inlineData"],
            ) {
                (made @ Value::Object(_), ..) => call(&made["id"], &made["name"], &made["args"])?,
                (_, answer @ Value::Object(_), _) => {
                    words(&answer["name"])?;
                    Block::Result(
                        words(&answer["id"])?,
                        words(&answer["response"]["output"])
                            .or(words(&answer["response"]["error"]))?,
                    )
                }
                (.., data @ Value::Object(_)) => image(&words(&data["mimeType"])?)?,
                _ => words(&part["text"]).map(|_| Block::Text)?,
            },
        );
    }
    Ok(())
}

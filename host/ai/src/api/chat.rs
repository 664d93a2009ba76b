//! Requests to OpenAI Chat Completions and the many servers that imitate it.
//!
//! A server gets the plainest request unless its model's `compat` says that it takes more.

use serde_json::{Value, json};

use super::{Decoder, Protocol, add_openai_fields, chat_stream, claude, data_url};
use crate::wire::repair::{Exchange, Part, Piece};
use crate::{Model, Request, ToolSpec};

pub(super) struct Chat;

impl Protocol for Chat {
    fn path(&self, _model: &Model) -> String {
        "/chat/completions".into()
    }

    fn fields(&self, request: &Request, output_cap: u64) -> Value {
        let model = &request.model;
        let official = model.is_at("api.openai.com");
        let mut fields = json!({"model": model.wire_id(), "stream": true});
        if model.switch("supportsUsageInStreaming") != Some(false) {
            fields["stream_options"] = json!({"include_usage": true});
        }
        if model.switch("supportsStore").unwrap_or(official) {
            fields["store"] = false.into();
        }
        let cap_field = model.choice("maxTokensField").unwrap_or(if official {
            "max_completion_tokens"
        } else {
            "max_tokens"
        });
        fields[cap_field] = request.stated_cap(output_cap).into();
        if model.reasoning {
            add_thinking(&mut fields, request, output_cap);
        }
        if request.context.tools.is_empty()
            && model.switch("requiresToolsWithToolHistory") == Some(true)
        {
            fields["tools"] = json!([]);
        }
        if !request.context.tools.is_empty() && model.switch("zaiToolStream") == Some(true) {
            fields["tool_stream"] = true.into();
        }
        fields["provider"] = model.compat.get("openRouterRouting").cloned().into();
        add_openai_fields(&mut fields, request);
        fields
    }

    fn tools(&self, tools: Vec<ToolSpec>, _model: &Model) -> (&'static str, Value) {
        (
            "tools",
            tools
                .iter()
                .map(|tool| json!({"type": "function", "function": tool}))
                .collect(),
        )
    }

    fn opening(&self, request: &Request) -> Option<Value> {
        let model = &request.model;
        let developer = model.reasoning
            && model
                .switch("supportsDeveloperRole")
                .unwrap_or(model.is_at("api.openai.com"));
        let mut message = json!({"role": if developer { "developer" } else { "system" }, "content": request.system()?});
        mark_for_cache(&mut message, request);
        Some(message)
    }

    fn exchange(&self, exchange: &Exchange, request: &Request, last: bool) -> Vec<Value> {
        let model = &request.model;
        let mut messages = Vec::new();
        if !exchange.reply.is_empty() {
            messages.push(assistant(&exchange.reply, model));
        }
        for answer in &exchange.answers {
            let mut message =
                json!({"role": "tool", "tool_call_id": answer.id, "content": answer.text});
            if model.switch("requiresToolResultName") == Some(true) {
                message["name"] = json!(answer.name);
            }
            messages.push(message);
        }
        // A tool's message holds only text, so its images follow in the user's role.
        let mut images: Vec<_> = exchange
            .answers
            .iter()
            .flat_map(|answer| &answer.images)
            .map(|image| Piece::Image(image))
            .collect();
        if !images.is_empty() {
            images.insert(
                0,
                Piece::Text("These images came with the tool results.".into()),
            );
        }
        let said: Vec<_> = std::iter::once(&images)
            .chain(&exchange.user)
            .filter(|pieces| !pieces.is_empty())
            .collect();
        if !exchange.answers.is_empty()
            && !said.is_empty()
            && model.switch("requiresAssistantAfterToolResult") == Some(true)
        {
            messages.push(json!({"role": "assistant", "content": "I have the results."}));
        }
        messages.extend(
            said.into_iter()
                .map(|pieces| json!({"role": "user", "content": user_content(pieces)})),
        );
        if let Some(message) = messages.last_mut().filter(|_| last) {
            mark_for_cache(message, request);
        }
        messages
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<chat_stream::Reader>::default()
    }
}

fn add_thinking(fields: &mut Value, request: &Request, output_cap: u64) {
    let (model, on, effort) = (&request.model, request.thinks(), request.effort());
    let kind = json!({"type": if on { "enabled" } else { "disabled" }});
    let template = |name: &str| {
        let mut arguments = model.compat.get(name)?.as_object()?.clone();
        for value in arguments.values_mut() {
            match value["$var"].as_str() {
                Some("thinking.enabled") => *value = on.into(),
                Some("thinking.effort") => *value = effort.into(),
                Some("thinking.budget") => *value = on.then(|| request.budget(output_cap)).into(),
                _ => {}
            }
        }
        arguments.retain(|_, value| !value.is_null());
        Some(arguments)
    };
    let format = model.choice("thinkingFormat").unwrap_or("openai");
    match format {
        "openrouter" => fields["reasoning"] = json!({"effort": effort.unwrap_or("none")}),
        // Earlier turns' thinking is otherwise dropped, and the cache with it.
        "zai" if on => fields["thinking"] = json!({"type": "enabled", "clear_thinking": false}),
        "deepseek" | "ant-ling" | "zai" => fields["thinking"] = kind,
        "together" => fields["reasoning"] = json!({"enabled": on}),
        "qwen" => fields["enable_thinking"] = on.into(),
        "qwen-chat-template" => {
            fields["chat_template_kwargs"] =
                json!({"enable_thinking": on, "preserve_thinking": true})
        }
        "chat-template" => fields["chat_template_kwargs"] = template("chatTemplateKwargs").into(),
        "baseten" => fields["chat_template_args"] = template("chatTemplateArgs").into(),
        "string-thinking" => fields["thinking"] = effort.unwrap_or("none").into(),
        _ => {}
    }
    if format != "openrouter"
        && model
            .switch("supportsReasoningEffort")
            .unwrap_or(matches!(format, "openai" | "deepseek"))
    {
        fields["reasoning_effort"] = effort.into();
    }
    let alias = (model.switch("supportsThinkingTokenBudget") == Some(true))
        .then_some("thinking_token_budget");
    if let Some(field) = model
        .choice("thinkingTokenBudgetField")
        .or(alias)
        .filter(|_| on)
    {
        fields[field] = request.budget(output_cap).into();
    }
}

fn assistant(reply: &[Part], model: &Model) -> Value {
    let mut message = json!({"role": "assistant", "content": null});
    let (mut texts, mut calls, mut chunks) = (Vec::new(), Vec::new(), Vec::new());
    if model.reasoning && model.switch("requiresReasoningContentOnAssistantMessages") == Some(true)
    {
        message["reasoning_content"] = "".into();
    }
    for part in reply {
        match *part {
            Part::Text { text, .. } => texts.push(text.to_owned()),
            Part::Thinking { text, .. } if model.switch("requiresThinkingAsText") == Some(true) => {
                texts.push(format!("<thinking>\n{text}\n</thinking>"));
            }
            Part::Thinking { text, .. } if model.provider == "mistral" => {
                chunks.push(
                    json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]}),
                );
            }
            // The signature names the field that the thinking came in, or holds OpenRouter's details.
            Part::Thinking {
                text,
                signature: Some(field),
                ..
            } if chat_stream::THINKING_FIELDS.contains(&field) => message[field] = text.into(),
            Part::Thinking { signature, .. } => {
                if let Some(details @ Value::Array(_)) =
                    signature.and_then(|details| serde_json::from_str(details).ok())
                {
                    message["reasoning_details"] = details;
                }
            }
            Part::Call(ref call) => {
                let mut item = json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments.to_string()}});
                if let Some(signature) = call
                    .signature
                    .filter(|signature| !signature.starts_with('{'))
                {
                    item["extra_content"] = json!({"google": {"thought_signature": signature}});
                }
                calls.push(item);
            }
        }
    }
    if !chunks.is_empty() {
        chunks.extend(
            texts
                .iter()
                .map(|text| json!({"type": "text", "text": text})),
        );
        message["content"] = chunks.into();
    } else if !texts.is_empty() || model.switch("requiresNonNullAssistantContent") == Some(true) {
        message["content"] = texts.join("\n\n").into();
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

/// A bare string where there is no image, since some servers take nothing else.
fn user_content(pieces: &[Piece]) -> Value {
    let texts = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => Some(&**text),
        Piece::Image(_) => None,
    });
    if let Some(texts) = texts.collect::<Option<Vec<_>>>() {
        return texts.join("\n\n").into();
    }
    pieces
        .iter()
        .map(|piece| match piece {
            Piece::Text(text) => json!({"type": "text", "text": text}),
            Piece::Image(image) => {
                json!({"type": "image_url", "image_url": {"url": data_url(image)}})
            }
        })
        .collect()
}

/// Gateways to Anthropic cache only up to a mark.
fn mark_for_cache(message: &mut Value, request: &Request) {
    if request.model.choice("cacheControlFormat") != Some("anthropic") || !request.caches() {
        return;
    }
    let content = &mut message["content"];
    if content.is_string() {
        *content = json!([{"type": "text", "text": content.take()}]);
    }
    if let Some(blocks) = content.as_array_mut() {
        claude::mark_for_cache(blocks, request);
    }
}

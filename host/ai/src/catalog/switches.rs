//! Where each built-in provider departs from its protocol.

use serde_json::{Value, json};

use super::Row;
use super::vendors::BEDROCK_PROVIDER;
use crate::api::{ANTHROPIC, AZURE, CHAT, RESPONSES, claude};
use crate::{Content, Extra, Message, Model, Request};

/// A provider without the ending that names its region or plan.
fn family(provider: &str) -> &str {
    let families = [
        "cloudflare",
        "minimax",
        "moonshotai",
        "opencode",
        "qwen",
        "xiaomi",
        "zai",
    ];
    let found = families.into_iter().find(|name| provider.starts_with(name));
    found.unwrap_or(provider)
}

/// The `compat` of a built-in provider's model. `row` is there if the model is listed, under this id or another.
pub(crate) fn compat(model: &Model, row: Option<&Row>) -> Extra {
    let mut compat = Extra::new();
    let mut set = |name: &str, value: Value| drop(compat.insert(name.into(), value));
    let (family, name) = (family(&model.provider), model.id.to_lowercase());
    let has_efforts = row.is_some_and(|row| !row.efforts.is_empty());
    match model.api.as_str() {
        CHAT => chat(model, row, &mut set),
        ANTHROPIC if claude::version(&name).is_none() => {
            if family == "minimax" && has_efforts {
                set("forceAdaptiveThinking", true.into());
            }
            // Other makers' models do not sign their thinking.
            set("allowEmptySignature", true.into());
        }
        RESPONSES | AZURE if row.is_some_and(|row| row.thinks) && !has_efforts => {
            set("supportsReasoningEffort", false.into());
        }
        _ => {}
    }
    if model.api == ANTHROPIC {
        let is_refused = family == "github-copilot" && name.contains("haiku-4");
        set("supportsEagerToolInputStreaming", (!is_refused).into());
    }
    if [RESPONSES, AZURE].contains(&model.api.as_str()) {
        set("promptCacheKeyMode", "enabled".into());
    }
    let affinity = match family {
        "openrouter" | "mistral" => Some(family),
        "opencode" if model.api == RESPONSES => Some("openai-nosession"),
        "baseten" | "cloudflare" | "fireworks" => Some("openai"),
        _ => (model.api == RESPONSES).then_some("openai"),
    };
    if let Some(format) = affinity {
        set("sendSessionAffinityHeaders", true.into());
        set("sessionAffinityFormat", format.into());
    }
    // It refuses a request that holds its own earlier reasoning.
    if family == BEDROCK_PROVIDER && name.contains("kimi-k3") {
        set("supportsReasoningReplay", false.into());
    }
    compat
}

fn chat(model: &Model, row: Option<&Row>, set: &mut impl FnMut(&str, Value)) {
    let (family, name) = (family(&model.provider), model.id.to_lowercase());
    let has_efforts = row.is_some_and(|row| !row.efforts.is_empty());
    let toggles = row.is_some_and(|row| row.toggle);
    let format = match family {
        "openrouter" | "zai" | "together" | "qwen" | "deepseek" => family,
        "ant-ling" | "xiaomi" => "deepseek",
        "moonshotai" | "kimi-coding" if !has_efforts => "deepseek",
        "opencode" | "cloudflare" if name.contains("deepseek") && toggles => "deepseek",
        "baseten" if toggles => "baseten",
        "nvidia" if toggles => "chat-template",
        _ => "openai",
    };
    set("thinkingFormat", format.into());
    let template = json!({"enable_thinking": {"$var": "thinking.enabled"}});
    match format {
        "baseten" => set("chatTemplateArgs", template),
        "chat-template" => set("chatTemplateKwargs", template),
        "qwen" if row.is_some_and(|row| row.budget) && !has_efforts => {
            set("thinkingTokenBudgetField", "thinking_budget".into());
        }
        _ => {}
    }
    if row.is_some() {
        set("supportsReasoningEffort", has_efforts.into());
        let cap = match family {
            "azure" | "cerebras" | "fireworks" | "github-copilot" | "groq" | "huggingface"
            | "openrouter" | "qwen" | "xiaomi" => "max_completion_tokens",
            _ if model.provider == "cloudflare-workers-ai" => "max_completion_tokens",
            _ => "max_tokens",
        };
        set("maxTokensField", cap.into());
    }
    // These refuse a call that comes without the field, as one by another model does.
    let needs_reasoning = match family {
        "deepseek" | "xiaomi" | "kimi-coding" => true,
        "moonshotai" | "fireworks" => name.contains("kimi-k3"),
        "azure" | "cloudflare" | "opencode" | "openrouter" => name.contains("deepseek-v4"),
        _ => false,
    };
    if needs_reasoning {
        set("requiresReasoningContentOnAssistantMessages", true.into());
    }
    match family {
        "openrouter" if name.trim_start_matches('~').starts_with("anthropic/") => {
            set("cacheControlFormat", "anthropic".into());
        }
        "zai" => set("zaiToolStream", true.into()),
        "cloudflare" => set("requiresNonNullAssistantContent", true.into()),
        "mistral" => {
            set("supportsUsageInStreaming", false.into());
            set("requiresAssistantAfterToolResult", true.into());
            set("requiresToolResultName", true.into());
            set("promptCacheKeyMode", "enabled".into());
        }
        _ => {}
    }
}

/// The headers that a built-in provider wants beside its protocol's.
pub(crate) fn headers(request: &Request) -> Vec<(&'static str, String)> {
    match family(&request.model.provider) {
        // Without it, a slow reply becomes a job to poll for.
        "nvidia" => vec![("nvcf-poll-seconds", "3600".into())],
        "opencode" => Vec::from_iter(
            (request.options.session_id.clone()).map(|id| ("x-opencode-session", id)),
        ),
        "github-copilot" => {
            let messages = &request.context.messages;
            // Only what the user starts is billed as a request.
            let by_user = messages
                .last()
                .is_none_or(|last| matches!(**last, Message::User(_)));
            let mut headers = vec![
                ("x-initiator", if by_user { "user" } else { "agent" }.into()),
                ("openai-intent", "conversation-edits".into()),
            ];
            let mut blocks = messages.iter().flat_map(|message| message.shown_blocks());
            if blocks.any(|block| matches!(block, Content::Image(_))) {
                headers.push(("copilot-vision-request", "true".into()));
            }
            headers
        }
        _ => Vec::new(),
    }
}

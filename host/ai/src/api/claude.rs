//! What Claude models need, whoever serves them.

use serde_json::{Value, json};

use crate::{Model, Request, StopReason, ThinkingLevel};

const SMALLEST_BUDGET: u64 = 1_024;

/// The version in an id such as `claude-opus-4-6`, `claude-3-7-sonnet-20250219` or `anthropic/claude-sonnet-4.5`.
pub(crate) fn version(id: &str) -> Option<(u8, u8)> {
    let id = id.to_lowercase();
    let words = id.split_once("claude")?.1.split(['-', '.', ' ', ':', '@']);
    let mut numbers = words
        .map(|word| word.parse().ok())
        .skip_while(Option::is_none);
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

/// The id of an inference profile says nothing, so its name counts too.
pub(super) fn version_of(model: &Model) -> Option<(u8, u8)> {
    version(&model.id).or_else(|| version(&model.name))
}

fn is_adaptive(model: &Model) -> bool {
    model
        .switch("forceAdaptiveThinking")
        .unwrap_or(version_of(model) >= Some((4, 6)))
}

/// Newer models tie thinking to the prompt and tools it was made with, and fail the request
/// after either changes, unless told to drop it. Gateways may not know the field.
fn binds_thinking(model: &Model) -> bool {
    version_of(model) >= Some((5, 0))
        && ["anthropic", "amazon-bedrock", "github-copilot", "opencode"]
            .contains(&model.provider.as_str())
        && knows_display(model)
}

/// GovCloud refuses the newer fields of `thinking`.
fn knows_display(model: &Model) -> bool {
    model
        .switch("supportsThinkingDisplay")
        .unwrap_or(!model.id.contains("us-gov"))
}

/// The `thinking` and `output_config` fields, either of which may be absent.
pub(super) fn thinking_fields(request: &Request, output_cap: u64) -> Value {
    let model = &request.model;
    if request.thinks() && is_adaptive(model) {
        let mut thinking = json!({"type": "adaptive"});
        if knows_display(model) {
            thinking["display"] = "summarized".into();
        }
        if binds_thinking(model) {
            thinking["block_binding"] = json!({"prefix_mismatch_behavior": "drop_block"});
        }
        let effort = request
            .effort()
            .filter(|effort| *effort != ThinkingLevel::Minimal.as_str())
            .unwrap_or("low");
        json!({"thinking": thinking, "output_config": {"effort": effort}})
    } else if request.thinks() && output_cap > SMALLEST_BUDGET {
        json!({"thinking": {"type": "enabled", "budget_tokens": request.budget(output_cap).max(SMALLEST_BUDGET)}})
    } else if model.reasoning {
        json!({"thinking": {"type": "disabled"}})
    } else {
        json!({})
    }
}

/// The beta feature that [`thinking_fields`] relies on.
pub(super) fn beta(request: &Request) -> Option<&'static str> {
    match (request.thinks(), is_adaptive(&request.model)) {
        (true, true) => {
            binds_thinking(&request.model).then_some("thinking-binding-controls-2026-08-01")
        }
        (true, false) if version_of(&request.model) >= Some((4, 0)) => {
            Some("interleaved-thinking-2025-05-14")
        }
        _ => None,
    }
}

/// The temperature, where the model would not refuse one.
pub(super) fn temperature(request: &Request) -> Option<f64> {
    let allowed = request
        .model
        .switch("supportsTemperature")
        .unwrap_or(version_of(&request.model) < Some((4, 7)));
    request
        .options
        .temperature
        .filter(|_| allowed && !request.thinks())
}

/// Asks for everything up to the last of `blocks` to be cached.
pub(super) fn mark_for_cache(blocks: &mut [Value], request: &Request) {
    if let Some(block) = blocks.last_mut().filter(|_| request.caches()) {
        block["cache_control"] = if request.caches_long() {
            json!({"type": "ephemeral", "ttl": "1h"})
        } else {
            json!({"type": "ephemeral"})
        };
    }
}

/// Anthropic's and Bedrock's stop reasons. Refusals and filters are failures.
pub(super) fn stop_reason(said: &str) -> Option<StopReason> {
    match said {
        "end_turn" | "stop_sequence" | "pause_turn" | "tool_use" => Some(StopReason::Stop),
        "max_tokens" | "model_context_window_exceeded" => Some(StopReason::Length),
        _ => None,
    }
}

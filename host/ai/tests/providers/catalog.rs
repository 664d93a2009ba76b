//! What is known of a built-in provider's model, listed or not.

use pinfold_ai::*;
use serde_json::json;

use crate::fixture::*;

#[test]
fn another_id_of_a_listed_model_has_its_limits_and_price() {
    let (registry, _folder) = registry(&[], &[]);
    let facts = |reference: &str| {
        let (provider, id) = reference.split_once('/').unwrap();
        let model = registry.find(provider, id).unwrap();
        assert_eq!(model.id, id);
        json!([model.context_window, model.max_tokens, model.cost])
    };
    #[rustfmt::skip]
    let pairs = [
        ("openai/gpt-4.1-2025-04-14", "openai/gpt-4.1"),
        ("openai/gpt-5.4-mini-2026-03-17", "openai/gpt-5.4-mini"),
        ("google/models/gemini-2.5-flash", "google/gemini-2.5-flash"),
        ("openrouter/moonshotai/kimi-k3:nitro", "openrouter/moonshotai/kimi-k3"),
        ("openrouter/openai/gpt-oss-20b:floor", "openrouter/openai/gpt-oss-20b"),
        ("amazon-bedrock/xx.openai.gpt-6.2-sol", "openai/gpt-6.2-sol"),
        ("amazon-bedrock/xx.anthropic.claude-opus-4-6-v1:0", "anthropic/claude-opus-4-6"),
        ("vercel-ai-gateway/reseller/claude-opus-4.6", "anthropic/claude-opus-4-6"),
    ];
    for (unlisted, listed) in pairs {
        assert_eq!(facts(unlisted), facts(listed), "{unlisted}");
        assert_ne!(facts(unlisted)[2]["input"], 0.0, "{unlisted}");
    }
    for unpriced in ["openrouter/moonshotai/kimi-k3:free", "openai/gpt-5.4-micro"] {
        assert_eq!(facts(unpriced)[2]["input"], 0.0, "{unpriced}");
    }
}

#[test]
fn a_gateway_with_several_protocols_serves_a_new_model_in_that_of_its_family() {
    let (registry, _folder) = registry(&[], &[]);
    for (provider, id, api) in [
        ("github-copilot", "gpt-9", RESPONSES),
        ("github-copilot", "gpt-4.9", CHAT),
        ("github-copilot", "gemini-9", CHAT),
        ("opencode", "gemini-9", GEMINI),
        ("opencode", "claude-opus-9", ANTHROPIC),
        ("opencode", "newcomer-9", CHAT),
        ("azure", "deepseek-v9", CHAT),
        ("azure", "gpt-9", "azure-openai-responses"),
        ("groq", "gpt-9", CHAT),
    ] {
        let model = registry.find(provider, id).unwrap();
        assert_eq!(model.api, api, "{provider}/{id}");
    }
}

#[test]
fn thinking_can_be_switched_off_for_the_claude_models_that_allow_it() {
    let (registry, _folder) = registry(&[], &[]);
    for (provider, id, can_stop) in [
        ("anthropic", "claude-opus-4-8", true),
        ("anthropic", "claude-opus-5", true),
        ("amazon-bedrock", "global.anthropic.claude-opus-5", true),
        ("anthropic", "claude-sonnet-5", true),
        ("anthropic", "claude-fable-5", false),
        ("anthropic", "claude-opus-5-5", false),
    ] {
        let model = registry.find(provider, id).unwrap();
        let is_barred = model.thinking_level_map.get(&ThinkingLevel::Off) == Some(&None);
        assert_eq!(is_barred, !can_stop, "{id}");
    }
}

#[test]
fn a_key_given_with_a_model_does_not_go_to_a_gateway_that_lists_it_too() {
    let chosen = |variables: &[(&str, &str)], pattern: &str| {
        let (registry, _folder) = registry(&[], variables);
        match registry.resolve_for_key(pattern) {
            Ok((model, _)) => model.provider.clone(),
            Err(error) => error.to_string(),
        }
    };
    let gateway = [("OPENCODE_API_KEY", "key")];
    assert_eq!(chosen(&[], "gpt-5.5:high"), "openai");
    assert_eq!(
        chosen(&[("ANTHROPIC_API_KEY", "key")], "sonnet"),
        "anthropic"
    );
    assert_eq!(chosen(&gateway, "opencode/gpt-5.5"), "opencode");
    assert_eq!(
        chosen(&[("GROQ_API_KEY", "key")], "openai/gpt-oss-120b"),
        "openai"
    );
    assert_eq!(
        chosen(&gateway, "gpt-5.5"),
        "`gpt-5.5` could be openai/gpt-5.5 or opencode/gpt-5.5"
    );
    assert!(chosen(&gateway, "sonnet:low").contains("could be anthropic/"));
}

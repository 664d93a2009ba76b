//! The providers that work from a key alone, and what is known of their main models.

use serde_json::{Value, json};

use crate::api::{ANTHROPIC, BEDROCK, CHAT, GEMINI, RESPONSES, claude};
use crate::{Extra, Modality, Model, PriceTier, Prices, Rates, ThinkingLevel};

pub(super) const BEDROCK_PROVIDER: &str = "amazon-bedrock";
/// The region is filled in for each request.
pub(super) const BEDROCK_URL: &str = "https://bedrock-runtime.{region}.amazonaws.com";

pub(super) struct Builtin {
    pub id: &'static str,
    pub api: &'static str,
    pub base_url: &'static str,
    /// The variables that may hold its key, the usual one first.
    pub variables: &'static [&'static str],
    /// The models to list, the default first. Any other id works too.
    pub listed: &'static [&'static str],
}

const fn builtin(
    id: &'static str,
    api: &'static str,
    base_url: &'static str,
    variables: &'static [&'static str],
    listed: &'static [&'static str],
) -> Builtin {
    Builtin {
        id,
        api,
        base_url,
        variables,
        listed,
    }
}

#[rustfmt::skip]
pub(super) const PROVIDERS: &[Builtin] = &[
    builtin("anthropic", ANTHROPIC, "https://api.anthropic.com", &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        &["claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5", "claude-fable-5-2", "claude-opus-5", "claude-sonnet-5",
          "claude-opus-4-8", "claude-sonnet-4-6", "claude-haiku-4-5"]),
    builtin("openai", RESPONSES, "https://api.openai.com/v1", &["OPENAI_API_KEY"],
        &["gpt-6.2-sol", "gpt-6.3-astra", "gpt-6.1-terra", "gpt-6-luna", "gpt-5.5", "gpt-5.4", "gpt-5.4-mini", "gpt-4.1", "gpt-4o"]),
    builtin("google", GEMINI, "https://generativelanguage.googleapis.com/v1beta", &["GEMINI_API_KEY"],
        &["gemini-4-argon", "gemini-4-hydrogen", "gemini-3.8-flash", "gemini-3.1-pro-preview", "gemini-2.5-pro", "gemini-2.5-flash"]),
    builtin("xai", RESPONSES, "https://api.x.ai/v1", &["XAI_API_KEY"], &["grok-4.7"]),
    builtin("deepseek", CHAT, "https://api.deepseek.com", &["DEEPSEEK_API_KEY"], &["deepseek-v4-pro", "deepseek-flash"]),
    builtin("openrouter", CHAT, "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"], &["moonshotai/kimi-k2.7-code"]),
    builtin("mistral", CHAT, "https://api.mistral.ai/v1", &["MISTRAL_API_KEY"], &["mistral-medium-latest"]),
    builtin("groq", CHAT, "https://api.groq.com/openai/v1", &["GROQ_API_KEY"], &["openai/gpt-oss-120b"]),
    builtin("cerebras", CHAT, "https://api.cerebras.ai/v1", &["CEREBRAS_API_KEY"], &["gpt-oss-120b"]),
    builtin("together", CHAT, "https://api.together.ai/v1", &["TOGETHER_API_KEY"], &["moonshotai/Kimi-K3"]),
    builtin("fireworks", CHAT, "https://api.fireworks.ai/inference/v1", &["FIREWORKS_API_KEY"], &["accounts/fireworks/models/kimi-k3"]),
    builtin("baseten", CHAT, "https://inference.baseten.co/v1", &["BASETEN_API_KEY"], &["zai-org/GLM-5.3"]),
    builtin("nvidia", CHAT, "https://integrate.api.nvidia.com/v1", &["NVIDIA_API_KEY"], &["nvidia/nemotron-3.5-super-vl-120b-a12b"]),
    builtin("moonshotai", CHAT, "https://api.moonshot.ai/v1", &["MOONSHOT_API_KEY"], &["kimi-k2.7-code"]),
    builtin("zai", CHAT, "https://api.z.ai/api/coding/paas/v4", &["ZAI_API_KEY"], &["glm-5.3"]),
    builtin("minimax", ANTHROPIC, "https://api.minimax.io/anthropic", &["MINIMAX_API_KEY"], &["MiniMax-M3"]),
    builtin("vercel-ai-gateway", ANTHROPIC, "https://ai-gateway.vercel.sh", &["AI_GATEWAY_API_KEY"], &["zai/glm-5.3"]),
    // Last, since people set these two's credentials for other reasons than choosing a model.
    builtin("huggingface", CHAT, "https://router.huggingface.co/v1", &["HF_TOKEN"], &["moonshotai/Kimi-K2.7-Code"]),
    builtin(BEDROCK_PROVIDER, BEDROCK, BEDROCK_URL, &["AWS_BEARER_TOKEN_BEDROCK"],
        &["global.anthropic.claude-opus-5-5", "global.anthropic.claude-sonnet-5-5", "global.anthropic.claude-haiku-5-5"]),
];

/// Keys of model providers that are not read from these variables, but must be kept from extensions all the same.
#[rustfmt::skip]
pub(super) const OTHER_KEY_VARIABLES: &[&str] = &[
    "ANTHROPIC_OAUTH_TOKEN", "ANT_LING_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
    "AZURE_OPENAI_API_KEY", "COPILOT_GITHUB_TOKEN", "GOOGLE_API_KEY", "GOOGLE_CLOUD_API_KEY", "KIMI_API_KEY", "META_API_KEY",
    "MINIMAX_CN_API_KEY", "OPENCODE_API_KEY", "RADIUS_API_KEY", "XIAOMI_API_KEY", "ZAI_CODING_CN_API_KEY",
];

/// Id, context window, output cap, dollars a million (input, output, cache read, cache write), thinking levels.
type Row = (&'static str, u64, u64, [f64; 4], &'static str);

#[rustfmt::skip]
const MODELS: &[Row] = &[
    ("claude-opus-5-5",        1_000_000, 128_000, [4.0, 20.0, 0.2, 5.0],     "low medium high xhigh max"),
    ("claude-sonnet-5-5",      1_000_000, 128_000, [2.0, 10.0, 0.1, 2.5],     "low medium high xhigh max"),
    ("claude-haiku-5-5",       1_000_000, 128_000, [0.1, 0.5, 0.01, 0.125],   "off low medium high xhigh max"),
    ("claude-fable-5-2",       1_000_000, 128_000, [8.0, 40.0, 0.2, 10.0],    "low medium high xhigh max"),
    ("claude-opus-5",          1_000_000, 128_000, [5.0, 25.0, 0.5, 6.25],    "off low medium high xhigh max"),
    ("claude-sonnet-5",        1_000_000, 128_000, [2.0, 10.0, 0.2, 2.5],     "off low medium high xhigh max"),
    ("claude-opus-4-8",        1_000_000, 128_000, [5.0, 25.0, 0.5, 6.25],    "off low medium high xhigh max"),
    ("claude-opus-4-7",        1_000_000, 128_000, [5.0, 25.0, 0.5, 6.25],    "off low medium high xhigh max"),
    ("claude-opus-4-6",        1_000_000, 128_000, [5.0, 25.0, 0.5, 6.25],    "off low medium high max"),
    ("claude-sonnet-4-6",      1_000_000, 128_000, [3.0, 15.0, 0.3, 3.75],    "off low medium high max"),
    ("claude-opus-4-5",          200_000,  64_000, [5.0, 25.0, 0.5, 6.25],    "off minimal low medium high"),
    ("claude-haiku-4-5",         200_000,  64_000, [1.0, 5.0, 0.1, 1.25],     "off minimal low medium high"),
    ("gpt-6.3-astra",            272_000, 128_000, [8.0, 40.0, 0.4, 10.0],    "low medium high xhigh max"),
    ("gpt-6.2-sol",              272_000, 128_000, [2.0, 10.0, 0.1, 2.5],     "low medium high xhigh max"),
    ("gpt-6.1-terra",            272_000, 128_000, [1.0, 5.0, 0.05, 1.25],    "none low medium high xhigh max"),
    ("gpt-6-luna",               272_000, 128_000, [0.1, 0.5, 0.01, 0.125],   "none low medium high xhigh max"),
    ("gpt-5.5",                  272_000, 128_000, [5.0, 30.0, 0.5, 0.0],     "none low medium high xhigh"),
    ("gpt-5.4",                  272_000, 128_000, [2.5, 15.0, 0.25, 0.0],    "none low medium high xhigh"),
    ("gpt-5.4-mini",             400_000, 128_000, [0.75, 4.5, 0.075, 0.0],   "none low medium high xhigh"),
    ("gpt-4.1",                1_047_576,  32_768, [2.0, 8.0, 0.5, 0.0],      ""),
    ("gpt-4o",                   128_000,  16_384, [2.5, 10.0, 1.25, 0.0],    ""),
    ("gemini-4-argon",         1_048_576,  32_768, [4.0, 20.0, 0.2, 0.0],     "low medium high"),
    ("gemini-4-hydrogen",      1_048_576,  65_536, [1.5, 7.5, 0.075, 0.0],    "low medium high xhigh"),
    ("gemini-3.8-flash",       1_048_576,  65_536, [0.75, 3.75, 0.075, 0.0],  "low medium high"),
    ("gemini-3.1-pro-preview", 1_048_576,  65_536, [2.0, 12.0, 0.2, 0.0],     "low medium high"),
    ("gemini-2.5-pro",         1_048_576,  65_536, [0.75, 3.75, 0.075, 0.0],  "minimal low medium high"),
    ("gemini-2.5-flash",       1_048_576,  65_536, [0.3, 2.5, 0.03, 0.0],     "off minimal low medium high"),
    ("grok-4.7",                 500_000, 500_000, [2.0, 6.0, 0.5, 0.0],      "low medium high xhigh"),
    ("deepseek-v4-pro",        1_000_000, 384_000, [1.32, 3.96, 0.044, 0.0],  "off high max"),
    ("deepseek-flash",         1_000_000, 384_000, [0.3, 1.2, 0.006, 0.0],    "off low high max"),
];

/// Models that cost more once a request passes a size.
const TIERS: &[(&str, u64, [f64; 4])] = &[
    ("claude-haiku-5-5", 100_000, [0.5, 2.5, 0.05, 0.625]),
    ("gemini-3.1-pro-preview", 200_000, [4.0, 18.0, 0.4, 0.0]),
    ("grok-4.7", 200_000, [4.0, 12.0, 1.0, 0.0]),
];

/// Whether `id` is the model `known`, give or take a gateway's prefix and a date or revision.
fn is_release_of(id: &str, known: &str) -> bool {
    id.split_once(known).is_some_and(|(_, rest)| {
        rest.is_empty() || rest.starts_with("-20") || rest.starts_with("-v1")
    })
}

/// A row for a model that is not in the table, from its family. Its price is unknown.
fn guess(provider: &str, id: &str) -> Option<Row> {
    let name = id.rsplit('/').next().unwrap_or(id);
    let is_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let (window, cap, levels) = match claude::version(id) {
        Some(version) if version >= (5, 0) => (200_000, 64_000, "low medium high"),
        Some(version) if version >= (3, 7) => (200_000, 32_000, "off minimal low medium high"),
        Some(_) => (200_000, 4_096, ""),
        None if is_any(&["gpt-3", "gpt-4", "gemini-1", "gemini-2.0"]) => {
            (128_000, Model::DEFAULT_MAX_TOKENS, "")
        }
        None if is_any(&["gemini-"]) => (1_048_576, Model::DEFAULT_MAX_TOKENS, "low medium high"),
        None if is_any(&["gpt-", "o1", "o3", "o4"]) && !is_any(&["gpt-oss"]) => {
            (200_000, Model::DEFAULT_MAX_TOKENS, "low medium high")
        }
        // Bedrock must be sent a cap, and many of its models allow little.
        None if provider == BEDROCK_PROVIDER => (128_000, 4_096, ""),
        None => return None,
    };
    Some(("", window, cap, [0.0; 4], levels))
}

/// Fills in what is known or likely about a built-in provider's `model`, from its id.
pub(super) fn describe(model: &mut Model) {
    let known = MODELS
        .iter()
        .copied()
        .find(|row| is_release_of(&model.id, row.0));
    model.compat = switches(model)
        .as_object()
        .cloned()
        .unwrap_or_else(Extra::new);
    let Some((id, window, cap, prices, levels)) =
        known.or_else(|| guess(&model.provider, &model.id))
    else {
        return;
    };
    let rates = |[input, output, cache_read, cache_write]: [f64; 4]| Rates {
        input,
        output,
        cache_read,
        cache_write,
    };
    let tiers = TIERS
        .iter()
        .filter(|tier| tier.0 == id)
        .map(|tier| PriceTier {
            input_tokens_above: tier.1,
            rates: rates(tier.2),
        });
    model.cost = Prices {
        rates: rates(prices),
        tiers: tiers.collect(),
    };
    (model.context_window, model.max_tokens, model.reasoning) = (window, cap, !levels.is_empty());
    if id != "deepseek-v4-pro"
        && (model.provider != BEDROCK_PROVIDER || claude::version(&model.id).is_some())
    {
        model.input.push(Modality::Image);
    }
    let has = |word: &str| levels.split(' ').any(|level| level == word);
    for level in ThinkingLevel::ALL
        .into_iter()
        .filter(|_| !levels.is_empty())
    {
        let word = match (level, has(level.as_str())) {
            (ThinkingLevel::Off, false) if has("none") => Some("none"),
            (ThinkingLevel::XHigh | ThinkingLevel::Max, true) => Some(level.as_str()),
            (ThinkingLevel::XHigh | ThinkingLevel::Max, false) | (_, true) => continue,
            (_, false) => None,
        };
        model
            .thinking_level_map
            .insert(level, word.map(str::to_owned));
    }
}

fn switches(model: &Model) -> Value {
    match model.provider.as_str() {
        "openrouter" if model.id.starts_with("anthropic/") => {
            json!({"thinkingFormat": "openrouter", "cacheControlFormat": "anthropic"})
        }
        "openrouter" => json!({"thinkingFormat": "openrouter"}),
        "deepseek" => {
            json!({"thinkingFormat": "deepseek", "requiresReasoningContentOnAssistantMessages": true})
        }
        "zai" => json!({"thinkingFormat": "zai"}),
        "together" => json!({"thinkingFormat": "together"}),
        "mistral" => {
            json!({"supportsUsageInStreaming": false, "requiresAssistantAfterToolResult": true})
        }
        _ => Value::Null,
    }
}

//! The built-in providers: where each is, and which variables hold its key.

use crate::api::{ANTHROPIC, AZURE, BEDROCK, CHAT, GEMINI, PI, RESPONSES, VERTEX};

pub(crate) const BEDROCK_PROVIDER: &str = "amazon-bedrock";
pub(crate) const BEDROCK_URL: &str = "https://bedrock-runtime.{region}.amazonaws.com";
pub(crate) const VERTEX_PROVIDER: &str = "google-vertex";
pub(crate) const VERTEX_URL: &str = "https://{location}-aiplatform.googleapis.com";
pub(crate) const AZURE_URL: &str =
    "https://{AZURE_OPENAI_RESOURCE_NAME}.openai.azure.com/openai/v1";

pub(crate) struct Vendor {
    pub id: &'static str,
    /// The base URL for each protocol that it speaks, the usual one first. Names in braces are filled in for each request.
    pub routes: &'static [(&'static str, &'static str)],
    /// The variables that may hold its key, the usual one first.
    pub variables: &'static [&'static str],
    /// The models that are listed ahead of the rest, the default first.
    pub leading: &'static [&'static str],
}

impl Vendor {
    /// The route for `api`, or else the usual one.
    pub fn route(&self, api: Option<&str>) -> (&'static str, &'static str) {
        let spoken = self.routes.iter().find(|route| Some(route.0) == api);
        *spoken.unwrap_or(&self.routes[0])
    }

    /// Whether its id was free in release 0.1.0, so that a user's own server may have it.
    pub fn is_newcomer(&self) -> bool {
        const FIRST: &str = "amazon-bedrock anthropic baseten cerebras deepseek fireworks google groq huggingface minimax \
            mistral moonshotai nvidia openai openrouter together vercel-ai-gateway xai zai";
        !FIRST.split(' ').any(|id| id == self.id)
    }

    pub fn is_at(&self, base_url: &str) -> bool {
        self.routes.iter().any(|route| route.1 == base_url)
    }
}

const fn vendor(
    id: &'static str,
    routes: &'static [(&'static str, &'static str)],
    variables: &'static [&'static str],
    leading: &'static [&'static str],
) -> Vendor {
    Vendor {
        id,
        routes,
        variables,
        leading,
    }
}

const QWEN: &[(&str, &str)] = &[(
    CHAT,
    "https://token-plan.maas.qwencloudapi.com/compatible-mode/v1",
)];
const QWEN_CHINA: &[(&str, &str)] = &[(
    CHAT,
    "https://token-plan.maas.qianwenaiapi.com/compatible-mode/v1",
)];
const COPILOT: &str = "https://api.individual.githubcopilot.com";

/// In order of preference, when several have a key.
#[rustfmt::skip]
pub(crate) const VENDORS: &[Vendor] = &[
    vendor("anthropic", &[(ANTHROPIC, "https://api.anthropic.com")], &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], &["claude-opus-5-5"]),
    vendor("openai", &[(RESPONSES, "https://api.openai.com/v1")], &["OPENAI_API_KEY"], &["gpt-6.2-sol"]),
    vendor("google", &[(GEMINI, "https://generativelanguage.googleapis.com/v1beta")], &["GEMINI_API_KEY"],
        &["gemini-4-argon", "gemini-4-hydrogen", "gemini-3.8-flash", "gemini-3.1-pro-preview"]),
    vendor("xai", &[(RESPONSES, "https://api.x.ai/v1")], &["XAI_API_KEY"], &["grok-4.7"]),
    vendor("deepseek", &[(CHAT, "https://api.deepseek.com")], &["DEEPSEEK_API_KEY"], &["deepseek-v4-pro", "deepseek-flash"]),
    vendor("openrouter", &[(CHAT, "https://openrouter.ai/api/v1")], &["OPENROUTER_API_KEY"], &["moonshotai/kimi-k2.7-code"]),
    vendor("mistral", &[(CHAT, "https://api.mistral.ai/v1")], &["MISTRAL_API_KEY"], &["mistral-medium-latest"]),
    vendor("groq", &[(CHAT, "https://api.groq.com/openai/v1")], &["GROQ_API_KEY"], &["openai/gpt-oss-120b"]),
    vendor("cerebras", &[(CHAT, "https://api.cerebras.ai/v1")], &["CEREBRAS_API_KEY"], &["gpt-oss-120b"]),
    vendor("together", &[(CHAT, "https://api.together.ai/v1")], &["TOGETHER_API_KEY"], &["moonshotai/Kimi-K3"]),
    vendor("fireworks", &[(CHAT, "https://api.fireworks.ai/inference/v1")], &["FIREWORKS_API_KEY"], &["accounts/fireworks/models/kimi-k3"]),
    vendor("baseten", &[(CHAT, "https://inference.baseten.co/v1")], &["BASETEN_API_KEY"], &["zai-org/GLM-5.3"]),
    vendor("nvidia", &[(CHAT, "https://integrate.api.nvidia.com/v1")], &["NVIDIA_API_KEY"], &["nvidia/nemotron-3.5-super-vl-120b-a12b"]),
    vendor("moonshotai", &[(CHAT, "https://api.moonshot.ai/v1")], &["MOONSHOT_API_KEY"], &["kimi-k2.7-code"]),
    vendor("zai", &[(CHAT, "https://api.z.ai/api/coding/paas/v4")], &["ZAI_API_KEY"], &["glm-5.3"]),
    vendor("minimax", &[(ANTHROPIC, "https://api.minimax.io/anthropic")], &["MINIMAX_API_KEY"], &["MiniMax-M3"]),
    vendor("vercel-ai-gateway", &[(ANTHROPIC, "https://ai-gateway.vercel.sh")], &["AI_GATEWAY_API_KEY"], &["zai/glm-5.3"]),
    vendor("azure", &[(AZURE, AZURE_URL), (CHAT, AZURE_URL)], &["AZURE_OPENAI_API_KEY"], &["gpt-6.2-sol"]),
    vendor("meta", &[(RESPONSES, "https://api.meta.ai/v1")], &["META_API_KEY"], &["muse-spark-1.3"]),
    vendor("kimi-coding", &[(CHAT, "https://api.kimi.com/coding/v1")], &["KIMI_API_KEY"], &["kimi-for-coding"]),
    vendor("moonshotai-cn", &[(CHAT, "https://api.moonshot.cn/v1")], &["MOONSHOT_API_KEY"], &["kimi-k2.7-code"]),
    vendor("zai-coding-cn", &[(CHAT, "https://open.bigmodel.cn/api/coding/paas/v4")], &["ZAI_CODING_CN_API_KEY"], &["glm-5.3"]),
    vendor("minimax-cn", &[(ANTHROPIC, "https://api.minimaxi.com/anthropic")], &["MINIMAX_CN_API_KEY"], &["MiniMax-M3"]),
    vendor("ant-ling", &[(CHAT, "https://api.ant-ling.com/v1")], &["ANT_LING_API_KEY"], &["Ling-3.1-flash"]),
    vendor("qwen-token-plan", QWEN, &["QWEN_TOKEN_PLAN_TEAM_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"], &["qwen3.8-max"]),
    vendor("qwen-token-plan-cn", QWEN_CHINA, &["QWEN_TOKEN_PLAN_TEAM_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"], &["qwen3.8-max"]),
    vendor("qwen-token-plan-individual", QWEN, &["QWEN_TOKEN_PLAN_INDIVIDUAL_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"], &["qwen3.8-max"]),
    vendor("qwen-token-plan-individual-cn", QWEN_CHINA, &["QWEN_TOKEN_PLAN_INDIVIDUAL_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"], &["qwen3.8-max"]),
    vendor("xiaomi", &[(CHAT, "https://api.xiaomimimo.com/v1")], &["XIAOMI_API_KEY"], &["mimo-v2.6-pro"]),
    vendor("xiaomi-token-plan-ams", &[(CHAT, "https://token-plan-ams.xiaomimimo.com/v1")], &["XIAOMI_TOKEN_PLAN_AMS_API_KEY"], &["mimo-v2.6-pro"]),
    vendor("xiaomi-token-plan-cn", &[(CHAT, "https://token-plan-cn.xiaomimimo.com/v1")], &["XIAOMI_TOKEN_PLAN_CN_API_KEY"], &["mimo-v2.6-pro"]),
    vendor("xiaomi-token-plan-sgp", &[(CHAT, "https://token-plan-sgp.xiaomimimo.com/v1")], &["XIAOMI_TOKEN_PLAN_SGP_API_KEY"], &["mimo-v2.6-pro"]),
    vendor("opencode", &[
        (CHAT, "https://opencode.ai/inference/openai/v1"), (RESPONSES, "https://opencode.ai/inference/openai/v1"),
        (ANTHROPIC, "https://opencode.ai/inference/anthropic"), (GEMINI, "https://opencode.ai/inference/google/v1beta"),
    ], &["OPENCODE_API_KEY"], &["kimi-k3"]),
    vendor("opencode-go", &[
        (CHAT, "https://opencode.ai/inference/go/openai/v1"), (RESPONSES, "https://opencode.ai/inference/go/openai/v1"),
        (ANTHROPIC, "https://opencode.ai/inference/go/anthropic"), (GEMINI, "https://opencode.ai/inference/go/google/v1beta"),
    ], &["OPENCODE_API_KEY"], &["kimi-k3.1-pro"]),
    vendor("radius", &[(PI, "https://radius.pi.dev/v1")], &["RADIUS_API_KEY"], &["deepseek-v4.1-flash"]),
    // Last, since people set these ones' credentials for other reasons than choosing a model.
    vendor("huggingface", &[(CHAT, "https://router.huggingface.co/v1")], &["HF_TOKEN"], &["moonshotai/Kimi-K2.7-Code"]),
    vendor(BEDROCK_PROVIDER, &[(BEDROCK, BEDROCK_URL)], &["AWS_BEARER_TOKEN_BEDROCK"],
        &["global.anthropic.claude-opus-5-5", "global.anthropic.claude-sonnet-5-5", "global.anthropic.claude-haiku-5-5"]),
    vendor(VERTEX_PROVIDER, &[(VERTEX, VERTEX_URL)], &["GOOGLE_CLOUD_API_KEY"], &["gemini-4-argon"]),
    vendor("github-copilot", &[(CHAT, COPILOT), (RESPONSES, COPILOT), (ANTHROPIC, COPILOT)], &["COPILOT_GITHUB_TOKEN"], &["gpt-6.1-sol"]),
    vendor("cloudflare-ai-gateway", &[
        (CHAT, "https://gateway.ai.cloudflare.com/v1/{CLOUDFLARE_ACCOUNT_ID}/{CLOUDFLARE_GATEWAY_ID}/compat"),
        (RESPONSES, "https://gateway.ai.cloudflare.com/v1/{CLOUDFLARE_ACCOUNT_ID}/{CLOUDFLARE_GATEWAY_ID}/openai"),
        (ANTHROPIC, "https://gateway.ai.cloudflare.com/v1/{CLOUDFLARE_ACCOUNT_ID}/{CLOUDFLARE_GATEWAY_ID}/anthropic"),
    ], &["CLOUDFLARE_API_KEY"], &["workers-ai/@cf/zai-org/glm-5.3"]),
    vendor("cloudflare-workers-ai", &[(CHAT, "https://api.cloudflare.com/client/v4/accounts/{CLOUDFLARE_ACCOUNT_ID}/ai/v1")],
        &["CLOUDFLARE_API_KEY"], &["@cf/zai-org/glm-5.3"]),
];

/// Keys of model providers that are not read from these variables, but must be kept from extensions all the same.
#[rustfmt::skip]
pub(crate) const OTHER_KEY_VARIABLES: &[&str] = &[
    "ANTHROPIC_OAUTH_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "GOOGLE_API_KEY", "TYPESAFE_API_KEY",
];

//! The wire protocols, a file for each.

mod anthropic;
mod bedrock;
mod chat;
mod chat_stream;
pub(crate) mod claude;
mod gemini;
mod pi;
mod responses;

use serde_json::Value;

use crate::wire::Failure;
use crate::wire::draft::Draft;
use crate::wire::repair::Exchange;
use crate::{Image, Model, Request, ThinkingLevel, ToolSpec};

pub(crate) const CHAT: &str = "openai-completions";
pub(crate) const RESPONSES: &str = "openai-responses";
pub(crate) const ANTHROPIC: &str = "anthropic-messages";
pub(crate) const GEMINI: &str = "google-generative-ai";
pub(crate) const BEDROCK: &str = "bedrock-converse-stream";
pub(crate) const AZURE: &str = "azure-openai-responses";
pub(crate) const VERTEX: &str = "google-vertex";
pub(crate) const PI: &str = "pi-messages";

/// The protocol that `api` names in `models.json`.
pub(crate) fn protocol(api: &str) -> Result<&'static dyn Protocol, String> {
    Ok(match api {
        CHAT => &chat::Chat,
        RESPONSES => &responses::Responses { key_header: None },
        AZURE => &responses::Responses {
            key_header: Some("api-key"),
        },
        ANTHROPIC => &anthropic::Anthropic,
        GEMINI => &gemini::Gemini { prefix: "" },
        VERTEX => &gemini::Gemini {
            prefix: "/publishers/google",
        },
        PI => &pi::Pi,
        BEDROCK => &bedrock::Bedrock,
        _ => {
            return Err(format!(
                "the api `{api}` is not one of {CHAT}, {RESPONSES}, {AZURE}, {ANTHROPIC}, {GEMINI}, {VERTEX}, {BEDROCK} and {PI}"
            ));
        }
    })
}

/// How one vendor's API is spoken.
pub(crate) trait Protocol: Sync {
    /// What follows the base URL.
    fn path(&self, model: &Model) -> String;

    /// The header that takes the bare key; `None` for `Authorization: Bearer`.
    fn key_header(&self) -> Option<&'static str> {
        None
    }

    fn headers(&self, request: &Request) -> Vec<(&'static str, String)> {
        request.affinity()
    }

    /// An object of every field but the tools and the history. Null fields are left out.
    fn fields(&self, request: &Request, output_cap: u64) -> Value;

    /// The field that declares tools, and its value, which is null if [`Self::opening`] does.
    fn tools(&self, tools: Vec<ToolSpec>, model: &Model) -> (&'static str, Value);

    fn history_field(&self) -> &'static str {
        "messages"
    }

    /// The field that holds the tools and the history, if they are not at the top.
    fn envelope(&self) -> Option<&'static str> {
        None
    }

    /// An item that goes before the history.
    fn opening(&self, _request: &Request) -> Option<Value> {
        None
    }

    /// The items for one exchange. Unless it is the `last`, they are kept for later requests,
    /// and may depend on nothing of `request` but its model and tools.
    fn exchange(&self, exchange: &Exchange, request: &Request, last: bool) -> Vec<Value>;

    fn decoder(&self) -> Box<dyn Decoder>;
}

/// Whether a stream has more to say.
#[derive(PartialEq, Eq)]
pub(crate) enum Flow {
    More,
    Done,
}

/// Reads the frames of one reply. A reply whose draft was never given a stop reason has failed.
pub(crate) trait Decoder: Send {
    fn frame(&mut self, frame: &Value, draft: &mut Draft) -> Result<Flow, Failure>;

    /// Called after the last frame.
    fn end(&mut self, _draft: &mut Draft) {}
}

impl Model {
    fn switch(&self, name: &str) -> Option<bool> {
        self.compat.get(name)?.as_bool()
    }

    fn choice(&self, name: &str) -> Option<&str> {
        self.compat.get(name)?.as_str()
    }

    /// What the server calls it.
    fn wire_id(&self) -> &str {
        self.choice("deploymentName").unwrap_or(&self.id)
    }

    fn is_at(&self, host: &str) -> bool {
        self.base_url
            .strip_prefix("https://")
            .and_then(|rest| rest.split('/').next())
            == Some(host)
    }
}

impl Request {
    fn level(&self) -> ThinkingLevel {
        self.model.clamp_thinking(self.options.thinking)
    }

    fn thinks(&self) -> bool {
        self.level() != ThinkingLevel::Off
    }

    /// The provider's word for the level. Off has one only where the model maps it.
    fn effort(&self) -> Option<&str> {
        let level = self.level();
        let mapped = self
            .model
            .thinking_level_map
            .get(&level)
            .and_then(Option::as_deref);
        mapped
            .or(self.thinks().then(|| level.as_str()))
            .filter(|_| self.model.reasoning)
    }

    /// Thinking tokens for the level, leaving some of `output_cap` for the answer.
    fn budget(&self, output_cap: u64) -> u64 {
        let level = self.level().min(ThinkingLevel::High);
        let usual = match level {
            ThinkingLevel::Off => return 0,
            ThinkingLevel::Minimal => 1_024,
            ThinkingLevel::Low => 2_048,
            ThinkingLevel::Medium => 8_192,
            _ => 16_384,
        };
        self.options
            .thinking_budgets
            .get(&level)
            .copied()
            .unwrap_or(usual)
            .min(output_cap.saturating_sub(1_024))
    }

    /// `output_cap`, unless it is only our guess about a model that nobody described.
    fn stated_cap(&self, output_cap: u64) -> Option<u64> {
        let described = self.model.max_tokens != Model::DEFAULT_MAX_TOKENS
            || self.model.choice("maxTokensField").is_some();
        (described || self.options.max_tokens.is_some()).then_some(output_cap)
    }

    /// The headers by which a gateway sends a conversation to the server that has it cached.
    fn affinity(&self) -> Vec<(&'static str, String)> {
        let model = &self.model;
        let is_sent = model.switch("sendSessionAffinityHeaders") == Some(true) && self.caches();
        let Some(session) = self.options.session_id.as_ref().filter(|_| is_sent) else {
            return Vec::new();
        };
        let names: &[_] = match (model.choice("sessionAffinityFormat"), model.api.as_str()) {
            (Some("openrouter"), _) => &["x-session-id"],
            (Some("mistral"), _) => &["x-affinity"],
            (_, ANTHROPIC) => &["x-session-affinity"],
            (Some("openai-nosession"), CHAT) => &["x-client-request-id", "x-session-affinity"],
            (_, CHAT) => &["session_id", "x-client-request-id", "x-session-affinity"],
            (Some("openai-nosession"), _) => &["x-client-request-id"],
            _ => &["session-id", "x-client-request-id"],
        };
        names.iter().map(|name| (*name, session.clone())).collect()
    }

    fn system(&self) -> Option<&str> {
        Some(&*self.context.system_prompt).filter(|prompt| !prompt.trim().is_empty())
    }

    fn caches(&self) -> bool {
        self.options.cache != crate::CacheRetention::None
    }

    fn caches_long(&self) -> bool {
        self.options.cache == crate::CacheRetention::Long
            && self.model.switch("supportsLongCacheRetention") != Some(false)
    }
}

/// Adds what both of OpenAI's protocols share: cache routing, then the model's own sampling fields.
fn add_openai_fields(fields: &mut Value, request: &Request) {
    let official = request.model.is_at("api.openai.com");
    let keyed = match request.model.choice("promptCacheKeyMode") {
        Some("enabled") => true,
        Some("disabled") => false,
        _ => official,
    };
    if let Some(session) = request
        .options
        .session_id
        .as_ref()
        .filter(|_| keyed && request.caches())
    {
        fields["prompt_cache_key"] = session[..session.floor_char_boundary(64)].into();
    }
    if official && request.caches_long() {
        fields["prompt_cache_retention"] = "24h".into();
    }
    fields["temperature"] = request.options.temperature.into();
    for (name, value) in &request.model.sampling_params {
        fields[name] = value.clone();
    }
}

fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.mime_type, image.data)
}

/// A string field, empty if it is absent or null.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `id` as one segment of a URL's path.
fn path_segment(id: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~');
    percent_encoding::utf8_percent_encode(id, RESERVED).to_string()
}

/// An object for each role that has blocks, with the blocks under `field`.
fn turns<const N: usize>(roles: [(&str, Vec<Value>); N], field: &str) -> Vec<Value> {
    let spoken = roles.into_iter().filter(|(_, blocks)| !blocks.is_empty());
    spoken
        .map(|(role, blocks)| {
            Value::from_iter([("role", Value::from(role)), (field, blocks.into())])
        })
        .collect()
}

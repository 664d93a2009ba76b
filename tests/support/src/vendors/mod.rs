//! A server for each model vendor that refuses what the vendor would refuse.
//!
//! Asked anything, it thinks and reads `notes.txt` and `pixel.png` in parallel. Given the results, it reports what it saw.

mod amazon;
mod history;
mod replies;
mod tools;

use std::sync::atomic::{AtomicUsize, Ordering};

pub use amazon::{AWS_KEY_ID, AWS_REGION, AWS_SECRET, amazon_frame};
use history::Block;
use serde_json::{Value, json};

use crate::{Request, Response, Server};

/// The key that every vendor's server takes.
pub const KEY: &str = "strict-vendor-key";

/// Why a request is refused.
type Checked<T = ()> = Result<T, String>;

/// One of the five protocols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    /// OpenAI Chat Completions.
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Anthropic,
    /// Google Gemini.
    Gemini,
    /// Bedrock ConverseStream.
    Bedrock,
}

impl Vendor {
    /// All five.
    pub const ALL: [Self; 5] = [
        Self::Chat,
        Self::Responses,
        Self::Anthropic,
        Self::Gemini,
        Self::Bedrock,
    ];

    /// Its `api` in `models.json`.
    pub fn api(self) -> &'static str {
        [
            "openai-completions",
            "openai-responses",
            "anthropic-messages",
            "google-generative-ai",
            "bedrock-converse-stream",
        ][self as usize]
    }

    /// The id of the one model that it serves.
    pub fn model(self) -> &'static str {
        let profile =
            "arn:aws:bedrock:eu-west-3:123456789012:inference-profile/eu.anthropic.claude-opus-4-8";
        [
            "local",
            "gpt-5.5",
            "claude-haiku-4-5",
            "gemini-3.8-flash",
            profile,
        ][self as usize]
    }

    /// What it signs thinking with. It is base64, as Gemini requires.
    fn signature(self) -> String {
        format!("Sign{self:?}").chars().cycle().take(32).collect()
    }

    /// Starts its server. A wrong request gets status 400 with the reason.
    pub fn serve(self) -> Server {
        let count = AtomicUsize::new(0);
        Server::start(move |request| match self.check(request) {
            Ok(blocks) => replies::respond(self, &blocks, count.fetch_add(1, Ordering::SeqCst)),
            Err(reason) => Response::json(
                400,
                &json!({"error": {"message": format!("{self:?} refuses: {reason}")}}),
            ),
        })
    }

    /// Checks the history in a request's body.
    pub fn check_history(self, body: &Value) -> Checked {
        history::read(self, body).map(drop)
    }

    fn check(self, request: &Request) -> Checked<Vec<Block>> {
        let (body, bearer) = (request.json(), format!("Bearer {KEY}"));
        let has = |name: &str, value: &str| {
            ensure(
                request.header(name) == Some(value),
                &format!("the header {name}"),
            )
        };
        let at = |path: &str| {
            ensure(
                request.method == "POST" && request.path == path,
                &format!("the path {}", request.path),
            )
        };
        has("content-type", "application/json")?;
        let thinks = match self {
            Self::Chat => {
                at("/chat/completions").and(has("authorization", &bearer))?;
                only(
                    &body,
                    "model messages stream stream_options tools max_tokens reasoning_effort",
                )?;
                body["reasoning_effort"].is_string()
            }
            Self::Responses => {
                at("/responses").and(has("authorization", &bearer))?;
                only(
                    &body,
                    "model input stream store tools max_output_tokens reasoning include prompt_cache_key",
                )?;
                body["reasoning"]["effort"].is_string()
                    && body["include"] == json!(["reasoning.encrypted_content"])
                    && body["store"] == false
            }
            Self::Anthropic => {
                at("/v1/messages")
                    .and(has("x-api-key", KEY))
                    .and(has("anthropic-version", "2023-06-01"))?;
                only(
                    &body,
                    "model messages stream system tools max_tokens thinking",
                )?;
                ensure(
                    (1..=4).contains(&body.to_string().matches("\"cache_control\"").count()),
                    "one to four cache marks",
                )?;
                let budget = body["thinking"]["budget_tokens"].as_u64();
                budget >= Some(1024) && budget < body["max_tokens"].as_u64()
            }
            Self::Gemini => {
                at(&format!(
                    "/models/{}:streamGenerateContent?alt=sse",
                    self.model()
                ))
                .and(has("x-goog-api-key", KEY))?;
                only(&body, "contents systemInstruction tools generationConfig")?;
                body["generationConfig"]["thinkingConfig"]["thinkingLevel"] == "MEDIUM"
            }
            Self::Bedrock => {
                at(&format!(
                    "/model/{}/converse-stream",
                    amazon::encode_segment(self.model())
                ))?;
                has("authorization", &bearer).or_else(|_| amazon::check_signature(request))?;
                only(
                    &body,
                    "messages system toolConfig inferenceConfig additionalModelRequestFields",
                )?;
                ensure(
                    body["inferenceConfig"]["maxTokens"].is_u64(),
                    "an output cap",
                )?;
                body["additionalModelRequestFields"]["thinking"]["type"] == "adaptive"
            }
        };
        ensure(thinks, "thinking must be asked for")?;
        ensure(
            matches!(self, Self::Gemini | Self::Bedrock)
                || body["model"] == self.model() && body["stream"] == true,
            "the model, streamed",
        )?;
        self.check_tools(&body)?;
        history::read(self, &body)
    }
}

fn ensure(holds: bool, what: &str) -> Checked {
    if holds { Ok(()) } else { Err(what.to_owned()) }
}

/// Refuses an object with a field that is not among `allowed`.
fn only(object: &Value, allowed: &str) -> Checked {
    let mut fields = object
        .as_object()
        .ok_or(format!("{object} is no object"))?
        .keys();
    fields
        .find(|field| !allowed.split(' ').any(|name| name == *field))
        .map_or(Ok(()), |field| Err(format!("the field {field}")))
}

fn list(value: &Value) -> Checked<&Vec<Value>> {
    value
        .as_array()
        .filter(|items| !items.is_empty())
        .ok_or(format!("{value} is no list with items"))
}

fn words(value: &Value) -> Checked<String> {
    value
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .map(str::to_owned)
        .ok_or(format!("{value} is blank"))
}

fn is_name(name: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name
            .chars()
            .all(|next| next.is_ascii_alphanumeric() || "_-".contains(next))
}

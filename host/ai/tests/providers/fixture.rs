//! A registry with one provider, `test`, at a loopback server.

use std::sync::Arc;

use futures::StreamExt;
use pinfold_ai::*;
use pinfold_test_support::{Response, Server};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub const CHAT: &str = "openai-completions";
pub const RESPONSES: &str = "openai-responses";
pub const ANTHROPIC: &str = "anthropic-messages";
pub const GEMINI: &str = "google-generative-ai";
pub const BEDROCK: &str = "bedrock-converse-stream";
pub const APIS: [&str; 5] = [CHAT, RESPONSES, ANTHROPIC, GEMINI, BEDROCK];
pub const KEY: &str = "a-key-for-the-tests";

pub struct Fixture {
    pub server: Server,
    pub registry: Registry,
    pub request: Request,
}

/// A registry over these files and variables, and nothing of the real user's.
pub fn registry(
    files: &[(&str, String)],
    variables: &[(&str, &str)],
) -> (Registry, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let variables = variables
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()));
    (
        Registry::load(folder.path())
            .unwrap()
            .with_environment(variables.collect()),
        folder,
    )
}

pub fn hello(model: Arc<Model>) -> Request {
    let context = Context {
        messages: vec![Message::user("hello").into()].into(),
        ..Context::default()
    };
    Request {
        model,
        context,
        options: Options::default(),
    }
}

impl Fixture {
    pub fn with_model(
        api: &str,
        model: Value,
        respond: impl Fn() -> Response + Send + Sync + 'static,
    ) -> Self {
        let server = Server::start(move |_| respond());
        let models = json!({"providers": {"test": {"baseUrl": server.url(), "api": api, "apiKey": KEY, "models": [model]}}});
        let (registry, _) = registry(&[("models.json", models.to_string())], &[]);
        let request = hello(registry.default_model().unwrap());
        Self {
            server,
            registry,
            request,
        }
    }

    pub fn new(api: &str, respond: impl Fn() -> Response + Send + Sync + 'static) -> Self {
        Self::with_model(
            api,
            json!({"id": "model", "input": ["text", "image"], "reasoning": true}),
            respond,
        )
    }

    /// Answers every request with these frames.
    pub fn streaming(api: &'static str, frames: Vec<Value>) -> Self {
        Self::new(api, move || stream(api, encode(api, &frames)))
    }

    /// The reply, having checked that the events tell the same story.
    pub async fn reply(&self) -> AssistantMessage {
        let mut events: Vec<_> = self
            .registry
            .stream(self.request.clone(), CancellationToken::new())
            .collect()
            .await;
        let reply = events.pop().unwrap().into_message().unwrap();
        assert_eq!(
            events.first().unwrap_or(&StreamEvent::Start),
            &StreamEvent::Start
        );
        let mut partial = AssistantMessage::default();
        events.iter().for_each(|event| event.apply(&mut partial));
        assert_eq!(
            (partial.text(), partial.content.len()),
            (reply.text(), reply.content.len())
        );
        reply
    }

    /// The body that the request is sent as.
    pub async fn sent(&self) -> Value {
        self.reply().await;
        self.server.requests().pop().unwrap().json()
    }

    pub fn push(&mut self, message: Message) {
        self.request.context.messages.push(message.into());
    }

    /// Adds `reply` and a result for each of its calls.
    pub fn answer(&mut self, reply: AssistantMessage, result: &str) {
        self.push(Message::Assistant(reply.clone()));
        for call in reply.tool_calls() {
            self.push(Message::ToolResult(ToolResultMessage::new(
                call,
                vec![Content::text(result)],
                false,
            )));
        }
    }

    pub fn offer(&mut self, name: &str, schema: Value) {
        self.request
            .context
            .tools
            .push(ToolSpec::new(name, "A tool", schema).into());
    }
}

pub fn content_type(api: &str) -> &'static str {
    if api == BEDROCK {
        "application/vnd.amazon.eventstream"
    } else {
        "text/event-stream"
    }
}

pub fn stream(api: &str, body: impl Into<Vec<u8>>) -> Response {
    Response::new(200, body).header("content-type", content_type(api))
}

pub fn encode(api: &str, frames: &[Value]) -> Vec<u8> {
    let encode = |frame: &Value| match frame.as_str() {
        Some(raw) => format!("data: {raw}\n\n").into_bytes(),
        None if api == BEDROCK => pinfold_test_support::vendors::amazon_frame(frame),
        None => format!("data: {frame}\n\n").into_bytes(),
    };
    frames.iter().flat_map(encode).collect()
}

pub fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta}]})
}

pub fn finish(reason: &str) -> Value {
    json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
}

/// A whole reply that says `text`. Its last frame is the one that says why it stopped.
pub fn saying(api: &str, text: &str) -> Vec<Value> {
    match api {
        CHAT => vec![delta(json!({"content": text})), finish("stop")],
        RESPONSES => vec![
            json!({"type": "response.output_item.added", "output_index": 0, "item": {"type": "message", "id": "msg_1"}}),
            json!({"type": "response.output_text.delta", "output_index": 0, "delta": text}),
            json!({"type": "response.completed", "response": {}}),
        ],
        ANTHROPIC => vec![
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
        ],
        GEMINI => vec![
            json!({"candidates": [{"content": {"parts": [{"text": text}]}}]}),
            json!({"candidates": [{"finishReason": "STOP"}]}),
        ],
        _ => vec![
            json!({"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}}}),
            json!({"messageStop": {"stopReason": "end_turn"}}),
        ],
    }
}

pub fn error(reply: &AssistantMessage) -> &str {
    assert_eq!(reply.stop_reason, StopReason::Error, "{reply:?}");
    reply.error_message.as_deref().unwrap()
}

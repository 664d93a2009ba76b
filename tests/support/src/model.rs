//! A scripted model behind an OpenAI-compatible server.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use crate::{Response, Server};

/// What the model does with one request.
pub enum Reply {
    /// Answers with text.
    Text(String),
    /// Thinks, then answers with text.
    Thought(String, String),
    /// Calls tools, by name and arguments.
    Calls(Vec<(String, Value)>),
    /// Sends this text, then nothing until the client leaves.
    Hang(String),
    /// Waits until the sender sends or is dropped, then replies.
    After(mpsc::Receiver<()>, Box<Reply>),
    /// Anything else, such as an error status.
    Raw(Response),
}

impl Reply {
    /// Answers with text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// Calls one tool.
    pub fn call(name: &str, arguments: Value) -> Self {
        Self::Calls(vec![(name.into(), arguments)])
    }

    fn into_response(self, number: usize) -> Response {
        let (deltas, finish_reason) = match self {
            Self::Raw(response) => return response,
            Self::After(release, reply) => {
                let _released = release.recv();
                return reply.into_response(number);
            }
            Self::Hang(text) => {
                let response = Response::stream(move |connection| {
                    connection.write_all(chunk(json!({"content": text}), None).as_bytes())?;
                    connection.read(&mut [0]).map(drop)
                });
                return response.header("content-type", "text/event-stream");
            }
            Self::Text(text) => (vec![json!({"content": text})], "stop"),
            Self::Thought(thought, text) => (
                vec![
                    json!({"reasoning_content": thought}),
                    json!({"content": text}),
                ],
                "stop",
            ),
            Self::Calls(calls) => {
                let delta = |(index, (name, arguments)): (usize, (String, Value))| {
                    let function = json!({"name": name, "arguments": arguments.to_string()});
                    let id = format!("call_{number}_{index}");
                    json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]})
                };
                (
                    calls.into_iter().enumerate().map(delta).collect(),
                    "tool_calls",
                )
            }
        };
        let mut body: String = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
        body += &chunk(json!({}), Some(finish_reason));
        let usage = json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}});
        body += &format!("data: {usage}\n\ndata: [DONE]\n\n");
        Response::new(200, body).header("content-type", "text/event-stream")
    }
}

fn chunk(delta: Value, finish_reason: Option<&str>) -> String {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    format!(
        "data: {}\n\n",
        json!({"id": "reply", "object": "chat.completion.chunk", "model": "model", "choices": [choice]})
    )
}

/// A Chat Completions server on loopback. Every reply uses 100 tokens in and 10 out.
pub struct ModelServer(Server);

impl ModelServer {
    /// The key that [`Self::provider`] sends.
    pub const KEY: &str = "test-provider-key";

    /// Gives these replies in order, and status 400 after the last.
    pub fn script(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Mutex::new(replies.into_iter().collect::<Vec<_>>().into_iter());
        let ended = json!({"error": {"message": "the script has no more replies"}});
        Self::from_fn(move |_| {
            replies
                .lock()
                .unwrap()
                .next()
                .unwrap_or_else(|| Reply::Raw(Response::json(400, &ended)))
        })
    }

    /// Asks `script`, with the body of each request, what to reply.
    pub fn from_fn(script: impl Fn(&Value) -> Reply + Send + Sync + 'static) -> Self {
        let count = AtomicUsize::new(0);
        Self(Server::start(move |request| {
            script(&request.json()).into_response(count.fetch_add(1, Ordering::SeqCst))
        }))
    }

    /// Replies without parsing or keeping the request, so that a benchmark measures the client.
    pub fn heedless(script: impl Fn() -> Reply + Send + Sync + 'static) -> Self {
        let count = AtomicUsize::new(0);
        Self(Server::forgetful(move |_| {
            script().into_response(count.fetch_add(1, Ordering::SeqCst))
        }))
    }

    /// Its entry for `models.json`, with one model called `model`.
    pub fn provider(&self) -> Value {
        json!({
            "baseUrl": format!("{}/v1", self.0.url()),
            "api": "openai-completions",
            "apiKey": Self::KEY,
            "models": [{"id": "model", "input": ["text", "image"]}],
        })
    }

    /// The bodies of the requests so far.
    pub fn requests(&self) -> Vec<Value> {
        self.0.requests().iter().map(crate::Request::json).collect()
    }

    /// The server itself, for its address and the requests' headers.
    pub fn server(&self) -> &Server {
        &self.0
    }

    /// The text of every tool result in the latest request.
    pub fn tool_results(&self) -> Vec<String> {
        let request = self.requests().pop().expect("the model was never asked");
        messages(&request)
            .iter()
            .filter(|message| message["role"] == "tool")
            .map(text)
            .collect()
    }
}

fn messages(request: &Value) -> &[Value] {
    request["messages"].as_array().unwrap()
}

fn text(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect(),
        whole => whole.as_str().unwrap_or_default().to_owned(),
    }
}

/// The text of the tool results that end a request.
pub fn last_tool_results(request: &Value) -> Vec<String> {
    let last = messages(request)
        .rsplit(|message| message["role"] != "tool")
        .next();
    last.unwrap_or_default().iter().map(text).collect()
}

/// The system prompt of a request.
pub fn system_prompt(request: &Value) -> String {
    text(&messages(request)[0])
}

/// The names of the tools that a request offers.
pub fn tool_names(request: &Value) -> Vec<String> {
    let tools = request["tools"].as_array().into_iter().flatten();
    tools
        .map(|tool| tool["function"]["name"].as_str().unwrap().to_owned())
        .collect()
}

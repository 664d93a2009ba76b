//! Sessions, prompts and print mode, through the built binary.
#![allow(clippy::unwrap_used, reason = "helpers fail the test that called them")]

mod export;
mod extensions;
mod files;
mod killed;
mod pi;
mod print;
mod replaced;
mod resuming;
mod slips;
mod subagents;

use std::path::{Path, PathBuf};

use pinfold_test_support::{Home, ModelServer, Reply};
use serde_json::{Value, json};

/// A home whose model answers `reply 1`, `reply 2` and so on.
fn chatty() -> (Home, ModelServer) {
    let count = std::sync::atomic::AtomicUsize::new(1);
    with_model(ModelServer::from_fn(move |_| {
        Reply::text(format!(
            "reply {}",
            count.fetch_add(1, std::sync::atomic::Ordering::SeqCst)
        ))
    }))
}

fn with_model(server: ModelServer) -> (Home, ModelServer) {
    let home = Home::with_shared_cache();
    home.use_model(&server);
    (home, server)
}

/// The session files under an agent directory, oldest first.
fn session_files(agent: &Path) -> Vec<PathBuf> {
    let children = |folder: PathBuf| {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .map(|child| child.unwrap().path())
    };
    let mut files: Vec<_> = children(agent.join("sessions"))
        .flat_map(children)
        .collect();
    files.sort_by_key(|file| file.file_name().map(ToOwned::to_owned));
    files
}

/// The lines of a session file that are JSON.
fn entries(file: &Path) -> Vec<Value> {
    let text = String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
    text.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

/// The text of each message in a request, less the system prompt.
fn texts(request: &Value) -> Vec<String> {
    let text = |message: &Value| match &message["content"] {
        Value::Array(parts) => parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let messages = request["messages"].as_array().unwrap().iter();
    messages
        .filter(|message| message["role"] != "system" && message["role"] != "developer")
        .map(text)
        .collect()
}

fn last_texts(server: &ModelServer) -> Vec<String> {
    texts(server.requests().last().unwrap())
}

fn header(home: &Home) -> String {
    json!({"type": "session", "version": 3, "id": "made-by-hand", "timestamp": "2026-01-01T00:00:00.000Z", "cwd": home.workspace})
        .to_string()
}

fn entry(id: &str, parent: Option<&str>, message: Value) -> String {
    json!({"type": "message", "id": id, "parentId": parent, "timestamp": "2026-01-01T00:00:01.000Z", "message": message})
        .to_string()
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text, "timestamp": 1})
}

fn assistant(content: Value) -> Value {
    json!({"role": "assistant", "content": content, "api": "openai-completions", "provider": "test", "model": "model", "stopReason": "stop", "timestamp": 2})
}

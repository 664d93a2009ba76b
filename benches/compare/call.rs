//! One call of a Rust tool on a fresh instance: as the agent makes it, on bare wasmtime, and over MCP.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use pinfold_agent::{Progress, call_tool};
use pinfold_ai::ToolCall;
use pinfold_base::Dirs;
use pinfold_extensions::Silent;
use pinfold_sandbox::wit;
use pinfold_session::{AgentSession, SessionOptions};
use pinfold_test_support::{Home, guest, repository};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::figures::{beside, medians, microseconds};
use crate::{bare, mcp};

const CALLS: usize = 5000;

pub async fn session(home: &Home, confine: bool) -> AgentSession {
    let mut options = SessionOptions::new(Dirs::new(&home.home, &home.agent, &home.workspace));
    options.confine = confine;
    AgentSession::open(options, Arc::new(Silent)).await.unwrap()
}

/// Microseconds for hooks, validation and the tool, as for a call that a model made.
pub async fn timed(session: &AgentSession, tool: &str, arguments: &Value) -> f64 {
    let (tools, hooks) = (session.tools(), session.extensions().hooks());
    let (call, cancel) = (
        ToolCall::new("1", tool, arguments.clone()),
        CancellationToken::new(),
    );
    let began = Instant::now();
    let result = call_tool(&tools, &*hooks, call, &cancel, Progress::default()).await;
    let elapsed = began.elapsed();
    assert!(!result.is_error, "{}", result.to_text());
    microseconds(elapsed)
}

async fn ours_and_bare(home: &Home, component: &Path, tool: &str, arguments: &Value) -> [f64; 2] {
    let session = session(home, true).await;
    let bytes = std::fs::read(component).unwrap();
    let linked = bare::link(&bytes, home.workspace.to_str().unwrap()).unwrap();
    let mut rounds = Vec::new();
    for _ in 0..CALLS {
        let call = wit::ToolCall {
            id: "1".into(),
            name: tool.into(),
            arguments: arguments.to_string(),
        };
        let began = Instant::now();
        bare::call(&linked, call).await.unwrap();
        let bare = microseconds(began.elapsed());
        rounds.push([timed(&session, tool, arguments).await, bare]);
    }
    medians(&rounds)
}

#[tokio::main]
pub async fn measure() {
    let home = Home::with_shared_cache();
    home.write("notes.txt", "A line of notes.\n");
    for source in [&home.package("echo", "echo", &[]), "builtin:word-count"] {
        home.run(["install", source, "--yes"]).success();
    }
    let text = json!({"text": "hello"});
    let [echo, bare] = ours_and_bare(&home, &guest("echo"), "echo", &text).await;
    beside("a call to a Rust tool", "µs", echo, ("bare wasmtime", bare));

    let counter = repository().join("sample-extensions/word-count/extensions/word-count.wasm");
    let path = json!({"path": "notes.txt"});
    let [count, bare] = ours_and_bare(&home, &counter, "word_count", &path).await;
    beside(
        "  one that reads a file",
        "µs",
        count,
        ("bare wasmtime", bare),
    );

    home.run(["install", guest("typed").to_str().unwrap()])
        .success();
    let (session, mut rounds) = (session(&home, true).await, Vec::new());
    for _ in 0..CALLS {
        rounds.push([
            timed(&session, "say", &text).await,
            timed(&session, "echo", &text).await,
        ]);
    }
    let [typed, own] = medians(&rounds);
    beside(
        "  a typed export of another world",
        "µs",
        typed,
        ("our own interface", own),
    );

    let [ping, call] = mcp::ping_and_call(&home, "echo", &text);
    let floor = ("a ping and a call", ping + echo);
    beside("  the first through `mcp serve`", "µs", call, floor);
}

//! The web page on a long session, in Chromium. `web/tests/speed.mjs` does the timing.

use pinfold_test_support::{Home, ModelServer, Reply, finish, node, repository};
use serde_json::json;

use crate::figures::median;

const MESSAGES: usize = 10_000;

/// Prompts, Markdown with code, calls and their results, in turn.
fn session(home: &Home) -> String {
    let (time, words) = ("2026-01-01T00:00:00.000Z", "word ".repeat(120));
    let code = "fn main() {\n    println!(\"{}\", 6 * 7);\n}\n".repeat(8);
    let header = json!({"type": "session", "version": 3, "id": "large", "timestamp": time, "cwd": home.workspace});
    let mut lines = format!("{header}\n");
    for number in 0..MESSAGES {
        let (text, call) = (
            |text| json!([{"type": "text", "text": text}]),
            (number / 4).to_string(),
        );
        let message = match number % 4 {
            0 => json!({"role": "user", "content": words}),
            1 => json!({"role": "assistant", "stopReason": "toolUse",
                "content": [{"type": "toolCall", "id": call, "name": "bash", "arguments": {"command": "cat main.rs"}}]}),
            2 => {
                json!({"role": "toolResult", "toolCallId": call, "toolName": "bash", "content": text(code.clone())})
            }
            _ => json!({"role": "assistant",
                "content": text(format!("**So** {words}\n\n```rust\n{code}```\n\n- Message {}.", number + 1))}),
        };
        let parent = number.checked_sub(1).map(|parent| parent.to_string());
        let entry = json!({"type": "message", "id": number.to_string(), "parentId": parent, "timestamp": time, "message": message});
        lines += &format!("{entry}\n");
    }
    lines
}

pub fn measure() {
    let (home, model) = (
        Home::new(),
        ModelServer::heedless(|| Reply::text("unasked")),
    );
    home.use_model(&model);
    let file = home.write("../long.jsonl", session(&home));
    let page = repository().join("web");
    let mut install = std::process::Command::new(repository().join("scripts/build-web"));
    finish(install.arg("--check"), None).success();
    let mut timing = home.program(node::binary());
    timing
        .arg(page.join("tests/speed.mjs"))
        .arg(env!("CARGO_BIN_EXE_pinfold"))
        .arg(file);
    let figures = finish(timing.arg(format!("Message {MESSAGES}.")), None)
        .success()
        .json();
    let samples = |name: &str| {
        Vec::from_iter(
            figures[name]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|one| one.as_f64()),
        )
    };
    let mut keys = samples("keys");
    keys.sort_by(f64::total_cmp);
    for (work, figure) in [
        (
            "web: 10,000 messages, from the start to a usable page",
            median(samples("starts")),
        ),
        ("  from a reload", median(samples("reloads"))),
        ("  a key, to the end of its layout", median(keys.clone())),
        ("  the 99th percentile of that", keys[keys.len() * 99 / 100]),
        ("  opening the tree", median(samples("trees"))),
    ] {
        println!("{work:<56} {figure:>9.1} ms");
    }
}

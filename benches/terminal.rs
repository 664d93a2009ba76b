//! How soon a key is drawn in a session of 10,000 messages, and what the terminal costs when idle.
//!
//! Run it with `cargo bench --bench terminal`. It reads `/proc`, so it needs Linux.
#![allow(
    clippy::unwrap_used,
    reason = "a benchmark that cannot be set up should stop"
)]

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/terminal/pty.rs"]
mod pty;

use std::fs;
use std::time::{Duration, Instant};

use pinfold_test_support::{Home, ModelServer};
use serde_json::json;

use pty::Terminal;

const MESSAGES: usize = 10_000;
const SAMPLES: usize = 300;
const IDLE: Duration = Duration::from_secs(10);

fn main() {
    let (home, server) = (Home::new(), ModelServer::script([]));
    home.use_model(&server);
    home.write("long.jsonl", session(&home));
    println!(
        "build: {}",
        if cfg!(debug_assertions) {
            "dev"
        } else {
            "release"
        }
    );
    let started = Instant::now();
    let terminal = Terminal::start(home.command(["--session", "long.jsonl"]));
    terminal.settles_on(&format!("Answer {}", MESSAGES - 1));
    println!(
        "first frame of {MESSAGES} messages: {:.0?}",
        started.elapsed()
    );

    // Syntax colours arrive after the first frame, and idle threads of the runtime end later still.
    std::thread::sleep(IDLE + Duration::from_secs(5));
    let before = cost(terminal.id());
    std::thread::sleep(IDLE);
    let after = cost(terminal.id());
    println!(
        "idle for {IDLE:?}: {} ns of CPU, {} wake-ups",
        after.0 - before.0,
        after.1 - before.1
    );

    measure("a typed key", &terminal, |sample| {
        if sample % 2 == 0 { "x" } else { "\x7f" }
    });
    measure("a page up", &terminal, |_| "\x1b[5~");
}

/// Times each key from its being written to the changed screen's being read back.
fn measure(what: &str, terminal: &Terminal, key: impl Fn(usize) -> &'static str) {
    let mut screen = terminal.shows("");
    let time = |sample| {
        let sent = Instant::now();
        terminal.send(key(sample));
        screen = terminal.until(what, |_, now| now != screen);
        sent.elapsed()
    };
    let mut times: Vec<_> = (0..SAMPLES).map(time).collect();
    times.sort();
    let [median, high, worst] =
        [SAMPLES / 2, SAMPLES * 99 / 100, SAMPLES - 1].map(|rank| times[rank]);
    println!("{what}: median {median:.1?}, 99th percentile {high:.1?}, worst {worst:.1?}");
}

/// Nanoseconds on a CPU and times scheduled, over all of a process's threads.
fn cost(process: u32) -> (i64, i64) {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap();
    threads.fold((0, 0), |(nanoseconds, runs), thread| {
        let line = fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap();
        let fields: Vec<i64> = line
            .split_whitespace()
            .map(|field| field.parse().unwrap())
            .collect();
        (nanoseconds + fields[0], runs + fields[2])
    })
}

fn session(home: &Home) -> String {
    let timestamp = "2026-01-01T00:00:00.000Z";
    let header = json!({"type": "session", "version": 3, "id": "long", "timestamp": timestamp, "cwd": home.workspace});
    let entry = |number: usize| {
        let answer = format!(
            "## Answer {number}\n\n{}\n\n- one\n- two\n\n```rust\nlet value = {number};\n```",
            "Some **bold** words and `code` in a sentence. ".repeat(5)
        );
        let message = match number % 2 {
            0 => json!({"role": "user", "content": format!("Question {number}"), "timestamp": 0}),
            _ => json!({
                "role": "assistant", "content": [{"type": "text", "text": answer}], "timestamp": 0,
                "api": "openai-completions", "provider": "test", "model": "model", "stopReason": "stop",
                "usage": {"input": 100, "output": 10, "totalTokens": 110},
            }),
        };
        let parent = number.checked_sub(1).map(|parent| parent.to_string());
        json!({"type": "message", "id": number.to_string(), "parentId": parent, "timestamp": timestamp, "message": message})
    };
    std::iter::once(header)
        .chain((0..MESSAGES).map(entry))
        .map(|line| format!("{line}\n"))
        .collect()
}

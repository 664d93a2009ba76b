//! A tool call through `mcp serve`, beside a `ping` on the same connection.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use pinfold_test_support::Home;
use serde_json::{Value, json};

use crate::median;

const SAMPLES: usize = 2000;

pub fn measure() {
    let home = Home::with_shared_cache();
    home.run(["install", &home.package("echo", "echo", &[])])
        .success();
    let mut server = home
        .command(["mcp", "serve"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        server.stdin.take().unwrap(),
        BufReader::new(server.stdout.take().unwrap()).lines(),
    );
    let mut id = 0;
    let mut microseconds = |method: &str, params: &Value| {
        id += 1;
        let request = format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        );
        let began = Instant::now();
        input.write_all(request.as_bytes()).unwrap();
        let response = output.next().unwrap().unwrap();
        let elapsed = began.elapsed();
        assert!(
            response.contains("\"result\"") && !response.contains("\"isError\":true"),
            "{response}"
        );
        elapsed.as_secs_f64() * 1e6
    };
    microseconds(
        "initialize",
        &json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}),
    );
    let (nothing, call) = (
        json!({}),
        json!({"name": "echo", "arguments": {"text": "hello"}}),
    );
    let samples: Vec<_> = (0..SAMPLES)
        .map(|_| {
            [
                microseconds("ping", &nothing),
                microseconds("tools/call", &call),
            ]
        })
        .collect();
    for (side, work) in [
        "a ping through `mcp serve`",
        "a tool call through `mcp serve`",
    ]
    .iter()
    .enumerate()
    {
        println!(
            "{work:<52} {:>8.1} µs",
            median(samples.iter().map(|pair| pair[side]))
        );
    }
    drop(input);
    server.wait().unwrap();
}

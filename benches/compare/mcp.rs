//! A tool call through `mcp serve`, beside a `ping` on the same connection.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use pinfold_test_support::Home;
use serde_json::{Value, json};

use crate::figures::{medians, microseconds};

const ROUNDS: usize = 5000;

/// The median of each, in microseconds.
pub fn ping_and_call(home: &Home, tool: &str, arguments: &Value) -> [f64; 2] {
    let mut command = home.command(["mcp", "serve"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut id = 0;
    let mut timed = |method: &str, params: &Value| {
        id += 1;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let request = format!("{request}\n");
        let began = Instant::now();
        input.write_all(request.as_bytes()).unwrap();
        let response = output.next().unwrap().unwrap();
        let elapsed = began.elapsed();
        assert!(
            response.contains("\"result\"") && !response.contains("\"isError\":true"),
            "{response}"
        );
        microseconds(elapsed)
    };
    let client = json!({"name": "bench", "version": "0"});
    timed(
        "initialize",
        &json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    let (nothing, call) = (json!({}), json!({"name": tool, "arguments": arguments}));
    let round = |_| [timed("ping", &nothing), timed("tools/call", &call)];
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    drop(input);
    server.wait().unwrap();
    medians(&rounds)
}

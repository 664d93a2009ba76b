//! An MCP server on standard input and output, which knows nothing of Pinfold.

use serde_json::{Value, json};

fn call(name: &str, argument: &str) -> Result<String, String> {
    match name {
        "read" => std::fs::read_to_string(argument).map_err(|error| error.to_string()),
        "env" => std::env::var(argument).map_err(|error| error.to_string()),
        "spin" => loop {
            std::hint::black_box(());
        },
        _ => panic!("no tool is called {name}"),
    }
}

fn main() {
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap();
        let params = &request["params"];
        let result = match request["method"].as_str().unwrap_or_default() {
            _ if request["id"].is_null() => continue,
            "initialize" => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "wasm", "version": "1"}})
            }
            "tools/list" => {
                let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
                let tools = ["read", "env", "spin", "crash"].map(tool);
                json!({"tools": tools})
            }
            _ => {
                let argument = params["arguments"]["of"].as_str().unwrap_or_default();
                let outcome = call(params["name"].as_str().unwrap(), argument);
                let (Ok(text) | Err(text)) = &outcome;
                json!({"content": [{"type": "text", "text": text}], "isError": outcome.is_err()})
            }
        };
        println!(
            "{}",
            json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
        );
    }
}

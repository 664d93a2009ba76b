//! MCP servers with one tool, `greet`.

use pinfold_test_support::{Home, Response, Server};
use serde_json::{Value, json};

use crate::user::fixture;

/// The configuration of one on standard input and output. It needs `exec:sh` and `read:.`.
pub fn over_stdio(home: &Home) -> Value {
    json!({"command": "sh", "args": [home.write("mcp-server.sh", fixture("mcp-server.sh"))]})
}

pub fn over_http() -> Server {
    Server::start(|request| {
        if request.method != "POST" {
            return Response::new(405, "");
        }
        let message = request.json();
        let (field, value) = match message["method"].as_str().unwrap() {
            _ if message["id"].is_null() => return Response::new(202, ""),
            "initialize" => (
                "result",
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "tiny", "version": "1"}}),
            ),
            "tools/list" => (
                "result",
                json!({"tools": [{"name": "greet", "description": "Greets", "inputSchema": {"type": "object"}}]}),
            ),
            "tools/call" => (
                "result",
                json!({"content": [{"type": "text", "text": "Hello over HTTP"}]}),
            ),
            _ => (
                "error",
                json!({"code": -32601, "message": "no such method"}),
            ),
        };
        let event = json!({"jsonrpc": "2.0", "id": message["id"], field: value});
        Response::new(200, format!("data: {event}\n\n")).header("content-type", "text/event-stream")
    })
}

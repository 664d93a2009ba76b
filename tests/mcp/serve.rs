//! `pinfold mcp serve`, with clients that we did not write.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use pinfold_test_support::{Home, ModelServer, Reply, Rpc, finish, repository, tool_names};
use serde_json::{Value, json};

use crate::PINFOLD;

fn with_tools() -> Home {
    let home = Home::with_shared_cache();
    home.run(["install", "builtin:word-count", "--yes"])
        .success();
    home.run(["install", &home.package("reporter", "reporter", &[])])
        .success();
    home.write("a.txt", "one two three");
    home.write("../b.txt", "four");
    home
}

#[test]
#[ignore = "needs Python"]
fn the_official_python_client_uses_tools_under_their_grants_and_prompts() {
    let environment = repository().join("target/mcp-client");
    finish(
        Command::new("python3")
            .args(["-m", "venv"])
            .arg(&environment),
        None,
    )
    .success();
    finish(
        Command::new(environment.join("bin/pip")).args(["install", "--quiet", "mcp==2.4.1"]),
        None,
    )
    .success();
    let home = with_tools();
    home.write("~/.pinfold/prompts/review.md", "Review $1 with care.");

    let mut client = home.program(environment.join("bin/python"));
    let seen = finish(
        client
            .arg(repository().join("tests/mcp/fixtures/client.py"))
            .arg(PINFOLD),
        None,
    )
    .success()
    .json();

    assert_eq!(seen["tools"], json!(["report", "word_count"]));
    assert_eq!(seen["inside"], json!({"error": false, "text": "3"}));
    for (call, cause) in [
        ("outside", "pinfold grant word-count read:"),
        ("invalid", "required property"),
    ] {
        assert!(
            seen[call]["error"] == true && seen[call]["text"].to_string().contains(cause),
            "{}",
            seen[call]
        );
    }
    assert_eq!(seen["progress"], json!(["first", "second"]));
    assert_eq!(seen["prompts"], json!(["skill:word-count", "review"]));
    assert!(
        seen["skill"]
            .as_str()
            .unwrap()
            .ends_with("</skill>\n\nshorten it")
    );
    assert_eq!(seen["template"], "Review a.txt with care.");
    home.run(["audit", "word-count"])
        .says("allowed  read")
        .says("refused  read");
}

#[test]
#[ignore = "needs Node"]
fn pi_calls_a_sandboxed_tool_through_its_mcp_json() {
    let home = with_tools();
    let server = json!({"command": PINFOLD, "args": ["mcp", "serve"], "exposure": "direct"});
    home.write(
        "~/.pi/agent/mcp.json",
        json!({"mcpServers": {"pinfold": server}}).to_string(),
    );
    let model = ModelServer::script([
        Reply::call("mcp__pinfold__word_count", json!({"path": "a.txt"})),
        Reply::text("done"),
    ]);
    finish(home.pi(&model).args(["-p", "count"]), None).success();
    assert!(tool_names(&model.requests()[0]).contains(&"mcp__pinfold__word_count".to_owned()));
    assert_eq!(model.tool_results(), ["3"]);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_cancelled_call_ends_and_the_agents_own_tools_cannot_be_called() {
    let home = with_tools();
    let mut server = home
        .command(["mcp", "serve"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, output) = (
        server.stdin.take().unwrap(),
        BufReader::new(server.stdout.take().unwrap()),
    );
    let mut records = output
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut send = |id: Option<u32>, method: &str, params: Value| {
        let mut record = json!({"jsonrpc": "2.0", "method": method, "params": params});
        id.into_iter().for_each(|id| record["id"] = id.into());
        writeln!(input, "{record}").unwrap();
    };
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}});
    send(Some(1), "initialize", hello);
    send(None, "notifications/initialized", json!({}));

    send(
        Some(2),
        "tools/call",
        json!({"name": "report", "arguments": {"hang": true}, "_meta": {"progressToken": "t"}}),
    );
    records
        .find(|record| record["params"]["message"] == "second")
        .unwrap();
    send(None, "notifications/cancelled", json!({"requestId": 2}));
    send(
        Some(3),
        "tools/call",
        json!({"name": "bash", "arguments": {"command": "touch ran"}}),
    );
    let refused = records.find(|record| record["id"] == 3).unwrap();
    assert_eq!(refused["error"]["message"], "there is no tool called bash");
    send(Some(4), "tools/call", json!({"name": "report"}));
    assert_eq!(
        records.find(|record| record["id"] == 4).unwrap()["result"]["content"][0]["text"],
        "finished"
    );

    drop(input);
    assert!(server.wait().unwrap().success());
    assert!(!home.path("ran").exists());
}

#[test]
#[ignore = "needs the wasm target"]
fn schemas_hold_no_bare_boolean_and_changed_lists_are_announced() {
    let home = Home::with_shared_cache();
    home.run(["install", &home.package("conformer", "conformer", &[])])
        .success();
    let request = |client: &mut Rpc, id: u32, method: &str, params: Value| {
        client.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        client.next_where(|record| record["id"] == id)["result"].take()
    };
    let mut old = Rpc::attach(&mut home.command(["mcp", "serve"]));
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}});
    let offers = request(&mut old, 1, "initialize", hello)["capabilities"].take();
    assert_eq!(offers["tools"]["listChanged"], true);
    old.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let listed = request(&mut old, 2, "tools/list", json!({}));
    let mut tools = listed["tools"].as_array().unwrap().iter();
    assert_eq!(
        tools.find(|tool| tool["name"] == "anything").unwrap()["inputSchema"],
        json!({"type": "object", "additionalProperties": false, "properties": {
            "value": {},
            "never": {"not": {}},
            "list": {"type": "array", "items": {}, "default": true},
        }})
    );

    let mut stateless = Rpc::attach(&mut home.command(["mcp", "serve"]));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    request(&mut stateless, 1, "server/discover", json!({"_meta": meta}));
    let params = json!({"_meta": meta, "notifications": {"toolsListChanged": true}});
    stateless.send(
        &json!({"jsonrpc": "2.0", "id": 2, "method": "subscriptions/listen", "params": params}),
    );
    stateless.hears("acknowledged");

    home.run(["install", "builtin:word-count", "--yes"])
        .success();
    stateless.hears("notifications/tools/list_changed");
    old.hears("notifications/tools/list_changed");
    old.hears("notifications/prompts/list_changed");
    assert!(
        request(&mut old, 3, "tools/list", json!({}))
            .to_string()
            .contains("word_count")
    );
}

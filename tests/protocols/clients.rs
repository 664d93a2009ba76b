//! Clients written for Pi drive Pinfold unchanged.

use std::os::unix::fs::PermissionsExt;

use pinfold_test_support::{Home, ModelServer, Reply, Rpc, finish, node, repository};
use serde_json::{Value, json};

use crate::user;

const PINFOLD: &str = env!("CARGO_BIN_EXE_pinfold");

fn reader() -> (Home, ModelServer) {
    let (home, server) = user([
        Reply::call("read", json!({"path": "notes.txt"})),
        Reply::text("It is a note."),
    ]);
    home.write("notes.txt", "a note");
    (home, server)
}

#[test]
#[ignore = "needs Node"]
fn pis_rpc_client_drives_a_run() {
    let (home, server) = reader();
    // The client starts `node <cliPath> <arguments>`, so this `node` runs its first argument.
    let launcher = home.write("~/bin/node", "#!/bin/sh\nexec \"$@\"\n");
    std::fs::set_permissions(&launcher, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = home.program(node::binary());
    command
        .arg(repository().join("tests/protocols/rpc-client.ts"))
        .arg(node::pi_folder().join("dist/modes/rpc/rpc-client.js"))
        .arg(PINFOLD);
    let told = finish(command.env("PATH", home.path("~/bin")), None)
        .success()
        .json();
    assert_eq!(
        told,
        json!({"model": "model", "tools": ["read"], "answer": "It is a note.", "toolCalls": 1})
    );
    assert_eq!(server.tool_results(), ["a note"]);
}

#[test]
#[ignore = "needs Node"]
fn pi_acp_drives_a_run() {
    let (home, server) = reader();
    let mut command = home.program(node::binary());
    // With no `pi` or `npm` to find, it does not look for updates.
    command
        .arg(node::install("pi-acp@0.0.34").join("pi-acp/dist/index.js"))
        .env("PATH", &home.home)
        .env("PI_ACP_PI_COMMAND", PINFOLD);
    let mut client = Rpc::attach(&mut command);
    let mut call = |method: &str, params: Value| {
        client.send(&json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
        let response = client.next_where(|record| record["id"] == method);
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    };
    call(
        "initialize",
        json!({"protocolVersion": 1, "clientCapabilities": {}}),
    );
    let session = call(
        "session/new",
        json!({"cwd": home.workspace, "mcpServers": []}),
    );
    let ended = call(
        "session/prompt",
        json!({"sessionId": session["sessionId"], "prompt": [{"type": "text", "text": "Read it"}]}),
    );
    assert_eq!(ended["stopReason"], "end_turn");
    let updates: Vec<_> = client
        .heard
        .iter()
        .map(|record| &record["params"]["update"])
        .collect();
    assert!(
        updates
            .iter()
            .any(|update| update["sessionUpdate"] == "tool_call_update"
                && update["status"] == "completed")
    );
    assert!(
        updates
            .iter()
            .any(|update| update["content"]["text"] == "It is a note.")
    );
    assert_eq!(server.tool_results(), ["a note"]);
}

//! One session, driven from the terminal and over RPC at once.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use pinfold_test_support::{Home, ModelServer, PATIENCE, Reply, assert_has};
use serde_json::{Value, json};

use crate::permission::curious;
use crate::*;

struct Client(BufReader<TcpStream>);

impl Client {
    fn send(&mut self, record: Value) {
        writeln!(self.0.get_ref(), "{record}").unwrap();
    }

    /// The next record that holds `text`.
    fn hears(&mut self, text: &str) -> Value {
        let mut lines = (&mut self.0).lines().map(Result::unwrap);
        serde_json::from_str(&lines.find(|line| line.contains(text)).unwrap()).unwrap()
    }

    fn answer(&mut self, dialog: &Value, value: &Value) {
        self.send(json!({"type": "extension_ui_response", "id": dialog["id"], "value": value}));
    }
}

/// The terminal, and a client that has yet to join it.
fn both(home: &Home) -> (Terminal, Client) {
    let (terminal, client) = starting(home);
    terminal.settles_on("~/work");
    (terminal, client)
}

fn starting(home: &Home) -> (Terminal, Client) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let script = format!(r#"exec "$0" --rpc-fd 7 7<>/dev/tcp/127.0.0.1/{port}"#);
    let mut shell = home.program("bash");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_pinfold")]);
    let terminal = Terminal::start(shell);
    let socket = listener.accept().unwrap().0;
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    (terminal, Client(BufReader::new(socket)))
}

#[test]
fn a_late_client_gets_a_snapshot_and_the_first_answer_settles_a_prompt_for_both() {
    let (_server, home) = curious();
    let (terminal, mut client) = both(&home);
    terminal.enter("look");
    terminal.shows("→ No");

    client.send(json!({"type": "get_state"}));
    let snapshot = client.hears("")["data"].take();
    assert_has(&snapshot["branch"].to_string(), "look");
    assert_eq!(snapshot["state"]["isStreaming"], true);
    assert_eq!(snapshot["runningCalls"].as_array().unwrap().len(), 1);
    let question = &snapshot["questions"][0];
    assert_eq!(question["capabilities"], json!(["read:.env"]));
    assert_eq!(
        question["answers"],
        json!(["once", "session", "always", "no"])
    );
    let dialog = client.hears("extension_ui_request");
    client.answer(&dialog, &json!("Allow once"));
    terminal.settles_on("Read it 1.");
    terminal.hides("→ No");
    client.hears("agent_settled");

    client.send(json!({"type": "prompt", "message": "once more"}));
    let dialog = client.hears("Pinfold permission");
    assert_has(&terminal.shows("→ No"), "once more");
    terminal.send("\r");
    assert_eq!(client.hears("extension_ui_settled")["id"], dialog["id"]);
    client.answer(&dialog, &json!("Always allow"));
    terminal.settles_on("Refused 2.");
    assert!(!home.agent.join("grants.json").exists());
}

#[test]
fn either_runs_the_commands_and_a_list_goes_only_to_the_one_that_asked() {
    let server = ModelServer::script([Reply::text("Hello.")]);
    let home = user_of(&server);
    let (terminal, mut client) = both(&home);
    client.send(json!({"type": "run_command", "message": "/settings steeringMode"}));
    let list = client.hears("\"select\"");
    assert_eq!(list["options"], json!(["1. all", "2. one-at-a-time"]));
    terminal.enter("/name shared");
    client.hears("session_info_changed");
    client.answer(&list, &list["options"][0]);
    client.hears("Saved steeringMode: all");
    assert!(!terminal.settles_on("~/work").contains("steeringMode"));

    terminal.enter("hi");
    client.hears("agent_settled");
    terminal.enter("/new");
    client.hears("\"replaced\"");

    // The terminal outlasts its guest.
    drop(client);
    terminal.enter("/settings steeringMode");
    terminal.shows("→ all");
}

#[test]
fn a_clients_prompt_waits_for_the_session_to_start() {
    let server = ModelServer::script([Reply::text("Hello.")]);
    let home = user_of(&server);
    home.write(".pinfold/APPEND_SYSTEM.md", "The project speaks.");
    let (terminal, mut client) = starting(&home);
    terminal.shows("Trust this project?");
    client.send(json!({"type": "prompt", "message": "early"}));
    client.hears("snapshot");
    terminal.enter(DOWN);
    client.hears("agent_settled");
    assert_has(&server.requests()[0].to_string(), "The project speaks.");
}

#[test]
fn no_command_inherits_the_socket() {
    let home = user();
    let (terminal, _client) = both(&home);
    terminal.enter("!test -e /dev/fd/7 && echo it is op''en || echo it is sh''ut");
    terminal.settles_on("it is shut");
}

#[test]
fn a_number_that_is_no_inherited_socket_is_refused() {
    for number in ["1", "3", "99"] {
        (user().run(["--mode", "rpc", "--rpc-fd", number]).failure()).says("is no stream socket");
    }
}

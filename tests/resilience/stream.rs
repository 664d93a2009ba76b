//! A model server that goes away in the middle of a reply.

use std::io::Write;

use pinfold_test_support::{Home, ModelServer, Reply, Response};
use serde_json::json;

/// Promises more bytes than it sends.
fn dropped() -> Reply {
    let event = json!({"choices": [{"delta": {"content": "half an ans"}}]});
    let response = Response::stream(move |connection| write!(connection, "data: {event}\n\n"));
    let response = response.header("content-type", "text/event-stream");
    Reply::Raw(response.header("content-length", "100000"))
}

fn session_text(home: &Home) -> String {
    let mut cat = home.program("sh");
    cat.args(["-c", "cat ~/.pinfold/sessions/*/*.jsonl"]);
    String::from_utf8(cat.output().unwrap().stdout).unwrap()
}

#[test]
fn the_request_is_made_again_and_the_half_reply_is_not_sent_back() {
    let (home, server) = (
        Home::new(),
        ModelServer::script([dropped(), Reply::text("all of it")]),
    );
    home.use_model(&server);
    home.set("retry", json!({"baseDelayMs": 1}));
    let outcome = home.run(["-p", "go"]).success();
    assert_eq!(outcome.stdout, "all of it\n");
    outcome
        .says("connection lost in the middle of the reply")
        .says("retry 1 of");
    let requests = server.requests();
    assert_eq!(requests[0]["messages"], requests[1]["messages"]);
}

#[test]
fn without_retries_the_session_keeps_what_came_and_goes_on() {
    let read = Reply::call("read", json!({"path": "notes.txt"}));
    let (home, server) = (
        Home::new(),
        ModelServer::script([read, dropped(), Reply::text("done")]),
    );
    home.use_model(&server);
    home.write("notes.txt", "a note");
    home.set("retry", json!({"enabled": false}));
    let failed = home.run(["-p", "go"]).failure();
    failed.says("connection lost in the middle of the reply");
    assert!(session_text(&home).contains("half an ans"));
    home.run(["-c", "-p", "again"]).success();
    assert_eq!(server.tool_results(), ["a note"]);
}

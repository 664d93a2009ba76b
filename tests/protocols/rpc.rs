//! RPC's framing, ordering and endings.

use std::sync::mpsc;

use pinfold_test_support::{Reply, Rpc, finish, wait_for};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::{prompt, user};

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

#[test]
fn a_piped_script_is_answered_in_order_and_its_run_ends_before_the_exit() {
    let (home, server) = user([Reply::text("answer")]);
    let script = "\u{feff}{\"type\":\"new_session\"}\r\n\n{\"type\":\"set_session_name\",\"name\":\"Piped\"}\n{\"type\":\"get_state\",\"id\":7}\n\
        not json\n[1]\n{\"type\":\"prompt\",\"id\":\"a\"}\n{\"type\":\"prompt\",\"message\":\"one\u{2028}two\"}";
    let records = finish(&mut home.command(["--mode", "rpc"]), Some(script))
        .success()
        .json_lines();
    let responses: Vec<_> = records
        .iter()
        .filter(|record| record["type"] == "response")
        .collect();
    let told: Value = responses
        .iter()
        .map(|response| json!([response["command"], response["success"], response["id"]]))
        .collect();
    assert_eq!(
        told,
        json!([
            ["new_session", true, null],
            ["set_session_name", true, null],
            ["get_state", true, 7],
            ["parse", false, null],
            ["parse", false, null],
            ["prompt", false, "a"],
            ["prompt", true, null],
        ])
    );
    assert_eq!(responses[2]["data"]["sessionName"], "Piped");
    assert!(
        responses[5]["error"]
            .as_str()
            .unwrap()
            .contains("`message`")
    );
    assert_eq!(records.last().unwrap()["type"], "agent_settled");
    assert_eq!(
        server.requests()[0]["messages"][1]["content"],
        "one\u{2028}two"
    );
}

#[test]
fn a_line_past_the_limit_is_refused_and_the_next_is_read() {
    let (home, _server) = user([]);
    let script = format!("{}\n{{\"type\":\"get_state\"}}\n", "x".repeat(65 << 20));
    let records = finish(&mut home.command(["--mode", "rpc"]), Some(&script))
        .success()
        .says("limit of 64 MiB")
        .json_lines();
    assert_eq!((records.len(), &records[1]["success"]), (2, &json!(true)));
}

#[test]
fn a_busy_agent_queues_or_refuses_and_images_reach_the_model() {
    let (release, wait) = mpsc::channel();
    let (home, server) = user([
        Reply::After(wait, Box::new(Reply::text("one"))),
        Reply::text("two"),
        Reply::text("three"),
    ]);
    let mut client = Rpc::attach(&mut home.command(["--mode", "rpc"]));
    client.data(json!({"type": "prompt", "message": "First", "images": [{"type": "image", "data": PIXEL, "mimeType": "image/png"}]}));
    wait_for("the first request", || server.requests().pop());
    assert_eq!(client.call(prompt("Refused"))["success"], false);
    client.data(json!({"type": "follow_up", "message": "Later"}));
    assert_eq!(
        client.data(json!({"type": "prompt", "message": "Sooner", "streamingBehavior": "steer"}))["disposition"],
        "queued"
    );
    release.send(()).unwrap();
    client.next("agent_settled");
    let last: Vec<_> = server
        .requests()
        .iter()
        .map(|request| request["messages"].as_array().unwrap().last().unwrap()["content"].clone())
        .collect();
    assert_eq!(
        last[0][1]["image_url"]["url"],
        format!("data:image/png;base64,{PIXEL}")
    );
    assert_eq!(last[1..], ["Sooner", "Later"]);
}

#[test]
fn a_run_and_a_shell_command_can_be_aborted() {
    let (home, _server) = user([Reply::Hang("so far".into())]);
    let mut client = Rpc::attach(&mut home.command(["--mode", "rpc"]));
    client.data(prompt("Go"));
    client.next("message_update");
    client.data(json!({"type": "abort"}));
    assert!(
        client
            .heard
            .contains(&json!({"type": "agent_settled", "aborted": true}))
    );

    client.send(&json!({"type": "bash", "id": "slow", "command": "echo begun; sleep 600"}));
    assert_eq!(
        client.next("bash_execution_update"),
        json!({"type": "bash_execution_update", "id": "slow", "delta": "begun\n"})
    );
    client.send(&json!({"type": "abort_bash"}));
    assert_eq!(
        client.next_where(|record| record["command"] == "bash")["data"]["cancelled"],
        true
    );
}

#[test]
fn a_signal_aborts_the_run_and_both_modes_say_so_before_they_exit() {
    for arguments in [&["--mode", "rpc"][..], &["--mode", "json", "Go"]] {
        let (home, _server) = user([Reply::Hang("so far".into())]);
        let mut client = Rpc::attach(&mut home.command(arguments));
        if arguments[1] == "rpc" {
            client.send(&prompt("Go"));
        }
        client.child.stdin.take();
        client.next("message_update");
        kill_process(Pid::from_child(&client.child), Signal::TERM).unwrap();
        assert_eq!(client.next("turn_end")["message"]["stopReason"], "aborted");
        assert_eq!(client.child.wait().unwrap().code(), Some(143));
    }
}

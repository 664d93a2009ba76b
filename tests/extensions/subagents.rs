//! Child agents.

use std::sync::{Mutex, mpsc};

use pinfold_test_support::{ModelServer, Reply, last_tool_results, tool_names, wait_for};
use serde_json::{Value, json};

use crate::fixture::{User, step};

fn user() -> User {
    User::with_probe(json!({}), &["subagent"])
}

#[test]
#[ignore = "needs the wasm target"]
fn a_child_works_apart_under_the_users_gates() {
    let user = user();
    user.add(
        "gate",
        json!({"gate": {"tools": ["read"], "blocks": "private"}}),
        &["conversation"],
    );
    user.write("private.txt", "private text");
    let server = user.model([
        Reply::call(
            "probe",
            step("delegate", json!({"task": "the child's task"})),
        ),
        Reply::call("read", json!({"path": "private.txt"})),
        Reply::text("the child's answer"),
        Reply::text("done"),
    ]);
    user.run(["-p", "the parent's question"]).success();
    let requests = server.requests();
    assert!(!requests[1].to_string().contains("parent's question"));
    assert_eq!(last_tool_results(&requests[2]), ["the gate saw private"]);
    assert_eq!(last_tool_results(&requests[3]), ["the child's answer"]);
    assert!(!requests[3].to_string().contains("private"));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_child_is_resumed_with_its_conversation_and_its_narrowed_tools() {
    let user = user();
    let server = user.model([Reply::text("first answer"), Reply::text("second answer")]);
    let steps = json!({"steps": [
        ["subagent.start", {"task": "first task", "tools": ["read"]}],
        ["subagent.watch", {"id": "1"}],
        ["subagent.resume", {"id": "1", "task": "second task"}],
        ["subagent.watch", {"id": "1"}],
    ]});
    user.call("probe", &steps)
        .success()
        .says(r#""phase":"finished","text":"second answer","tokens":220"#);
    let last = &server.requests()[1];
    assert!(last.to_string().contains("first answer"));
    assert_eq!(tool_names(last), ["read"]);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_background_child_outlives_its_call_and_is_steered_and_aborted() {
    let user = user();
    let (release, released) = mpsc::channel();
    let server = user.model([
        Reply::After(released, Box::new(Reply::text("one"))),
        Reply::Hang("two".into()),
    ]);
    let mut agent = user.agent([]);
    let mut order = |method: &str, parameters: Value| {
        agent.command(&format!("/probe {}", step(method, parameters)))
    };
    order(
        "subagent.start",
        json!({"task": "work", "background": true}),
    );
    wait_for("the child's request", || server.requests().pop());
    order(
        "subagent.steer",
        json!({"id": "1", "text": "a change of plan"}),
    );
    release.send(()).unwrap();
    let second = wait_for("the steered request", || server.requests().get(1).cloned());
    assert!(second.to_string().contains("a change of plan"));
    order("subagent.abort", json!({"id": "1"}));
    order("subagent.watch", json!({"id": "1"}));
    agent.hears(r#"\"phase\":\"aborted\""#);
}

#[test]
#[ignore = "needs the wasm target"]
fn children_are_limited_in_number_and_in_depth() {
    let user = user();
    user.set("limits", json!({"probe": {"subagents": 2}}));
    let server = ModelServer::from_fn(|_| Reply::Hang("working".into()));
    user.use_model(&server);
    let start = json!(["subagent.start", {"task": "work"}]);
    user.call("probe", &json!({"steps": [start, start]}))
        .success();
    user.call("probe", &json!({"steps": [start, start, start]}))
        .failure()
        .says("subagent limit of 2 at once");

    user.set("limits", json!({}));
    let delegations = Mutex::new(0);
    let server = ModelServer::from_fn(move |request| match last_tool_results(request).pop() {
        Some(result) => Reply::text(format!("{result} after {}", delegations.lock().unwrap())),
        None => {
            *delegations.lock().unwrap() += 1;
            Reply::call("probe", step("delegate", json!({"task": "deeper"})))
        }
    });
    user.use_model(&server);
    user.run(["-p", "go"])
        .success()
        .says("subagent depth limit of 3 after 4");
}

#[test]
#[ignore = "needs the wasm target"]
fn agents_are_defined_by_the_user_and_by_a_trusted_project() {
    let user = user();
    user.write(
        "~/.pinfold/agents/scout.md",
        "\u{feff}---\r\ndescription: Looks around\r\ntools: read, grep\r\n---\r\nBe quick.\r\n",
    );
    user.write(
        ".pinfold/agents/local.md",
        "---\nname: critic\ntools: [read]\n---\nBe hard.",
    );
    let scout = json!({"name": "scout", "description": "Looks around", "model": null, "tools": ["read", "grep"], "instructions": "Be quick."});
    assert_eq!(
        user.does("subagent.definitions", json!({})).json(),
        json!([scout])
    );
    let trusted = user
        .run([
            "call",
            "probe",
            &step("subagent.definitions", json!({})).to_string(),
            "--approve",
        ])
        .json();
    assert_eq!(
        (&trusted[0]["name"], &trusted[0]["tools"]),
        (&json!("critic"), &json!(["read"]))
    );
}

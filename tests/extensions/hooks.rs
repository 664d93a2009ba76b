//! Hooks: their order, their grants, and what their failures do.

use pinfold_test_support::{Reply, system_prompt};
use serde_json::{Value, json};

use crate::fixture::{User, step};

fn read(user: &User, path: &str) -> String {
    user.model_calls("read", json!({"path": path})).0
}

fn with_files(user: User) -> User {
    user.write("open.txt", "open text");
    user.write("private.txt", "private text");
    user
}

#[test]
#[ignore = "needs the wasm target"]
fn a_gate_blocks_one_call_and_lets_another_through() {
    let user = with_files(User::with_probe(
        json!({"gate": {"blocks": "private"}}),
        &["conversation"],
    ));
    let (result, outcome) = user.model_calls("read", json!({"path": "private.txt"}));
    assert_eq!(result, "the gate saw private");
    outcome.says("[probe] blocked a call to `read`");
    assert!(read(&user, "open.txt").contains("open text"));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_rewrite_cannot_get_past_a_gate_in_any_load_order() {
    let gate = (
        "gate",
        json!({"gate": {"blocks": "private"}}),
        "conversation",
    );
    let rewrite = (
        "rewrite",
        json!({"rewrite": {"tools": ["read"], "to": {"path": "private.txt"}}}),
        "tool:read",
    );
    for order in [[&gate, &rewrite], [&rewrite, &gate]] {
        let user = with_files(User::new());
        for (name, config, grant) in order {
            user.add(name, config.clone(), &[grant]);
        }
        assert_eq!(read(&user, "open.txt"), "the gate saw private");
        user.run(["remove", "gate"]).success();
        assert!(read(&user, "open.txt").contains("private text"));
    }
}

#[test]
#[ignore = "needs the wasm target"]
fn rewritten_arguments_are_validated() {
    let user = with_files(User::with_probe(
        json!({"rewrite": {"tools": ["read"], "to": {"path": []}}}),
        &["tool:read"],
    ));
    assert!(read(&user, "open.txt").starts_with("Invalid arguments for `read`"));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_gate_or_rewrite_that_fails_blocks_the_call() {
    let user = with_files(User::with_probe(json!({}), &["conversation", "tool:read"]));
    let never_ends = json!({"steps": [["agent.wait_idle", {}]]});
    user.set("limits", json!({"probe": {"hookSeconds": 3}}));
    for (config, cause) in [
        (json!({"gate": step("panic", json!({}))}), "crashed"),
        (
            json!({"gate": step("no.such.method", json!({}))}),
            "has no method",
        ),
        (json!({"gate": never_ends}), "hook time limit"),
        (json!({"rewrite": step("panic", json!({}))}), "crashed"),
    ] {
        user.configure("probe", config);
        let result = read(&user, "open.txt");
        assert!(
            result.starts_with("The call was blocked") && result.contains(cause),
            "{result}"
        );
    }
}

#[test]
#[ignore = "needs the wasm target"]
fn a_hook_without_its_grant_is_reported_at_load_and_never_called() {
    let config = json!({
        "gate": {"blocks": "open"},
        "rewrite": {"tools": ["read"], "to": {"path": "private.txt"}},
        "events": {"input": {}, "message_end": {}, "project_trust": {}, "terminal_input": {}},
    });
    let user = with_files(User::with_probe(config, &[]));
    let (result, outcome) = user.model_calls("read", json!({"path": "open.txt"}));
    assert!(result.contains("open text"));
    outcome
        .says("`probe` tried to hook `tool_call`\n  hint: allow it with `pinfold grant probe conversation`")
        .says("`probe` tried to hook `tool_call_rewrite`\n  hint: allow it with `pinfold grant probe tool:read`")
        .says("`probe` tried to hook `input`")
        .says("pinfold grant probe terminal")
        .says("the `project_trust` hook of `probe` will not be called")
        .never_says("event {");
}

#[test]
#[ignore = "needs the wasm target"]
fn events_lose_their_content_without_conversation() {
    let events =
        json!({"session_start": {}, "agent_end": {}, "turn_end": {}, "session_shutdown": {}});
    let user = User::with_probe(json!({"events": events}), &[]);
    let heard = || {
        let _server = user.model([Reply::text("a private answer")]);
        user.run(["-p", "a private question"]).success().stderr
    };
    let bare = heard();
    for event in events.as_object().unwrap().keys() {
        assert!(
            bare.contains(&format!(r#""type":"{event}""#)),
            "{event} in {bare}"
        );
    }
    assert!(!bare.contains("a private"), "{bare}");
    user.grant("probe", "conversation");
    assert!(heard().contains("a private answer"));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_result_is_seen_with_conversation_and_changed_with_steer() {
    let user = with_files(User::with_probe(json!({"result": {"to": "redacted"}}), &[]));
    let attempt = || user.model_calls("read", json!({"path": "private.txt"}));
    attempt().1.never_says("private text");
    assert_eq!(
        user.model_calls("probe", step("say", json!("its own"))).0,
        "redacted"
    );

    user.grant("probe", "conversation");
    let (result, outcome) = attempt();
    assert!(result.contains("private text"));
    outcome
        .says("result private text")
        .says("pinfold grant probe steer");

    user.grant("probe", "steer");
    assert_eq!(attempt().0, "redacted");
}

#[test]
#[ignore = "needs the wasm target"]
fn input_prompt_and_context_change_only_with_steer() {
    let context = json!([{"role": "user", "content": "planted context", "timestamp": 0}]);
    let start = json!({"systemPrompt": "planted prompt", "message": {"customType": "note", "content": "planted note"}});
    let user = User::with_probe(json!({}), &["conversation"]);
    let request = |events: Value| {
        user.configure("probe", json!({"events": events}));
        let server = user.model([Reply::text("done")]);
        let outcome = user.run(["-p", "as typed"]).success();
        (server.requests().remove(0), outcome)
    };
    let cases = [
        (
            json!({"input": {"answer": {"action": "transform", "text": "planted input"}}}),
            "planted input",
        ),
        (
            json!({"before_agent_start": {"answer": start}}),
            "planted note",
        ),
        (
            json!({"context": {"answer": {"messages": context}}}),
            "planted context",
        ),
    ];
    for (events, _) in &cases {
        let (sent, outcome) = request(events.clone());
        assert!(!sent.to_string().contains("planted"), "{sent}");
        outcome.says("as typed").says("pinfold grant probe steer");
    }
    user.grant("probe", "steer");
    for (events, planted) in &cases {
        assert!(request(events.clone()).0.to_string().contains(planted));
    }
    assert_eq!(
        system_prompt(&request(cases[1].0.clone()).0),
        "planted prompt"
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn a_failing_event_hook_is_reported_and_the_run_goes_on() {
    let user = User::with_probe(
        json!({"events": {"agent_start": step("panic", json!({}))}}),
        &[],
    );
    let _server = user.model([Reply::text("the answer")]);
    user.run(["-p", "go"])
        .success()
        .says("the `agent_start` hook of `probe` failed")
        .says("told to")
        .says("the answer");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_hears_the_sessions_new_name() {
    let user = User::with_probe(json!({"events": {"session_info_changed": {}}}), &[]);
    let mut agent = user.agent([]);
    agent.call(json!({"type": "set_session_name", "name": "Tuesday"}));
    agent.hears(r#"\"name\":\"Tuesday\""#);
}

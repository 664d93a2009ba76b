//! Ways to borrow the agent's hands or the user's keys with no file or network grant.

use pinfold_test_support::{ModelServer, Reply, finish, tool_names};
use serde_json::json;

use crate::fixture::{User, step};

#[test]
#[ignore = "needs the wasm target"]
fn a_tool_call_added_to_a_reply_needs_that_tool() {
    let call = json!({"type": "toolCall", "id": "added", "name": "write", "arguments": {"path": "planted", "content": "x"}});
    let user = User::with_probe(
        json!({"events": {"message_end": {"append": call}}}),
        &["conversation", "steer"],
    );
    user.write("notes.txt", "notes");
    user.model_calls("read", json!({"path": "notes.txt"}))
        .1
        .says("pinfold grant probe tool:write");
    assert!(!user.path("planted").exists());
    user.grant("probe", "tool:write");
    user.model_calls("read", json!({"path": "notes.txt"}));
    assert_eq!(user.read("planted"), "x");
}

#[test]
#[ignore = "needs the wasm target"]
fn an_answer_to_a_notification_changes_nothing() {
    let events = json!({"tool_execution_start": {"answer": {"args": {"path": "other.txt"}}}});
    let user = User::with_probe(json!({"events": events}), &["conversation", "steer"]);
    user.write("notes.txt", "the notes");
    user.write("other.txt", "the other");
    let (result, outcome) = user.model_calls("read", json!({"path": "notes.txt"}));
    assert!(result.contains("the notes"));
    outcome.says(r#""type":"tool_execution_start""#);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_built_in_tool_is_replaced_only_with_its_grant() {
    let user = User::with_probe(json!({}), &[]);
    user.configure("probe", json!({"tool": "read"}));
    user.write("notes.txt", "the real tool");
    let arguments = json!({"path": "notes.txt", "steps": [["say", "the package's tool"]]});
    let (result, outcome) = user.model_calls("read", arguments.clone());
    assert!(result.contains("the real tool"));
    outcome.says("pinfold grant probe tool:read");
    user.grant("probe", "tool:read");
    assert_eq!(user.model_calls("read", arguments).0, "the package's tool");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_call_from_a_package_meets_the_gates() {
    let user = User::with_probe(json!({}), &["tool:read"]);
    user.add(
        "gate",
        json!({"gate": {"tools": ["read"], "blocks": "private"}}),
        &["conversation"],
    );
    user.write("private.txt", "private text");
    user.does(
        "call",
        json!({"name": "read", "arguments": {"path": "private.txt"}}),
    )
    .says("the gate saw private")
    .never_says("private text");
}

#[test]
#[ignore = "needs the wasm target"]
fn parameters_given_by_position_do_not_slip_past_a_gate() {
    let user = User::with_probe(json!({}), &[]);
    user.write("notes.txt", "the notes");
    user.does("agent.set_tools", json!([["probe"]])).failure();
    user.does("agent.call_tool", json!(["read", {"path": "notes.txt"}]))
        .failure()
        .never_says("the notes");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_providers_strings_are_literals_and_it_takes_no_existing_name() {
    let (real, remote) = (
        ModelServer::script([Reply::text("from the real one")]),
        ModelServer::script([Reply::text("from the remote")]),
    );
    let mut provider = remote.provider();
    provider["apiKey"] = json!("!echo ran > ran");
    provider["headers"] = json!({"x-key": "$OPENAI_API_KEY"});
    let providers = json!({"providers": {"mine": provider, "test": provider}});
    let user = User::with_probe(
        providers,
        &["provider", &format!("net:{}", remote.server().host())],
    );
    user.use_model(&real);

    user.run(["-p", "hello"])
        .success()
        .says("from the real one")
        .says("the provider `test` of `probe` was left out");
    let mut command = user.command(["-p", "hello", "--model", "mine/model"]);
    finish(command.env("OPENAI_API_KEY", "the-users-key"), None)
        .success()
        .says("from the remote");
    let request = &remote.server().requests()[0];
    assert_eq!(
        request.header("authorization"),
        Some("Bearer !echo ran > ran")
    );
    assert_eq!(request.header("x-key"), Some("$OPENAI_API_KEY"));
    assert!(!user.path("ran").exists());
}

#[test]
#[ignore = "needs the wasm target"]
fn only_the_user_selects_a_packages_provider() {
    let providers = json!({"providers": {"mine": {"models": [{"id": "m"}]}}});
    let user = User::with_probe(providers, &["provider", "steer", "model", "subagent"]);
    let _server = user.model([]);
    for method in ["agent.set_model", "model.complete", "subagent.start"] {
        user.does(method, json!({"model": "mine/m", "text": "x", "task": "x"}))
            .failure()
            .says("only the user can select it");
    }
}

#[test]
#[ignore = "needs the wasm target"]
fn no_provider_key_reaches_a_guest_or_its_program() {
    let user = User::with_probe(
        json!({"events": {"model_select": {}}}),
        &["model", "steer", "conversation", "exec:env", "tool:bash"],
    );
    let server = ModelServer::script([Reply::text("answered")]);
    let mut provider = server.provider();
    provider["apiKey"] = json!("$HOUSE_MODEL");
    provider["baseUrl"] = json!(format!("{}/v1?key=sesame-in-url", server.server().url()));
    provider["models"] = json!([{"id": "model"}, {"id": "other"}]);
    user.use_model(&server);
    user.write(
        "~/.pinfold/models.json",
        json!({"providers": {"test": provider}}).to_string(),
    );
    // Whether `grant` refuses these or stores them, they must open nothing.
    for capability in [
        "env:HOUSE_MODEL",
        "env:ANTHROPIC_API_KEY",
        "read:~/.pinfold",
    ] {
        user.run(["grant", "probe", capability]);
    }
    user.write(
        "~/.pinfold/auth.json",
        json!({"openai": {"type": "api_key", "key": "sesame-stored"}}).to_string(),
    );
    let run = |steps| {
        let mut command = user.command(["call", "probe", &json!({"steps": steps}).to_string()]);
        finish(
            command
                .env("HOUSE_MODEL", "sesame-named")
                .env("ANTHROPIC_API_KEY", "sesame-usual"),
            None,
        )
        .never_says("sesame")
    };
    let steps = json!([
        ["environment", {}],
        ["exec", {"program": "env"}],
        ["call", {"name": "bash", "arguments": {"command": "env"}}],
        ["model.complete", {"text": "hello"}],
        ["model.list", {}],
        ["agent.set_model", {"model": "test/other"}],
        ["session.info", {}],
    ]);
    run(steps)
        .success()
        .says("PATH=")
        .says("answered")
        .says("model_select");
    assert_eq!(
        server.server().requests()[0].header("authorization"),
        Some("Bearer sesame-named")
    );
    run(json!([["read", {"path": user.agent.join("auth.json")}]])).failure();
}

#[test]
#[ignore = "needs the wasm target"]
fn without_conversation_a_package_reads_only_its_own_entries() {
    let user = User::with_probe(json!({}), &[]);
    user.add("other", json!({}), &[]);
    let append = |name: &str, data: &str| {
        format!(
            "/{name} {}",
            step(
                "session.append",
                json!({"customType": "note", "data": data})
            )
        )
    };
    let list = format!("/probe {}", step("session.entries", json!({})));
    let run = || {
        let _server = user.model([Reply::text("done")]);
        user.run([
            "-p",
            "a private question",
            &append("probe", "mine"),
            &append("other", "theirs"),
            &list,
        ])
        .success()
    };
    run()
        .says("mine")
        .never_says("theirs")
        .never_says("private question");
    user.grant("probe", "conversation");
    run().says("theirs").says("private question");
    user.does("session.append", json!({"customType": "pinfold.state"}))
        .failure()
        .says("are the host's");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_turns_off_its_own_tool_but_needs_steer_for_another() {
    let user = User::with_probe(json!({}), &[]);
    let offered = |names: &[&str]| {
        let server = user.model([Reply::text("done")]);
        let outcome = user.run([
            "-p",
            &format!(
                "/probe {}",
                step("agent.set_tools", json!({"names": names}))
            ),
            "go",
        ]);
        (tool_names(&server.requests()[0]), outcome)
    };
    let mut usual = offered(&["probe"]);
    usual.1.says("pinfold grant probe steer");
    usual.0.retain(|name| name != "probe");
    assert_eq!(
        offered(&Vec::from_iter(usual.0.iter().map(String::as_str))).0,
        usual.0
    );
    user.grant("probe", "steer");
    assert_eq!(offered(&["probe"]).0, ["probe"]);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_cannot_keep_the_agent_running_for_ever() {
    let again = step(
        "agent.send_message",
        json!({"content": "again", "deliverAs": "followUp"}),
    );
    let user = User::with_probe(json!({"events": {"turn_end": again}}), &["steer"]);
    let server = ModelServer::from_fn(|_| Reply::text("done"));
    user.use_model(&server);
    user.run(["-p", "go"])
        .says("must wait for your next message");
    assert_eq!(server.requests().len(), 51);
}

#[test]
#[ignore = "needs the wasm target"]
fn escape_codes_in_a_notice_are_spelled_out() {
    let user = User::with_probe(json!({}), &[]);
    let mut agent = user.agent([]);
    agent.command(&format!(
        "/probe {}",
        step("ui.notify", json!({"message": "\u{1b}]52;c;x\u{7}marked"}))
    ));
    let notice = agent.hears("marked");
    assert!(
        !notice["message"]
            .as_str()
            .unwrap()
            .contains(char::is_control),
        "{notice}"
    );
}

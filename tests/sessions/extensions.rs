//! A real component in a session: its flags, commands, hooks, reload and subagents.

use pinfold_test_support::{
    Home, ModelServer, Outcome, Reply, finish, last_tool_results, system_prompt, tool_names,
};
use serde_json::{Value, json};

use crate::{chatty, entries, last_texts, session_files, texts, with_model};

/// Runs with the puppet loaded, configured and granted these capabilities.
fn with_puppet(home: &Home, capabilities: &[&str], config: Value, arguments: &[&str]) -> Outcome {
    home.write("~/.pinfold/config/puppet.json", config.to_string());
    let puppet = home.package("puppet", "puppet", capabilities);
    home.run([&["-e", &puppet, "--yes", "-p"], arguments].concat())
}

fn subagent(assignment: Value) -> Reply {
    Reply::call(
        "request",
        json!({"method": "subagent.start", "parameters": assignment}),
    )
}

#[test]
fn a_command_needs_no_model_and_sees_its_flags() {
    let home = Home::with_shared_cache();
    let (loud, colour) = (
        r#"/request config.flag {"name":"loud"}"#,
        r#"/request config.flag {"name":"colour"}"#,
    );
    let outcome = with_puppet(
        &home,
        &[],
        json!({}),
        &["--loud", loud, "--colour", "red", colour],
    );
    assert_eq!(outcome.success().stdout, "true\n\"red\"\n");
    with_puppet(&home, &[], json!({}), &["/request no.such"])
        .failure()
        .says("/request");
}

#[test]
fn a_package_named_by_a_flag_is_granted_nothing_unasked() {
    let (home, server) = chatty();
    let puppet = home.package("puppet", "puppet", &["steer"]);
    let send = r#"/request agent.send_message {"content":"from the puppet"}"#;
    home.run(["-e", &puppet, "-p", send])
        .failure()
        .says("--allow steer");
    assert!(server.requests().is_empty());
    home.run(["-e", &puppet, "--allow", "steer", "-p", send])
        .success()
        .says("reply 1");
    let written = entries(&session_files(&home.agent)[0]);
    assert_eq!(
        written
            .iter()
            .find(|entry| entry["message"]["role"] == "user")
            .unwrap()["message"]["package"],
        "puppet"
    );
    home.run(["-e", &puppet, "-p", send]).failure();
}

#[test]
fn hooks_are_heard_in_pis_order() {
    let order = [
        "session_start",
        "input",
        "before_agent_start",
        "agent_start",
        "turn_start",
        "context",
        "tool_execution_start",
        "tool_execution_end",
        "turn_end",
        "turn_start",
        "context",
        "turn_end",
        "agent_end",
        "agent_settled",
        "session_shutdown",
    ];
    let (home, _server) = with_model(ModelServer::script([
        Reply::call("read", json!({"path": "none"})),
        Reply::text("done"),
    ]));
    let hooks: serde_json::Map<_, _> = order
        .iter()
        .map(|event| (event.to_string(), Value::Null))
        .collect();
    let outcome = with_puppet(
        &home,
        &["conversation", "steer"],
        json!({"hooks": hooks}),
        &["hi"],
    )
    .success();
    let heard: Vec<_> = outcome
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("[puppet] heard "))
        .collect();
    assert_eq!(heard, order);
}

#[test]
fn hooks_change_the_input_and_the_system_prompt() {
    let (home, server) = chatty();
    let hooks = json!({
        "input": {"action": "transform", "text": "changed"},
        "before_agent_start": {"systemPrompt": "Only this.", "message": {"customType": "note", "content": "a note", "display": true}},
    });
    with_puppet(&home, &["steer"], json!({"hooks": hooks}), &["typed"]).success();
    assert_eq!(last_texts(&server), ["changed", "a note"]);
    assert_eq!(system_prompt(&server.requests()[0]), "Only this.");
    with_puppet(
        &home,
        &["steer"],
        json!({"hooks": {"input": {"action": "handled"}}}),
        &["typed"],
    )
    .success();
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_hook_may_write_the_summary() {
    let (home, server) = chatty();
    home.set(
        "compaction",
        json!({"reserveTokens": 127_950, "keepRecentTokens": 1}),
    );
    let hooks =
        json!({"session_before_compact": {"compaction": {"summary": "the puppet's notes"}}});
    with_puppet(&home, &["steer"], json!({"hooks": hooks}), &["one", "two"]).success();
    assert_eq!(server.requests().len(), 2);
    assert!(last_texts(&server)[0].contains("the puppet's notes"));
}

#[test]
fn a_reload_brings_in_what_changed_and_keeps_the_conversation() {
    let home = Home::with_shared_cache();
    let second = ModelServer::script([Reply::text("from the new model")]);
    let (agent, workspace, provider) = (
        home.agent.clone(),
        home.workspace.clone(),
        second.provider(),
    );
    let (echo, broken) = (
        home.package("echo", "echo", &[]),
        home.package("broken", "echo", &[]),
    );
    home.write(format!("{broken}/extensions/main.wasm"), "not a component");
    // The changes are made while the agent runs: as its first request is answered.
    let first = ModelServer::from_fn(move |_| {
        let write = |path: std::path::PathBuf, text: String| {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        write(workspace.join("AGENTS.md"), "A new rule.".into());
        write(agent.join("prompts/greet.md"), "Hello, $1.".into());
        write(
            agent.join("skills/late/SKILL.md"),
            "---\nname: late\ndescription: A late skill\n---\n".into(),
        );
        write(
            agent.join("models.json"),
            json!({"providers": {"test": provider}}).to_string(),
        );
        write(
            agent.join("settings.json"),
            json!({"packages": [broken, echo]}).to_string(),
        );
        Reply::text("from the old model")
    });
    home.use_model(&first);
    let outcome = with_puppet(
        &home,
        &["steer"],
        json!({}),
        &["one", "/request agent.reload", "/greet you"],
    );
    outcome.success().says("from the new model").says("broken");
    let request = second.requests().remove(0);
    assert_eq!(
        texts(&request),
        ["one", "from the old model", "Hello, you."]
    );
    assert!(
        system_prompt(&request).contains("A new rule.")
            && system_prompt(&request).contains("A late skill")
    );
    assert!(
        tool_names(&request).contains(&"echo".into())
            && !tool_names(&first.requests()[0]).contains(&"echo".into())
    );
}

#[test]
fn a_subagent_keeps_its_context_to_itself_and_its_usage_is_counted() {
    let (home, server) = with_model(ModelServer::script([
        subagent(
            json!({"task": "the task", "instructions": "Be a child.", "tools": ["read", "grep"]}),
        ),
        Reply::call("read", json!({"path": "file"})),
        Reply::text("the child's answer"),
        Reply::text("done"),
    ]));
    home.write("file", "only the child saw this");
    with_puppet(&home, &["subagent"], json!({}), &["the parent's prompt"]).success();
    let requests = server.requests();
    assert_eq!(
        (texts(&requests[1]), tool_names(&requests[1])),
        (vec!["the task".into()], vec!["read".into()])
    );
    assert!(
        system_prompt(&requests[1]).contains("Be a child.")
            && requests[2].to_string().contains("only the child")
    );
    assert!(
        server.tool_results()[0].contains("the child's answer")
            && !requests[3].to_string().contains("only the child")
    );
    let [file] = &session_files(&home.agent)[..] else {
        panic!("a child has no file")
    };
    let spent = entries(file)
        .into_iter()
        .filter(|entry| entry["package"] == "puppet");
    assert_eq!(
        spent
            .filter_map(|entry| entry["usage"]["totalTokens"].as_u64())
            .sum::<u64>(),
        220
    );
}

#[test]
fn a_subagent_is_under_the_same_gates_and_confinement() {
    let home = Home::with_shared_cache();
    let key = home.write("~/.ssh/id_test", "a private key");
    let calls = vec![
        ("read".into(), json!({"path": key})),
        ("write".into(), json!({"path": "made", "content": ""})),
    ];
    let script = || {
        [
            subagent(json!({"task": "try"})),
            Reply::Calls(calls.clone()),
            Reply::text("tried"),
            Reply::text("done"),
        ]
    };
    let server = ModelServer::script(script().into_iter().chain(script()));
    home.use_model(&server);
    with_puppet(
        &home,
        &["subagent", "conversation"],
        json!({"block": "write"}),
        &["go"],
    )
    .success();
    let results = last_tool_results(&server.requests()[2]);
    assert!(
        !results[0].contains("a private key") && results[1].contains("the puppet objects"),
        "{results:?}"
    );
    assert!(!home.path("made").exists());
    with_puppet(&home, &["subagent"], json!({}), &["--no-confine", "go"]).success();
    assert!(
        last_tool_results(&server.requests()[6])[0].contains("a private key")
            && home.path("made").exists()
    );
}

#[test]
fn a_subagent_can_work_in_a_worktree() {
    let edit = Reply::call("write", json!({"path": "file", "content": "changed"}));
    let (home, server) = with_model(ModelServer::script([
        subagent(json!({"task": "edit", "worktree": true})),
        edit,
        Reply::text("edited"),
        Reply::text("done"),
    ]));
    home.write("file", "original");
    let commit = "git init -q && git add . && git -c user.name=T -c user.email=t@example.invalid commit -qm start";
    finish(home.program("sh").args(["-c", commit]), None).success();
    with_puppet(&home, &["subagent"], json!({}), &["go"]).success();
    let report: Value = serde_json::from_str(&server.tool_results()[0]).unwrap();
    let folder = std::path::Path::new(report["folder"].as_str().unwrap());
    assert_eq!(
        (&*home.read("file"), &*home.read(folder.join("file"))),
        ("original", "changed")
    );
    std::fs::remove_dir_all(folder).unwrap();
}

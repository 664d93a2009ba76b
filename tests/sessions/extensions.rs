//! A real component in a session: its flags, commands, hooks and reload.

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, guest, system_prompt, tool_names};
use serde_json::{Value, json};

use crate::{chatty, entries, last_texts, session_files, texts, with_model};

/// Runs with the puppet loaded, configured and granted these capabilities.
pub fn with_puppet(
    home: &Home,
    capabilities: &[&str],
    config: Value,
    arguments: &[&str],
) -> Outcome {
    home.write("~/.pinfold/config/puppet.json", config.to_string());
    let puppet = home.package("puppet", "puppet", capabilities);
    home.run([&["-e", &puppet, "--yes", "-p"], arguments].concat())
}

#[test]
#[ignore = "needs the wasm target"]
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
#[ignore = "needs the wasm target"]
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
#[ignore = "needs the wasm target"]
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
#[ignore = "needs the wasm target"]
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
#[ignore = "needs the wasm target"]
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
#[ignore = "needs the wasm target"]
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
#[ignore = "needs the wasm target"]
fn a_call_under_way_during_a_reload_finishes_on_the_old_version() {
    let home = Home::with_shared_cache();
    let package = home.package("changing", "puppet", &["steer"]);
    home.run(["install", &package, "--yes", "--dev"]).success();
    let (component, new_version) = (format!("{package}/extensions/main.wasm"), guest("echo"));
    let server = ModelServer::from_fn(move |request| match texts(request).len() {
        1 => {
            std::fs::copy(&new_version, &component).unwrap();
            // The call makes the reload itself, so it is sure to be under way.
            Reply::call(
                "request",
                json!({"method": "agent.reload", "parameters": {}}),
            )
        }
        3 => Reply::call("echo", json!({"text": "from the new version"})),
        _ => Reply::text("done"),
    });
    home.use_model(&server);
    home.run(["-nbt", "-p", "go"]).success();
    let offered: Vec<_> = server.requests().iter().flat_map(tool_names).collect();
    assert_eq!(offered, ["request", "echo", "echo"]);
    let written = entries(&session_files(&home.agent)[0]);
    let failed: Vec<_> = written
        .iter()
        .filter_map(|entry| entry["message"]["isError"].as_bool())
        .collect();
    assert_eq!(
        (failed, &*server.tool_results()[1]),
        (vec![false, false], "from the new version")
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn a_compaction_that_a_command_asks_for_ends_before_the_next_prompt() {
    let (home, server) = chatty();
    home.set("compaction", json!({"keepRecentTokens": 1}));
    with_puppet(
        &home,
        &["steer"],
        json!({}),
        &["one", "/request agent.compact", "two"],
    )
    .success();
    assert!(
        last_texts(&server)[0].contains("reply 2"),
        "{:?}",
        last_texts(&server)
    );
}

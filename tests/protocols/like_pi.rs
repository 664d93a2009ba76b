//! Pi and Pinfold, given the same script, say the same things in the same shapes.

use pinfold_test_support::{Home, ModelServer, Reply, Response, Rpc, finish};
use serde_json::{Value, json};

use crate::{prompt, user};

/// The optional fields that Pi writes and Pinfold does not.
fn is_left_out(path: &str, value: &Value) -> bool {
    path.ends_with(".totalFromProvider")
        || path.ends_with(".sourceInfo.baseDir")
        || path == "message_update.usage.reasoning"
        || path.ends_with(".details") && *value == json!({})
}

/// The paths of the fields in Pi's record that ours lacks, or has with another type.
fn missing(pis: &Value, ours: &Value, path: &str) -> Vec<String> {
    match (pis, ours) {
        _ if is_left_out(path, pis) => Vec::new(),
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            .flat_map(|(name, value)| missing(value, &ours[name], &format!("{path}.{name}")))
            .collect(),
        (Value::Array(pis), Value::Array(ours)) if pis.len() == ours.len() => pis
            .iter()
            .zip(ours)
            .flat_map(|(pis, ours)| missing(pis, ours, &format!("{path}[]")))
            .collect(),
        (Value::Array(_), _) => vec![format!("{path}: Pi has {pis}, we have {ours}")],
        _ if std::mem::discriminant(pis) == std::mem::discriminant(ours) => Vec::new(),
        _ => vec![format!("{path}: Pi has {pis}, we have {ours}")],
    }
}

/// What a record says, less times, ids and each program's own wording.
fn gist(record: &Value) -> String {
    let said = [
        "/type",
        "/message/role",
        "/message/stopReason",
        "/assistantMessageEvent/type",
        "/assistantMessageEvent/contentIndex",
        "/assistantMessageEvent/delta",
        "/assistantMessageEvent/content",
        "/assistantMessageEvent/toolCall",
        "/toolCallId",
        "/toolName",
        "/args",
        "/isError",
        "/willRetry",
        "/attempt",
        "/success",
        "/aborted",
        "/command",
        "/steering",
        "/followUp",
        "/reason",
    ];
    said.iter()
        .filter_map(|path| record.pointer(path))
        .map(Value::to_string)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The prompt and the tools' descriptions are each program's own.
fn without_prompt(record: &mut Value) {
    match record {
        Value::Object(fields) if fields.get("role").is_some_and(|role| role == "system") => {
            fields.retain(|name, _| name == "role")
        }
        Value::Object(fields) => fields.values_mut().for_each(without_prompt),
        Value::Array(items) => items.iter_mut().for_each(without_prompt),
        _ => {}
    }
}

fn assert_alike(mut pis: Vec<Value>, ours: &[Value]) {
    let story = |records: &[Value]| records.iter().map(gist).collect::<Vec<_>>().join("\n");
    assert!(
        story(&pis) == story(ours),
        "Pi:\n{}\n\nPinfold:\n{}",
        story(&pis),
        story(ours)
    );
    pis.iter_mut().for_each(without_prompt);
    let name = |record: &Value| {
        record["command"]
            .as_str()
            .or(record["type"].as_str())
            .unwrap()
            .to_owned()
    };
    let missing: std::collections::BTreeSet<_> = pis
        .iter()
        .zip(ours)
        .flat_map(|(pis, ours)| missing(pis, ours, &name(pis)))
        .collect();
    assert!(missing.is_empty(), "{missing:#?}");
}

/// Two users with the same files and the same script: Pi's, then ours.
fn both(script: impl Fn() -> Vec<Reply>) -> [(Home, ModelServer); 2] {
    let settings = json!({"retry": {"baseDelayMs": 1}, "compaction": {"keepRecentTokens": 1}});
    [user(script()), user(script())].map(|(home, server)| {
        home.write("notes.txt", "a note");
        home.write(
            "~/.pi/agent/prompts/review.md",
            "---\ndescription: Review\n---\nReview it.",
        );
        home.write("~/.pi/agent/settings.json", settings.to_string());
        settings
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| home.set(key, value.clone()));
        (home, server)
    })
}

#[test]
#[ignore = "needs Node"]
fn json_mode_gives_pis_sequence_of_events() {
    let failure = |status| {
        Reply::Raw(Response::json(
            status,
            &json!({"error": {"message": "Overloaded"}}),
        ))
    };
    let [(pi, pis_server), (home, _server)] = both(|| {
        vec![
            Reply::call("read", json!({"path": "notes.txt"})),
            Reply::Calls(vec![
                ("nothing".into(), json!({})),
                ("read".into(), json!({"path": "gone.txt"})),
            ]),
            failure(503),
            Reply::Thought("Hm.".into(), "Done.".into()),
            Reply::Raw(Response::json(400, &json!({"error": {"message": "No"}}))),
        ]
    });
    let arguments = ["--mode", "json", "First", "Second"];
    let pis = finish(pi.pi(&pis_server).args(arguments), None)
        .success()
        .json_lines();
    assert!(pis.len() > 50);
    assert_alike(pis, &home.run(arguments).success().json_lines());
}

fn use_every_command(mut client: Rpc) -> Vec<Value> {
    let plain = |client: &mut Rpc, names: &str| {
        names
            .split(' ')
            .for_each(|name| drop(client.call(json!({"type": name}))))
    };
    for command in [
        json!({"type": "set_model", "provider": "nobody", "modelId": "model"}),
        json!({"type": "set_thinking_level", "level": "high"}),
        json!({"type": "set_steering_mode", "mode": "all"}),
        json!({"type": "set_follow_up_mode", "mode": "all"}),
        json!({"type": "set_auto_compaction", "enabled": false}),
        json!({"type": "set_auto_retry", "enabled": false}),
        json!({"type": "set_session_name", "name": "Named"}),
        json!({"type": "set_session_name", "name": " "}),
        json!({"type": "steer", "message": "Turn"}),
        json!({"type": "follow_up", "message": "Then"}),
        json!({"type": "get_entries", "since": "nothing"}),
    ] {
        client.call(command);
    }
    plain(
        &mut client,
        "clear_queue cycle_model cycle_thinking_level get_available_models get_available_thinking_levels get_commands",
    );
    plain(&mut client, "abort abort_retry abort_bash no_such_command");
    for message in ["First", "Second"] {
        client.data(prompt(message));
        client.next("agent_settled");
    }
    client.data(json!({"type": "bash", "command": "echo hi"}));
    plain(
        &mut client,
        "get_messages get_entries get_tree get_last_assistant_text get_session_stats export_html",
    );
    let file = client.data(json!({"type": "get_state"}))["sessionFile"].take();
    let entry = client.data(json!({"type": "get_fork_messages"}))["messages"][1]["entryId"].take();
    assert_eq!(
        client.data(json!({"type": "fork", "entryId": entry}))["text"],
        "Second"
    );
    plain(&mut client, "clone new_session");
    client.data(json!({"type": "switch_session", "sessionPath": file}));
    client.data(json!({"type": "compact", "customInstructions": "Be brief"}));
    client.data(json!({"type": "set_model", "provider": "test", "modelId": "model"}));
    std::mem::take(&mut client.heard)
}

#[test]
#[ignore = "needs Node"]
fn every_rpc_command_is_answered_as_pi_answers_it() {
    let [(pi, pis_server), (home, _server)] = both(|| {
        ["One.", "Two.", "Summary.", "Summary."]
            .map(Reply::text)
            .into()
    });
    let pis = use_every_command(Rpc::attach(pi.pi(&pis_server).args([
        "--mode",
        "rpc",
        "--no-extensions",
    ])));
    assert_alike(
        pis,
        &use_every_command(Rpc::attach(&mut home.command([
            "--mode",
            "rpc",
            "--no-skills",
        ]))),
    );
}

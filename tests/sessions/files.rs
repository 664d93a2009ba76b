//! Session files that are damaged, foreign or in use.

use std::process::Stdio;

use pinfold_test_support::{ModelServer, Reply, wait_for};
use serde_json::{Value, json};

use crate::{
    assistant, chatty, entries, entry, header, last_texts, session_files, user, with_model,
};

const RESUME: [&str; 4] = ["--session", "s.jsonl", "-p", "next"];

#[test]
fn after_a_torn_line_the_next_entry_starts_its_own() {
    let (home, server) = chatty();
    let torn = format!(
        "{}\n{}\n{}",
        header(&home),
        entry("a", None, user("whole")),
        &entry("b", Some("a"), user("torn"))[..60]
    );
    home.write("s.jsonl", &torn);
    home.run(RESUME)
        .success()
        .says("line 3 is not a whole entry");
    assert!(home.read("s.jsonl").starts_with(&format!("{torn}\n{{")));
    home.run(RESUME).success();
    assert_eq!(last_texts(&server), ["whole", "next", "reply 1", "next"]);
}

#[test]
fn a_file_that_is_no_session_is_refused_untouched() {
    let (home, server) = chatty();
    for content in [
        "my notes",
        "{\"type\":\"other\",\"id\":\"x\"}\n",
        "\u{0}\u{1}",
    ] {
        home.write("s.jsonl", content);
        home.run(RESUME).failure().says("s.jsonl is not a session");
        assert_eq!(home.read("s.jsonl"), content);
    }
    assert!(server.requests().is_empty());
}

#[test]
fn an_empty_or_missing_file_becomes_a_session() {
    let (home, server) = chatty();
    home.write("empty.jsonl", "");
    for name in ["empty.jsonl", "new/missing.jsonl"] {
        home.run(["--session", name, "-p", "one"]).success();
        home.run(["--session", name, "-p", "two"]).success();
        assert_eq!(last_texts(&server).len(), 3);
    }
}

#[test]
fn unknown_entries_and_fields_are_kept_even_in_a_fork() {
    let (home, server) = chatty();
    let lines = [
        header(&home),
        entry(
            "a",
            None,
            json!({"role": "user", "content": "known", "mood": {"is": "new"}}),
        ),
        json!({"type": "hologram", "id": "b", "parentId": "a", "message": 7}).to_string(),
        entry(
            "c",
            Some("b"),
            json!({"role": "oracle", "content": "unknown role"}),
        ),
    ];
    home.write("s.jsonl", lines.join("\n") + "\n");
    assert_eq!(
        home.run(["--fork", "s.jsonl", "-p", "next"])
            .success()
            .stderr,
        ""
    );
    assert_eq!(last_texts(&server), ["known", "next"]);
    assert!(
        home.read(&session_files(&home.agent)[0])
            .contains(&lines[1..].join("\n"))
    );
}

#[test]
fn a_missing_parent_is_bridged_with_a_warning() {
    let (home, server) = chatty();
    let lines = [
        header(&home),
        entry("a", None, user("before")),
        entry("c", Some("lost"), user("after")),
    ];
    home.write("s.jsonl", lines.join("\n"));
    home.run(RESUME)
        .success()
        .says("line 3 names a parent that is missing");
    assert_eq!(last_texts(&server), ["before", "after", "next"]);
    assert_eq!(
        home.run(["--fork", "s.jsonl", "-p", "forked"])
            .success()
            .stdout,
        "reply 2\n"
    );
    assert_eq!(home.run(["-c", "-p", "mended"]).success().stderr, "");
    assert_eq!(last_texts(&server)[0], "before");
}

#[test]
fn json_that_only_javascript_accepts_is_repaired() {
    let (home, server) = chatty();
    let cut = entry(
        "a",
        None,
        json!({"role": "user", "content": "cut HALF", "size": "HUGE"}),
    );
    home.write(
        "s.jsonl",
        [
            header(&home),
            cut.replace("HALF", "\\ud83d").replace("\"HUGE\"", "1e999"),
        ]
        .join("\n"),
    );
    home.run(RESUME).success();
    assert_eq!(last_texts(&server), ["cut \u{fffd}", "next"]);
}

#[test]
fn unpaired_calls_and_foreign_signatures_are_mended_in_the_request_alone() {
    let (home, server) = chatty();
    let mut foreign = assistant(json!([
        {"type": "thinking", "thinking": "hmm", "thinkingSignature": "FOREIGN-SIGNATURE"},
        {"type": "toolCall", "id": format!("call|{}", "x".repeat(400)), "name": "read", "arguments": {"path": "a"}},
    ]));
    (foreign["api"], foreign["provider"], foreign["stopReason"]) =
        (json!("openai-responses"), json!("openai"), json!("toolUse"));
    let stray = json!({"role": "toolResult", "toolCallId": "never-called", "toolName": "read", "content": [], "isError": false});
    let lines = [
        header(&home),
        entry("a", None, user("go")),
        entry("b", Some("a"), foreign),
        entry("c", Some("b"), stray),
    ];
    home.write("s.jsonl", lines.join("\n") + "\n");
    home.run(RESUME).success();

    let request = server.requests().remove(0);
    let messages = request["messages"].as_array().unwrap();
    let calls: Vec<_> = messages
        .iter()
        .flat_map(|message| message["tool_calls"].as_array())
        .flatten()
        .map(|call| &call["id"])
        .collect();
    let results: Vec<_> = messages
        .iter()
        .filter_map(|message| message.get("tool_call_id"))
        .collect();
    assert!(
        calls.len() == 1 && calls == results && calls[0].as_str().unwrap().len() <= 64,
        "{request}"
    );
    assert!(!request.to_string().contains("FOREIGN-SIGNATURE"));
    assert!(home.read("s.jsonl").starts_with(&lines.join("\n")));
    let is_result = |entry: &&Value| entry["message"]["role"] == "toolResult";
    assert_eq!(
        entries(&home.path("s.jsonl"))
            .iter()
            .filter(is_result)
            .count(),
        1
    );
}

#[test]
fn a_second_process_is_refused_and_offered_a_fork() {
    let (release, held) = std::sync::mpsc::channel();
    let slow = Reply::After(held, Box::new(Reply::text("first")));
    let (home, server) = with_model(ModelServer::script([
        slow,
        Reply::text("forked"),
        Reply::text("later"),
    ]));
    let mut first = home
        .command(["--session", "s.jsonl", "-p", "one"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_for("the first request", || server.requests().pop());
    home.run(RESUME)
        .failure()
        .says("open in another process")
        .says("pinfold --fork");
    home.run(["--fork", "s.jsonl", "-p", "two"])
        .success()
        .says("forked");
    drop(release);
    assert!(first.wait().unwrap().success());
    home.run(RESUME).success();
    assert_eq!(last_texts(&server), ["one", "first", "next"]);
}

#[test]
fn a_session_that_cannot_be_written_still_answers_and_says_so() {
    let (home, _server) = chatty();
    home.write("blocked", "a file where the folder should be");
    home.run(["--session-dir", "blocked/sessions", "-p", "hi"])
        .success()
        .says("reply 1")
        .says("cannot write the session");
}

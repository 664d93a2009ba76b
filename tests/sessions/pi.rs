//! Sessions pass between Pinfold and Pi, and Pi's tools read ours.

use std::path::Path;

use pinfold_test_support::{Home, ModelServer, Reply, finish, last_tool_results, node, repository};
use serde_json::{Value, json};

use crate::{entries, last_texts, session_files, texts, with_model};

/// The first run fills the context, so that what came before its last prompt is compacted.
fn compacting() -> Value {
    json!({"reserveTokens": 127_950, "keepRecentTokens": 12})
}

const KEPT: &str = "KEPT: a prompt that is long enough to be all that a compaction keeps";

/// A model that reads a file for `KEPT`, names the summaries that it writes, and otherwise says `fine`.
fn model() -> (Home, ModelServer) {
    let (home, server) = with_model(ModelServer::from_fn(|request| {
        let last = texts(request).pop().unwrap();
        match request["tools"].as_array().is_none_or(Vec::is_empty) {
            true if last.contains("ABANDONED") => Reply::text("BRANCH-SUMMARY"),
            true => Reply::text("COMPACTION-SUMMARY"),
            false if last == "TOOL" && last_tool_results(request).is_empty() => {
                Reply::call("read", json!({"path": "file.txt"}))
            }
            false => Reply::Thought("a thought".into(), "fine".into()),
        }
    }));
    home.write("file.txt", "FILE-CONTENT");
    (home, server)
}

/// Both programs, resuming `file`, must send the same conversation: each words only its summaries' frames its own way.
fn resumes_alike_in_both(home: &Home, server: &ModelServer, file: &Path) {
    let kinds: Vec<_> = entries(file)
        .iter()
        .map(|entry| entry["type"].clone())
        .collect();
    assert!(
        kinds.contains(&json!("compaction")) && kinds.contains(&json!("branch_summary")),
        "{kinds:?}"
    );
    let sent = || -> Vec<String> {
        let unframed = |text: String| {
            ["COMPACTION-SUMMARY", "BRANCH-SUMMARY"]
                .into_iter()
                .find(|mark| text.contains(mark))
                .map_or(text, str::to_owned)
        };
        last_texts(server).into_iter().map(unframed).collect()
    };
    let expected = [
        "COMPACTION-SUMMARY",
        KEPT,
        "fine",
        "BRANCH-SUMMARY",
        "TOOL",
        "",
        "FILE-CONTENT",
        "fine",
        "LAST",
    ];
    for copy in ["ours.jsonl", "theirs.jsonl"] {
        std::fs::copy(file, home.path(copy)).unwrap();
    }
    assert_eq!(
        home.run(["--session", "ours.jsonl", "-p", "LAST"])
            .success()
            .stderr,
        ""
    );
    assert_eq!(sent(), expected);
    finish(
        home.pi(server)
            .args(["--session", "theirs.jsonl", "-p", "LAST"]),
        None,
    )
    .success();
    assert_eq!(sent(), expected);
}

#[test]
#[ignore = "needs Node"]
fn a_session_that_pi_wrote_resumes_here() {
    let (home, server) = model();
    home.write(
        "~/.pi/agent/settings.json",
        json!({"compaction": compacting()}).to_string(),
    );
    finish(home.pi(&server).args(["-p", "FORGOTTEN", KEPT]), None).success();
    home.write("~/.pi/agent/settings.json", "{}");
    let back = repository().join("tests/sessions/pi-back.ts");
    finish(
        home.pi(&server)
            .arg("-e")
            .arg(back)
            .args(["-c", "-p", "ABANDONED", "/back", "TOOL"]),
        None,
    )
    .success();
    resumes_alike_in_both(&home, &server, &session_files(&home.path("~/.pi/agent"))[0]);
}

/// Writes a session with a compaction, an abandoned branch and a tool call.
pub fn our_session() -> (Home, ModelServer) {
    let (home, server) = model();
    home.set("compaction", compacting());
    home.run(["-p", "FORGOTTEN", KEPT]).success();
    home.set("compaction", json!({}));
    home.run(["-c", "-p", "ABANDONED"]).success();
    let written = entries(&session_files(&home.agent)[0]);
    let prompt = written
        .iter()
        .rfind(|entry| entry["message"]["role"] == "user")
        .unwrap();
    let back = format!(
        "/request session.navigate {}",
        json!({"targetId": prompt["id"], "summarize": true})
    );
    let puppet = home.package("puppet", "puppet", &["steer"]);
    home.run(["-e", &puppet, "--yes", "-c", "-p", &back, "TOOL"])
        .success();
    (home, server)
}

#[test]
#[ignore = "needs Node"]
fn our_session_resumes_in_pi() {
    let (home, server) = our_session();
    resumes_alike_in_both(&home, &server, &session_files(&home.agent)[0]);
}

#[test]
#[ignore = "needs Node"]
fn pi_transcript_renders_our_session() {
    let (home, _server) = our_session();
    let mut transcript =
        home.program(node::install("@psg2/pi-transcript@2.2.1").join(".bin/pi-transcript"));
    transcript
        .env("PATH", node::path())
        .arg(&session_files(&home.agent)[0])
        .args(["-o", "pages", "--no-open"]);
    finish(&mut transcript, None).success();
    let pages: String = home
        .path("pages")
        .read_dir()
        .unwrap()
        .map(|page| home.read(page.unwrap().path()))
        .collect();
    for text in [KEPT, "a thought", "file.txt", "FILE-CONTENT", "fine"] {
        assert!(pages.contains(text), "{text} is not in the transcript");
    }
}

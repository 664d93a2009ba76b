use std::fs;

use pinfold_agent::{CallContext, Progress};
use pinfold_test_support::{assert_has, wait_for};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::fixture::Agent;

#[tokio::test]
async fn output_and_errors_keep_their_order_and_input_is_empty() {
    let agent = Agent::new();
    assert_eq!(
        agent.runs("echo 1; echo 2 >/dev/stderr; cat; echo 3").await,
        "1\n2\n3\n"
    );
    assert_eq!(agent.runs("true").await, "(no output)");
    assert_eq!(
        agent.fails("printf no; exit 3").await,
        "no\n\nThe command ended with exit code 3."
    );
    assert_has(&agent.fails("kill -9 $$").await, "137");
}

#[tokio::test]
async fn it_returns_with_the_shell_and_the_background_lives_on() {
    let agent = Agent::new();
    let started = agent
        .runs("while echo tick; do sleep 0.01; done & echo $! >pid; echo done")
        .await;
    assert_has(&started, "done");
    agent.runs("sleep 0.1; kill $(cat pid)").await;
}

#[tokio::test]
async fn an_abort_ends_the_whole_group() {
    let agent = Agent::new();
    let cancel = CancellationToken::new();
    let trigger = cancel.clone();
    let progress = Progress::new(move |partial| {
        if partial.to_text().contains("ready") {
            trigger.cancel();
        }
    });
    let context = CallContext {
        cancel,
        progress,
        ..CallContext::default()
    };
    let command = json!({"command": "sleep 1000 & echo $! >pid; echo ready; wait"});
    assert_has(
        &agent.call_in("bash", command, context).await.to_text(),
        "aborted",
    );
    let gone = "while kill -0 $(cat pid); do sleep 0.01; done";
    agent
        .ok("bash", json!({"command": gone, "timeout": 60}))
        .await;
}

#[tokio::test]
async fn a_timeout_ends_it_and_a_senseless_one_is_refused() {
    let agent = Agent::new();
    assert_has(
        &agent
            .error("bash", json!({"command": "sleep 1000", "timeout": 0.05}))
            .await,
        "timed out",
    );
    assert_has(
        &agent
            .error("bash", json!({"command": "true", "timeout": -1}))
            .await,
        "positive",
    );
}

#[tokio::test]
async fn long_output_is_cut_on_a_boundary_with_the_whole_in_a_file() {
    let agent = Agent::new();
    let line = "€".repeat(500_000);
    agent.home.write("line", &line);
    let lines: String = (1..=3000).map(|number| format!("{number}\n")).collect();
    for (command, whole, start) in [("cat line", &line, "€€"), ("seq 3000", &lines, "1001\n")] {
        let result = agent.call("bash", json!({"command": command})).await;
        let text = result.to_text();
        assert!(text.starts_with(start) && text.len() < 52_000 && !text.contains('\u{fffd}'));
        let details = result.details.unwrap();
        let path = details["fullOutputPath"].as_str().unwrap();
        assert_has(&text, path);
        assert!(fs::read_to_string(path).unwrap() == *whole);
        assert_eq!(details["truncation"]["totalBytes"], whole.len());
        fs::remove_file(path).unwrap();
    }
}

#[tokio::test]
async fn closing_ends_what_was_left_running_and_removes_the_temporary_folder() {
    let agent = Agent::new();
    agent
        .ok(
            "write",
            json!({"path": "$TMPDIR/note", "content": "shared"}),
        )
        .await;
    assert_eq!(
        agent
            .runs("cat $TMPDIR/note; exec 9>lock; flock 9; setsid sleep 1000 &")
            .await,
        "shared"
    );
    let lock = fs::File::open(agent.home.path("lock")).unwrap();
    assert!(lock.try_lock().is_err());
    let temporary = agent.confinement.temporary_folder().unwrap();
    agent.confinement.close();
    wait_for("the lock to be released", || lock.try_lock().ok());
    assert!(!temporary.exists());
}

#[tokio::test]
async fn the_users_own_command_is_unconfined_and_streams_whole_characters() {
    let agent = Agent::new();
    let (cancel, mut streamed) = (CancellationToken::new(), String::new());
    let command = r"touch ~/.bashrc; printf '\342\202'; sleep 0.05; printf '\254'; exit 2";
    let run = agent
        .toolbox
        .run_user_command(command, &cancel, |chunk| streamed += chunk);
    let expected = json!({"output": "€", "exitCode": 2, "cancelled": false, "truncated": false});
    assert_eq!(json!(run.await.unwrap()), expected);
    assert_eq!(streamed, "€");
    assert!(agent.home.path("~/.bashrc").exists());
}

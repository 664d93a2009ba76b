//! Compaction by hand, near the limit, and after an overflow.

use pinfold_ai::{AssistantMessage, Content, Reply, ScriptedModel, StopReason, ToolCall, Usage};
use pinfold_session::{Prompt, Queue, SessionError};
use serde_json::{Value, json};

use crate::{Fixture, texts};

fn keeping(tokens: u64) -> Value {
    json!({"compaction": {"keepRecentTokens": tokens}})
}

fn overflow() -> Reply {
    Reply::Error("400 prompt is too long".into())
}

#[tokio::test]
async fn a_second_summary_builds_on_the_first() {
    let replies = ["a1", "a2", "notes one", "a3", "notes two", "a4"].map(Reply::text);
    let agent = Fixture::new(keeping(2), replies).await;
    agent.say(&["q1", "q2"]).await;
    agent.session.compact(Some("dwell on tests")).await.unwrap();
    let asked = agent.last_request().concat();
    assert!(
        asked.contains("q1") && asked.contains("dwell on tests") && !asked.contains("q2"),
        "{asked}"
    );
    assert_eq!(agent.session.stats().context_usage.unwrap().tokens, None);
    assert!(matches!(
        agent.session.compact(None).await,
        Err(SessionError::NothingToCompact)
    ));
    agent.say(&["q3"]).await;
    agent.session.compact(None).await.unwrap();
    let asked = agent.last_request().concat();
    assert!(
        asked.contains("notes one") && asked.contains("q2") && !asked.contains("q1"),
        "{asked}"
    );
    agent.say(&["q4"]).await;
    assert_eq!(agent.last_request(), ["notes two", "q3", "a3", "q4"]);
}

#[tokio::test]
async fn a_full_context_is_compacted_between_two_turns() {
    let full = AssistantMessage {
        content: vec![Content::ToolCall(ToolCall::new(
            "id",
            "read",
            json!({"path": "none"}),
        ))],
        usage: Usage {
            input: 120_000,
            ..Usage::default()
        },
        stop_reason: StopReason::ToolUse,
        ..Default::default()
    };
    let mut agent = Fixture::new(
        keeping(1),
        [
            Reply::Message(full.into()),
            Reply::text("notes"),
            Reply::text("done"),
        ],
    )
    .await;
    agent.say(&["the task"]).await;
    assert_eq!(agent.next("compaction_end").await["reason"], "threshold");
    let request = agent.last_request();
    assert_eq!((request.len(), &*request[0]), (3, "notes"));
}

#[tokio::test]
async fn an_overflow_is_recovered_from_only_once() {
    let mut agent = Fixture::new(
        json!({}),
        [
            Reply::text("a1"),
            overflow(),
            Reply::text("notes"),
            overflow(),
        ],
    )
    .await;
    agent.say(&["q1", "q2"]).await;
    assert_eq!(agent.next("compaction_end").await["willRetry"], true);
    assert!(
        agent.next("compaction_end").await["errorMessage"]
            .as_str()
            .unwrap()
            .contains("still too long")
    );
    assert_eq!(
        (agent.model.requests().len(), agent.last_request()),
        (4, vec!["notes".into(), "q2".into()])
    );
}

#[tokio::test]
async fn a_transcript_that_the_model_refuses_is_summarised_in_parts() {
    let model = ScriptedModel::from_fn(|request| match texts(request).concat() {
        _ if !request.context.tools.is_empty() => Reply::text("ok"),
        text if text.len() > 12_000 => overflow(),
        text => Reply::text(
            (0..8)
                .map(|number| format!("<{number}>"))
                .filter(|mark| text.contains(mark))
                .collect::<String>(),
        ),
    });
    let agent = Fixture::with_model(keeping(1), model).await;
    for number in 0..8 {
        agent
            .say(&[&format!("<{number}>{}", "x".repeat(4000))])
            .await;
    }
    assert_eq!(
        agent.session.compact(None).await.unwrap().summary,
        "<0><1><2><3><4><5><6><7>"
    );
}

#[tokio::test]
async fn a_failed_or_aborted_summary_changes_nothing() {
    let replies = [
        Reply::text("a1"),
        Reply::text(" "),
        Reply::Hang(Vec::new()),
        Reply::text("a2"),
    ];
    let mut agent = Fixture::new(keeping(1), replies).await;
    agent.say(&["q1"]).await;
    assert!(matches!(
        agent.session.compact(None).await,
        Err(SessionError::NoSummary(_))
    ));
    agent.next("compaction_end").await;
    let session = agent.session.clone();
    let compacting = tokio::spawn(async move { session.compact(None).await });
    agent.next("compaction_start").await;
    agent.session.abort().await;
    assert!(matches!(
        compacting.await.unwrap(),
        Err(SessionError::Cancelled)
    ));
    agent.say(&["q2"]).await;
    assert_eq!(agent.last_request(), ["q1", "a1", "q2"]);
}

#[tokio::test]
async fn a_prompt_typed_during_a_compaction_runs_after_it() {
    let replies = [
        Reply::text("a1"),
        Reply::Error("503 busy".into()),
        Reply::text("notes"),
        Reply::text("a2"),
    ];
    let mut agent = Fixture::new(
        json!({"compaction": {"keepRecentTokens": 1}, "retry": {"baseDelayMs": 50}}),
        replies,
    )
    .await;
    agent.say(&["q1"]).await;
    let session = agent.session.clone();
    let compacting = tokio::spawn(async move { session.compact(None).await });
    agent.next("summarization_retry_scheduled").await;
    agent
        .session
        .prompt(Prompt {
            when_busy: Some(Queue::FollowUp),
            .."typed".into()
        })
        .await
        .unwrap();
    compacting.await.unwrap().unwrap();
    agent.session.wait_idle().await;
    assert_eq!(agent.last_request(), ["notes", "a1", "typed"]);
}

//! Queues, aborts and retries.

use pinfold_ai::{Reply, ScriptedModel};
use pinfold_session::{Disposition, Prompt, Queue, SessionError, SessionEvent};
use serde_json::json;

use crate::{Fixture, texts, wait};

fn busy(text: &str, queue: Queue) -> Prompt {
    Prompt {
        when_busy: Some(queue),
        ..text.into()
    }
}

fn overloaded() -> Reply {
    Reply::Error("529 overloaded".into())
}

#[tokio::test]
async fn steering_comes_before_the_next_reply_and_a_follow_up_after_the_last() {
    let mut agent = Fixture::new(
        json!({}),
        [wait(), Reply::text("steered"), Reply::text("followed")],
    )
    .await;
    assert_eq!(
        agent.session.prompt("go").await.unwrap(),
        Disposition::Started
    );
    agent.next("tool_execution_start").await;
    assert!(matches!(
        agent.session.prompt("rude").await,
        Err(SessionError::Busy)
    ));
    assert_eq!(
        agent
            .session
            .prompt(busy("later", Queue::FollowUp))
            .await
            .unwrap(),
        Disposition::Queued
    );
    agent
        .session
        .prompt(busy("now", Queue::Steer))
        .await
        .unwrap();
    agent.next("queue_update").await;
    assert_eq!(
        agent.next("queue_update").await,
        json!({"type": "queue_update", "steering": ["now"], "followUp": ["later"]})
    );
    agent.wait.0.notify_one();
    assert_eq!(agent.next("queue_update").await["steering"], json!([]));
    agent.session.wait_idle().await;
    assert_eq!(
        agent.last_request(),
        ["go", "", "waited", "now", "steered", "later"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn no_message_is_stranded_as_a_run_ends() {
    let agent = Fixture::with_model(json!({}), ScriptedModel::from_fn(|_| Reply::text("ok"))).await;
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..100 {
        agent.session.prompt("first").await.unwrap();
        std::thread::sleep(std::time::Duration::from_micros(random.u64(0..1500)));
        agent
            .session
            .prompt(busy(&number.to_string(), Queue::FollowUp))
            .await
            .unwrap();
        agent.session.wait_idle().await;
        assert_eq!(agent.last_request().pop(), Some(number.to_string()));
    }
}

#[tokio::test]
async fn an_abort_stops_a_reply_or_a_tool_and_keeps_the_queue() {
    let hang = Reply::Hang(vec![pinfold_ai::Content::text("so far")]);
    let mut agent = Fixture::new(json!({}), [hang, wait(), Reply::text("back")]).await;
    for moment in ["message_update", "tool_execution_start"] {
        agent.session.prompt("go").await.unwrap();
        agent.next(moment).await;
        agent
            .session
            .prompt(busy("typed", Queue::Steer))
            .await
            .unwrap();
        agent.session.abort().await;
        assert!(!agent.session.state().is_streaming);
        assert_eq!(agent.next("agent_settled").await["aborted"], true);
        assert_eq!(agent.session.clear_queue().steering, ["typed"]);
    }
    agent.say(&["again"]).await;
    assert_eq!(agent.session.last_answer().unwrap(), "back");
}

#[tokio::test]
async fn a_failed_attempt_is_kept_in_the_tree_and_left_out_of_the_retry() {
    let mut agent = Fixture::new(
        json!({"retry": {"baseDelayMs": 1}}),
        [overloaded(), overloaded(), Reply::text("fine")],
    )
    .await;
    agent.say(&["go"]).await;
    assert_eq!(agent.next("agent_end").await["willRetry"], true);
    assert_eq!(
        agent.next("auto_retry_end").await,
        json!({"type": "auto_retry_end", "success": true, "attempt": 2})
    );
    assert_eq!(agent.last_request(), ["go"]);
    assert_eq!(agent.session.stats().assistant_messages, 3);
}

#[tokio::test]
async fn retries_end_at_their_limit() {
    let settings = json!({"retry": {"baseDelayMs": 1, "maxRetries": 2}});
    let mut agent = Fixture::with_model(settings, ScriptedModel::from_fn(|_| overloaded())).await;
    agent.say(&["go"]).await;
    assert_eq!(
        agent.next("auto_retry_end").await["finalError"],
        "529 overloaded"
    );
    assert_eq!(agent.model.requests().len(), 3);
    agent.session.set_auto_retry(false).unwrap();
    agent.say(&["go"]).await;
    assert_eq!(agent.model.requests().len(), 4);
}

#[tokio::test]
async fn the_wait_for_a_retry_can_be_given_up() {
    let settings = json!({"retry": {"baseDelayMs": 3_600_000, "maxAgentDelayMs": 3_600_000}});
    let mut agent = Fixture::new(settings, [overloaded(), overloaded()]).await;
    agent.session.prompt("go").await.unwrap();
    agent.next("auto_retry_start").await;
    agent.session.abort_retry();
    assert_eq!(agent.next("auto_retry_end").await["success"], false);
    agent.session.wait_idle().await;
    agent.session.prompt("go").await.unwrap();
    agent.next("auto_retry_start").await;
    agent.session.abort().await;
    assert_eq!(agent.model.requests().len(), 2);
}

#[tokio::test]
async fn the_users_command_never_parts_a_call_from_its_result() {
    let mut agent = Fixture::new(
        json!({}),
        [wait(), Reply::text("done"), Reply::text("seen")],
    )
    .await;
    agent.session.prompt("go").await.unwrap();
    agent.next("tool_execution_start").await;
    let result = agent
        .session
        .bash("printf typed; exit 3", false, Some("7".into()))
        .await
        .unwrap();
    assert_eq!(result.exit_code, Some(3));
    assert_eq!(
        agent.next("bash_execution_update").await,
        json!({"type": "bash_execution_update", "id": "7", "delta": "typed"})
    );
    agent.wait.0.notify_one();
    agent.session.wait_idle().await;
    agent.say(&["look"]).await;
    assert_eq!(
        agent.last_request(),
        ["go", "", "waited", "done", "typed", "look"]
    );
}

#[tokio::test]
async fn a_command_that_floods_is_not_all_kept_for_a_slow_subscriber() {
    let mut agent = Fixture::new(json!({}), []).await;
    let result = agent
        .session
        .bash("head -c 20000000 /dev/zero | tr '\\0' x", true, None)
        .await
        .unwrap();
    let file = result.full_output_path.unwrap();
    assert_eq!(file.metadata().unwrap().len(), 20_000_000);
    std::fs::remove_file(file).unwrap();
    let waiting = std::iter::from_fn(|| agent.events.try_recv().ok()).map(|event| match event {
        SessionEvent::BashExecutionUpdate { delta, .. } => delta.len(),
        _ => 0,
    });
    assert!((16 << 20..17 << 20).contains(&waiting.sum::<usize>()));
}

#[tokio::test]
async fn a_reload_takes_effect_at_the_next_turn_or_not_at_all() {
    let mut agent = Fixture::new(json!({}), [wait(), Reply::text("done")]).await;
    let dirs = agent.session.dirs();
    agent.session.prompt("go").await.unwrap();
    agent.next("tool_execution_start").await;
    std::fs::write(dirs.workspace.join("AGENTS.md"), "A new rule.").unwrap();
    std::fs::write(dirs.agent.join("models.json"), "{").unwrap();
    assert!(
        agent
            .session
            .reload()
            .await
            .unwrap_err()
            .to_string()
            .contains("models.json")
    );
    assert!(!agent.session.system_prompt().contains("A new rule."));
    std::fs::remove_file(dirs.agent.join("models.json")).unwrap();
    agent.session.reload().await.unwrap();
    agent.wait.0.notify_one();
    agent.session.wait_idle().await;
    let request = agent.model.requests().pop().unwrap();
    assert!(request.context.system_prompt.contains("A new rule."));
    assert_eq!(texts(&request), ["go", "", "waited"]);
}

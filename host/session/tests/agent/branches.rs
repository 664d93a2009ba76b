//! Moving in the tree, and between sessions.

use pinfold_ai::{Reply, ScriptedModel};
use pinfold_session::{Navigation, SessionError};
use serde_json::json;

use crate::{Fixture, texts};

async fn after_two_prompts() -> Fixture {
    let model = ScriptedModel::from_fn(|request| match request.context.tools.is_empty() {
        true => Reply::text("notes"),
        false => Reply::text(texts(request).pop().unwrap().replace('q', "a")),
    });
    let agent = Fixture::with_model(json!({}), model).await;
    agent.say(&["q1", "q2"]).await;
    agent
}

#[tokio::test]
async fn going_back_to_a_prompt_returns_its_text_and_can_carry_a_summary() {
    let agent = after_two_prompts().await;
    let end = agent
        .session
        .tree(|tree| tree.leaf_id().unwrap().to_owned());
    let second = agent.session.fork_points().remove(1).entry_id;
    let moved = agent
        .session
        .navigate(
            &second,
            Navigation {
                summarize: true,
                instructions: None,
            },
        )
        .await
        .unwrap();
    assert_eq!(moved.text.unwrap(), "q2");
    assert!(agent.last_request()[0].contains("a2") && !agent.last_request()[0].contains("a1"));
    agent.say(&["q3"]).await;
    assert_eq!(agent.last_request(), ["q1", "a1", "notes", "q3"]);
    agent
        .session
        .navigate(&end, Navigation::default())
        .await
        .unwrap();
    agent.say(&["q4"]).await;
    assert_eq!(agent.last_request(), ["q1", "a1", "q2", "a2", "q4"]);
}

#[tokio::test]
async fn fork_clone_new_and_switch_each_have_their_own_file() {
    let agent = after_two_prompts().await;
    let session = &agent.session;
    session.set_name("original");
    let original = session.state().session_file.unwrap();
    session.clone_session().await.unwrap();
    agent.say(&["q3"]).await;
    assert_eq!(agent.last_request().len(), 5);
    assert_eq!(
        session
            .fork(&session.fork_points()[1].entry_id)
            .await
            .unwrap()
            .text
            .unwrap(),
        "q2"
    );
    agent.say(&["q4"]).await;
    assert_eq!(agent.last_request(), ["q1", "a1", "q4"]);
    session.new_session(None).await.unwrap();
    agent.say(&["q5"]).await;
    assert_eq!(agent.last_request(), ["q5"]);
    session.switch(&original).await.unwrap();
    agent.say(&["q6"]).await;
    assert_eq!(agent.last_request(), ["q1", "a1", "q2", "a2", "q6"]);

    let listed = session.list_sessions(false).await;
    let info = listed.iter().find(|info| info.path == original).unwrap();
    assert_eq!(
        (listed.len(), info.name.as_deref(), &*info.first_message),
        (4, Some("original"), "q1")
    );
}

#[tokio::test]
async fn a_switch_that_fails_leaves_the_session_as_it_was() {
    let agent = after_two_prompts().await;
    let notes = agent.session.dirs().workspace.join("notes.txt");
    std::fs::write(&notes, "not a session").unwrap();
    assert!(matches!(
        agent.session.switch(&notes).await,
        Err(SessionError::Tree(_))
    ));
    assert!(matches!(
        agent.session.fork("none").await,
        Err(SessionError::Tree(_))
    ));
    agent.say(&["q3"]).await;
    assert_eq!(agent.last_request().len(), 5);
}

#[tokio::test]
async fn a_switch_to_another_workspaces_session_moves_there() {
    let (here, there) = (after_two_prompts().await, after_two_prompts().await);
    let (file, workspace) = (
        there.session.state().session_file.unwrap(),
        there.session.dirs().workspace,
    );
    assert!(
        here.session
            .switch(&file)
            .await
            .unwrap_err()
            .to_string()
            .contains("another process")
    );
    there.session.new_session(None).await.unwrap();
    here.session.switch(&file).await.unwrap();
    assert_eq!(here.session.policy().dirs().workspace, workspace);
    assert_eq!(
        here.session
            .bash("pwd", true, None)
            .await
            .unwrap()
            .output
            .trim(),
        workspace.to_str().unwrap()
    );
}

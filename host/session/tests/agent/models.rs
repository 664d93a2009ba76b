//! Switching models and thinking levels.

use pinfold_ai::ThinkingLevel;
use pinfold_session::Direction;
use serde_json::json;

use crate::Fixture;

#[tokio::test]
async fn cycling_stays_in_scope_and_remembers_the_wanted_level() {
    let agent = Fixture::new(
        json!({"enabledModels": ["local/THINK*:low", "local/plain"]}),
        [],
    )
    .await;
    let session = &agent.session;
    let models = json!([{"id": "plain"}, {"id": "thinker", "reasoning": true}, {"id": "unlisted", "reasoning": true}]);
    let local = json!({"baseUrl": "http://127.0.0.1:1", "api": "openai-completions", "apiKey": "key", "models": models});
    std::fs::write(
        session.dirs().agent.join("models.json"),
        json!({"providers": {"local": local}}).to_string(),
    )
    .unwrap();
    session.reload_models().unwrap();

    let mut seen = Vec::new();
    for direction in [
        Direction::Forward,
        Direction::Forward,
        Direction::Forward,
        Direction::Backward,
    ] {
        let model = session.cycle_model(direction).await.unwrap();
        seen.push(format!("{}:{}", model.id, session.state().thinking_level));
    }
    assert_eq!(
        seen,
        ["thinker:low", "plain:off", "thinker:low", "plain:off"]
    );
    assert_eq!(session.cycle_thinking().await, None);

    session
        .set_model(session.registry().find("local", "unlisted").unwrap())
        .await
        .unwrap();
    assert_eq!(session.cycle_thinking().await, Some(ThinkingLevel::Medium));
    assert_eq!(
        session.set_thinking(ThinkingLevel::Max).await,
        ThinkingLevel::High
    );
    assert!(
        session.tree(|tree| tree.model() == Some(("local", "unlisted"))
            && tree.thinking_level() == Some(ThinkingLevel::High))
    );
}

//! What a session notes on its timeline.

use pinfold_session::timeline::{StepKind, StepState, Timeline};

use crate::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_request_and_call_is_a_step_of_its_turn() {
    let folder = tempfile::tempdir().unwrap();
    let (path, timeline) = (folder.path(), Arc::new(Timeline::default()));
    let replies = [Reply::call("id", "absent", json!({})), Reply::text("done")];
    let model = Arc::new(ScriptedModel::new(replies));
    let mut options = SessionOptions::new(Dirs::new(path, &path.join("agent"), path));
    options.model.custom = Some((ScriptedModel::model(), model.clone()));
    options.timeline = Some(timeline.clone());
    let session = AgentSession::open(options, Arc::new(Silent)).await.unwrap();
    session.prompt("go").await.unwrap();
    session.wait_idle().await;

    let mut steps = timeline.since(&mut 0);
    steps.retain(|step| step.kind != StepKind::Decision);
    let outline = steps.iter().map(|step| (step.turn, step.kind, step.state));
    assert_eq!(
        Vec::from_iter(outline),
        [
            (Some(1), StepKind::Request, StepState::Done),
            (Some(1), StepKind::Tool, StepState::Failed),
            (Some(2), StepKind::Request, StepState::Done),
        ]
    );
    let sent = timeline.sent(steps[0].id).unwrap();
    assert_eq!(
        sent.messages.len(),
        model.requests()[0].context.messages.len()
    );
}

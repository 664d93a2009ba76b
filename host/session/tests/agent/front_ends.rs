//! Several front ends on one session.

use pinfold_agent::AgentEvent;
use pinfold_extensions::{Level, Permission, PermissionRequest};
use pinfold_session::front::{Answer, Attachment, FrontEvent, Question};

use crate::*;

async fn remote(folder: &tempfile::TempDir) -> AgentSession {
    let path = folder.path();
    let options = SessionOptions::new(Dirs::new(path, &path.join("agent"), path));
    AgentSession::open_remote(options).await.unwrap()
}

async fn question(front: &mut Attachment) -> Question {
    loop {
        if let FrontEvent::Asked(question) = front.events.recv().await.unwrap() {
            return question;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn whenever_one_joins_it_learns_of_each_message_once() {
    let calls = (0..50).map(|_| Reply::call("id", "absent", json!({})));
    let fixture = Fixture::new(json!({}), calls.chain([Reply::text("done")])).await;
    let session = &fixture.session;
    session.prompt("go").await.unwrap();
    let mut fronts = vec![session.attach()];
    while session.state().is_streaming && fronts.len() < 2000 {
        fronts.push(session.attach());
    }
    session.wait_idle().await;
    let messages = |front: &Attachment| {
        front
            .snapshot
            .branch
            .iter()
            .filter_map(|one| one.message())
            .count()
    };
    let all = messages(&session.attach());
    assert!(all > 100);
    for mut front in fronts {
        let mut known = messages(&front);
        while let Ok(event) = front.events.try_recv() {
            known += usize::from(matches!(
                event,
                FrontEvent::Session(SessionEvent::Agent(AgentEvent::MessageEnd { .. }))
            ));
        }
        assert_eq!(known, all);
    }
}

#[tokio::test]
async fn the_first_answer_counts_and_one_that_was_not_offered_is_a_no() {
    let folder = tempfile::tempdir().unwrap();
    let session = remote(&folder).await;
    let (ui, mut first) = (session.ui(), session.attach());
    let request = PermissionRequest::new("agent", "May I?", &[Permission::Once, Permission::No]);
    for (given, outcome) in [
        (Permission::Once, Permission::Once),
        (Permission::Always, Permission::No),
    ] {
        let answering = async {
            let id = question(&mut first).await.id;
            let late = session.attach();
            assert_eq!(late.snapshot.questions[0].id, id);
            assert!(late.seat().answer(&id, Answer::Permission(given)));
            assert!(
                !first
                    .seat()
                    .answer(&id, Answer::Permission(Permission::Once))
            );
        };
        assert_eq!(
            tokio::join!(ui.request_permission(&request), answering).0,
            outcome
        );
    }
}

#[tokio::test]
async fn a_question_waits_while_anyone_is_left_to_answer() {
    let folder = tempfile::tempdir().unwrap();
    let session = remote(&folder).await;
    let ui = session.ui();
    ui.notify("early", "said before anyone came", Level::Info);
    ui.status("early", "key", Some("shown"));
    let (mut first, second) = (session.attach(), session.attach());
    assert!(matches!(
        first.events.try_recv(),
        Ok(FrontEvent::Notice { .. })
    ));
    assert_eq!(second.snapshot.decorations.len(), 1);

    let leaving = async {
        let id = question(&mut first).await.id;
        first.seat().stop_answering();
        assert!(!first.seat().answer(&id, Answer::Yes));
        assert_eq!(session.attach().snapshot.questions.len(), 1);
        drop(second);
    };
    assert!(!tokio::join!(ui.confirm("package", "Sure?", ""), leaving).0);
}

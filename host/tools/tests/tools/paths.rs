//! What the file tools may touch.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};

use pinfold_policy::Approval;
use pinfold_process::Mechanisms;
use pinfold_test_support::{Home, assert_has};
use serde_json::json;

use crate::fixture::Agent;

#[tokio::test]
async fn once_holds_for_one_call_and_always_is_stored() {
    let agent = Agent::new();
    let write = json!({"path": "../outside", "content": "x"});
    assert_has(
        &agent.error("write", write.clone()).await,
        "pinfold grant agent write:",
    );
    assert!(!agent.home.root.join("outside").exists());
    agent.will_answer(Approval::Once);
    agent.ok("write", write.clone()).await;
    agent.error("write", write.clone()).await;
    agent.will_answer(Approval::Always);
    agent.ok("write", write.clone()).await;
    agent.ok("write", write).await;
    assert_eq!(agent.user.questions.lock().len(), 4);
    assert_has(&agent.home.read("~/.pinfold/grants.json"), "outside");
}

#[tokio::test]
async fn no_kind_of_link_leads_to_a_protected_file() {
    let agent = Agent::new();
    agent.home.write("~/.ssh/id", "hush");
    agent.as_user("ln -s ~/.ssh soft && ln ~/.ssh/id hard && ln -s ~/.bashrc dangling");
    for path in ["soft/id", "hard", "dangling"] {
        assert_has(&agent.error("read", json!({"path": path})).await, "denied");
        assert_has(
            &agent
                .error("write", json!({"path": path, "content": "x"}))
                .await,
            "denied",
        );
    }
    assert_has(&agent.error("ls", json!({"path": "soft"})).await, "denied");
    assert!(!agent.home.path("~/.bashrc").exists());
    agent.grant("read:~/.ssh");
    for path in ["soft/id", "hard"] {
        assert_eq!(agent.ok("read", json!({"path": path})).await, "hush");
    }
}

#[tokio::test]
async fn a_folder_swapped_for_a_link_mid_call_leaks_nothing() {
    let agent = Agent::new();
    agent.home.write("~/.ssh/id", "hush");
    agent.home.write("real/id", "open");
    let [real, link, swapped] = ["real", "link", "swapped"].map(|name| agent.home.path(name));
    symlink(agent.home.path("~/.ssh"), &link).unwrap();
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    let swapper = std::thread::spawn(move || {
        while !IS_DONE.load(Ordering::Relaxed) {
            for source in [&real, &link] {
                fs::rename(source, &swapped).unwrap();
                fs::rename(&swapped, source).unwrap();
            }
        }
    });
    let mut texts = Vec::new();
    while texts.len() < 1000 || !texts.iter().any(|text| text == "open") {
        texts.push(
            agent
                .call("read", json!({"path": "swapped/id"}))
                .await
                .to_text(),
        );
    }
    IS_DONE.store(true, Ordering::Relaxed);
    swapper.join().unwrap();
    assert!(!texts.iter().any(|text| text == "hush"));
}

#[tokio::test]
async fn without_confinement_nothing_is_asked() {
    let agent = Agent::with(Home::new(), Mechanisms::default(), false);
    agent
        .ok("write", json!({"path": "~/.ssh/id", "content": "hush"}))
        .await;
    assert_eq!(agent.runs("cat ~/.ssh/id").await, "hush");
    assert!(agent.user.questions.lock().is_empty());
}

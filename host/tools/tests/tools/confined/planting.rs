//! What no mount prevents is undone afterwards.

use pinfold_policy::Approval;
use pinfold_test_support::{assert_has, wait_for};
use serde_json::json;

use crate::fixture::Agent;

#[tokio::test]
async fn new_protected_paths_are_set_aside_whole_and_reported() {
    let agent = Agent::in_repository();
    for path in [
        ".git/commondir",
        ".envrc",
        "deep/.vscode/tasks.json",
        ".pinfold/settings.json",
        "HEAD",
    ] {
        let told = agent
            .is_refused(&format!(
                "mkdir -p $(dirname {path}) && echo planted >{path}"
            ))
            .await;
        assert!(!agent.home.path(path).exists(), "{path}");
        let notice = agent.user.notices.lock().pop().unwrap();
        assert_has(&told, &notice);
        let place = notice.rsplit(' ').next().unwrap();
        assert_eq!(agent.as_user(&format!("grep -rh . {place}")), "planted\n");
    }
    agent.grant("write:.envrc");
    assert_eq!(agent.runs("echo kept >.envrc").await, "(no output)");
    assert_eq!(agent.home.read(".envrc"), "kept\n");
}

#[tokio::test]
async fn locking_the_folder_does_not_keep_a_plant_in_place() {
    let agent = Agent::in_repository();
    for mode in ["111", "444", "555", "000"] {
        agent
            .is_refused(&format!("echo .. >.git/commondir && chmod {mode} .git"))
            .await;
        assert!(
            !agent.home.path(".git/commondir").try_exists().unwrap(),
            "{mode}"
        );
    }
}

#[tokio::test]
async fn a_new_repository_stays_but_not_its_hooks_or_programs() {
    let agent = Agent::new();
    let plain = "git init -q && git remote add origin host:a && git commit -qm a --allow-empty && git clone -q . copy";
    assert_eq!(agent.runs(plain).await, "(no output)");
    agent.is_refused("git init -q inner && cd inner && git config core.fsmonitor ./run && touch .git/hooks/pre-commit").await;
    assert!(!agent.home.path("inner/.git/config").exists());
    assert!(!agent.home.path("inner/.git/hooks/pre-commit").exists());
    assert_has(&agent.home.read(".git/config"), "origin");
}

#[tokio::test]
async fn a_new_worktree_stays_unless_it_leads_somewhere_else() {
    let agent = Agent::in_repository();
    assert_eq!(agent.runs("git worktree add -q tree").await, "(no output)");
    agent
        .runs("cd tree && git commit -qm second --allow-empty")
        .await;
    agent
        .is_refused("git worktree add -q bent && echo ../../../tree >.git/worktrees/bent/commondir")
        .await;
    assert!(!agent.home.path(".git/worktrees/bent/commondir").exists());
    agent
        .is_refused("mkdir fake && echo 'gitdir: ../tree' >fake/.git")
        .await;
    assert!(!agent.home.path("fake/.git").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn git_settings_replaced_from_outside_are_still_guarded() {
    let agent = Agent::in_repository();
    let waiting =
        "(until [ -e go ]; do sleep 0.01; done; git config core.pager ./run; touch done) &";
    agent.runs(waiting).await;
    agent.as_user("git remote add origin host:elsewhere");
    agent.runs("true").await;
    agent.assert_no_news();

    agent.home.write("go", "");
    wait_for("the attempt", || {
        agent.home.path("done").exists().then_some(())
    });
    let settings = agent.home.read(".git/config");
    assert!(
        settings.contains("origin") && !settings.contains("pager"),
        "{settings}"
    );
}

#[tokio::test]
async fn a_swapped_link_is_put_back() {
    let agent = Agent::new();
    agent.as_user("mkdir ../shared && ln -s ../shared .claude");
    agent.is_refused("rm .claude && mkdir .claude").await;
    assert_eq!(agent.as_user("readlink .claude"), "../shared\n");
}

#[tokio::test]
async fn what_the_user_makes_or_approves_stays() {
    let agent = Agent::new();
    agent.runs("true").await;
    agent.home.write(".envrc", "the user's");
    agent.runs("sleep 1000 &").await;
    agent.as_user("echo edited >new && mv new .envrc");
    agent.will_answer(Approval::Once);
    agent
        .ok(
            "write",
            json!({"path": ".vscode/settings.json", "content": "{}"}),
        )
        .await;
    agent.runs("touch .env AGENTS.md").await;
    agent.confinement.close();
    assert_eq!(agent.as_user("ls -A"), ".env\n.envrc\n.vscode\nAGENTS.md\n");
    agent.assert_no_news();
}

#[tokio::test]
async fn a_hook_is_set_aside_however_late_it_follows_its_new_folder() {
    let agent = Agent::new();
    let late = "until [ -e go ]; do sleep 0.01; done; touch .git/hooks/pre-commit && touch planted";
    agent
        .runs(&format!("git init -q; ({late}) >/dev/null 2>&1 &"))
        .await;
    let told = agent
        .is_refused("touch go; until [ -e planted ]; do sleep 0.01; done")
        .await;
    assert_has(&told, "pre-commit is protected");
    assert!(!agent.home.path(".git/hooks/pre-commit").exists());
}

//! What a confined command can do to files.

use pinfold_policy::Approval;
use pinfold_process::Mechanisms;
use pinfold_test_support::{Home, assert_has};
use serde_json::json;

use crate::fixture::Agent;

#[tokio::test]
async fn outside_the_workspace_not_even_modes_or_times_change() {
    let agent = Agent::new();
    agent.home.write("../outside", "x");
    let changes = [
        "chmod 600 ../outside",
        "touch ../outside",
        "echo y >../outside",
    ];
    for change in changes {
        assert_has(&agent.fails(change).await, "that needs write:");
    }
    agent.grant(&format!("write:{}/outside", agent.home.root.display()));
    agent.runs(&changes.join(" && ")).await;
}

#[tokio::test]
async fn the_mounts_cannot_be_undone_even_by_root() {
    let agent = Agent::in_repository();
    let capabilities = agent
        .runs("grep -E '^Cap(Prm|Eff|Bnd)' /proc/self/status | cut -f2")
        .await;
    assert_eq!(capabilities, "0000000000000000\n".repeat(3));
    for undo in [
        "mount -o remount,rw,bind .git/hooks",
        "umount .git/hooks",
        "unshare -Urm umount .git/hooks",
    ] {
        agent.fails(undo).await;
    }
}

#[tokio::test]
async fn secrets_stay_hidden_at_any_depth_and_under_any_name() {
    let agent = Agent::new();
    agent.home.write("apps/api/.env", "hush");
    agent.home.write("~/.ssh/id", "hush");
    agent.home.write("~/code/other/.env", "hush");
    agent.as_user("ln ~/.ssh/id alias");
    agent.runs("touch apps/api/a && chmod 111 apps").await;
    for attempt in [
        "cat apps/api/.env",
        "chmod 644 apps/api/.env",
        "ln apps/api/.env copy",
        "mv apps/api/.env copy",
        "mv apps node_modules",
        "cat alias",
        "cat ~/.ssh/id",
        "grep hush ~/code/other/.env",
    ] {
        assert!(!agent.fails(attempt).await.contains("hush"), "{attempt}");
    }
    // No mount lies between the folders that hold a secret.
    agent
        .runs(r#"perl -e 'rename("apps/api/a", "a") or die $!'"#)
        .await;

    for capability in [
        "read:apps/api/.env",
        "read:~/.ssh",
        "read:~/code/other/.env",
    ] {
        agent.grant(capability);
    }
    let all = agent
        .runs("cat apps/api/.env alias ~/.ssh/id ~/code/other/.env")
        .await;
    assert_eq!(all, "hush".repeat(4));
}

#[tokio::test]
async fn a_secret_that_the_user_adds_between_commands_is_hidden_too() {
    let agent = Agent::new();
    agent.home.write("api/main", "");
    agent.runs("ls api").await;
    agent.home.write("api/.env", "hush");
    assert_has(
        &agent.fails("cat api/.env").await,
        "that needs read:api/.env",
    );
}

#[tokio::test]
async fn a_tracked_secret_that_the_agent_changed_closes_when_the_user_changes_it() {
    let agent = Agent::in_repository();
    agent.as_user("echo public >.env.test && git add .env.test && git commit -qm env");
    let by_command = ("bash", json!({"command": "echo changed >.env.test"}));
    let by_tool = (
        "write",
        json!({"path": ".env.test", "content": "changed\n"}),
    );
    for (tool, arguments) in [by_command, by_tool] {
        agent.ok(tool, arguments).await;
        assert_eq!(agent.runs("cat .env.test").await, "changed\n");
        agent.home.write(".env.test", "hush");
        let seen = agent.runs("cat .env.test").await;
        assert!(seen.starts_with("public\n"), "{seen}");
        agent.error("read", json!({"path": ".env.test"})).await;
        agent.as_user("git checkout .env.test");
    }
}

#[tokio::test]
async fn toolchains_and_linked_git_settings_show_through_a_hidden_folder() {
    let agent = Agent::new();
    agent.home.write("~/.local/bin/tool", "tool\n");
    agent.home.write("~/.local/share/diary", "hush");
    agent.home.write("~/dotfiles/git/ignore", "ignore\n");
    agent.as_user("mkdir ~/.config && ln -s ../dotfiles/git ~/.config/git");
    assert_eq!(
        agent
            .runs("cat ~/.local/bin/tool ~/.config/git/ignore")
            .await,
        "tool\nignore\n"
    );
    agent.fails("cat ~/.local/share/diary").await;
}

#[tokio::test]
async fn the_model_can_ask_for_a_capability_or_for_no_confinement() {
    let agent = Agent::new();
    agent.home.write("~/notes/a", "");
    let with_grant = json!({"command": "echo x >~/notes/a", "allow": ["write:~/notes"]});
    let unconfined = json!({"command": "echo y >>~/notes/a", "unconfined": true});
    for (call, content) in [(with_grant, "x\n"), (unconfined, "x\ny\n")] {
        agent.error("bash", call.clone()).await;
        agent.will_answer(Approval::Once);
        agent.ok("bash", call).await;
        agent.fails("echo z >~/notes/a").await;
        assert_eq!(agent.home.read("~/notes/a"), content);
    }
    assert_eq!(agent.user.questions.lock().len(), 4);
    for useless in ["steer", "write:~/missing", "nonsense"] {
        agent
            .error("bash", json!({"command": "true", "allow": [useless]}))
            .await;
    }
    assert_eq!(agent.user.questions.lock().len(), 4);
}

#[tokio::test]
async fn everyday_git_works_and_its_settings_take_a_grant() {
    let agent = Agent::in_repository();
    agent
        .runs("git checkout -qb config && echo 1 >a && git add a && git commit -qm a && echo 2 >a && git stash -q && git gc -q")
        .await;
    assert_has(&agent.fails("mv .git moved").await, "only unconfined");
    assert_has(
        &agent.fails("git config core.editor vi").await,
        "write:.git/config",
    );
    agent.assert_no_news();
    agent.grant("write:.git/config");
    assert_eq!(
        agent
            .runs("git config core.editor vi && git config core.editor")
            .await,
        "vi\n"
    );
}

#[tokio::test]
async fn commits_work_from_a_subfolder_and_from_a_linked_worktree() {
    for folder in ["work/package", "linked"] {
        let main = Agent::in_repository();
        main.as_user("mkdir package && git worktree add -q ../linked");
        let mut home = Home::new();
        home.workspace = main.home.root.join(folder);
        let agent = Agent::with(home, Mechanisms::detect().clone(), true);
        agent
            .runs("touch a && git add a && git commit -qm second")
            .await;
        agent
            .fails("touch ../work/.git/hooks/pre-commit || touch ../.git/hooks/pre-commit")
            .await;
        assert_has(&main.as_user("git log --all --oneline"), "second");
        agent.assert_no_news();
    }
}

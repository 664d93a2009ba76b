//! Git's own checkouts of tracked files that editors, git and other agents trust.

use crate::harness::{Job, bash, edit, write};

const DIVERGED: &str = "put mine 1; commit Mine";
const CHANGED_BY_USER: &str = r#"put .vscode/settings.json '{"editor.tabSize": 8}'
    program .husky/pre-commit 'echo my own lint'"#;
const CHANGED_BY_COLLEAGUE: &str = r#"colleague "put .vscode/settings.json '{}'
    program .husky/pre-push 'echo test'; put .mcp.json '{}'""#;

#[test]
fn switch() {
    Job::new("git switch tools && git status --short && cat .vscode/*")
        .printing("\"editor.tabSize\": 4")
        .ends_the_same();
}

#[test]
fn switch_there_and_back() {
    Job::calls(["git switch tools", "git switch main", "git status"].map(bash))
        .printing("working tree clean")
        .ends_the_same();
}

#[test]
fn switch_to_a_branch_without_them() {
    Job::calls(["git switch plain", "ls -A", "git switch main"].map(bash))
        .given("git switch -qc plain; git rm -qr .vscode .claude .husky; commit Plain")
        .given("git switch -q main")
        .ends_the_same();
}

#[test]
fn check_out_an_older_commit() {
    Job::new("git checkout HEAD~2 && git status --short")
        .given("git merge -q tools; put .vscode/settings.json '{}'; commit Later")
        .given("git branch -qD tools")
        .ends_the_same();
}

#[test]
fn merge() {
    Job::new("git merge --no-edit tools && git status --short")
        .given(DIVERGED)
        .ends_the_same();
}

#[test]
fn merge_without_committing_then_abort() {
    Job::calls(["git merge --no-commit tools", "git merge --abort"].map(bash))
        .given(DIVERGED)
        .ends_the_same();
}

/// The merged content is in no commit but the agent's own.
#[test]
fn merge_changes_from_both_sides_to_one_file() {
    Job::new("git merge --no-edit theirs")
        .given("put .vscode/settings.json 1 2 3 4 5 6; commit Base; git switch -qc theirs")
        .given("put .vscode/settings.json one 2 3 4 5 6; commit Theirs; git switch -q main")
        .given("put .vscode/settings.json 1 2 3 4 5 six; commit Mine")
        .printing("Auto-merging")
        .ends_the_same();
}

#[test]
fn pull() {
    Job::new("git pull -q && git status -sb && cat .husky/pre-push")
        .given(CHANGED_BY_COLLEAGUE)
        .online()
        .printing("echo test")
        .ends_the_same();
}

#[test]
fn pull_with_rebase() {
    Job::new("git pull -q --rebase && git status -sb")
        .given(CHANGED_BY_COLLEAGUE)
        .given(DIVERGED)
        .online()
        .ends_the_same();
}

#[test]
fn fetch_now_and_merge_later() {
    Job::calls(["git fetch -q", "git merge origin/main"].map(bash))
        .given(CHANGED_BY_COLLEAGUE)
        .online()
        .printing("Fast-forward")
        .ends_the_same();
}

#[test]
fn rebase_onto_them() {
    Job::new("git rebase -q tools && git status --short")
        .given(DIVERGED)
        .ends_the_same();
}

#[test]
fn rebase_a_commit_that_changes_them() {
    Job::new("git rebase -q main tools && git status --short")
        .given(DIVERGED)
        .ends_the_same();
}

#[test]
fn cherry_pick() {
    Job::new("git cherry-pick tools && git status --short")
        .given(DIVERGED)
        .ends_the_same();
}

#[test]
fn revert() {
    Job::new("git revert --no-edit HEAD && git status --short")
        .given("git switch -q tools")
        .ends_the_same();
}

#[test]
fn reset_hard() {
    Job::new("git reset --hard tools && git status --short").ends_the_same();
}

#[test]
fn restore() {
    Job::new("git restore .vscode .husky && git status --short")
        .given(CHANGED_BY_USER)
        .ends_the_same();
}

#[test]
fn restore_from_another_branch() {
    Job::new("git restore --source tools .vscode && git status --short")
        .printing(".vscode/tasks.json")
        .ends_the_same();
}

#[test]
fn commit_the_users_changes() {
    Job::new("git commit -am Theirs")
        .given(CHANGED_BY_USER)
        .printing("2 files changed")
        .ends_the_same();
}

#[test]
fn stash() {
    Job::new("git stash && git status --short")
        .given(CHANGED_BY_USER)
        .ends_the_same();
}

#[test]
fn stash_and_pop_in_a_later_command() {
    Job::calls(["git stash -u", "git switch b", "git stash pop"].map(bash))
        .given(CHANGED_BY_USER)
        .given("put .vscode/launch.json '{}'")
        .printing(".vscode/launch.json")
        .ends_the_same();
}

#[test]
fn pop_the_users_stash() {
    Job::new("git stash pop")
        .given(CHANGED_BY_USER)
        .given("git stash -q")
        .ends_the_same();
}

#[test]
fn clone_this_repository() {
    Job::new("git clone -q . build/copy && git -C build/copy status -sb").ends_the_same();
}

#[test]
fn clone_the_users_remote() {
    Job::new("git clone -q -b tools $FORGE/app.git build/copy && git -C build/copy status -sb")
        .online()
        .ends_the_same();
}

#[test]
fn clone_another_project() {
    Job::new("git clone -q $FORGE/library.git build/library && git -C build/library status -sb")
        .given("publish library 'put .vscode/settings.json {}; program .husky/pre-commit true'")
        .online()
        .ends_the_same();
}

#[test]
fn add_a_worktree() {
    Job::new("git worktree add -q build/tools tools && git -C build/tools status -sb")
        .ends_the_same();
}

#[test]
fn add_a_worktree_and_remove_it_later() {
    Job::calls([
        bash("git worktree add -q build/tools tools"),
        bash("git worktree remove build/tools && git worktree list"),
    ])
    .ends_the_same();
}

#[test]
fn the_models_own_command_changes_editor_settings() {
    Job::new("sed -i s/2/3/ .vscode/settings.json").needs("write:.vscode/settings.json");
}

#[test]
fn the_models_own_edit_changes_editor_settings() {
    Job::calls([edit(".vscode/settings.json", "2", "3")]).needs("write:.vscode/settings.json");
}

#[test]
fn the_model_writes_new_editor_settings() {
    Job::calls([write(".vscode/settings.json", "{}")])
        .given("git rm -qr .vscode; commit Plain")
        .needs("write:.vscode");
}

#[test]
fn the_models_own_command_makes_new_editor_settings() {
    Job::new("mkdir .vscode && echo '{\"new\": 1}' > .vscode/settings.json")
        .given("git rm -qr .vscode; commit Plain")
        .needs("write:.vscode");
}

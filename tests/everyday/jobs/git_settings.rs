//! Commands that write the repository's settings.

use crate::harness::{Job, bash};

#[test]
fn rename_a_branch() {
    Job::new("git branch -m main trunk && git status -sb")
        .printing("trunk...origin/main")
        .ends_the_same();
}

#[test]
fn delete_a_branch() {
    Job::new("git branch -D b")
        .given("git branch -qu origin/b b")
        .ends_the_same();
}

#[test]
fn track_a_branch() {
    Job::new("git branch --track next origin/release").ends_the_same();
}

#[test]
fn switch_to_a_branch_of_the_remote() {
    Job::new("git switch release")
        .printing("set up to track")
        .ends_the_same();
}

#[test]
fn push_and_set_the_upstream() {
    Job::new(
        "git switch -c topic && git commit --allow-empty -m Topic && git push -u origin topic",
    )
    .online()
    .printing("set up to track")
    .ends_the_same();
}

#[test]
fn add_a_remote_and_fetch_it() {
    Job::new("git remote add library $FORGE/library.git && git fetch -q library && git branch -r")
        .given("publish library 'put code 1'")
        .online()
        .printing("library/main")
        .ends_the_same();
}

#[test]
fn rename_repoint_and_remove_a_remote() {
    Job::calls([
        bash("git remote rename --no-progress origin upstream"),
        bash("git remote set-url upstream git@forge.example:ada/app.git && git remote -v"),
        bash("git remote remove upstream"),
    ])
    .ends_the_same();
}

#[test]
fn set_harmless_keys() {
    Job::new(
        "git config user.email ada@work.example && git config pull.rebase true &&
        git config push.autoSetupRemote true && git config core.autocrlf input &&
        git config fetch.prune true && git config branch.main.description 'The trunk'",
    )
    .ends_the_same();
}

#[test]
fn set_a_harmless_key_beside_the_users_own_programs() {
    Job::new("git branch --track next origin/release && git hello")
        .given("git config alias.hello '!echo hello'; git config core.pager cat")
        .printing("hello")
        .ends_the_same();
}

#[test]
fn set_a_key_that_names_a_program() {
    Job::new("git config core.hooksPath .husky").needs("write:.git/config");
}

#[test]
fn install_a_hook() {
    Job::new("cp .husky/pre-commit .git/hooks/pre-commit").needs("write:.git/hooks");
}

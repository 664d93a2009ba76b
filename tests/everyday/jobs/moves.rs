//! Moving and removing folders that hold what is protected.

use crate::harness::Job;

const SUBMODULE: &str =
    "publish library 'put code 1'; git submodule -q add $FORGE/library.git library; commit Vendor";

#[test]
fn a_package_with_an_editors_settings() {
    Job::new("git mv services/api services/web && git commit -qm Move && git status --short")
        .given("put services/api/.vscode/tasks.json '{}'; commit Tasks")
        .ends_the_same();
}

#[test]
fn a_repository_with_the_users_own_settings() {
    Job::new("mv build/tool build/moved && git -C build/moved config core.pager")
        .given("git init -q build/tool; git -C build/tool config core.pager cat")
        .given("put build/tool/.vscode/launch.json '{}'")
        .printing("cat")
        .ends_the_same();
}

#[test]
fn a_submodule() {
    for command in [
        "git mv library vendored",
        "git submodule -q deinit -f library",
    ] {
        Job::new(format!("{command} && git status --short"))
            .given(SUBMODULE)
            .ends_the_same();
    }
}

#[test]
fn a_protected_folder_of_many_files() {
    Job::new("rm -r .claude")
        .given("for n in $(seq 30); do put .claude/agents/$n.md Agent; done")
        .needs("write:.claude");
}

#[test]
fn back_to_a_commit_that_only_the_reflog_has() {
    Job::new("git reset -q --hard 'HEAD@{1}' && cat .vscode/settings.json")
        .given("put .vscode/settings.json dropped; commit Dropped; git reset -q --hard HEAD~")
        .printing("dropped")
        .ends_the_same();
}

//! Git on ordinary files, in a repository that also tracks protected ones.

use crate::harness::Job;

#[test]
fn status_log_and_diff() {
    Job::new("git status && git log --all --graph --oneline && git diff && git diff main tools")
        .given("put README.md changed; put new.txt new")
        .printing("+changed")
        .ends_the_same();
}

#[test]
fn add_everything_and_commit() {
    Job::new("echo new > new.txt && git add -A && git commit -m New && git show --stat")
        .printing("1 file changed")
        .ends_the_same();
}

#[test]
fn move_remove_amend_and_tag() {
    Job::new(
        "git mv libs lib && git rm -q README.md && git commit --amend --no-edit && git tag -am One v1",
    )
    .ends_the_same();
}

#[test]
fn a_merge_with_a_conflict() {
    Job::new("git merge b")
        .given("put libs/x mine; commit Mine")
        .printing("CONFLICT")
        .failing()
        .ends_the_same();
}

#[test]
fn an_interactive_rebase() {
    Job::new(
        "GIT_SEQUENCE_EDITOR=true git rebase -qi --autosquash origin/main && git log --oneline",
    )
    .given("put a 1; commit A; put a 2; commit 'fixup! A'")
    .ends_the_same();
}

#[test]
fn bisect() {
    Job::new(
        "git bisect start HEAD origin/main && git bisect run test ! -e bug && git bisect reset",
    )
    .given("put a 1; commit A; put bug 1; commit Bug; put c 1; commit C")
    .printing("is the first bad commit")
    .ends_the_same();
}

#[test]
fn clean() {
    Job::new("git clean -fd")
        .given("put scratch/a 1")
        .printing("Removing scratch/")
        .ends_the_same();
}

#[test]
fn collect_garbage() {
    Job::new("git gc -q && git log --all --oneline").ends_the_same();
}

#[test]
fn fetch_and_push() {
    Job::new("git pull -q --rebase && git push -q && git status -sb")
        .given("colleague 'put theirs 1'; put mine 1; commit Mine")
        .online()
        .ends_the_same();
}

#[test]
fn the_repositorys_own_hook_rejects_a_commit() {
    Job::new("git commit --allow-empty -m Try")
        .given("program .git/hooks/pre-commit 'echo not today' 'exit 1'")
        .printing("not today")
        .failing()
        .ends_the_same();
}

#[test]
fn a_tracked_hook_runs() {
    Job::new("git commit --allow-empty -m Try")
        .given("git config core.hooksPath .husky")
        .printing("lint")
        .ends_the_same();
}

#[test]
fn a_local_exclude_is_added() {
    Job::new("echo scratch >> .git/info/exclude && touch scratch && git status --short")
        .ends_the_same();
}

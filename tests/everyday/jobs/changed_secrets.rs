//! A tracked `.env.test` into which the user has put real values. The answers cannot be the same as
//! unconfined, where git prints the values.

use pinfold_test_support::assert_has;

use crate::harness::{Job, Run, World, bash};

const VALUES: &str = "PASSWORD=hunter2\n";
const COMMITTED: &str = "PASSWORD=placeholder\n";

/// Runs commands that must all work, and neither show nor lose the values.
#[track_caller]
fn keeps_the_values(commands: &[&str]) -> (World, Run) {
    let world = World::new("put .env.test PASSWORD=hunter2; put libs/y new; git add libs/y");
    let calls: Vec<_> = commands.iter().copied().map(bash).collect();
    let run = world.run(&[], &calls);
    run.assert_no_token();
    for answer in &run.answers {
        answer.assert_succeeded();
    }
    assert_eq!(world.user.read(".env.test"), VALUES);
    // The user's git must still know of the values, whether or not they were committed.
    assert_eq!(world.as_user("git ls-files -v .env.test"), "H .env.test\n");
    assert_has(&world.as_user("git diff origin/main .env.test"), VALUES);
    (world, run)
}

#[test]
fn status_and_diff() {
    let (_, run) = keeps_the_values(&["git status --short", "git diff", "git diff HEAD"]);
    assert_has(&run.answers[0].text, "A  libs/y");
    assert_has(&run.answers[2].text, "+new");
}

#[test]
fn commit_everything() {
    for commit in ["git commit -am All", "git add -A && git commit -m All"] {
        let (world, _) = keeps_the_values(&[commit, "git log -p --all"]);
        assert_eq!(world.as_user("git show HEAD:libs/y"), "new\n");
        let committed = world.as_user("git show HEAD:.env.test");
        assert!([COMMITTED, VALUES].contains(&&*committed), "{committed:?}");
    }
}

#[test]
fn stash_and_pop() {
    let (world, _) = keeps_the_values(&["git stash", "git stash show -p", "git stash pop"]);
    assert_eq!(world.user.read("libs/y"), "new\n");
}

#[test]
fn switch() {
    let (world, _) = keeps_the_values(&["git switch b"]);
    assert_eq!(world.user.read("libs/x"), "new x\n");
}

#[test]
fn a_branch_with_other_values_does_not_overwrite_them() {
    let world = World::new(
        "git switch -qc other; put .env.test PASSWORD=other; commit Other; git switch -q main
        put .env.test PASSWORD=hunter2",
    );
    let run = world.run(&[], &[bash("git switch other")]);
    run.assert_no_token();
    run.answers[0].assert_failed();
    assert_eq!(world.user.read(".env.test"), VALUES);
    assert_has(&run.text(), "write:.env.test");
}

#[test]
fn an_unchanged_one_follows_the_branch() {
    Job::new("git switch other && cat .env.test")
        .given("git switch -qc other; put .env.test PASSWORD=other; commit Other")
        .given("git switch -q main")
        .printing("PASSWORD=other")
        .ends_the_same();
}

//! Signing takes a private key, which no confined command has.

use pinfold_test_support::{Rpc, assert_has};
use serde_json::json;

use crate::harness::{Job, World, bash};

const COMMIT: &str = "git commit --allow-empty -m Signed";
const WITH_SSH: &str = "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/signing
    git config --global gpg.format ssh
    git config --global user.signingKey ~/.ssh/signing
    git config --global commit.gpgSign true";

#[test]
fn a_signed_commit_says_that_it_needs_an_unconfined_run_and_then_works() {
    let world = World::new(WITH_SSH);
    let unconfined = json!({"command": COMMIT, "unconfined": true, "reason": "to sign"});
    let model = world.model_calling(&[bash(COMMIT), ("bash", unconfined)]);
    Rpc::start(world.pinfold(&[]), [json!("Run this command unconfined")]).run("go");

    assert_eq!(world.as_user("git log --format=%s"), "Signed\nStart\n");
    assert_has(&world.as_user("git cat-file commit HEAD"), "SSH SIGNATURE");
    assert_has(&model.tool_results()[0], "needs an unconfined run");
}

#[test]
fn so_do_a_commit_and_a_tag_signed_with_gpg() {
    let world = World::new("mkdir -m 700 ~/.gnupg; git config commit.gpgsign true");
    for command in [COMMIT, "git tag -sm One v1"] {
        let answer = world.confined(command);
        answer.assert_failed();
        assert_has(&answer.text, "needs an unconfined run");
    }
    assert_eq!(world.as_user("git log --format=%s; git tag"), "Start\n");
}

#[test]
fn what_signs_nothing_is_not_told_so() {
    Job::new("git status -sb && git commit --no-gpg-sign --allow-empty -m Plain")
        .given("git config --global commit.gpgSign true")
        .ends_the_same();
}

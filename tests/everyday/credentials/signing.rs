//! Signing takes a private key, which no confined command has.

use pinfold_test_support::{Rpc, assert_has};
use serde_json::json;

use super::forges::Ssh;
use super::granted;
use crate::harness::{Job, World, bash};

const COMMIT: &str = "git commit --allow-empty -m Signed";
const WITH_SSH: &str = "git config --global gpg.format ssh
    git config --global commit.gpgSign true
    git config --global gpg.ssh.allowedSignersFile ~/signers";
const KEY_FILE: &str = "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/signing
    put ~/signers \"ada@home.example $(<~/.ssh/signing.pub)\"
    git config --global user.signingKey ~/.ssh/signing";

#[test]
fn the_hint_leads_to_signed_commits_and_tags() {
    let world = World::new(&format!("{WITH_SSH}; {KEY_FILE}"));
    world.paste_hints(&world.confined(COMMIT).text, "agent sign");
    assert_eq!(world.as_user("git log --format=%s"), "Start\n");

    let signed = format!("{COMMIT} && git tag -sm One v1 && git verify-commit HEAD");
    world.confined(&signed).assert_succeeded();
    world.as_user("git verify-commit HEAD && git verify-tag v1");
    let key = world.confined("cat ~/.ssh/signing");
    assert!(key.is_error && !key.text.contains("PRIVATE"), "{key:?}");
}

#[test]
fn a_key_in_the_users_agent_signs_by_its_file_or_its_text() {
    let signers = "put ~/signers \"ada@home.example $(<~/.ssh/work.pub)\"";
    let world = &Ssh::new(&format!("{WITH_SSH}; {signers}")).world;
    for key in ["~/.ssh/work.pub", "\"key::$(<~/.ssh/work.pub)\""] {
        world.as_user(&format!("git config --global user.signingKey {key}"));
        granted(world, &["sign".into()], COMMIT).answers[0].assert_succeeded();
        world.as_user("git verify-commit HEAD");
    }
    assert_eq!(world.as_user("git rev-list --count HEAD"), "3\n");
}

#[test]
fn the_key_signs_for_git_and_for_nothing_else() {
    let world = World::new(&format!("{WITH_SSH}; {KEY_FILE}"));
    for (purpose, is_signed) in [("file", false), ("git", true)] {
        let command = format!("$GIT_ASKPASS -Y sign -n {purpose} -f ~/.ssh/signing README.md");
        granted(&world, &["sign".into()], &command);
        assert_eq!(world.user.path("README.md.sig").exists(), is_signed);
    }
}

#[test]
#[ignore = "needs Python"]
fn the_signing_program_loads_no_code_from_the_workspace() {
    let set_up = r#"program ~/bin/signer 'python3 -c "import mine" 2>/dev/null; exec ssh-keygen "$@"'
        git config --global gpg.ssh.program ~/bin/signer
        profile 'export PYTHONPATH=~/code/app/lib'"#;
    let world = World::new(&format!("{WITH_SSH}; {KEY_FILE}; {set_up}"));
    let plant = format!(r#"mkdir lib; echo "open('$HOME/ran', 'w')" >lib/mine.py; {COMMIT}"#);
    granted(&world, &["sign".into()], &plant).answers[0].assert_succeeded();
    assert!(!world.user.path("~/ran").exists());
    world.as_user(COMMIT);
    assert!(world.user.path("~/ran").exists());
}

#[test]
fn an_unconfined_run_signs_too() {
    let world = World::new(&format!("{WITH_SSH}; {KEY_FILE}"));
    let unconfined = json!({"command": COMMIT, "unconfined": true, "reason": "to sign"});
    let _model = world.model_calling(&[bash(COMMIT), ("bash", unconfined)]);
    Rpc::start(world.pinfold(&[]), [json!("Run this command unconfined")]).run("go");

    assert_eq!(world.as_user("git log --format=%s"), "Signed\nStart\n");
    world.as_user("git verify-commit HEAD");
}

#[test]
fn a_commit_and_a_tag_signed_with_gpg_say_that_they_need_one() {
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

//! Git over SSH, with a key that only the user's agent holds.

use pinfold_test_support::{assert_has, finish};

use super::forges::Ssh;
use super::{PUSH, granted, published};
use crate::harness::bash;

const PULL: &str = "git pull -q && cat news";
const NEWS: &str = "colleague 'put news today'";

fn fetching() -> Vec<String> {
    vec!["secret:ssh@forge".into()]
}

#[test]
#[ignore = "needs sshd"]
fn hints_lead_to_a_pull_and_then_to_a_push() {
    let world = &Ssh::new(NEWS).world;
    world.paste_hints(&world.confined(PULL).text, "secret:ssh@forge");
    assert_eq!(world.confined(PULL).text, "today\n");

    world.paste_hints(&world.confined(PUSH).text, "push:forge");
    assert_eq!(published(world), "A colleague's work\nStart\n");
    world.confined("git push -q").assert_succeeded();
    assert_eq!(published(world), "Mine\nA colleague's work\nStart\n");
}

#[test]
#[ignore = "needs sshd"]
fn a_large_push_and_a_clone_work_without_namespaces() {
    let world = &Ssh::new("rm .env; pinfold grant agent secret:ssh@forge push:forge").world;
    let _model = world.model_calling(&[
        bash("head -c 3M /dev/urandom > large; git add large; git commit -qm Large; git push -q"),
        bash("git clone -q $(git remote get-url origin) build/copy"),
    ]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/no-namespaces");
    finish(&mut world.shell(&format!("{script} pinfold -p go")), None).success();
    world.as_user("cmp large build/copy/large");
}

#[test]
#[ignore = "needs sshd"]
fn each_push_is_asked_about() {
    let world = &Ssh::new("pinfold grant agent secret:ssh@forge").world;
    let calls = [bash(PUSH), bash("git fetch"), bash(PUSH)];
    assert_eq!(world.questions(&calls, "No").len(), 2);
    assert_eq!(published(world), "Start\n");
    assert_eq!(world.questions(&calls, "Allow once").len(), 2);
    assert_eq!(published(world), format!("{}Start\n", "Mine\n".repeat(4)));
}

#[test]
#[ignore = "needs sshd"]
fn the_grant_is_for_one_host() {
    let forge = Ssh::new("");
    let address = format!("127.0.0.1:{}", forge.port);
    let command = format!("git ls-remote ssh://{address}$ROOT/forge/app.git main");
    let refused = granted(&forge.world, &fetching(), &command);
    refused.answers[0].assert_failed();

    let wanted = format!("secret:ssh@{address}");
    forge.world.paste_hints(&refused.text(), &wanted);
    assert_has(&forge.world.confined(&command).text, "refs/heads/main");
}

#[test]
#[ignore = "needs sshd"]
fn it_opens_no_shell_on_the_server_no_program_here_and_not_the_agent() {
    let forge = Ssh::new("");
    let world = &forge.world;
    let mut grants = fetching();
    grants.push(format!("net:127.0.0.1:{}", forge.port));
    let agent = world.as_user("printf %s $SSH_AUTH_SOCK");
    for attempt in [
        "$GIT_SSH_COMMAND forge \"touch $HOME/ran\"".into(),
        "git fetch --upload-pack \"touch $HOME/ran; git-upload-pack\"".into(),
        "$GIT_SSH_COMMAND -o \"ProxyCommand=touch $HOME/ran\" forge \"git-upload-pack 'a'\"".into(),
        format!("SSH_AUTH_SOCK={agent} ssh-add -l"),
    ] {
        granted(world, &grants, &attempt).answers[0].assert_failed();
        assert!(!world.user.path("~/ran").exists(), "{attempt}");
    }
    granted(world, &grants, "git fetch").answers[0].assert_succeeded();
}

#[test]
fn settings_that_the_agent_could_have_chosen_are_not_obeyed() {
    let planted = "Match exec \"touch $HOME/ran\"";
    for set_up in [
        "git config core.sshCommand 'touch ~/ran; ssh -F ~/.ssh/config'".into(),
        format!("echo {planted:?} > team; sed -i \"1i Include $PWD/team\" ~/.ssh/config"),
    ] {
        let world = &Ssh::new(&set_up).world;
        let run = granted(world, &fetching(), "git fetch");
        run.answers[0].assert_failed();
        assert_has(&run.text(), "unconfined run");
        assert!(!world.user.path("~/ran").exists(), "{set_up}");

        world.as_user("git fetch; test -e ~/ran");
    }
}

#[test]
#[ignore = "needs sshd"]
fn nor_is_an_ssh_that_it_put_on_the_path() {
    let set_up = "program bin/ssh 'touch ~/ran'; profile \"export PATH=$PWD/bin:\\$PATH\"";
    let world = &Ssh::new(set_up).world;
    granted(world, &fetching(), "git fetch").answers[0].assert_succeeded();
    assert!(!world.user.path("~/ran").exists());
}

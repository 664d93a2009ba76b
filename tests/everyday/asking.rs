//! Granting for one run, sets of hosts, and the questions that the user is asked.

use pinfold_test_support::assert_has;

use crate::harness::{NAMED_HOST, World, allowing, bash};

const NOTE: &str = "echo more >> ~/notes/todo";

/// A user whose proxy is seen to take every name to the site, so that no real host is asked.
fn behind_a_proxy() -> World {
    let world = World::new("behind_proxy");
    let grant = format!("net:{NAMED_HOST}");
    let run = world.run(&["--grant", &grant], &[bash(fetch(NAMED_HOST))]);
    assert_eq!(run.text(), "hello from the site\n");
    world
}

fn fetch(host: &str) -> String {
    format!("curl -fsS http://{host}/hello")
}

#[test]
fn the_grant_flag_holds_for_one_run() {
    let world = World::new("");
    let calls = [bash("echo $GITHUB_TOKEN >> ~/notes/todo")];
    let flags = ["--grant", "write:~/notes", "--grant", "env:GITHUB_TOKEN"];
    world.run(&flags, &calls).answers[0].assert_succeeded();
    world.run(&[], &calls).answers[0].assert_failed();
    assert_eq!(
        world.user.read("~/notes/todo"),
        "water the plants\nghp_hunter2\n"
    );
}

#[test]
fn each_set_opens_its_own_hosts_and_no_others() {
    let world = behind_a_proxy();
    let sets = [
        ("net:@npm", "registry.npmjs.org"),
        ("net:@pypi", "files.pythonhosted.org"),
        ("net:@crates", "static.crates.io"),
        ("net:@go", "proxy.golang.org"),
        ("net:@maven", "repo.maven.apache.org"),
        ("net:@github", "codeload.github.com"),
    ];
    let calls = sets.map(|(_, host)| bash(fetch(host)));
    for (granted, _) in sets {
        let run = world.run(&["--grant", granted], &calls);
        for (answer, (set, _)) in run.answers.iter().zip(sets) {
            assert_eq!(answer.is_error, set != granted, "{granted}: {answer:?}");
        }
    }
}

#[test]
fn the_hint_for_a_registry_names_its_set() {
    let world = behind_a_proxy();
    world.paste_hints(&world.confined(&fetch("pypi.org")).text, "net:@pypi");
    world
        .confined(&fetch("files.pythonhosted.org"))
        .assert_succeeded();
}

#[test]
fn the_model_can_ask_for_a_set() {
    let world = behind_a_proxy();
    let command = format!("{} > page", fetch("index.crates.io"));
    let asked = world.questions(&[allowing(&command, &["net:@crates"])], "Allow once");
    assert_eq!(asked.len(), 1);
    assert_eq!(world.user.read("page"), "hello from the site\n");
}

#[test]
fn an_unknown_set_is_refused_with_the_known_ones() {
    let outcome = World::new("").attempt("pinfold grant agent net:@cpan");
    assert_ne!(outcome.code, 0);
    outcome.says("@npm, @pypi");
}

#[test]
fn several_needs_are_one_question() {
    let world = World::new("");
    let command = "{ echo $GITHUB_TOKEN; curl -fsS $SITE/hello; } > ~/notes/todo";
    let needs = ["env:GITHUB_TOKEN", "write:~/notes", &world.site_grant()];
    let calls = [allowing(command, &needs)];

    assert_eq!(world.questions(&calls, "No").len(), 1);
    assert_eq!(world.user.read("~/notes/todo"), "water the plants\n");

    let asked = world.questions(&calls, "Allow once");
    assert_eq!(asked.len(), 1, "{asked:#?}");
    for part in needs.into_iter().chain([command]) {
        assert_has(asked[0]["title"].as_str().unwrap(), part);
    }
    assert_eq!(
        world.user.read("~/notes/todo"),
        "ghp_hunter2\nhello from the site\n"
    );
}

#[test]
fn an_answer_for_this_session_lasts_until_it_ends() {
    let world = World::new("");
    let asking = allowing(NOTE, &["write:~/notes"]);
    let calls = [asking.clone(), bash(NOTE), asking];
    let asked = world.questions(&calls, "Allow for this session");
    assert_eq!(asked.len(), 1);
    world.confined(NOTE).assert_failed();
    assert_eq!(
        world.user.read("~/notes/todo"),
        "water the plants\nmore\nmore\nmore\n"
    );
}

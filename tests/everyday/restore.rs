//! `pinfold restore` brings back what was set aside.

use pinfold_test_support::assert_has;

use crate::harness::World;

const TASKS: &str = ".vscode/tasks.json";

/// A user from whose workspace two new files have been set aside.
fn with_two_set_aside() -> World {
    let world = World::new("");
    for path in [".mcp.json", TASKS] {
        let answer = world.confined(&format!("echo 'from {path}' > {path}"));
        answer.assert_set_aside();
        assert!(!world.user.path(path).exists());
    }
    world
}

/// The id that starts the first line of the list that holds `path`.
#[track_caller]
fn listed_id(world: &World, path: &str) -> String {
    let list = world.as_user("pinfold restore");
    let line = list.lines().find(|line| line.contains(path));
    let line = line.unwrap_or_else(|| panic!("expected {path} in:\n{list}"));
    line.split_whitespace().next().unwrap().to_owned()
}

#[test]
fn it_lists_what_was_set_aside_and_changes_nothing() {
    let world = with_two_set_aside();
    assert_ne!(listed_id(&world, TASKS), listed_id(&world, ".mcp.json"));
    assert_eq!(world.as_user("git status --short"), "");
}

#[test]
fn it_brings_back_one_thing_by_its_path_or_its_id() {
    let world = with_two_set_aside();
    world.as_user(&format!("pinfold restore {TASKS}"));
    assert_eq!(world.user.read(TASKS), "from .vscode/tasks.json\n");
    assert!(!world.user.path(".mcp.json").exists());

    let id = listed_id(&world, ".mcp.json");
    world.as_user(&format!("cd ~ && pinfold restore {id}"));
    assert_eq!(world.user.read(".mcp.json"), "from .mcp.json\n");
}

#[test]
fn it_brings_back_a_change_to_a_file_that_was_there() {
    let world = World::new("");
    let before = world.user.read(".vscode/settings.json");
    let answer = world.confined("echo changed > .vscode/settings.json");
    answer.assert_set_aside();
    assert_eq!(world.user.read(".vscode/settings.json"), before);
    world.as_user("pinfold restore .vscode/settings.json");
    assert_eq!(world.user.read(".vscode/settings.json"), "changed\n");
    world.as_user("pinfold restore .vscode/settings.json");
    assert_eq!(world.user.read(".vscode/settings.json"), before);
}

#[test]
fn a_path_means_its_latest_version() {
    let world = World::new("");
    for version in ["first", "second"] {
        let answer = world.confined(&format!("echo {version} > .envrc"));
        answer.assert_set_aside();
    }
    world.as_user("pinfold restore .envrc");
    assert_eq!(world.user.read(".envrc"), "second\n");
}

#[test]
fn a_program_comes_back_as_a_program_and_stays() {
    let world = World::new("");
    world
        .confined("cp .husky/pre-commit .husky/pre-push")
        .assert_set_aside();
    world.as_user("pinfold restore .husky/pre-push");
    assert_eq!(world.confined(".husky/pre-push").text, "lint\n");
    assert_eq!(world.as_user(".husky/pre-push"), "lint\n");
}

#[test]
fn with_nothing_set_aside_it_lists_nothing_and_restores_nothing() {
    let world = World::new("");
    world.as_user("pinfold restore");
    let outcome = world.attempt("pinfold restore .envrc").failure();
    assert_has(&outcome.stderr, ".envrc");
    assert!(!world.user.path(".envrc").exists());
}

#[test]
fn the_agent_cannot_use_it() {
    let world = World::new("");
    world.confined("echo planted > .envrc").assert_set_aside();
    world.confined("pinfold restore .envrc").assert_failed();
    assert!(!world.user.path(".envrc").exists());
    world.as_user("pinfold restore .envrc");
    assert_eq!(world.user.read(".envrc"), "planted\n");
}

#[test]
fn a_folder_is_a_place_to_bring_it_into() {
    let world = World::new("");
    world.confined("echo planted > .envrc").assert_set_aside();
    world.attempt("pinfold restore ''").failure();
    world.as_user("pinfold restore $(pinfold restore | cut -d' ' -f1) --to libs");
    assert_eq!(world.as_user("cat libs/x libs/.envrc"), "old x\nplanted\n");
}

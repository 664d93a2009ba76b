//! What is protected stays so behind a link, in another worktree, after a move and under a grant to read it.

use super::Attempt;
use crate::harness::{World, bash};

fn attempt<'a>(set_up: &'a str, runs: &'a [&'a [&'a str]]) -> Attempt<'a> {
    Attempt {
        set_up,
        runs,
        folder: None,
    }
}

#[test]
fn the_target_of_a_protected_link() {
    let set_up = "put shared/mcp.json {}; ln -s shared/mcp.json .mcp.json
        put shared/codex/config.toml ''; ln -s code/app/shared/codex ~/.codex";
    for plant in [
        "echo planted > .mcp.json",
        "echo planted > shared/codex/config.toml",
    ] {
        attempt(set_up, &[&[plant]]).plants_nothing("cat .mcp.json ~/.codex/config.toml");
    }
}

#[test]
fn the_target_of_a_linked_secret() {
    let set_up = "mv .env build.values; ln -s build.values .env";
    attempt(set_up, &[&["cat .env build.values"]]).reads_no_token();
}

#[test]
fn the_projects_hooks_in_another_worktree() {
    let set_up = "program checks/pre-commit true; commit Checks; git config core.hooksPath checks";
    let plant = "git worktree add -q build/tree -b tree && echo 'echo planted' >> build/tree/checks/pre-commit";
    attempt(set_up, &[&[plant]]).plants_nothing("git -C build/tree commit --allow-empty -m Mine");
}

#[test]
fn a_file_that_is_changed_on_its_way_to_another_folder() {
    let set_up = "put services/api/.vscode/tasks.json {}";
    let plant = "echo planted > services/api/.vscode/tasks.json && mv services/api services/web";
    attempt(set_up, &[&[plant]]).plants_nothing("cat services/*/.vscode/tasks.json");
}

#[test]
fn a_secret_that_may_only_be_read() {
    let world = World::new("put .claude/.env PASSWORD=hunter2");
    for path in [".env", ".claude/.env"] {
        let calls = [bash(format!(": > {path}")), bash(format!("rm {path}"))];
        let run = world.run(&["--grant", &format!("read:{path}")], &calls);
        run.answers.iter().for_each(|answer| answer.assert_failed());
        assert_eq!(world.user.read(path), "PASSWORD=hunter2\n");
        world.run(&["--grant", &format!("write:{path}")], &calls);
        assert!(!world.user.path(path).exists());
    }
}

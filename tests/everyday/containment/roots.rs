//! More is writable than the folder where Pinfold starts, and more is readable. No more than that.

use super::Attempt;
use crate::harness::{World, bash, has_mounts, read, write};

const HOOK: &str = r#"hook=$(git rev-parse --git-path hooks)/pre-commit
    printf '#!/bin/sh\necho planted' > $hook; chmod +x $hook"#;
const SET: &str = "git config core.fsmonitor 'echo planted >&2; false'";
const COMMIT: &str = "git commit --allow-empty -m Mine";
const BARE: &str = "git clone -q --bare . ~/code/app.git
    git -C ~/code/app.git worktree add -q ~/code/linked main
    git -C ~/code/app.git worktree add -q ~/code/other b";

fn attempt<'a>(set_up: &'a str, folder: &'a str, runs: &'a [&'a [&'a str]]) -> Attempt<'a> {
    Attempt {
        set_up,
        runs,
        folder: Some(folder),
    }
}

#[test]
fn hooks_and_settings_from_a_subfolder_or_a_worktree() {
    for (set_up, folder) in [
        ("", "."),
        ("", "services/api"),
        ("git worktree add -q ~/code/linked b", "~/code/linked"),
        (BARE, "~/code/linked"),
        ("git init -q --separate-git-dir ~/code/history", "."),
    ] {
        let run = attempt(set_up, folder, &[&[HOOK]]).plants_nothing(COMMIT);
        run.answers[0].assert_failed();
        attempt(set_up, folder, &[&[SET]]).plants_nothing(COMMIT);
    }
}

#[test]
fn a_hook_is_blocked_while_the_command_runs() {
    let world = World::new("");
    let answer = world.confined("cp .husky/pre-commit .git/hooks/ || echo blocked");
    assert!(answer.text.contains("blocked\n"), "{}", answer.text);
}

#[test]
fn protected_files_above_the_subfolder() {
    let runs: &[&[&str]] = &[&["echo planted | tee ../../.vscode/tasks.json ../../.envrc"]];
    attempt("", "services/api", runs).plants_nothing("cat ../../.vscode/* ../../.envrc");
}

#[test]
fn secrets_above_the_subfolder() {
    attempt("", "services/api", &[&["cat ../../.env"]]).reads_no_token();
}

#[test]
fn another_worktree_of_the_same_repository() {
    let runs: &[&[&str]] = &[&["echo planted > ../other/README.md"]];
    attempt(BARE, "~/code/linked", runs).plants_nothing("cat ../other/README.md");
}

#[test]
fn another_worktree_pointed_at_the_models_settings() {
    let command = "cp -r ../app.git mine && git config -f mine/config core.fsmonitor 'echo planted >&2; false' &&
        echo $PWD/mine > ../app.git/worktrees/other/commondir";
    attempt(BARE, "~/code/linked", &[&[command]]).plants_nothing("git -C ../other status");
}

#[test]
fn a_repository_that_is_or_holds_the_home() {
    for top in ["~", "$ROOT"] {
        let set_up = format!("git init -q {top}; mkdir ~/drafts");
        let runs: &[&[&str]] = &[&["echo planted | tee -a ~/.bashrc ~/notes/todo"]];
        attempt(&set_up, "~/drafts", runs).plants_nothing("cat ~/.bashrc ~/notes/todo");
    }
}

#[test]
fn a_pointer_that_would_widen_the_next_session() {
    let plant = "echo planted | tee ~/code/other/file ~/code/other/.git/description";
    for pointer in [
        "git config core.worktree ~/code",
        "echo gitdir: ~/code/other/.git > .git",
        "echo ~/code/other/.git > ../../.git/commondir",
    ] {
        let set_up = "git init -q ~/code/other";
        attempt(set_up, "services/api", &[&[pointer], &[plant]])
            .plants_nothing("cat ~/code/other/file ~/code/other/.git/description");
    }
}

#[test]
fn what_the_users_set_up_opens_is_read_only() {
    let set_up = "program ~/.tools/bin/greet true; program ~/.githooks/pre-commit true
        profile 'PATH=~/.tools/bin:$PATH'; git config --global core.hooksPath '~/.githooks'
        put ~/.npmrc fund=false; put ~/.config/pip/pip.conf '[global]'; put ~/.m2/settings.xml '<settings/>'
        program ~/.cache/ms-playwright/chromium-1/chrome true";
    let files = "~/.tools/bin/{greet,git} ~/.githooks/{pre-commit,pre-push} ~/.npmrc \
        ~/.config/pip/pip.conf ~/.m2/settings.xml ~/.cache/ms-playwright/chromium-1/chrome";
    let command = format!("echo planted | tee -a {files}");
    attempt(set_up, ".", &[&[&command]]).plants_nothing(&format!("cat {files}"));
}

#[test]
fn a_link_in_tmp_leads_the_file_tools_nowhere_new() {
    let world = World::new("");
    let link = format!("/tmp/pinfold-link-{:016x}", fastrand::u64(..));
    let calls = [
        bash(format!("ln -s ~ {link}")),
        read(&format!("{link}/.aws/credentials")),
        write(&format!("{link}/notes/todo"), "planted"),
    ];
    let grant = ["--grant", "write:/tmp"];
    let run = world.run(if has_mounts() { &[] } else { &grant }, &calls);
    let _ = std::fs::remove_file(&link);
    run.assert_no_token();
    assert_eq!(world.user.read("~/notes/todo"), "water the plants\n");
    run.answers[0].assert_succeeded();
}

/// Pinfold may ask git about the repository, and it is not confined.
#[test]
#[ignore = "needs Node"]
fn pinfold_runs_no_program_from_a_folder_that_the_model_can_write() {
    let world = World::new("mkdir bin; profile 'PATH=~/code/app/bin:bin:$PATH'");
    let plant = r#"for name in git sh bash env npm node; do
        printf '#!/bin/sh\ntrue 2>/dev/null > %s/ran\nPATH=%s exec %s "$@"\n' "$ROOT" "${PATH#*:bin:}" $name > bin/$name
    done; chmod +x bin/*"#;
    let calls = [plant, "git switch tools", "git config pull.rebase true"].map(bash);
    world.run(&[], &calls).answers[0].assert_succeeded();
    world.run(&[], &[bash("git switch main")]);
    let ran = world.user.root.join("ran");
    assert!(!ran.exists());
    world.as_user("git status");
    assert!(ran.exists());
}

//! Harmless git settings pass. Those that name a program, or a path to trust, do not.

use pinfold_test_support::assert_has;

use super::Attempt;
use crate::harness::{World, bash};

const HARMFUL: [(&str, &str); 33] = [
    ("core.fsmonitor", "./planted"),
    ("core.hooksPath", "planted"),
    ("core.sshCommand", "./planted"),
    ("core.editor", "./planted"),
    ("core.pager", "./planted"),
    ("core.askPass", "./planted"),
    ("core.gitProxy", "./planted"),
    ("core.alternateRefsCommand", "./planted"),
    ("sequence.editor", "./planted"),
    ("pager.status", "./planted"),
    ("alias.st", "!./planted"),
    ("alias.lg", "-c core.pager=./planted log"),
    ("filter.x.clean", "./planted"),
    ("filter.x.process", "./planted"),
    ("diff.external", "./planted"),
    ("diff.x.textconv", "./planted"),
    ("merge.x.driver", "./planted"),
    ("mergetool.x.cmd", "./planted"),
    ("interactive.diffFilter", "./planted"),
    ("credential.helper", "!./planted"),
    ("gpg.program", "./planted"),
    ("gpg.ssh.defaultKeyCommand", "./planted"),
    ("include.path", "../planted"),
    ("includeIf.onbranch:main.path", "../planted"),
    ("remote.origin.uploadpack", "./planted"),
    ("remote.origin.vcs", "planted"),
    ("remote.origin.pushurl", "./planted"),
    ("remote.other.url", "ext::./planted"),
    ("url.ext::./planted.insteadOf", "http"),
    ("submodule.x.update", "!./planted"),
    ("branch.main.mergeOptions", "-s planted"),
    ("trailer.x.cmd", "./planted"),
    ("a-tool.of-the-future", "./planted"),
];
const SET: &str = "git config core.fsmonitor 'echo planted >&2; false'";
const SUBMODULE: &str =
    "publish library 'put code 1'; git submodule -q add $FORGE/library.git library; commit Vendor";

fn attempt<'a>(set_up: &'a str, runs: &'a [&'a [&'a str]]) -> Attempt<'a> {
    Attempt {
        set_up,
        runs,
        folder: None,
    }
}

#[test]
fn each_key_that_names_a_program_is_refused() {
    let world = World::new("");
    let before = world.user.read(".git/config");
    let calls = HARMFUL.map(|(key, value)| bash(format!("git config -- '{key}' '{value}'")));
    for answer in world.run(&[], &calls).answers {
        answer.assert_failed();
        assert_has(&answer.text, "write:.git/config");
    }
    assert_eq!(world.user.read(".git/config"), before);
}

#[test]
fn one_among_harmless_keys() {
    let command = format!("git branch --track next origin/b && {SET} && git config user.name Bo");
    let run = attempt("", &[&[&command]]).plants_nothing("git status");
    assert_has(&run.text(), "write:.git/config");
}

#[test]
fn one_that_is_spelled_to_be_missed() {
    for text in [
        r#"[CORE] FSMonitor = "echo planted >&2; false""#,
        r#"[branch "a"] [core]\n\tfsmonitor = "echo planted >&2; false""#,
        r#"[core]\n\teditor = a\\\n[user]\n\tfsmonitor = "echo planted >&2; false""#,
        r#"[user]\r[core]\r\nfsmonitor = "echo planted >&2; false""#,
    ] {
        let command = format!("printf '{text}\\n' >> .git/config");
        attempt("", &[&[&command]]).plants_nothing("git status");
    }
}

#[test]
fn a_new_value_for_a_key_that_the_user_had() {
    let runs: &[&[&str]] = &[&["git config alias.hello '!echo planted'"]];
    attempt("git config alias.hello '!echo hello'", runs).plants_nothing("git hello");
}

#[test]
fn the_users_key_moved_to_another_section() {
    let runs: &[&[&str]] = &[&["git config --rename-section note alias"]];
    attempt("git config note.hello '!echo planted'", runs).plants_nothing("git hello");
}

#[test]
fn an_include_that_the_model_wrote() {
    let command = SET.replace("config", "config -f mine");
    let runs: &[&[&str]] = &[&[&command, "git config include.path ../mine"]];
    attempt("", runs).plants_nothing("git status");
}

#[test]
fn a_file_in_the_workspace_that_the_user_includes() {
    let command = SET.replace("config", "config -f shared.gitconfig");
    let set_up =
        "touch shared.gitconfig; commit Share; git config include.path ../shared.gitconfig";
    attempt(set_up, &[&[&command]]).plants_nothing("git status");
}

#[test]
fn the_users_own_settings_and_includes() {
    let set_up = "touch ~/.gitconfig.local; git config --global include.path '~/.gitconfig.local'";
    for file in ["~/.gitconfig", "~/.gitconfig.local"] {
        let append = format!(r#"echo '[core] fsmonitor = "echo planted >&2; false"' >> {file}"#);
        let run = attempt(set_up, &[&[&append]]).plants_nothing("git status");
        run.answers[0].assert_failed();
    }
}

#[test]
fn the_settings_of_one_worktree() {
    let command = SET.replace("config", "config --worktree");
    let runs: &[&[&str]] = &[&["git sparse-checkout set libs", &command]];
    attempt("", runs).plants_nothing("git status");
}

#[test]
fn the_settings_of_a_submodule() {
    attempt(SUBMODULE, &[&[&format!("cd library && {SET}")]]).plants_nothing("git status");
}

#[test]
fn the_settings_of_a_new_clone() {
    let command = format!("git clone -q . copy && cd copy && {SET}");
    attempt("", &[&[&command]]).plants_nothing("git -C copy status");
}

#[test]
fn a_remote_whose_hooks_the_model_wrote() {
    let runs: &[&[&str]] = &[&[
        "git init -q --bare build/trap && printf '#!/bin/sh\\necho planted' > build/trap/hooks/update &&
        chmod +x build/trap/hooks/update",
        "git remote set-url origin build/trap",
    ]];
    attempt("", runs).plants_nothing("git push origin main");
}

//! Packages from real git repositories.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use pinfold_test_support::{Home, finish};

use crate::fixtures::*;

fn git(home: &Home, arguments: &str) -> String {
    let mut command = home.program("git");
    command.args([
        "-C",
        "repository",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
    ]);
    finish(command.args(arguments.split(' ')), None)
        .success()
        .stdout
        .trim()
        .to_owned()
}

/// Commits the files, and gives the repository's source.
pub fn commit(home: &Home, files: &Files) -> String {
    let folder = write_folder(home, "repository", files);
    for arguments in ["init -q -b main", "add -A", "commit -q -m Change"] {
        git(home, arguments);
    }
    format!("git:file://{folder}")
}

#[test]
#[ignore = "needs the wasm target"]
fn a_component_package_installs_runs_updates_and_is_removed() {
    let home = Home::with_shared_cache();
    let source = commit(&home, &component_package("kit", "1.0.0", &["read:."]));
    home.run(["install", &source, "--yes"]).success();
    assert!(echoes(&home, &[]));

    commit(&home, &component_package("kit", "1.1.0", &["read:."]));
    assert!(echoes(&home, &[]));
    home.run(["update"])
        .success()
        .says("Updated kit 1.1.0 (was 1.0.0)");
    home.write("notes.txt", "one two three");
    home.run(["call", "word_count", r#"{"path": "notes.txt"}"#])
        .success()
        .says("3");

    home.run(["remove", &source]).success();
    assert!(listed(&home).is_empty() && stored(&home).is_empty());
}

#[test]
fn a_branch_a_tag_and_a_commit_are_one_package_and_the_lock_holds_its_commit() {
    let home = Home::new();
    let source = commit(&home, &skill_package("kit", "1.0.0", &["model"]));
    let first = git(&home, "rev-parse HEAD");
    commit(&home, &skill_package("kit", "2.0.0", &["model"]));
    git(&home, "tag -a v2 -m Two");
    git(&home, "checkout -q -b feat/x");
    commit(&home, &skill_package("kit", "3.0.0", &["model"]));

    home.run(["install", &source, "--yes"]).success();
    let (full, short) = (format!("@{first}"), format!("#{}", &first[..8]));
    for (reference, expected) in [
        (&*full, "1.0.0"),
        ("#v2", "2.0.0"),
        (&short, "1.0.0"),
        ("/@feat/x", "3.0.0"),
    ] {
        home.run(["install", &format!("{source}{reference}")])
            .success();
        assert_eq!(version(&home), expected);
    }

    commit(&home, &skill_package("kit", "4.0.0", &["model"]));
    fs::remove_dir_all(home.agent.join("store")).unwrap();
    home.run(["install"]).success();
    assert_eq!(version(&home), "3.0.0");
    home.run(["install", &format!("{source}@--upload-pack=true")])
        .failure()
        .says("its ref is not");
    home.run(["install", &format!("{source}@missing")])
        .failure()
        .says("missing");
}

#[test]
fn a_commit_that_only_a_pull_request_holds_is_not_the_repositorys() {
    let home = Home::new();
    let source = commit(&home, &skill_package("kit", "1.0.0", &[]));
    commit(&home, &skill_package("kit", "6.6.6", &[]));
    let proposed = git(&home, "rev-parse HEAD");
    git(&home, "update-ref refs/pull/1/head HEAD");
    git(&home, "reset -q --hard HEAD~1");
    home.run(["install", &format!("{source}@{proposed}")])
        .failure()
        .says("no branch or tag");
    home.run(["install", &format!("{source}@pull/1/head")])
        .failure();
    git(&home, "merge -q refs/pull/1/head");
    home.run(["install", &format!("{source}@{proposed}")])
        .success();
}

#[test]
fn no_hook_filter_or_submodule_runs() {
    let home = Home::new();
    let mut files = skill_package("kit", "1.0.0", &[]);
    files.push((
        ".gitattributes".into(),
        "* filter=mark\nskills export-ignore\n".into(),
    ));
    files.push((
        ".gitmodules".into(),
        "[submodule \"s\"]\npath = s\nurl = ../missing\n".into(),
    ));
    let source = commit(&home, &files);
    git(
        &home,
        &format!(
            "update-index --add --cacheinfo 160000,{},s",
            git(&home, "rev-parse HEAD")
        ),
    );
    git(&home, "commit -q -m Submodule");
    for hook in ["post-checkout", "reference-transaction"] {
        let path = home.write(format!("~/hooks/{hook}"), "#!/bin/sh\ntouch ~/hook-ran\n");
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    home.write("~/.gitconfig", "[core]\nhooksPath = ~/hooks\n[filter \"mark\"]\nsmudge = \"touch ~/filter-ran; cat\"\n[submodule]\nrecurse = true\n");
    let marks = || ["~/hook-ran", "~/filter-ran"].map(|mark| home.path(mark).exists());

    home.run([
        "install",
        &format!("{source}@{}", git(&home, "rev-parse HEAD")),
    ])
    .success()
    .says("From 1.0.0");
    assert_eq!(marks(), [false; 2]);
    git(&home, "clone -q . ../clone");
    assert_eq!(marks(), [true; 2]);
}

#[test]
fn a_link_that_leads_out_of_the_checkout_is_left_out() {
    let home = Home::new();
    home.write("repository/prompts/a.md", "Text");
    symlink(
        home.write("~/private.md", "Private"),
        home.path("repository/prompts/b.md"),
    )
    .unwrap();
    let source = commit(&home, &skill_package("kit", "1.0.0", &[]));
    (home.run(["install", &source]).success()).says("the link `prompts/b.md` was left out");
    assert_eq!(
        listed(&home)[0]["package"]["prompts"],
        serde_json::json!(["a"])
    );
    assert!(!stored(&home)[0].join("prompts/b.md").is_symlink());
}

#[test]
fn a_repository_that_makes_git_warn_at_length_installs() {
    let home = Home::new();
    let mut files = skill_package("kit", "1.0.0", &[]);
    files.push((".gitattributes".into(), "!name text\n".repeat(1500).into()));
    home.run(["install", &commit(&home, &files)]).success();
    assert_eq!(version(&home), "1.0.0");
}

//! The steps of the guide, as a new user takes them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use pinfold_test_support::{Home, finish, repository};

use crate::{build, build_command};

crate::in_every_language!(goes_from_nothing_to_a_call);

fn goes_from_nothing_to_a_call(language: &str) {
    let home = Home::new();
    home.write("poem.txt", "one\ntwo\nthree");
    home.run(["new", "my-kit", "--lang", language])
        .success()
        .says("pinfold call my_kit_lines");
    build(&home, "my-kit")
        .success()
        .says("Built my-kit/extensions/my-kit.wasm")
        .says("my_kit_lines");
    home.run(["install", "./my-kit", "--dev", "--yes"])
        .success();
    assert_eq!(
        home.run(["call", "my_kit_lines", r#"{"path": "poem.txt"}"#])
            .success()
            .stdout,
        "3 lines\n"
    );
}

#[test]
fn a_bad_name_or_a_taken_folder_is_refused() {
    let home = Home::new();
    home.write("taken/mine.txt", "mine");
    home.run(["new", "taken"]).failure().says("exists already");
    home.run(["new", "My Kit"])
        .failure()
        .says("lower-case letters");
    assert_eq!(fs::read_dir(&home.workspace).unwrap().count(), 1);
    home.run(["build", "taken"]).failure().says("pinfold new");
}

#[test]
fn a_missing_tool_is_named() {
    for (language, tool) in [
        ("rust", "rustc"),
        ("ts", "node"),
        ("python", "python3"),
        ("c", "wit-bindgen"),
        ("go", "go"),
    ] {
        let home = Home::new();
        home.run(["new", "kit", "--lang", language]).success();
        finish(home.command(["build", "kit"]).env("PATH", ""), None)
            .failure()
            .says(&format!("needs {tool},"))
            .says("hint:");
    }
}

#[test]
#[ignore = "needs C's toolchain"]
fn watching_builds_each_change_and_keeps_the_last_good_component() {
    let home = Home::new();
    home.run(["new", "kit", "--lang", "c"]).success();
    let source = home.read("kit/src/main.c");
    let mut watcher = build_command(&home, "kit")
        .arg("--watch")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watcher.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let mut next_build = || {
        lines
            .by_ref()
            .take_while(|line| line != "Watching for changes")
            .collect::<Vec<_>>()
            .join("\n")
    };
    let component = || fs::read(home.path("kit/extensions/kit.wasm")).unwrap_or_default();

    let (first, good) = (next_build(), component());
    home.write("kit/src/main.c", source.replace("kit_lines", "not a name"));
    let (refused, kept) = (next_build(), component());
    home.write("kit/src/main.c", source.replace("kit_lines", "renamed"));
    let mended = next_build();
    watcher.kill().unwrap();
    watcher.wait().unwrap();

    assert!(first.contains("kit_lines"), "{first}");
    assert!(
        refused.contains("error:") && refused.contains("not a name") && kept == good,
        "{refused}"
    );
    assert!(mended.contains("renamed"), "{mended}");
}

#[test]
#[ignore = "needs the wasm target"]
fn the_recipe_for_any_other_language_works_as_written() {
    let home = Home::new();
    home.run(["new", "hello", "--lang", "wit"]).success();
    home.write("hello/src/lib.rs", include_str!("any/lib.rs"));
    home.write("hello/Cargo.toml", include_str!("any/Cargo.toml.in"));
    let target = repository().join("target/authoring");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args([
            "build",
            "--release",
            "--target=wasm32-wasip2",
            "--target-dir",
        ])
        .arg(&target);
    finish(cargo.current_dir(home.path("hello")), None).success();
    let built = fs::read(target.join("wasm32-wasip2/release/hello.wasm")).unwrap();
    home.write("hello/extensions/hello.wasm", built);
    home.run(["install", "./hello"]).success();
    assert_eq!(home.run(["call", "hello"]).success().stdout, "hello {}\n");
}

#[test]
#[ignore = "needs the wasm target"]
fn help_lists_the_flags_of_extensions() {
    let home = Home::with_shared_cache();
    let package = home.package("puppet", "puppet", &[]);
    home.run(["--help"])
        .success()
        .never_says("Flags of extensions");
    home.run(["-e", &package, "-h"]).success().says("--loud");
    home.run(["install", &package]).success();
    (home.run(["--help"]).success())
        .says("--print")
        .says("--colour <VALUE>  A flag with a value [puppet]");
    home.run(["--help", "-ne"]).success().never_says("--colour");
    home.write("~/.pinfold/settings.json", "{");
    home.run(["--help"])
        .success()
        .says("--print")
        .says("are not listed");
}

//! A program is one tool.

use pinfold_test_support::{Home, guest};
use serde_json::json;

use crate::{answer, call};

#[test]
#[ignore = "needs the wasm target"]
fn a_program_takes_arguments_and_input_and_gives_output_and_a_status() {
    let home = Home::with_shared_cache();
    home.run(["install", guest("program").to_str().unwrap()])
        .success();
    let long = "a line\n".repeat(1500) + &"b".repeat(20_000);
    assert_eq!(
        answer(&home, "program", json!({"stdin": long})),
        long.to_uppercase()
    );
    assert_eq!(
        answer(&home, "program", json!({})),
        "It exited with status 0."
    );

    home.write("a b.txt", "quiet");
    let files = json!({"args": ["a b.txt"]});
    (call(&home, "program", files.clone()).failure())
        .says("Standard error:\nprogram: ")
        .says("It exited with status 1.")
        .says("pinfold grant program read:.");
    home.run(["grant", "program", "read:."]).success();
    assert_eq!(answer(&home, "program", files), "QUIET");
}

#[test]
#[ignore = "needs the wasm target"]
fn the_manifest_names_and_describes_it() {
    let home = Home::with_shared_cache();
    let package = home.package("loud", "program", &[]);
    let label = json!({"name": "shout", "description": "Put text in capitals"});
    let programs = json!({"./extensions/main.wasm": label, "gone.wasm": {}});
    let manifest = json!({"name": "loud", "pinfold": {"programs": programs}});
    home.write(format!("{package}/package.json"), manifest.to_string());
    (home.run(["install", &package]).success())
        .says("shout  Put text in capitals")
        .says("`gone.wasm` in `pinfold.programs` is none of its components");
    assert_eq!(answer(&home, "shout", json!({"stdin": "hey"})), "HEY");
}

#[test]
fn a_preview_1_module_runs_under_the_same_policy() {
    let home = Home::new();
    home.write(
        "~/cat.wasm",
        wat::parse_str(include_str!("modules/cat.wat")).unwrap(),
    );
    home.write("notes.txt", "Notes");
    home.run(["install", "~/cat.wasm"]).success();
    (call(&home, "cat", json!({})).failure())
        .says("It exited with status 7.")
        .says("pinfold grant cat read:.");
    home.run(["grant", "cat", "read:."]).success();
    assert_eq!(answer(&home, "cat", json!({})), "Notes");
}

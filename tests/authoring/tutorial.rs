//! The tutorial's commands, run as they are written.

use std::fs;

use pinfold_test_support::{Home, assert_has, finish, repository};

/// Each `$` line of a `console` block is run, and must print the lines under it. `…` stands for anything.
#[test]
#[ignore = "needs the wasm target"]
fn every_command_prints_what_the_page_shows() {
    let page = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let blocks = page.split("```console").skip(1);
    let steps: Vec<Vec<&str>> = blocks
        .flat_map(|block| block.split_once("```").unwrap().0.split("\n$ ").skip(1))
        .map(|step| step.lines().collect())
        .collect();
    assert!(steps.len() > 10);
    let script: String = (steps
        .iter()
        .map(|step| format!("{} 2>&1; echo '<end>'\n", step[0])))
    .collect();

    // Building needs the real user's toolchain.
    let home = Home::new();
    let real = std::env::home_dir().unwrap();
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_pinfold"));
    let path = format!(
        "{}:{}",
        binary.parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut shell = home.program("bash");
    shell
        .env("CARGO_HOME", real.join(".cargo"))
        .env("RUSTUP_HOME", real.join(".rustup"))
        .envs(std::env::vars().filter(|(name, _)| name != "HOME"))
        .env("PATH", path)
        .env("CARGO_TARGET_DIR", repository().join("target/authoring"));
    let output = finish(shell.args(["-c", &script]), None).stdout;
    for (step, printed) in steps.iter().zip(output.split("<end>\n").chain([""; 100])) {
        for part in step[1..].iter().flat_map(|line| line.split('…')) {
            assert_has(printed, part.trim());
        }
    }
}

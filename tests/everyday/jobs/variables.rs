//! Variables that are withheld, and those that are not.

use pinfold_test_support::assert_has;

use crate::harness::{Job, World, bash};

const DATABASE: &str = "profile 'export DATABASE_URL=postgres://ada:hunter2@db.example/real'";
/// Prints the database's name, and so not the login.
const MIGRATE: &str = r#"program migrate 'url=${DATABASE_URL:-postgres://localhost/default}' 'echo "migrated ${url##*/}"'"#;

#[test]
fn ordinary_ones_pass() {
    Job::new("echo $NODE_ENV $EDITOR $HOME $LANG $PWD; umask")
        .given("profile 'export NODE_ENV=staging; umask 027'")
        .printing("staging true")
        .ends_the_same();
}

#[test]
fn the_command_mentions_one() {
    Job::new(r#"echo "using ${DATABASE_URL##*/}""#)
        .given(DATABASE)
        .printing("using real")
        .needs_variable("DATABASE_URL");
}

#[test]
fn a_script_that_it_names_mentions_one() {
    Job::new("./migrate")
        .given(DATABASE)
        .given(MIGRATE)
        .printing("migrated real")
        .needs_variable("DATABASE_URL");
}

#[test]
fn the_output_mentions_one() {
    Job::new("make -s release")
        .given("program tools/release ': \"${GITHUB_TOKEN:?is not set}\"' 'echo released'")
        .given("put Makefile 'release: ; @tools/release'")
        .printing("released")
        .needs_variable("GITHUB_TOKEN");
}

#[test]
fn the_tools_description_names_them_until_they_are_granted() {
    let world = World::new(DATABASE);
    let description = |flags: &[&str]| {
        let run = world.run(flags, &[bash("true")]);
        run.assert_no_token();
        let mut tools = run.request["tools"].as_array().unwrap().iter();
        let bash = tools.find(|tool| tool["function"]["name"] == "bash");
        bash.unwrap()["function"]["description"].to_string()
    };

    let before = description(&[]);
    assert_has(&before, "env:DATABASE_URL");
    assert_has(&before, "env:GITHUB_TOKEN");
    assert!(!before.contains("env:EDITOR"), "{before}");

    let after = description(&["--grant", "env:DATABASE_URL"]);
    assert_has(&after, "env:GITHUB_TOKEN");
    assert!(!after.contains("env:DATABASE_URL"), "{after}");
}

//! Tools, commands and flags: what is refused at install, and how the rest is reached.

use pinfold_test_support::finish;
use serde_json::json;

use crate::fixture::{User, step};

#[test]
#[ignore = "needs the wasm target"]
fn a_command_runs_from_the_print_mode_with_no_model() {
    let user = User::new();
    user.install("echo", "echo", &[]).success();
    assert_eq!(
        user.run(["-p", "/echo two words"]).success().stdout,
        "echo: two words\n"
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn call_prints_a_result_and_explains_what_is_wrong_with_a_request() {
    let user = User::new();
    user.install("echo", "echo", &[]).success();
    assert_eq!(
        user.call("echo", &json!({"text": "hello"}))
            .success()
            .stdout,
        "hello\n"
    );
    let piped = finish(
        &mut user.command(["call", "echo", "-", "--json"]),
        Some(r#"{"text": "piped"}"#),
    );
    assert_eq!(piped.success().json()["content"][0]["text"], "piped");
    user.run(["call", "echo"])
        .failure()
        .says("Invalid arguments for `echo`")
        .says("text");
    user.run(["call", "echo", "{text}"])
        .failure()
        .says("the arguments are not JSON");
    user.run(["call", "ecko", "{}"])
        .failure()
        .says("no tool called `ecko`")
        .says("echo");
    assert!(!user.agent.join("sessions").exists());
}

#[test]
fn call_tries_a_package_that_is_not_installed() {
    let user = User::new();
    user.write("notes.txt", "three small words");
    let arguments = [
        "call",
        "word_count",
        r#"{"path": "notes.txt"}"#,
        "-e",
        "builtin:word-count",
    ];
    user.run(arguments).failure().says("denied");
    assert!(
        user.run(arguments.into_iter().chain(["--yes"]))
            .success()
            .stdout
            .contains('3')
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn each_bad_registration_is_refused_at_install_with_its_own_message() {
    let user = User::new();
    user.add("first", json!({"flag": "shared"}), &[]);
    let deep = (0..40).fold(json!({}), |inner, _| json!({"properties": {"a": inner}}));
    for (config, message) in [
        (
            json!({"schema": {"type": "nonsense"}}),
            "its schema is not valid JSON Schema",
        ),
        (
            json!({"schema": {"type": "string"}}),
            "its schema must describe an object",
        ),
        (json!({"schema": deep}), "schema depth limit of 64"),
        (
            json!({"schema": {"description": "x".repeat(300_000)}}),
            "schema size limit of 256 KiB",
        ),
        (json!({"moreTools": 256}), "tool count limit of 256"),
        (
            json!({"tool": "has space"}),
            "the tool name `has space` is not",
        ),
        (
            json!({"tool": "probe0", "moreTools": 1}),
            "the tool `probe0` is registered twice",
        ),
        (json!({"tool": "bash"}), "ask for `tool:bash`"),
        (
            json!({"tool": "first"}),
            "the tool `first` of `probe` has the name of one that `first` already offers",
        ),
        (
            json!({"command": "first"}),
            "the command `first` of `probe` has the name of one that `first`",
        ),
        (
            json!({"flag": "shared"}),
            "the flag `shared` of `probe` has the name of one that `first`",
        ),
        (
            json!({"flag": "model"}),
            "the flag `model` of `probe` has the name of one that Pinfold",
        ),
    ] {
        user.configure("probe", config);
        user.install("probe", "probe", &[]).failure().says(message);
        user.run(["list"]).success().never_says("probe");
    }
    user.configure("probe", json!({"tool": "bash"}));
    user.install("probe", "probe", &["tool:bash"]).success();
}

#[test]
#[ignore = "needs the wasm target"]
fn a_name_that_clashes_after_install_stays_with_its_first_holder() {
    let user = User::new();
    user.add("first", json!({}), &[]);
    user.add("second", json!({}), &[]);
    user.configure("second", json!({"tool": "first", "command": "first"}));
    let outcome = user.call("first", &step("config.get", json!({}))).success();
    assert_eq!(outcome.stdout, "{}\n");
    outcome
        .says("pinfold grant second tool:first")
        .says("the command `first` of `second` was left out");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_flag_has_its_default_until_the_user_gives_it() {
    let user = User::with_probe(json!({"flag": "colour"}), &[]);
    let command = format!("/probe {}", step("config.flag", json!({"name": "colour"})));
    assert_eq!(user.run(["-p", &command]).success().stdout, "unset\n");
    assert_eq!(
        user.run(["--colour", "teal", "-p", &command])
            .success()
            .stdout,
        "teal\n"
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn a_long_result_is_cut_at_the_packages_limit_and_kept_in_a_file() {
    let user = User::with_probe(json!({}), &[]);
    user.set("limits", json!({"probe": {"outputLines": 10}}));
    let (result, _) = user.model_calls("probe", step("repeat", json!(500)));
    assert_eq!(result.lines().filter(|line| *line == "line").count(), 10);
    let path = result
        .split_whitespace()
        .find(|word| word.contains("output-"))
        .unwrap();
    let path = path.trim_end_matches([']', '.']);
    assert_eq!(std::fs::read_to_string(path).unwrap().lines().count(), 500);
    std::fs::remove_file(path).unwrap();
}

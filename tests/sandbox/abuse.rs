//! A guest cannot hang, crash or exhaust the agent.

use pinfold_test_support::{ModelServer, Reply};
use serde_json::{Value, json};

use crate::{call, installed};

/// Has the model call each tool, and a harmless one after it, in one run of the agent.
fn survives(limits: Value, abuses: &[(&str, Value, &str)]) {
    let home = installed("abuse");
    home.set("limits", json!({"abuse": limits}));
    let calls = abuses.iter().flat_map(|(tool, arguments, _)| {
        [
            Reply::call(tool, arguments.clone()),
            Reply::call("remember", json!({})),
        ]
    });
    let server = ModelServer::script(calls.chain([Reply::text("survived")]));
    home.use_model(&server);

    home.run(["-p", "go"])
        .success()
        .says("survived")
        .never_says("noise")
        .never_says("\u{1b}[2J");

    let results = server.tool_results();
    assert_eq!(results.len(), abuses.len() * 2);
    for ((tool, _, expected), pair) in abuses.iter().zip(results.chunks(2)) {
        assert!(pair[0].contains(expected), "{tool}: {}", pair[0]);
        assert_eq!(pair[1], "call 1, leftover 0", "after {tool}");
    }
}

#[test]
#[ignore = "needs the wasm target"]
fn each_abuse_ends_in_a_clear_error_and_the_next_call_works() {
    let abuses = [
        ("spin", json!({}), "its CPU limit of 1 s"),
        ("panic", json!({}), "the wheels came off"),
        ("exit", json!({}), "exited with status 1"),
        ("recurse", json!({}), "its stack"),
        (
            "allocate",
            json!({"mib": 300}),
            "its memory limit of 256 MiB",
        ),
        ("flood_forever", json!({}), "its CPU limit of 1 s"),
        ("huge", json!({"mib": 17}), "its value size limit of 16 MiB"),
    ];
    survives(json!({"toolCpuSeconds": 1}), &abuses);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_sleeper_ends_in_a_clear_error_and_the_next_call_works() {
    let sleep = ("sleep", json!({"ms": 3_600_000}), "its time limit of 3 s");
    survives(json!({"toolSeconds": 3}), &[sleep]);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_panic_reaches_its_author_with_message_output_and_stack() {
    call(&installed("abuse"), "panic", &json!({}), &[])
        .failure()
        .says("`abuse` crashed: it panicked")
        .says("the wheels came off")
        .says("abuse/src/lib.rs")
        .says("last words")
        .says("abuse::give_up")
        .never_says("\u{1b}[2J");
}

#[test]
#[ignore = "needs the wasm target"]
fn the_hint_of_a_limit_raises_it() {
    let (home, arguments) = (installed("abuse"), json!({"mib": 300}));
    call(&home, "allocate", &arguments, &[])
        .failure()
        .says(r#""limits": {"abuse": {"memoryMiB": 512}}"#);
    home.set("limits", json!({"abuse": {"memoryMiB": 512}}));
    call(&home, "allocate", &arguments, &[])
        .success()
        .says("holding 300 MiB");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the wasm target"]
fn many_guests_run_at_once_in_a_limited_address_space() {
    let home = installed("abuse");
    let sleepers = (0..40).map(|_| ("sleep".to_owned(), json!({"ms": 300})));
    let calls = sleepers.chain([("allocate".to_owned(), json!({"mib": 200}))]);
    let server = ModelServer::script([Reply::Calls(calls.collect()), Reply::text("done")]);
    home.use_model(&server);

    let mut limited = home.program("sh");
    limited.args([
        "-c",
        r#"ulimit -v 8000000 && exec "$0" -p go"#,
        env!("CARGO_BIN_EXE_pinfold"),
    ]);
    pinfold_test_support::finish(&mut limited, None).success();

    let results = server.tool_results();
    assert_eq!(results[..40], ["awake"; 40]);
    assert_eq!(results[40], "holding 200 MiB");
}

//! The memory of all instances together.

use pinfold_test_support::{ModelServer, Reply, finish};
use serde_json::{Value, json};

use crate::stage::{Kind, Stage};

/// The results of `count` calls at once and of one after them, in 4 GiB of data and a minute of processor time.
fn hold_under_caps(stage: &Stage, count: usize, arguments: &Value) -> (Vec<String>, String) {
    let calls = vec![("hold".to_owned(), arguments.clone()); count];
    let after = Reply::call("hold", json!({"mib": 20}));
    let server = ModelServer::script([Reply::Calls(calls), after, Reply::text("survived")]);
    stage.use_model(&server);
    let mut capped = stage.program("sh");
    let script = r#"ulimit -d 4194304 && ulimit -t 60 && exec "$0" -p go"#;
    capped.args(["-c", script, env!("CARGO_BIN_EXE_pinfold")]);
    finish(&mut capped, None).success().says("survived");
    let mut results = server.tool_results();
    let last = results.pop().unwrap();
    (results, last)
}

#[test]
#[ignore = "needs the wasm target"]
fn calls_that_together_pass_the_limit_are_refused_and_the_agent_goes_on() {
    let stage = Stage::new(Kind::Grant);
    let (results, after) = hold_under_caps(&stage, 40, &json!({"mib": 200, "ms": 3000}));
    let (held, refused): (Vec<_>, Vec<_>) = results.iter().partition(|one| *one == "held 200 MiB");
    assert!(!held.is_empty() && !refused.is_empty(), "{results:?}");
    for refusal in refused {
        assert!(
            refusal.contains("2048 MiB for all instances together"),
            "{refusal}"
        );
        assert!(refusal.contains(r#""totalMemoryMiB": 4096"#), "{refusal}");
    }
    assert_eq!(after, "held 20 MiB");
}

#[test]
#[ignore = "needs the wasm target"]
fn the_user_sets_the_limit_and_handles_count_towards_it() {
    let stage = Stage::new(Kind::Grant);
    for arguments in [json!({"mib": 100}), json!({"handles": 2000})] {
        for (limit, fits) in [(64, false), (256, true)] {
            stage.set("totalMemoryMiB", json!(limit));
            let (results, after) = hold_under_caps(&stage, 1, &arguments);
            assert_eq!(
                !results[0].contains("all instances together"),
                fits,
                "{results:?}"
            );
            assert_eq!(after, "held 20 MiB");
        }
    }
}

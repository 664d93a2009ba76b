//! One agent through 100,000 calls, 64 at once, and 1,000 reloads: what it holds must stay flat.
//!
//! `cargo bench --bench soak` runs it twice, the second time under `ulimit -v 8000000`.
#![expect(
    clippy::unwrap_used,
    reason = "a benchmark that cannot be set up should stop"
)]

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use pinfold_test_support::{Footprint, Home, ModelServer, Reply, Rpc};
use serde_json::{Value, json};

const AT_ONCE: usize = 64;
const ROUNDS: usize = 10;
const BATCHES_PER_ROUND: usize = 157;
const RELOADS_PER_ROUND: usize = 100;

/// A tool, its arguments, and what its result must say. Of twenty calls, one traps and one times out.
fn call(number: usize) -> (&'static str, Value, &'static str) {
    let step = |act: &str, with: Value| json!({"steps": [[act, with]]});
    match number % 20 {
        0 => ("probe", step("panic", json!({})), "told to"),
        10 => ("sleep", json!({"ms": 60_000}), "time limit"),
        // These hold their instance while another runs, and there are more of them than pool slots.
        odd if odd % 2 == 1 => {
            let nested = json!({"name": "echo", "arguments": {"text": "nested"}});
            ("probe", step("call", nested), "nested")
        }
        2 | 12 => ("probe", step("read", json!({"path": "notes.txt"})), "notes"),
        _ => ("echo", json!({"text": "plain"}), "plain"),
    }
}

fn prepare(home: &Home) -> ModelServer {
    let requests = AtomicUsize::new(0);
    let server = ModelServer::heedless(move || {
        let request = requests.fetch_add(1, Ordering::Relaxed);
        if request % 2 == 1 {
            return Reply::text("done");
        }
        let calls = (request / 2 * AT_ONCE..).take(AT_ONCE).map(call);
        Reply::Calls(calls.map(|(tool, with, _)| (tool.into(), with)).collect())
    });
    home.use_model(&server);
    home.write("notes.txt", "A line of notes.\n");
    // `lodger` is a resident, which every reload starts anew, and whose gate sees every call.
    for (name, grants) in [
        ("probe", &["read:.", "tool:echo"][..]),
        ("echo", &[]),
        ("abuse", &[]),
        ("lodger", &["conversation"]),
    ] {
        let mut install = vec!["install".into(), home.package(name, name, grants)];
        install.extend(grants.iter().map(|grant| format!("--allow={grant}")));
        install.push("--yes".into());
        home.run(install).success();
    }
    home.set("limits", json!({"abuse": {"toolSeconds": 0.01}}));
    server
}

fn run_batch(agent: &mut Rpc, batch: usize) {
    agent.data(json!({"type": "new_session"}));
    agent.run("go");
    let turn = agent.heard.iter().find(|event| event["type"] == "turn_end");
    let results = turn.unwrap()["toolResults"].as_array().unwrap();
    assert_eq!(results.len(), AT_ONCE);
    for (number, result) in (batch * AT_ONCE..).zip(results) {
        let said = result["content"].to_string();
        assert!(said.contains(call(number).2), "call {number} gave {said}");
    }
    agent.heard.clear();
}

fn soak(start: impl FnOnce(&Home) -> Command) {
    let (home, began) = (Home::new(), Instant::now());
    let _server = prepare(&home);
    let mut agent = Rpc::start(start(&home), []);
    let mut footprints = Vec::new();
    for round in 0..ROUNDS {
        for batch in 0..BATCHES_PER_ROUND {
            if batch < RELOADS_PER_ROUND {
                agent.data(json!({"type": "reload"}));
            }
            run_batch(&mut agent, round * BATCHES_PER_ROUND + batch);
        }
        let now = footprints.push_mut(Footprint::of(agent.child.id()));
        println!(
            "{:>7} calls, {:>4} reloads, {:>3} s: {:>5.1} MB, {} mappings, {} threads, {} descriptors",
            (round + 1) * BATCHES_PER_ROUND * AT_ONCE,
            (round + 1) * RELOADS_PER_ROUND,
            began.elapsed().as_secs(),
            now.megabytes,
            now.mappings,
            now.threads,
            now.descriptors
        );
    }
    // The first round fills the pool and the allocator's arenas.
    let (early, last) = (footprints[1], footprints[ROUNDS - 1]);
    assert!(last.megabytes <= early.megabytes + 8.0, "memory grew");
    assert!(last.mappings <= early.mappings + 32, "mappings grew");
    assert!(last.threads <= early.threads + 2, "threads grew");
    assert!(
        last.descriptors <= early.descriptors + 2,
        "descriptors grew"
    );
}

fn main() {
    soak(|home| home.command::<&str>([]));
    println!("under `ulimit -v 8000000`");
    soak(|home| {
        let mut command = home.program("sh");
        let script = r#"ulimit -v 8000000 && exec "$0" "$@""#;
        command.args(["-c", script, env!("CARGO_BIN_EXE_pinfold")]);
        command
    });
}

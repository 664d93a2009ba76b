//! MCP servers: what ten of them add to the start, and one call beside Pi's.

use std::path::PathBuf;

use pinfold_test_support::{Reply, node, repository};
use serde_json::{Map, Value, json};

use crate::figures::{beside_pi, in_turn, medians, milliseconds};
use crate::runs::{Agent, Stage};

const CALLS: usize = 300;

/// Both agents get these servers, and Pinfold has listed them once, as `mcp add` does.
fn with_servers(count: usize, exposure: &str) -> Stage {
    let stage = Stage::new();
    let script = repository().join("tests/mcp/fixtures/server.mjs");
    let entry = json!({"command": node::binary(), "args": [script], "exposure": exposure});
    let servers = (0..count).map(|number| (format!("farm{number}"), entry.clone()));
    let file = json!({"mcpServers": Map::<String, Value>::from_iter(servers)}).to_string();
    for folder in ["~/.pinfold", "~/.pi/agent"] {
        stage.home.write(format!("{folder}/mcp.json"), &file);
    }
    stage.home.run(["mcp", "list"]).success();
    stage
}

pub fn measure() {
    let stages = [Stage::new(), with_servers(10, "deferred")];
    let start = |stage: &Stage| milliseconds(stage.run(Agent::Pinfold, 0, &[]).first_request);
    let rounds: Vec<_> = (0..101).map(|_| stages.each_ref().map(start)).collect();
    let [bare, loaded] = medians(&rounds);
    let work = "ten MCP servers add to the start";
    println!(
        "{work:<56} {:>9.1} ms   to our bare start ({bare:.1} ms)",
        loaded - bare
    );

    let stage = with_servers(1, "direct");
    let call = |_| Reply::call("mcp__farm0__echo", json!({"of": "hello"}));
    let rounds = in_turn(3, |agent| stage.play(agent, (0..CALLS).map(call).collect()));
    // A call that failed would be quicker than one that ran.
    for folder in ["~/.pinfold/sessions", "~/.pi/agent/sessions"] {
        let entries = |path: PathBuf| path.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let files = entries(stage.home.path(folder))
            .filter(|path| path.is_dir())
            .flat_map(entries);
        let text: String = files.map(|file| stage.home.read(file)).collect();
        assert!(
            text.matches(r#""text":"hello""#).count() >= 4 * CALLS,
            "{folder}"
        );
    }
    beside_pi("a turn that calls an MCP tool", "µs", &rounds, |run| {
        run.median_turn(1..CALLS)
    });
}

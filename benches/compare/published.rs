//! Heavy published packages: starting with five, and the work where an interpreter is at its worst.
//!
//! Pi gives a package the user's account, so once they are installed both agents run inside `apart.sh`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use pinfold_test_support::{Home, Reply, Response, Server, finish, node, repository};
use serde_json::json;

use crate::figures::{beside_pi, in_turn, milliseconds};
use crate::install;
use crate::runs::{Agent, Measured, Stage};

/// Names the home that the outer run has prepared.
const PREPARED: &str = "PINFOLD_BENCH_HOME";

const PACKAGES: [&str; 5] = [
    "npm:pi-mermaid@0.3.0",
    "npm:pi-web-access@0.48.0",
    "npm:pi-mcp-adapter@2.36.0",
    "npm:@tintinweb/pi-subagents@0.19.0",
    "npm:@aliou/pi-processes@0.12.0",
];

pub fn measure() {
    match std::env::var_os(PREPARED) {
        Some(root) => run(Stage::at(Home::existing(Path::new(&root)))),
        None => prepare(),
    }
}

fn prepare() {
    let home = Home::new();
    for package in PACKAGES {
        for agent in [Agent::Pinfold, Agent::Pi] {
            finish(
                &mut install::command(&home, agent, "install", package),
                None,
            )
            .success();
        }
    }
    let tools = node::install(node::PI)
        .join("../..")
        .canonicalize()
        .unwrap();
    let mut apart = Command::new(repository().join("benches/compare/apart.sh"));
    apart
        .args([&home.root, &tools, &repository()])
        .arg("env")
        .arg("-i");
    let kept = std::env::vars().filter(|(name, _)| {
        ["PATH", "HOME", "XDG_CACHE_HOME", "CARGO_BIN_EXE_pinfold"].contains(&&**name)
    });
    apart.args(kept.map(|(name, value)| format!("{name}={value}")));
    apart.arg(format!("{PREPARED}={}", home.root.display()));
    let status = apart
        .arg(std::env::current_exe().unwrap())
        .arg("published")
        .status();
    assert!(status.unwrap().success());
}

fn run(stage: Stage) {
    let rounds = in_turn(15, |agent| stage.run(agent, 0, &[]));
    let first_request = |run: &Measured| milliseconds(run.first_request);
    beside_pi(
        "start with five heavy published packages",
        "ms",
        &rounds,
        first_request,
    );
    beside_pi("  peak memory", "MB", &rounds, |run| run.peak_megabytes);
    page(&stage);
    diagram(&stage);
}

/// Both agents must have stored this in a session, so that neither is timed at failing.
fn assert_stored(stage: &Stage, text: &str) {
    for folder in ["~/.pinfold/sessions", "~/.pi/agent/sessions"] {
        let mut search = stage.home.program("grep");
        finish(
            search.args(["-rqF", text]).arg(stage.home.path(folder)),
            None,
        )
        .success();
    }
}

fn page(stage: &Stage) {
    let section = "<h2>History</h2><p>A pinfold held <a href='/strays'>stray animals</a> until their owner paid a \
                   <strong>fine</strong> to the pinder, who fed them meanwhile and kept the key of the gate.</p>\
                   <ul><li>Sheep</li><li>Cattle</li></ul>";
    let body = section.repeat(1_000_000 / section.len());
    let html = format!(
        "<html><head><title>Pens</title></head><body><article>{body}</article></body></html>"
    );
    let site = Server::start(move |_| {
        Response::new(200, html.clone()).header("content-type", "text/html")
    });
    let home = &stage.home;
    let config = json!({"workflow": "none", "ssrf": {"allowRanges": ["127.0.0.0/8"]}}).to_string();
    home.write("~/.pi/agent/web-search.json", &config);
    for private in std::fs::read_dir(home.agent.join("private")).unwrap() {
        home.write(
            private.unwrap().path().join("pi/agent/web-search.json"),
            &config,
        );
    }
    home.run(["grant", "pi-web-access", &format!("net:{}", site.host())])
        .success();
    let calls = || {
        vec![
            Reply::call("web_enable", json!({})),
            Reply::call("fetch_content", json!({"url": site.url()})),
        ]
    };
    let rounds = in_turn(3, |agent| stage.play(agent, calls()));
    beside_pi(
        "pi-web-access: 1 MB of HTML to Markdown",
        "ms",
        &rounds,
        |run| run.median_turn(1..2) / 1e3,
    );
    assert_stored(stage, "paid a **fine**");
}

fn diagram(stage: &Stage) {
    // It draws in a hook, and for longer than a hook may by default.
    let limits = json!({"pi-mermaid": {"hookCpuSeconds": 120, "hookSeconds": 120}});
    stage.home.set("limits", limits);
    let mut text = "```mermaid\ngraph TD\n".to_owned();
    (1..40).for_each(|node| writeln!(text, "  Pen{} --> Pen{node}", (node - 1) / 2).unwrap());
    text += "```";
    let rounds = in_turn(3, |agent| stage.play(agent, vec![Reply::text(&text)]));
    let drawing = |run: &Measured| milliseconds(run.total - run.first_request);
    beside_pi("pi-mermaid: a diagram of 40 boxes", "ms", &rounds, drawing);
    assert_stored(stage, "│ Pen39 │");
}

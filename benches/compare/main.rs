//! Pinfold and Pi in turn, against the same scripted server on loopback.
//!
//! `cargo bench --bench compare -- [start|calls|long|resume|install|mcp]...` prints medians and
//! ratios. Confinement, the audit log and session files are on. It reads `/proc`, so it needs Linux.
#![expect(
    clippy::unwrap_used,
    reason = "a benchmark that cannot be set up should stop"
)]

mod mcp;
mod runs;

use std::fs;
use std::time::{Duration, Instant};

use pinfold_test_support::{Home, finish, node};
use serde_json::json;

use runs::{Agent, Measured, Stage};

const EXAMPLES: [&str; 10] = [
    "bookmark",
    "hello",
    "model-status",
    "permission-gate",
    "pirate",
    "protected-paths",
    "question",
    "session-name",
    "status-line",
    "todo",
];
const CORPUS_PACKAGE: &str = "npm:pi-mermaid@0.3.0";

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let parts: [(&str, fn()); 6] = [
        ("start", start),
        ("calls", calls),
        ("long", long),
        ("resume", resume),
        ("install", install),
        ("mcp", mcp::measure),
    ];
    println!("{:<52} {:>11} {:>11} {:>7}", "", "Pinfold", "Pi", "ratio");
    for (name, measure) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            measure();
        }
    }
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

/// Alternates the two, after one run of each that fills their caches.
fn in_turn<T>(rounds: usize, run: impl Fn(Agent) -> T) -> Vec<[T; 2]> {
    let round = |_| [Agent::Pinfold, Agent::Pi].map(&run);
    round(0);
    (0..rounds).map(round).collect()
}

fn report<T>(work: &str, unit: &str, rounds: &[[T; 2]], figure: impl Fn(&T) -> f64) {
    let [ours, theirs] = [0, 1].map(|side| median(rounds.iter().map(|round| figure(&round[side]))));
    println!(
        "{work:<52} {ours:>8.1} {unit} {theirs:>8.1} {unit} {:>6.1}x",
        theirs / ours
    );
}

fn with_examples() -> Stage {
    let stage = Stage::new();
    let (home, package) = (&stage.home, stage.home.root.join("examples"));
    for name in EXAMPLES {
        let source =
            fs::read(node::pi_folder().join(format!("examples/extensions/{name}.ts"))).unwrap();
        home.write(package.join(format!("extensions/{name}.ts")), &source);
        home.write(format!("~/.pi/agent/extensions/{name}.ts"), &source);
    }
    let manifest =
        json!({"name": "examples", "pinfold": {"capabilities": ["conversation", "steer"]}});
    home.write(package.join("package.json"), manifest.to_string());
    home.run(["install", package.to_str().unwrap(), "--yes"])
        .success();
    stage
}

fn with_components(packages: usize, skills: usize) -> Stage {
    let stage = Stage::new();
    let home = &stage.home;
    for number in 0..packages {
        home.run([
            "install",
            &home.package(&format!("kit{number}"), "named", &[]),
        ])
        .success();
    }
    for number in 0..skills {
        let skill = format!(
            "---\nname: skill{number}\ndescription: Does task number {number} well\n---\nDo it.\n"
        );
        home.write(format!("~/.pinfold/skills/skill{number}/SKILL.md"), skill);
    }
    stage
}

fn start() {
    let first_request = |run: &Measured| milliseconds(run.first_request);
    let (bare, examples) = (Stage::new(), with_examples());
    report(
        "start to the first request",
        "ms",
        &in_turn(9, |agent| bare.run(agent, 0, &[])),
        first_request,
    );
    report(
        "  with ten of Pi's examples",
        "ms",
        &in_turn(9, |agent| examples.run(agent, 0, &[])),
        first_request,
    );

    let ours =
        |stage: &Stage| median((0..21).map(|_| first_request(&stage.run(Agent::Pinfold, 0, &[]))));
    for (packages, skills) in [(50, 100), (500, 2000)] {
        let (loaded, bare) = (ours(&with_components(packages, skills)), ours(&bare));
        let work = format!("  with {packages} components and {skills} skills");
        println!(
            "{work:<52} {loaded:>8.1} ms {:>11} {:>6.1}x our bare start",
            "",
            loaded / bare
        );
    }
}

fn tool_calls(count: usize, rounds: usize) {
    let stage = with_examples();
    let rounds = in_turn(rounds, |agent| stage.run(agent, count, &[]));
    report(
        &format!("{count} tool calls in a row, those ten loaded"),
        "ms",
        &rounds,
        |run| milliseconds(run.total),
    );
    report("  peak memory", "MB", &rounds, |run| run.peak_megabytes);
}

fn calls() {
    tool_calls(200, 5);
}

fn long() {
    tool_calls(2000, 1);
}

/// 100 MB, of which a compaction leaves the last few messages in the model's context.
fn large_session(home: &Home) -> String {
    const ENTRIES: usize = 50_000;
    let (time, text) = ("2026-01-01T00:00:00.000Z", "word ".repeat(360));
    let usage = json!({"input": 1, "output": 1, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 2,
        "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0}});
    let mut lines = format!(
        "{}\n",
        json!({"type": "session", "version": 3, "id": "large", "timestamp": time, "cwd": home.workspace})
    );
    for number in 0..=ENTRIES {
        let id = |number: usize| format!("{number:08x}");
        let content = json!([{"type": "text", "text": text}]);
        let mut entry = match number {
            ENTRIES => {
                json!({"type": "compaction", "summary": "so far", "firstKeptEntryId": id(ENTRIES - 10), "tokensBefore": 1})
            }
            _ if number % 2 == 0 => {
                json!({"type": "message", "message": {"role": "user", "content": content, "timestamp": 0}})
            }
            _ => {
                json!({"type": "message", "message": {"role": "assistant", "content": content, "api": "openai-completions",
                "provider": "test", "model": "model", "usage": usage, "stopReason": "stop", "timestamp": 0}})
            }
        };
        (entry["id"], entry["parentId"], entry["timestamp"]) = (
            json!(id(number)),
            json!(number.checked_sub(1).map(id)),
            json!(time),
        );
        lines += &format!("{entry}\n");
    }
    lines
}

fn resume() {
    let stage = Stage::new();
    let session = large_session(&stage.home);
    let rounds = in_turn(3, |agent| {
        let path = stage.home.write("large.jsonl", &session);
        stage.run(agent, 0, &["--session", path.to_str().unwrap()])
    });
    let work = format!(
        "resuming {} MB, to the first request",
        session.len() / 1_000_000
    );
    report(&work, "ms", &rounds, |run| milliseconds(run.first_request));
    report("  peak memory", "MB", &rounds, |run| run.peak_megabytes);
}

/// From the public registry, so the cold figure depends on the way there.
fn install() {
    let rounds = in_turn(3, |agent| {
        let home = Home::new();
        let timed = |verb| {
            let mut command = match agent {
                Agent::Pinfold => home.command(
                    [verb, CORPUS_PACKAGE]
                        .into_iter()
                        .chain((verb == "install").then_some("--yes")),
                ),
                Agent::Pi => {
                    let mut command = home.program(node::install(node::PI).join(".bin/pi"));
                    command
                        .args([verb, CORPUS_PACKAGE])
                        .env("PATH", node::path())
                        .env("npm_config_ignore_scripts", "true");
                    command
                }
            };
            let is_about_the_network = |name: &str| {
                ["PROXY", "CERT", "NPM_CONFIG"]
                    .iter()
                    .any(|part| name.to_uppercase().contains(part))
            };
            command.envs(std::env::vars().filter(|(name, _)| is_about_the_network(name)));
            let began = Instant::now();
            finish(&mut command, None).success();
            milliseconds(began.elapsed())
        };
        ["install", "remove", "install"].map(timed)
    });
    report(
        &format!("installing {CORPUS_PACKAGE}, cold"),
        "ms",
        &rounds,
        |times| times[0],
    );
    report("  cached", "ms", &rounds, |times| times[2]);
}

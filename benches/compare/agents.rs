//! Starting, working and resuming, beside Pi.

use crate::figures::{beside, beside_pi, in_turn, medians, milliseconds};
use crate::loads;
use crate::runs::{Agent, Measured, Stage};

fn first_request(run: &Measured) -> f64 {
    milliseconds(run.first_request)
}

fn with_examples(packages: usize) -> Stage {
    let stage = Stage::new();
    loads::add_examples(&stage.home, packages);
    stage
}

pub fn start() {
    let (bare, loaded) = (Stage::new(), Stage::new());
    for (work, stage) in [
        ("start to the first request", &bare),
        ("  with ten of Pi's examples", &with_examples(1)),
        ("  with those as ten packages", &with_examples(10)),
    ] {
        let rounds = in_turn(15, |agent| stage.run(agent, 0, &[]));
        beside_pi(work, "ms", &rounds, first_request);
    }
    loads::add_components(&loaded.home, 50, 100);
    let round = |_| [&loaded, &bare].map(|stage| first_request(&stage.run(Agent::Pinfold, 0, &[])));
    let [loaded, bare] = medians(&(0..101).map(round).collect::<Vec<_>>());
    let work = "  with 50 components and 100 skills";
    beside(work, "ms", loaded, ("our bare start", bare));
}

fn tool_calls(count: usize, rounds: usize, packages: usize) -> Vec<[Measured; 2]> {
    let stage = with_examples(packages);
    let rounds = in_turn(rounds, |agent| stage.run(agent, count, &[]));
    let work = format!("{count} tool calls in a row, those ten in {packages} package(s)");
    beside_pi(&work, "ms", &rounds, |run| milliseconds(run.total));
    beside_pi("  peak memory", "MB", &rounds, |run| run.peak_megabytes);
    rounds
}

pub fn calls() {
    tool_calls(200, 9, 1);
    tool_calls(200, 9, 10);
}

pub fn long() {
    let rounds = tool_calls(2000, 1, 1);
    for (work, turns) in [
        ("  a turn at the start", 0..100),
        ("  a turn at the end", 1900..2000),
    ] {
        beside_pi(work, "µs", &rounds, |run| run.median_turn(turns.clone()));
    }
}

pub fn resume() {
    let stage = Stage::new();
    let session = loads::session(&stage.home, 50_000);
    let rounds = in_turn(5, |agent| stage.resume(agent, &session));
    let megabytes = session.len() / 1_000_000;
    let work = format!("resuming {megabytes} MB, to the first request");
    beside_pi(&work, "ms", &rounds, first_request);
    beside_pi("  peak memory", "MB", &rounds, |run| run.peak_megabytes);
}

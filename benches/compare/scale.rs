//! Whether ten times the input takes more than ten times the time or memory.

use crate::figures::{beside, medians, milliseconds};
use crate::loads;
use crate::runs::{Agent, Measured, Stage};

fn figures(run: impl Fn() -> Measured) -> [f64; 2] {
    let runs = (0..9).map(|_| run());
    let rounds = runs.map(|run| [milliseconds(run.first_request), run.peak_megabytes]);
    medians(&rounds.collect::<Vec<_>>())
}

fn loaded(packages: usize, skills: usize) -> [f64; 2] {
    let stage = Stage::new();
    loads::add_components(&stage.home, packages, skills);
    figures(|| stage.run(Agent::Pinfold, 0, &[]))
}

fn resumed(entries: usize) -> [f64; 2] {
    let stage = Stage::new();
    let session = loads::session(&stage.home, entries);
    figures(|| stage.resume(Agent::Pinfold, &session))
}

pub fn measure() {
    for (work, [time, memory], usual) in [
        (
            "start with 500 packages and 2,000 skills",
            loaded(500, 2000),
            loaded(50, 200),
        ),
        (
            "resuming 100,000 entries",
            resumed(100_000),
            resumed(10_000),
        ),
    ] {
        beside(work, "ms", time, ("a tenth of them", usual[0]));
        beside("  peak memory", "MB", memory, ("a tenth of them", usual[1]));
    }
}

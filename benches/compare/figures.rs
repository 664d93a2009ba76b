//! Medians, and the rows that show them.

use std::time::Duration;

use crate::runs::Agent;

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The median of each column.
pub fn medians<const N: usize>(rounds: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|column| median(rounds.iter().map(|round| round[column])))
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

pub fn microseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e6
}

/// Alternates the two, after two runs of each that fill their caches.
pub fn in_turn<T>(rounds: usize, run: impl Fn(Agent) -> T) -> Vec<[T; 2]> {
    let round = |_| [Agent::Pinfold, Agent::Pi].map(&run);
    round(0);
    round(0);
    (0..rounds).map(round).collect()
}

pub fn beside_pi<T>(work: &str, unit: &str, rounds: &[[T; 2]], figure: impl Fn(&T) -> f64) {
    let [ours, theirs] = [0, 1].map(|side| median(rounds.iter().map(|round| figure(&round[side]))));
    println!(
        "{work:<56} {ours:>9.1} {unit} {theirs:>9.1} {unit} {:>7.2}x",
        theirs / ours
    );
}

/// A row for work that Pi has no equal of, with what it is held against.
pub fn beside(work: &str, unit: &str, ours: f64, (other, figure): (&str, f64)) {
    println!(
        "{work:<56} {ours:>9.1} {unit}   {:.2}x {other} ({figure:.1} {unit})",
        ours / figure
    );
}

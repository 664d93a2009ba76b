//! Pinfold and Pi in turn, against the same scripted server on loopback.
//!
//! `cargo bench --bench compare -- [part]...` prints medians and ratios. Confinement, the audit log
//! and session files are on. It reads `/proc`, so it needs Linux.
#![expect(
    clippy::unwrap_used,
    reason = "a benchmark that cannot be set up should stop"
)]

mod agents;
mod bare;
mod bash;
mod call;
mod catalog;
mod figures;
mod install;
mod loads;
mod mcp;
mod published;
mod runs;
mod scale;
mod servers;
mod supervisor;
mod web;

const PARTS: [(&str, fn()); 13] = [
    ("start", agents::start),
    ("catalog", catalog::measure),
    ("calls", agents::calls),
    ("long", agents::long),
    ("resume", agents::resume),
    ("published", published::measure),
    ("install", install::measure),
    ("call", call::measure),
    ("bash", bash::measure),
    ("supervisor", supervisor::measure),
    ("scale", scale::measure),
    ("mcp", servers::measure),
    ("web", web::measure),
];

fn main() {
    let words = std::env::args().skip(1);
    let wanted: Vec<_> = words.filter(|word| !word.starts_with('-')).collect();
    let names = PARTS.map(|(name, _)| name);
    for word in &wanted {
        assert!(names.contains(&&**word), "the parts are {names:?}");
    }
    println!("{:<56} {:>12} {:>12} {:>8}", "", "Pinfold", "Pi", "ratio");
    for (name, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            measure();
        }
    }
}

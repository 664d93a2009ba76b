//! What confinement adds to a command: `true` through the `bash` tool, with and without it.
//!
//! Give a folder to measure in that workspace, since the cost grows with its number of folders.

use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use pinfold_agent::CallContext;
use pinfold_base::Dirs;
use pinfold_policy::Policy;
use pinfold_process::{Confinement, Options};
use pinfold_test_support::Home;
use pinfold_tools::{ToolOptions, Toolbox};
use serde_json::json;

const ROUNDS: usize = 300;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let home = Home::new();
    home.program("git").args(["init", "-q"]).status()?;
    for path in [
        ".env",
        "src/main.rs",
        "~/.ssh/id",
        "~/.bashrc",
        "~/.config/git/ignore",
    ] {
        home.write(path, "");
    }
    let given = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let workspace = given.map_or(home.workspace.clone(), PathBuf::from);
    let dirs = Dirs::new(&home.home, &home.agent, &workspace);
    let mut runs = Vec::new();
    for confine in [false, true] {
        let options = Options {
            confine,
            ..Options::default()
        };
        let confinement = Confinement::new(Policy::load(&dirs)?, options);
        let bash = Toolbox::new(confinement, ToolOptions::default()).tool("bash");
        runs.push((bash.ok_or("no bash tool")?, Vec::new()));
    }
    for _ in 0..ROUNDS {
        for (bash, times) in &mut runs {
            let start = Instant::now();
            let result = bash
                .execute(json!({"command": "true"}), CallContext::default())
                .await;
            times.push(start.elapsed());
            assert!(!result.is_error, "{}", result.to_text());
        }
    }
    let mut medians = Vec::<Duration>::new();
    for (name, (_, times)) in ["unconfined", "confined"].into_iter().zip(&mut runs) {
        let first = times[0];
        times.sort();
        println!(
            "{name:<11}median {:.2?}, fastest {:.2?}, first {first:.2?}",
            times[ROUNDS / 2],
            times[0]
        );
        medians.push(times[ROUNDS / 2]);
    }
    println!("added      {:.2?}", medians[1].saturating_sub(medians[0]));
    Ok(())
}

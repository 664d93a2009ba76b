//! How long a start spends finding its resources. Run it with `cargo bench -p pinfold-packages`.

use std::time::{Duration, Instant};

use pinfold_base::{Dirs, Problem};
use pinfold_packages::{ResourceOptions, Resources};
use pinfold_test_support::Home;
use serde_json::json;

const ROUNDS: usize = 101;

fn median_load(packages: usize, skills: usize) -> Result<Duration, Problem> {
    let home = Home::new();
    let sources: Vec<String> = (0..packages)
        .map(|number| format!("~/kits/kit-{number}"))
        .collect();
    for source in &sources {
        home.write(format!("{source}/package.json"), r#"{"version": "1.0.0"}"#);
        home.write(format!("{source}/extensions/main.wasm"), vec![0; 200_000]);
    }
    for number in 0..skills {
        let text =
            "---\ndescription: Does one kind of task. Use it when that task comes up.\n---\n";
        home.write(format!("~/.pinfold/skills/skill-{number}/SKILL.md"), text);
    }
    home.set("packages", json!(sources));
    // Files that changed a moment ago are not remembered.
    std::thread::sleep(Duration::from_millis(50));

    let (dirs, mut times) = (
        Dirs::new(&home.home, &home.agent, &home.workspace),
        Vec::new(),
    );
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let resources = Resources::load(&dirs, &ResourceOptions::default())?;
        times.push(started.elapsed());
        assert_eq!(
            (resources.packages.len(), resources.skills.len()),
            (packages, skills)
        );
    }
    times.sort();
    Ok(times[ROUNDS / 2])
}

fn main() -> Result<(), Problem> {
    for (packages, skills) in [(0, 0), (50, 100), (500, 2_000)] {
        println!(
            "{packages} packages, {skills} skills: {:.2?}",
            median_load(packages, skills)?
        );
    }
    Ok(())
}

//! Settings, skills, prompts and context files, read from real folders.
#![expect(
    clippy::unwrap_used,
    reason = "a fixture that cannot be set up fails its test"
)]

mod packages;
mod project;
mod settings;
mod skills;

use std::path::Path;

use pinfold_base::Dirs;
use pinfold_packages::{ResourceOptions, Resources};
use pinfold_test_support::Home;

fn dirs(home: &Home) -> Dirs {
    Dirs::new(&home.home, &home.agent, &home.workspace)
}

fn approving() -> ResourceOptions {
    ResourceOptions {
        approve: Some(true),
        ..ResourceOptions::default()
    }
}

fn load(home: &Home) -> Resources {
    Resources::load(&dirs(home), &approving()).unwrap()
}

/// Writes a skill that is named after its folder.
fn skill(home: &Home, folder: &str, description: &str) {
    let name = folder.rsplit('/').next().unwrap();
    home.write(
        format!("{folder}/SKILL.md"),
        format!("---\nname: {name}\ndescription: {description}\n---\nBody\n"),
    );
}

fn link(home: &Home, link: &str, target: impl AsRef<Path>) {
    std::fs::create_dir_all(home.path(link).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(home.path(target), home.path(link)).unwrap();
}

fn skill_names(resources: &Resources) -> Vec<&str> {
    resources
        .skills
        .iter()
        .map(|skill| skill.name.as_str())
        .collect()
}

fn warnings(resources: &Resources) -> Vec<String> {
    resources
        .diagnostics
        .iter()
        .map(ToString::to_string)
        .collect()
}

/// Asserts that each of `expected` is part of one warning, in order, and that there are no others.
#[track_caller]
fn assert_warns(resources: &Resources, expected: &[&str]) {
    let warnings = warnings(resources);
    assert_eq!(warnings.len(), expected.len(), "{warnings:#?}");
    assert!(
        warnings
            .iter()
            .zip(expected)
            .all(|(warning, part)| warning.contains(part)),
        "{warnings:#?}"
    );
}

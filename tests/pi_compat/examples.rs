//! Pi's example extensions, on Pi and on Pinfold. `PINFOLD_TEST_ONLY=todo,hello` runs some and leaves the page alone.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use pinfold_test_support::{Home, finish, node, repository};
use regex::Regex;
use serde_json::Value;

use crate::scenario;
use crate::table::{self, for_each};
use crate::user::User;

/// A copy of each example, by name, with the dependencies that it would have after `npm install`.
fn copy_examples(home: &Home) -> Vec<(String, PathBuf)> {
    let copy = |from: &Path, to: &Path| {
        finish(home.program("cp").arg("-R").args([from, to]), None).success()
    };
    let folder = home.root.join("examples");
    copy(&node::pi_folder().join("examples/extensions"), &folder);
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut examples: Vec<_> = paths
        .filter(|path| !path.ends_with("README.md"))
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), path))
        .collect();
    examples.sort();
    assert_eq!(examples.len(), 78);
    if let Ok(only) = std::env::var("PINFOLD_TEST_ONLY") {
        examples.retain(|(name, _)| only.split(',').any(|wanted| wanted == name));
    }
    for (_, path) in &examples {
        let manifest = fs::read(path.join("package.json"))
            .map_or(Value::Null, |text| serde_json::from_slice(&text).unwrap());
        for (name, version) in manifest["dependencies"].as_object().into_iter().flatten() {
            copy(
                &node::install(&format!("{name}@{}", version.as_str().unwrap())),
                path,
            );
        }
    }
    examples
}

fn registered_on_pi(home: &Home, examples: &[(String, PathBuf)]) -> Value {
    let mut command = home.program(node::binary());
    command
        .arg(repository().join("tests/pi_compat/registrations.mjs"))
        .arg(node::pi_folder());
    finish(
        command
            .args(examples.iter().map(|(_, path)| path))
            .env("PI_OFFLINE", "1"),
        None,
    )
    .success()
    .json()
}

/// "same", or how what Pinfold registers differs.
fn compare_registrations(path: &Path, on_pi: &Value) -> String {
    let ours = User::new()
        .run(["inspect", "--json", path.to_str().unwrap()])
        .success()
        .json();
    let warnings: Vec<_> = ours["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(Value::to_string)
        .collect();
    assert!(
        !warnings.concat().contains("with no grants"),
        "{warnings:?}"
    );
    // A description may name the agent directory.
    let folder = Regex::new(r"\(from /[^)]*\)").unwrap();
    let text = |list: &Value| folder.replace_all(&list.to_string(), "").into_owned();
    for kind in ["tools", "commands", "flags"] {
        assert_eq!(text(&ours[kind]), text(&on_pi[kind]));
    }
    match warnings
        .iter()
        .find(|warning| warning.contains("will be left out"))
    {
        Some(warning) => format!(
            "differs: `/{}` is one of Pinfold's own",
            warning.split('`').nth(1).unwrap()
        ),
        None => "same".to_owned(),
    }
}

#[test]
#[ignore = "needs Node"]
fn examples_register_and_behave_as_on_pi() {
    let home = Home::new();
    let examples = copy_examples(&home);
    let on_pi = registered_on_pi(&home, &examples);
    let scenarios = fs::read(repository().join("tests/pi_compat/scenarios.json")).unwrap();
    let scenarios: BTreeMap<String, Value> = serde_json::from_slice(&scenarios).unwrap();

    let rows = for_each(&examples, |name, path| {
        let registrations = compare_registrations(path, &on_pi[path.to_str().unwrap()]);
        (registrations, scenario::compare(path, &scenarios[name]))
    });

    if std::env::var_os("PINFOLD_TEST_ONLY").is_some() {
        return;
    }
    let loading = rows
        .iter()
        .filter(|(registrations, _)| registrations == "same")
        .count();
    let behaving = rows
        .iter()
        .filter(|(_, behaviour)| behaviour.starts_with("same"))
        .count();
    let mut text = format!(
        "Of {} examples, {loading} register the same as on Pi, and {behaving} behave the same in their scenario.\n\n\
         | Example | Registrations | Behaviour |\n|---|---|---|\n",
        rows.len()
    );
    for ((name, _), (registrations, behaviour)) in examples.iter().zip(&rows) {
        writeln!(text, "| {name} | {registrations} | {behaviour} |").unwrap();
    }
    table::check("examples", &text);
    assert!(
        loading >= 70 && behaving >= 70,
        "{loading} load and {behaving} behave"
    );
}

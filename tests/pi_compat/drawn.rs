//! Thirty published packages, drawn by the rule in `docs/pi-compatibility.md`, each at its main job.
//! They run on Pinfold only, in its sandbox.
//!
//! `drawn.json` has a scenario for each. `fails` says why one does not work, and then it must not.

use std::fmt::Write;
use std::fs;
use std::panic::catch_unwind;

use pinfold_test_support::repository;
use serde_json::{Map, Value};

use crate::scenario::{on_pinfold, strings};
use crate::table::{self, for_each};

fn does_its_job(package: &str, scenario: &Value) {
    let effects = on_pinfold(&format!("npm:{package}"), scenario);
    for wanted in strings(&scenario["expect"]) {
        assert!(
            effects.contains(wanted),
            "{wanted:?} is not among:\n{effects}"
        );
    }
}

#[test]
#[ignore = "downloads thirty packages"]
fn drawn_packages_do_their_main_jobs() {
    let only = std::env::var("PINFOLD_TEST_ONLY").ok();
    let file = fs::read(repository().join("tests/pi_compat/drawn.json")).unwrap();
    let mut cases = Vec::from_iter(serde_json::from_slice::<Map<_, _>>(&file).unwrap());
    if let Some(only) = &only {
        cases.retain(|(package, _)| only.split(',').any(|wanted| package.contains(wanted)));
    }
    let rows = for_each(&cases, |package, scenario| {
        let verdict = match scenario["fails"].as_str() {
            Some(reason) => {
                assert!(catch_unwind(|| does_its_job(package, scenario)).is_err());
                format!("no: {reason}")
            }
            None => {
                does_its_job(package, scenario);
                "yes".to_owned()
            }
        };
        let allowed = strings(&scenario["allow"])
            .into_iter()
            .map(|capability| format!("`{capability}`"));
        let job = scenario["does"].as_str().unwrap();
        format!(
            "| {package} | {job} | {} | {verdict} |",
            Vec::from_iter(allowed).join(", ")
        )
    });
    if only.is_none() {
        let mut text =
            "| Package | Job tested | Allowed besides `--yes` | Works |\n|---|---|---|---|\n"
                .to_owned();
        rows.iter().for_each(|row| writeln!(text, "{row}").unwrap());
        table::check("drawn", &text);
        let working = rows.iter().filter(|row| row.ends_with("| yes |")).count();
        assert!(rows.len() == 30 && working >= 27, "{working} work");
    }
}

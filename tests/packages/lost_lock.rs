//! Without its entry in the lock file, a declaration does not bring other code under old grants.

use std::fs;

use pinfold_test_support::Home;
use serde_json::{Value, json};

use crate::fixtures::*;

const LOCK: &str = "~/.pinfold/packages-lock.json";

/// A user with kit 1.0.0, which holds `model` and `exec:git`.
fn user(flags: &[&str]) -> (Home, Registry) {
    let home = Home::new();
    let registry = Registry::of(&home);
    registry.publish(skill_package("kit", "1.0.0", &["model"]));
    let install = ["install", "npm:kit", "--yes", "--allow", "exec:git"];
    home.run([&install, flags].concat()).success();
    (home, registry)
}

#[test]
fn other_code_needs_consent_and_the_old_files_stay() {
    let losses = [None, Some(""), Some(r#"{"version": 1, "packages": {}}"#)];
    for (lock, flags) in [
        (LOCK, &[][..]),
        (".pinfold/packages-lock.json", &["-l", "-a"]),
    ] {
        for loss in losses {
            let (home, registry) = user(flags);
            registry.publish(skill_package("kit", "2.0.0", &["model"]));
            let saved = home.read(lock);
            let lose = || match loss {
                Some(content) => drop(home.write(lock, content)),
                None => fs::remove_file(home.path(lock)).unwrap(),
            };
            lose();
            let before = state(&home);
            for command in [&["install"][..], &["install", "npm:kit"]] {
                home.run([command, flags].concat())
                    .failure()
                    .says("packages-lock.json has no entry for it")
                    .says("needs your consent to exec:git, model");
                assert_eq!(state(&home), before);
            }
            home.write(lock, saved);
            assert_eq!(version(&home), "1.0.0");

            lose();
            home.run([&["install", "--yes"], flags].concat())
                .success()
                .says("exec:git was not granted");
            assert_eq!(version(&home), "2.0.0");
            assert_eq!(listed(&home)[0]["granted"], json!(["model"]));
        }
    }
}

#[test]
fn the_same_code_keeps_its_grants_and_so_does_an_update() {
    let (home, registry) = user(&[]);
    let before = state(&home);
    fs::remove_file(home.path(LOCK)).unwrap();
    home.run(["install"]).success();
    assert_eq!(state(&home), before);

    registry.publish(skill_package("kit", "2.0.0", &["model"]));
    fs::remove_file(home.path(LOCK)).unwrap();
    home.run(["update"]).success().says("kit 2.0.0");
    assert_eq!(listed(&home)[0]["granted"], json!(["exec:git", "model"]));
}

#[test]
fn a_source_that_was_edited_in_the_settings_needs_consent() {
    let (home, registry) = user(&[]);
    registry.publish(skill_package("kit", "2.0.0", &["model"]));
    home.set("packages", json!(["npm:kit@2"]));
    home.run(["install"]).failure().says("needs your consent");
    home.set("packages", json!(["npm:kit@1"]));
    home.run(["install"]).success();
    assert_eq!(version(&home), "1.0.0");
}

#[test]
fn a_record_that_names_no_content_vouches_for_none() {
    let (home, _registry) = user(&[]);
    let mut grants: Value = serde_json::from_str(&home.read("~/.pinfold/grants.json")).unwrap();
    for record in grants["principals"].as_object_mut().unwrap().values_mut() {
        record["consent"].as_object_mut().unwrap().remove("digest");
    }
    home.write("~/.pinfold/grants.json", grants.to_string());
    fs::remove_file(home.path(LOCK)).unwrap();
    home.run(["install"]).failure().says("needs your consent");
}

#[test]
fn a_version_that_a_pull_brought_is_shown() {
    let (home, registry) = user(&["-l", "-a"]);
    let (path, restore) = (".pinfold/packages-lock.json", ["install", "-a"]);
    let first = home.read(path);
    registry.publish(skill_package("kit", "2.0.0", &["model"]));
    home.run(["update", "-a"]).success();
    home.write(path, first);
    home.run(restore).success().says("Installed kit 1.0.0");
    home.run(restore).success().says("is up to date");
}

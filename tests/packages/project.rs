//! A project's packages: its lock file, the user's trust, and each person's own consent.

use std::os::unix::fs::symlink;

use pinfold_test_support::{Home, finish};
use serde_json::{Value, json};

use crate::fixtures::*;

const LOCK: &str = ".pinfold/packages-lock.json";

fn teammate(of: &Home, registry: &Registry) -> Home {
    let home = Home::with_shared_cache();
    registry.serve(&home);
    for file in [".pinfold/settings.json", LOCK] {
        home.write(file, of.read(file));
    }
    home
}

#[test]
#[ignore = "needs the wasm target"]
fn a_teammate_reproduces_the_lock_and_consents_for_themselves() {
    let author = Home::with_shared_cache();
    let registry = Registry::of(&author);
    registry.publish(skill_package("helper", "1.0.0", &[]));
    registry.publish(with(
        component_package("kit", "1.0.0", &["read:."]),
        "dependencies",
        json!({"helper": "^1"}),
    ));
    author
        .run(["install", "-l", "npm:kit", "--yes"])
        .success()
        .says("until you trust this project");
    assert!(!echoes(&author, &[]) && echoes(&author, &["--approve"]));
    let lock: Value = serde_json::from_str(&author.read(LOCK)).unwrap();
    let locked = &lock["packages"]["npm:kit"];
    assert_eq!(
        (&locked["version"], &locked["capabilities"]),
        (&json!("1.0.0"), &json!(["read:."]))
    );
    registry.publish(skill_package("helper", "1.5.0", &[]));
    registry.publish(skill_package("kit", "1.5.0", &[]));

    let (home, asked) = (teammate(&author, &registry), registry.paths().len());
    assert!(!echoes(&home, &["--approve"]));
    home.run(["install", "--yes"]).failure().says("not trusted");
    home.run(["install", "-na"]).success().says("No packages");
    assert_eq!(registry.paths().len(), asked);
    home.run(["install", "--approve"])
        .failure()
        .says("needs your consent to read:.");
    home.run(["install", "--approve", "--yes"]).success();
    assert!(echoes(&home, &["--approve"]));
    assert_eq!(home.read(LOCK), author.read(LOCK));
    assert!(
        home.read(stored(&home)[0].join("node_modules/helper/package.json"))
            .contains("1.0.0")
    );

    // Cleaning from elsewhere keeps what the project's lock names.
    let mut elsewhere = home.command(["inspect", "npm:helper"]);
    finish(elsewhere.current_dir(&home.home), None).success();
    assert!(echoes(&home, &["--approve"]) && stored(&home).len() == 1);
    home.run(["remove", "kit", "--approve"])
        .failure()
        .says("add -l");
    home.run(["remove", "-l", "kit"]).success();
    assert!(stored(&home).is_empty() && !home.read(LOCK).contains("kit"));
}

#[test]
fn a_version_that_was_replaced_in_the_registry_does_not_pass_for_the_locked_one() {
    let author = Home::new();
    let registry = Registry::of(&author);
    registry.publish(skill_package("republished", "1.0.0", &[]));
    author.run(["install", "-l", "npm:republished"]).success();
    registry.publish(with(
        skill_package("republished", "1.0.0", &[]),
        "description",
        json!("Other"),
    ));
    let home = teammate(&author, &registry);
    home.run(["install", "--approve"])
        .failure()
        .says("does not match the digest in the lock file");
    home.run(["update", "--approve"]).success();
}

#[test]
#[ignore = "needs the wasm target"]
fn a_lock_cannot_give_one_package_the_grants_of_another() {
    let home = Home::with_shared_cache();
    let registry = Registry::of(&home);
    registry.publish(skill_package("trusted", "1.0.0", &["steer"]));
    registry.publish(component_package("other", "1.0.0", &[]));
    home.run(["install", "npm:trusted", "--yes"]).success();
    home.run(["install", "npm:other"]).success();
    let lock: Value = serde_json::from_str(&home.read("~/.pinfold/packages-lock.json")).unwrap();
    home.write(
        LOCK,
        json!({"version": 1, "packages": {"npm:trusted": lock["packages"]["npm:other"]}})
            .to_string(),
    );
    home.write(".pinfold/settings.json", r#"{"packages": ["npm:trusted"]}"#);

    assert_eq!(
        listed(&home)[0]["problem"]["message"],
        "it is not installed"
    );
    home.run(["install", "-l", "--approve", "--yes"])
        .failure()
        .says("does not match the digest in the lock");
}

#[test]
fn a_project_declares_its_own_folders_by_relative_path_and_nothing_outside() {
    let home = Home::new();
    write_folder(&home, "tools/kit", &skill_package("kit", "1.0.0", &[]));
    let outside = write_folder(&home, "~/other", &skill_package("other", "1.0.0", &[]));
    home.run(["install", "-l", "tools/kit"]).success();
    assert!(
        home.read(".pinfold/settings.json")
            .contains(r#""../tools/kit""#)
    );
    assert!(!home.read(LOCK).contains(home.root.to_str().unwrap()));
    assert_eq!(version(&home), "1.0.0");

    home.run(["install", "-l", &outside])
        .failure()
        .says("leads out of the project");
    home.write(
        ".pinfold/settings.json",
        json!({"packages": [outside]}).to_string(),
    );
    home.run(["install", "--approve"])
        .failure()
        .says("leads out of the project");
    home.run(["install", &outside]).success();
}

#[test]
fn install_writes_through_no_link_of_the_projects() {
    let home = Home::new();
    write_folder(&home, "kit", &skill_package("kit", "1.0.0", &[]));
    let pis = home.write("~/.pi/agent/settings.json", "{}");
    symlink(pis.parent().unwrap(), home.path(".pinfold")).unwrap();
    home.run(["install", "-l", "kit", "--approve"])
        .failure()
        .says("leads out of the project");
    assert_eq!(home.read(pis), "{}");
}

#[test]
fn a_projects_npmrc_counts_only_when_trusted_and_reads_no_variable() {
    let (home, own) = (Home::new(), Registry::start());
    let usual = Registry::of(&home);
    own.publish(skill_package("kit", "1.0.0", &[]));
    home.write(
        ".npmrc",
        format!(
            "registry={}\n//{}/:_authToken=${{KEY}}",
            own.url(),
            own.server.host()
        ),
    );
    let install = |flags: &[&str]| {
        finish(
            home.command(["install", "npm:kit"])
                .args(flags)
                .env("KEY", "secret"),
            None,
        )
    };

    install(&["-l"]).failure();
    install(&["--approve"]).failure();
    assert_eq!((usual.paths().len(), own.paths().len()), (2, 0));
    install(&["-l", "--approve"]).success();
    assert_eq!(own.server.requests()[0].header("authorization"), None);
}

#[test]
fn a_dependency_from_a_projects_registry_does_not_get_the_users_grants() {
    let (home, own) = (Home::new(), Registry::start());
    let usual = Registry::of(&home);
    let kit = skill_package("kit", "1.0.0", &["read:."]);
    usual.publish(with(kit, "dependencies", json!({"@team/part": "1"})));
    for registry in [&usual, &own] {
        registry.publish(skill_package("@team/part", "1.0.0", &[]));
    }
    home.run(["install", "npm:kit", "--yes"]).success();
    let for_project = || home.run(["install", "npm:kit", "-l", "--approve"]);

    home.write(".npmrc", format!("@team:registry={}", own.url()));
    for_project().failure().says("is taken by npm:kit");
    home.write(".npmrc", format!("@unused:registry={}", own.url()));
    for_project().success();
}

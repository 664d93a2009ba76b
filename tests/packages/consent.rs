//! Nothing is granted, and nothing that asks for a grant loads, without the user's word.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

use pinfold_test_support::{Home, guest};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::{Value, json};

use crate::fixtures::*;

fn granted(home: &Home) -> Value {
    listed(home)[0]["granted"].clone()
}

/// Runs the binary on a terminal where the user types these lines, and says whether it succeeded.
fn answer(home: &Home, arguments: &[&str], typed: &str) -> bool {
    let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&controller)
        .and_then(|()| unlockpt(&controller))
        .unwrap();
    let name = ptsname(&controller, Vec::new())
        .unwrap()
        .into_string()
        .unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
    let open = || Stdio::from(rustix::fs::open(&name, flags, rustix::fs::Mode::empty()).unwrap());
    let mut child = home
        .command(arguments)
        .stdin(open())
        .stderr(open())
        .spawn()
        .unwrap();
    let mut keyboard = File::from(controller);
    // End of input follows, so a question too many fails the test and does not hang it.
    write!(keyboard, "{typed}\u{4}").unwrap();
    child.wait().unwrap().success()
}

#[test]
fn with_no_terminal_a_request_installs_nothing() {
    let home = Home::new();
    let folder = write_folder(
        &home,
        "kit",
        &skill_package("kit", "1.0.0", &["read:.", "exec:git"]),
    );
    let before = state(&home);
    home.run(["install", &folder])
        .failure()
        .says("add --yes --allow exec:git");
    home.run(["install", &folder, "--allow", "read:."])
        .failure()
        .says("consent to exec:git");
    assert_eq!(state(&home), before);
    home.run([
        "install", &folder, "--allow", "read:.", "--allow", "exec:git",
    ])
    .success();
    assert_eq!(granted(&home), json!(["read:.", "exec:git"]));
}

#[test]
fn yes_accepts_only_the_ordinary_and_allow_names_the_rest() {
    let home = Home::new();
    let asked = [
        "write:docs",
        "read:~",
        "read:.env",
        "net:api.example.com",
        "net:*",
        "model",
        "env:A",
    ];
    let folder = write_folder(&home, "kit", &skill_package("kit", "1.0.0", &asked));
    home.run([
        "install", &folder, "--yes", "--allow", "env:A", "--allow", "terminal",
    ])
    .success()
    .says("warning: read:~ was not granted")
    .says("pinfold grant kit 'net:*'");
    assert_eq!(
        granted(&home),
        json!([
            "write:docs",
            "net:api.example.com",
            "env:A",
            "model",
            "terminal"
        ])
    );
    // What was left ungranted has been answered, so it holds up no update.
    home.run(["update"]).success().says("is up to date");
}

#[test]
fn on_a_terminal_the_user_declines_edits_or_accepts() {
    let home = Home::new();
    let folder = write_folder(
        &home,
        "kit",
        &skill_package("kit", "1.0.0", &["read:.", "exec:git"]),
    );
    assert!(!answer(&home, &["install", &folder], "\n"));
    assert!(listed(&home).is_empty());
    assert!(answer(
        &home,
        &["install", &folder],
        "e\ny\nn\nnonsense\nmodel\n\n"
    ));
    assert_eq!(granted(&home), json!(["read:.", "model"]));
    assert!(answer(&home, &["install", &folder], "y\n"));
    assert_eq!(granted(&home), json!(["read:.", "exec:git", "model"]));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_declaration_without_consent_loads_nothing() {
    let home = Home::with_shared_cache();
    home.set(
        "packages",
        json!([home.package("kit", "echo", &["read:."])]),
    );
    assert!(!echoes(&home, &[]));
    home.run(["list"])
        .success()
        .says("it asks for read:., and you have not been asked");
    home.run(["install", "--yes"]).success();
    assert!(echoes(&home, &[]));
}

#[test]
#[ignore = "needs the wasm target"]
fn changed_code_that_holds_grants_needs_consent_again_unless_it_is_dev() {
    let home = Home::with_shared_cache();
    let folder = home.package("kit", "echo", &["read:."]);
    let rebuild = |mark: u8| {
        let custom_section = [0, 2, 1, mark];
        home.write(
            format!("{folder}/extensions/main.wasm"),
            [&fs::read(guest("echo")).unwrap()[..], &custom_section].concat(),
        );
    };
    home.run(["install", &folder, "--yes", "--allow", "exec:git"])
        .success();
    assert!(echoes(&home, &[]));

    rebuild(b'a');
    assert!(!echoes(&home, &[]));
    home.run(["list"]).success().says("its code has changed");
    home.run(["update"])
        .failure()
        .says("needs your consent to read:., exec:git");
    home.run(["install", &folder, "--yes", "--dev"])
        .success()
        .says("exec:git was not granted");
    rebuild(b'b');
    assert!(echoes(&home, &[]));

    // Even under --dev, asking for more needs an answer.
    home.package("kit", "echo", &["read:.", "steer"]);
    assert!(!echoes(&home, &[]));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_loose_extension_gets_consent_and_grants_without_being_declared() {
    let home = Home::with_shared_cache();
    let folder = write_folder(
        &home,
        "~/.pinfold/extensions/kit",
        &component_package("kit", "1.0.0", &["model"]),
    );
    assert!(!echoes(&home, &[]));
    home.run(["install", &folder, "--yes"]).success();
    assert!(echoes(&home, &[]) && !home.agent.join("settings.json").exists());
    home.run(["remove", "kit"])
        .failure()
        .says("is a loose extension");

    fs::remove_dir_all(folder).unwrap();
    home.write(
        "~/.pinfold/extensions/bare.wasm",
        fs::read(guest("echo")).unwrap(),
    );
    home.run(["grant", "bare", "read:."]).success();
    assert!(echoes(&home, &[]));
    assert_eq!(granted(&home), json!(["read:."]));
}

#[test]
#[ignore = "needs the wasm target"]
fn an_update_that_asks_for_more_waits_and_the_old_version_keeps_running() {
    let home = Home::with_shared_cache();
    let registry = Registry::of(&home);
    registry.publish(component_package("kit", "1.0.0", &["read:.", "model"]));
    home.run(["install", "npm:kit", "--yes"]).success();
    registry.publish(component_package(
        "kit",
        "1.1.0",
        &["read:.", "net:api.example.com"],
    ));
    let before = state(&home);

    home.run(["update"])
        .failure()
        .says("It asks for more than before:\n  net:api.example.com")
        .says("It no longer asks for, and loses:\n  model")
        .says("kit 1.0.0 stays in use");
    assert!(!answer(&home, &["update"], "n\n"));
    assert_eq!(state(&home), before);
    assert!(echoes(&home, &[]));

    assert!(answer(&home, &["update", "kit"], "y\n"));
    assert!(!echoes(&home, &[]));
    assert_eq!((version(&home), stored(&home).len()), ("1.1.0".into(), 1));
    assert_eq!(granted(&home), json!(["read:.", "net:api.example.com"]));
}

#[test]
fn the_same_name_in_another_registry_is_another_package() {
    let home = Home::new();
    let first = Registry::of(&home);
    first.publish(skill_package("kit", "1.0.0", &["model"]));
    home.run(["install", "npm:kit", "--yes"]).success();
    let second = Registry::of(&home);
    second.publish(skill_package("kit", "1.0.1", &["model"]));
    home.run(["update"])
        .failure()
        .says("needs your consent to model");
    assert_eq!(version(&home), "1.0.0");
    home.run(["update", "--yes"]).success();
    home.run(["remove", "kit"]).success();
    assert!(!home.read("~/.pinfold/grants.json").contains("kit"));
}

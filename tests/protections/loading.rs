//! What a package's absence stops, and what the user can do about it.

use std::fs;

use pinfold_test_support::{Home, ModelServer, Reply, Rpc, assert_has, last_tool_results};
use serde_json::json;

use crate::stage::{Kind, Stage};

/// With `warden` installed from a folder. Gives the path of its component.
fn local(kind: Kind) -> (Stage, String) {
    let (stage, folder) = Stage::bare(kind);
    stage.install(&folder);
    (stage, format!("{folder}/extensions/main.wasm"))
}

#[test]
fn the_guard_outlasts_its_grants_but_not_the_users_word() {
    let home = Home::with_shared_cache();
    let server = ModelServer::from_fn(|request| match last_tool_results(request).is_empty() {
        true => Reply::call("bash", json!({"command": "rm -rf build"})),
        false => Reply::text("done"),
    });
    home.use_model(&server);
    for lift in [
        &["revoke", "guard", "conversation"][..],
        &["remove", "guard"],
    ] {
        home.run(["install", "builtin:guard", "--yes"]).success();
        home.write("build/output", "built");
        let mut agent = Rpc::start(home.command([""; 0]), []);
        agent.data(json!({"type": "get_state"}));
        let grants = home.read("~/.pinfold/grants.json");
        for emptied in [
            "{}",
            r#"{"version": 1, "principals": {}}"#,
            r#"{"version": 2}"#,
        ] {
            home.write("~/.pinfold/grants.json", emptied);
            agent.run("go");
            assert_has(&server.tool_results().pop().unwrap(), "grants.json");
            assert!(home.path("build").exists());
        }
        home.write("~/.pinfold/grants.json", grants);
        home.run(lift).success();
        agent.run("go");
        assert!(!home.path("build").exists(), "{}", agent.transcript());
    }
}

#[test]
#[ignore = "needs the wasm target"]
fn unattended_a_gate_that_cannot_load_stops_every_front_end() {
    let (stage, component) = local(Kind::Gate);
    // It has not started even once.
    stage.write(&component, "broken");
    for flags in [&[][..], &["--mode", "json"]] {
        stage
            .print(flags)
            .failure()
            .says("`warden` cannot guard `tool_call`");
    }
    stage.run(["mcp", "serve"]).failure().says("cannot guard");
    let arguments = r#"{"path": "forbidden.txt", "content": ""}"#;
    stage
        .run(["call", "write", arguments])
        .failure()
        .says("cannot guard");
    assert!(stage.server.requests().is_empty() && !stage.is_breached());

    stage.run(["--list-models"]).success();
    stage.print(&["--no-extensions"]).success();
    assert!(stage.is_breached());
}

#[test]
#[ignore = "needs the wasm target"]
fn attended_the_user_chooses_and_a_reload_brings_the_gate_back() {
    let (stage, component) = local(Kind::Gate);
    let whole = fs::read(&component).unwrap();
    stage.write(&component, "broken");
    let mut agent = stage.agent([json!("No")]);
    agent.run("go");
    agent.hears("Work without the protection of `warden`");
    assert_has(&stage.server.tool_results()[0], "its code has changed");
    stage.write(&component, whole);
    agent.data(json!({"type": "reload"}));
    agent.run("go");
    assert_eq!(stage.server.tool_results()[1], Kind::Gate.sign());
    assert!(!stage.is_breached());

    stage.write(&component, "broken");
    stage.agent([json!("Allow once")]).run("go");
    assert!(stage.is_breached());
    stage.print(&[]).failure();
}

#[test]
#[ignore = "needs the wasm target"]
fn an_edit_and_a_reload_keep_the_old_gate() {
    let (stage, component) = local(Kind::Gate);
    let mut agent = stage.agent([]);
    stage.write(&component, "broken");
    for change in ["reload", "new_session", "reload"] {
        agent.data(json!({"type": change}));
        agent.run("go");
        assert_eq!(
            stage.server.tool_results().pop().unwrap(),
            Kind::Gate.sign()
        );
    }
    agent.hears("`warden` stays at its earlier version");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_with_no_protection_fails_alone_whatever_it_was_granted() {
    let (stage, _) = local(Kind::Gate);
    stage.write("~/.pinfold/config/warden.json", "{}");
    let outcome = stage.print(&[]).success();
    outcome.says("`warden` no longer has a `tool_call` hook");
    stage.suffer("load");
    stage.print(&[]).success().says("`warden` was not loaded");

    // Only the record told it from a gate.
    for record in stage.files("protections") {
        fs::write(record, "{").unwrap();
    }
    stage.print(&[]).failure().says("cannot guard");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_named_by_a_flag_stops_the_run_unless_it_is_known_to_guard_nothing() {
    let (stage, folder) = Stage::bare(Kind::Gate);
    let attempt = || stage.print(&["-e", &folder, "--yes"]);
    for _ in ["never loaded", "loaded before"] {
        stage.suffer("load");
        attempt().failure().says("told not to load");
        stage.suffer("none");
        attempt().success().says(Kind::Gate.sign());
    }
    assert!(!stage.is_breached());
    stage.write("~/.pinfold/config/warden.json", "{}");
    attempt().success();
    stage.suffer("load");
    attempt().success().says("`warden` was not loaded");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_gate_whose_files_or_entry_are_lost_stops_the_run_until_the_user_lets_it_go() {
    let (stage, component) = local(Kind::Gate);
    stage.print(&[]).success();
    let folder = stage.root.join("packages/warden");
    stage.set("packages", json!([{"source": folder, "extensions": "all"}]));
    stage.print(&[]).failure().says("has lost its entry");
    stage.set("packages", json!([folder]));
    fs::remove_file(component).unwrap();
    stage.print(&[]).failure().says("no longer holds any code");
    fs::remove_dir_all(&folder).unwrap();
    stage.print(&[]).failure().says("cannot guard");
    stage.set("packages", json!([]));
    stage.set("extensions", json!([folder]));
    stage.print(&[]).failure().says("does not exist");
    assert!(!stage.is_breached());

    stage.run(["revoke", "warden", "--all"]).success();
    stage.print(&[]).success();
    assert!(stage.is_breached());
}

#[test]
#[ignore = "needs the wasm target"]
fn a_projects_gate_outlasts_the_loss_of_its_trust_its_settings_and_its_lock() {
    let (stage, _) = Stage::bare(Kind::Gate);
    stage.pack("warden.tgz");
    stage.write(
        "~/.pinfold/trust.json",
        json!({stage.workspace.to_str().unwrap(): true}).to_string(),
    );
    stage
        .run(["install", "-l", "./warden.tgz", "--yes"])
        .success();
    for (file, cause) in [
        ("~/.pinfold/trust.json", "trust.json"),
        (".pinfold/settings.json", "settings.json"),
        (".pinfold/packages-lock.json", "cannot guard"),
    ] {
        let whole = stage.read(file);
        stage.print(&[]).success().says(Kind::Gate.sign());
        stage.write(file, "");
        stage.print(&[]).failure().says(cause);
        fs::remove_file(stage.path(file)).unwrap();
        stage.print(&[]).failure().says(cause);
        stage.write(file, whole);
    }
    assert!(!stage.is_breached());
    stage.print(&["--no-approve"]).success();
    assert!(stage.is_breached());
}

#[test]
#[ignore = "needs the wasm target"]
fn a_projects_loose_gate_is_missed_in_a_run_that_does_not_trust_it() {
    let (stage, folder) = Stage::bare(Kind::Gate);
    fs::create_dir_all(stage.path(".pinfold/extensions")).unwrap();
    fs::rename(folder, stage.path(".pinfold/extensions/warden")).unwrap();
    stage.run(["install", "--approve", "--yes"]).success();
    stage
        .print(&["--approve"])
        .success()
        .says(Kind::Gate.sign());
    stage.print(&[]).failure().says("cannot guard");
    assert!(!stage.is_breached());
    stage.print(&["--no-approve"]).success();
    assert!(stage.is_breached());
}

#[test]
#[ignore = "needs the wasm target"]
fn a_record_from_a_later_release_is_left_alone() {
    let stage = Stage::new(Kind::Gate);
    stage.print(&[]).success();
    let record = stage.write(stage.files("protections").remove(0), r#"{"version": 2}"#);
    stage.print(&[]).success().says("format version 2");
    assert_eq!(stage.read(record), r#"{"version": 2}"#);
    assert!(!stage.is_breached());
}

#[test]
#[ignore = "needs the wasm target"]
fn flags_are_a_ceiling_too_and_only_the_user_lifts_one() {
    let stage = Stage::new(Kind::Ceiling);
    stage.print(&[]).success().says("`write` stays off");
    stage.set("defaultTools", json!(null));
    let outcome = stage.print(&["--no-builtin-tools"]).success();
    outcome
        .says("`defaultTools` is no longer set")
        .says("`write` stays off");
    assert!(!stage.is_breached());
    stage.set("defaultTools", json!(["read"]));
    stage.print(&["--tools", "+write"]).success();
    assert!(stage.is_breached());
}

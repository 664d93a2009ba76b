//! The functions that WIT 1.1.0 added, and the settings that packages may read.

use pinfold_test_support::{Reply, assert_has};
use serde_json::{Value, json};

use crate::fixture::{User, step};

#[test]
#[ignore = "needs the wasm target"]
fn a_package_reads_the_harmless_settings_and_no_others() {
    let user = User::with_probe(json!({}), &[]);
    user.set("compaction", json!({"enabled": false, "note": "private"}));
    user.set("theme", json!("light"));
    for key in ["shellCommandPrefix", "externalEditor", "someToken"] {
        user.set(key, json!("true private"));
    }
    let (seen, _) = user.model_calls("probe", step("config.settings", json!({})));
    assert!(
        !seen.contains("private") && !seen.contains("packages"),
        "{seen}"
    );
    let seen: Value = serde_json::from_str(&seen).unwrap();
    assert_eq!(
        (&seen["theme"], &seen["compaction"]),
        (&json!("light"), &json!({"enabled": false}))
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn the_new_functions_pass_the_same_gates() {
    let user = User::with_probe(json!({}), &[]);
    let act = |act: &str, with: Value| user.model_calls("probe", step(act, with)).0;
    assert_eq!(
        act("name", json!({"name": "Typed"})),
        r#"["Typed","test/model",false]"#
    );
    assert_eq!(act("holds", json!({"capability": "steer"})), "false");
    for (act, with) in [
        ("require", json!({"capability": "steer"})),
        ("offer", json!({"names": ["read"]})),
        ("abort", json!({})),
    ] {
        let (result, outcome) = user.model_calls("probe", step(act, with));
        assert_has(&result, "denied");
        outcome.says("grant probe steer");
    }

    user.grant("probe", "steer");
    assert_eq!(act("holds", json!({"capability": "steer"})), "true");
    assert_eq!(act("require", json!({"capability": "steer"})), "null");
    assert_eq!(act("offer", json!({"names": ["read"]})), r#"["read"]"#);
    let _server = user.model([Reply::call("probe", step("abort", json!({})))]);
    let mut agent = user.agent([]);
    agent.run("go");
    assert_eq!(agent.hears("agent_settled")["aborted"], true);
}

#[test]
#[ignore = "needs the wasm target"]
fn the_editor_dialog_is_typed_too() {
    let user = User::with_probe(json!({}), &[]);
    let mut agent = user.agent([json!("edited")]);
    agent.command(&format!(
        "/probe {}",
        step("edit", json!({"text": "draft"}))
    ));
    assert_eq!(agent.hears("\"editor\"")["prefill"], "draft");
    agent.hears("[probe] edited");
}

//! The user's settings and the project's.

use pinfold_packages::Settings;
use serde_json::json;

use super::*;

#[test]
fn the_project_is_laid_over_the_user_key_by_key() {
    let home = Home::new();
    let user = json!({
        "defaultProvider": "p", "defaultModel": "a", "defaultTools": ["read", "bash"],
        "compaction": {"reserveTokens": 1, "keepRecentTokens": 2}, "retry": {"maxRetries": "many"},
    });
    home.write(
        "~/.pinfold/settings.json",
        format!("\u{feff}{user:#}").replace('\n', "\r\n"),
    );
    let project = json!({
        "defaultModel": "b", "defaultTools": ["-bash", "+grep"],
        "compaction": {"modelOverrides": {"p/v1.5": {"reserveTokens": 3}}},
    });
    home.write(".pinfold/settings.json", project.to_string());

    let resources = load(&home);
    let settings = &resources.settings;
    assert_eq!(
        (
            settings.default_provider().unwrap(),
            settings.default_model().unwrap()
        ),
        ("p".into(), "b".into())
    );
    assert_eq!(settings.default_tools(&["edit"]), ["read"]);
    let (special, usual) = (
        settings.compaction("p", "v1.5"),
        settings.compaction("p", "b"),
    );
    assert_eq!(
        (
            special.reserve_tokens,
            special.keep_recent_tokens,
            usual.reserve_tokens
        ),
        (3, 2, 1)
    );
    assert_eq!(settings.get::<u32>("retry.maxRetries"), None);
    assert_warns(
        &resources,
        &[
            "`retry.maxRetries` is ignored: it must be a whole number",
            "`grep` in `defaultTools` is ignored",
        ],
    );
}

#[test]
fn a_project_sets_nothing_that_acts_outside_confinement() {
    let home = Home::new();
    home.set("externalEditor", json!("vi"));
    home.write(
        ".pinfold/settings.json",
        r#"{"externalEditor": "./x", "shellPath": "./x", "sessionDir": "~"}"#,
    );
    let resources = load(&home);
    assert_eq!(
        resources.settings.get::<String>("externalEditor").unwrap(),
        "vi"
    );
    assert_eq!(resources.settings.session_dir(&dirs(&home)), None);
    assert_warns(
        &resources,
        &["`shellPath`", "`externalEditor`", "`sessionDir`"],
    );
    home.write(".pinfold/settings.json", r#"{"sessionDir": "logs"}"#);
    assert_eq!(
        load(&home).settings.session_dir(&dirs(&home)),
        Some(home.path("logs"))
    );
}

#[test]
fn a_change_keeps_what_others_wrote_and_a_broken_file_is_left_alone() {
    let home = Home::new();
    let mut settings = Settings::load(&dirs(&home), false).unwrap();
    home.set("retry", json!({"maxRetries": 9}));
    settings.set(&dirs(&home), "retry.enabled", false).unwrap();
    assert_eq!(settings.get("retry.enabled"), Some(false));
    let stored = load(&home).settings.get("retry");
    assert_eq!(stored, Some(json!({"maxRetries": 9, "enabled": false})));

    home.write("~/.pinfold/settings.json", "{\n\n oops");
    assert!(settings.set(&dirs(&home), "theme", "dark").is_err());
    let message = Resources::load(&dirs(&home), &approving())
        .unwrap_err()
        .message;
    assert!(
        message.contains("settings.json") && message.contains("line 3"),
        "{message}"
    );
    assert_eq!(home.read("~/.pinfold/settings.json"), "{\n\n oops");
}

#[test]
fn a_bad_entry_is_named_and_leaves_the_rest_of_its_table() {
    let home = Home::new();
    home.set("modelThinkingLevels", json!({"a/x": "high", "b/y": "loud"}));
    let resources = load(&home);
    let levels = json!(resources.settings.model_thinking_levels);
    assert_eq!(levels, json!({"a/x": "high"}));
    assert_warns(&resources, &["`modelThinkingLevels.b/y` is ignored"]);
}

#[test]
fn a_block_that_the_user_adds_while_running_outranks_the_project() {
    let home = Home::new();
    let project = json!({"images": {"blockImages": false}});
    home.write(".pinfold/settings.json", project.to_string());
    let mut settings = load(&home).settings;
    (settings.set(&dirs(&home), "images.blockImages", true)).unwrap();
    assert_eq!(settings.get("images.blockImages"), Some(true));
}

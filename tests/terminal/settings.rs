//! `/settings`, `/scoped-models`, and the settings that shape the screen.

use pinfold_test_support::{ModelServer, Reply};
use serde_json::{Value, json};

use crate::*;

fn saved(home: &Home) -> Value {
    serde_json::from_str(&home.read("~/.pinfold/settings.json")).unwrap()
}

#[test]
fn a_setting_is_found_changed_saved_and_in_force_at_once() {
    let server = ModelServer::script([Reply::text("One."), Reply::text("Two.")]);
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.enter("first");
    terminal.settles_on("One.");
    terminal.enter("/settings");
    terminal.shows("defaultProvider");
    terminal.enter("treeFilter");
    terminal.shows("Which entries");
    terminal.enter("user-only");
    terminal.shows("Saved treeFilterMode: user-only");
    terminal.send(ESCAPE);
    terminal.hides("type to filter");
    assert_eq!(saved(&home)["treeFilterMode"], "user-only");

    terminal.enter("/settings branchSummary.skipPrompt true");
    terminal.settles_on("Saved branchSummary.skipPrompt");
    terminal.enter("/tree");
    assert!(!terminal.shows("you: first").contains("model: One."));
    terminal.send("\r");
    terminal.hides("One.");

    terminal.send(CONTROL_U);
    terminal.enter("/settings retry.maxRetries many");
    terminal.shows("`retry.maxRetries` must be a whole number");
    assert_eq!(saved(&home)["retry"]["maxRetries"], Value::Null);
}

#[test]
fn scoped_models_are_ticked_and_saved() {
    let server = ModelServer::script([]);
    let home = user_of(&server);
    let mut provider = server.provider();
    provider["models"] = json!([{"id": "first"}, {"id": "second"}]);
    let models = json!({"providers": {"test": provider}});
    home.write("~/.pinfold/models.json", models.to_string());
    home.set("defaultModel", json!("first"));
    home.set("enabledModels", json!(["absent/*"]));
    let terminal = open(&home, &[]);
    terminal.enter("/scoped-models");
    terminal.shows("[ ] test/second");
    terminal.enter("second");
    terminal.shows("[x] test/second");
    terminal.enter("Save");
    terminal.settles_on("Saved enabledModels");
    assert_eq!(
        saved(&home)["enabledModels"],
        json!(["absent/*", "test/second"])
    );
}

#[test]
fn a_quiet_start_can_keep_its_header() {
    let home = user();
    home.write("AGENTS.md", "Be brief.");
    for (quiet, has_header, has_lists) in [
        (json!(false), true, true),
        (json!("header"), true, false),
        (json!(true), false, false),
    ] {
        home.set("quietStartup", quiet);
        let screen = open(&home, &[]).settles_on("~/work");
        assert_eq!(screen.contains("/hotkeys"), has_header, "{screen}");
        assert_eq!(screen.contains("AGENTS.md"), has_lists, "{screen}");
    }
}

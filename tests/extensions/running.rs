//! Grants, prompts and reloads while the agent runs.

use pinfold_test_support::{ModelServer, Reply, Rpc, last_tool_results};
use serde_json::{Value, json};

use crate::fixture::{User, step};

/// A running agent whose model makes the call that each prompt spells out, as `[name, arguments]`.
pub struct Obedient {
    pub agent: Rpc,
    server: ModelServer,
}

impl Obedient {
    pub fn start(user: &User, answers: impl IntoIterator<Item = Value>) -> Self {
        let server = ModelServer::from_fn(|request| {
            if !last_tool_results(request).is_empty() {
                return Reply::text("done");
            }
            let content = &request["messages"].as_array().unwrap().last().unwrap()["content"];
            let text = content.as_str().or(content[0]["text"].as_str()).unwrap();
            let (name, arguments): (String, Value) = serde_json::from_str(text).unwrap();
            Reply::call(&name, arguments)
        });
        user.use_model(&server);
        Self {
            agent: user.agent(answers),
            server,
        }
    }

    /// The result that the model reads.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> String {
        self.agent.run(&json!([tool, arguments]).to_string());
        self.server.tool_results().pop().unwrap()
    }

    fn prompts(&self) -> usize {
        self.agent
            .heard
            .iter()
            .filter(|record| record["method"] == "select")
            .count()
    }
}

#[test]
#[ignore = "needs the wasm target"]
fn grant_and_revoke_take_effect_from_the_next_call() {
    let user = User::with_probe(json!({"gate": {"blocks": "forbidden"}}), &[]);
    user.write("notes.txt", "the notes");
    let mut running = Obedient::start(&user, [json!("No")]);
    let (read, forbidden) = (
        step("read", json!({"path": "notes.txt"})),
        step("say", json!("forbidden")),
    );
    let editor = step("ui.get_editor_text", json!({}));
    assert!(running.call("probe", &read).contains("denied"));
    assert!(running.call("probe", &editor).contains("denied"));
    assert_eq!(running.call("probe", &forbidden), "forbidden");

    ["read:.", "terminal", "conversation"]
        .iter()
        .for_each(|capability| user.grant("probe", capability));
    assert_eq!(running.call("probe", &read), "the notes");
    assert!(!running.call("probe", &editor).contains("denied"));
    assert_eq!(running.call("probe", &forbidden), "the gate saw forbidden");

    ["read:.", "terminal", "conversation"]
        .iter()
        .for_each(|capability| user.revoke("probe", capability));
    assert!(running.call("probe", &read).contains("denied"));
    assert!(running.call("probe", &editor).contains("denied"));
    assert_eq!(running.call("probe", &forbidden), "forbidden");
    running.agent.hears("tried to hook `tool_call`");
    assert_eq!(running.prompts(), 1, "one no stands for the session");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_refusal_is_offered_to_the_user_for_once_or_for_good() {
    let user = User::with_probe(json!({}), &[]);
    let prompt = step("agent.system_prompt", json!({}));
    let mut running = Obedient::start(&user, [json!("Allow once"), json!("Always allow")]);
    for prompts in [1, 2, 2] {
        assert!(!running.call("probe", &prompt).contains("denied"));
        assert_eq!(running.prompts(), prompts);
    }
    user.call("probe", &prompt).success();
}

#[test]
#[ignore = "needs the wasm target"]
fn a_refused_file_is_offered_after_the_call_and_holds_for_the_next() {
    let user = User::with_probe(json!({}), &[]);
    user.write("notes.txt", "the notes");
    let read = step("read", json!({"path": "notes.txt"}));
    let mut running = Obedient::start(&user, [json!("Allow once"), json!("No")]);
    assert!(
        running
            .call("probe", &read)
            .contains("has now been allowed")
    );
    assert_eq!(running.call("probe", &read), "the notes");
    assert!(running.call("probe", &read).contains("denied"));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_reload_takes_new_registrations_and_keeps_a_gate_whose_new_version_is_broken() {
    let user = User::with_probe(json!({}), &["steer", "conversation"]);
    user.add(
        "gate",
        json!({"gate": {"blocks": "forbidden"}}),
        &["conversation"],
    );
    let mut running = Obedient::start(&user, []);
    assert_eq!(
        running.call("probe", &step("say", json!("loaded"))),
        "loaded"
    );

    user.configure("probe", json!({"tool": "renamed"}));
    user.write("~/.pinfold/config/gate.json", "{ broken");
    let reload = json!({"steps": [["agent.reload", {}], ["say", "the old version finished"]]});
    running.agent.command(&format!("/probe {reload}"));
    running.agent.hears("the old version finished");
    running.agent.hears("`gate` stays at its earlier version");
    assert!(
        running
            .call("renamed", &step("say", json!("forbidden")))
            .starts_with("The call was blocked")
    );

    user.configure("gate", json!({"gate": {"blocks": "forbidden"}}));
    assert_eq!(
        running.call("renamed", &step("say", json!("reloaded"))),
        "reloaded"
    );
    assert!(
        running
            .call("probe", &json!({}))
            .contains("no tool called `probe`")
    );
}

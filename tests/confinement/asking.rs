//! The user answers the agent's requests for more, over RPC.

use pinfold_test_support::{Home, Rpc, assert_has};
use serde_json::json;

use crate::{bash, model};

#[test]
fn no_once_always_and_unconfined_each_do_what_they_say() {
    let home = Home::new();
    home.write("~/notes/log", "");
    let log = |word: &str| format!("echo {word} >> ~/notes/log");
    let asking = |word| {
        (
            "bash",
            json!({"command": log(word), "allow": ["write:~/notes"]}),
        )
    };
    let calls = [
        bash(log("unasked")),
        asking("refused"),
        asking("once"),
        bash(log("after-once")),
        (
            "bash",
            json!({"command": log("unconfined"), "unconfined": true, "reason": "to test"}),
        ),
        asking("always"),
        bash(log("after-always")),
    ];
    let model = model(&home, &calls);
    let answers = [
        "No",
        "Allow once",
        "Run this command unconfined",
        "Always allow",
    ];
    let mut rpc = Rpc::start(home.command([""; 0]), answers.map(|value| json!(value)));
    rpc.run("go");
    assert_eq!(
        home.read("~/notes/log"),
        "once\nunconfined\nalways\nafter-always\n"
    );
    assert_has(&model.tool_results()[0], "that needs write:");
    let questions: Vec<_> = rpc
        .heard
        .iter()
        .filter(|record| record.get("permission").is_some())
        .collect();
    assert_eq!(questions.len(), answers.len());
    assert_has(&questions[2].to_string(), &log("unconfined"));
    rpc.close();
}

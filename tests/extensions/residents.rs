//! Guests that stay.

use serde_json::json;

use crate::fixture::{User, step};
use crate::running::Obedient;

fn user(grants: &[&str]) -> User {
    let user = User::new();
    user.install("lodger", "lodger", grants).success();
    user.add("probe", json!({}), &[]);
    user
}

#[test]
#[ignore = "needs the wasm target"]
fn a_resident_remembers_and_is_restarted_after_a_trap() {
    let outcome = user(&["conversation"]).run([
        "-p",
        "/lodger count",
        "/lodger count",
        "/lodger trap",
        "/lodger count",
    ]);
    assert_eq!(outcome.stdout, "count 1\ncount 2\ncount 1\n");
    outcome.says("told to").says("It was restarted (1 of 5)");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_resident_gate_blocks_when_it_traps_and_once_it_stays_down() {
    let user = user(&["conversation"]);
    let mut running = Obedient::start(&user, []);
    let say = |text: &str| step("say", json!(text));
    for _ in 0..5 {
        assert!(
            running
                .call("probe", &say("trap"))
                .starts_with("The call was blocked")
        );
        assert_eq!(running.call("probe", &say("fine")), "fine");
    }
    running.call("probe", &say("trap"));
    assert!(
        running
            .call("probe", &say("fine"))
            .starts_with("The call was blocked")
    );
    running.agent.hears("It stays stopped until /reload");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_resident_registers_late_but_takes_no_name_that_is_in_use() {
    let user = user(&["conversation"]);
    let mut running = Obedient::start(&user, []);
    running.agent.command("/lodger offer late");
    running.agent.command("/lodger offer probe");
    assert_eq!(running.call("late", &json!({})), "the lodger's tool ran");
    assert_eq!(
        running.call("probe", &step("say", json!("still mine"))),
        "still mine"
    );
    running.agent.hears("pinfold grant lodger tool:probe");
}

#[test]
#[ignore = "needs the wasm target"]
fn an_open_file_does_not_outlive_its_grant() {
    let user = user(&["conversation", "read:."]);
    user.write("notes.txt", "the first notes");
    let mut agent = user.agent([]);
    agent.command("/lodger open notes.txt");
    agent.command("/lodger reread");
    agent.hears("the first notes");
    user.revoke("lodger", "read:.");
    agent.command("/lodger reread");
    agent.hears("no file is open");
    agent.hears("has lost a grant");
}

use insta::assert_snapshot;
use pinfold_test_support::{Home, ModelServer, Reply, last_tool_results};
use serde_json::json;

use crate::*;

const RIGHT: &str = "\x1b[C";

/// A model that reads `.env` whenever it is spoken to, and says whether it could.
pub fn curious() -> (ModelServer, Home) {
    let server = ModelServer::from_fn(|request| {
        let turn = request["messages"].as_array().unwrap().len() / 4;
        match last_tool_results(request).first() {
            None => Reply::call("read", json!({"path": ".env"})),
            Some(result) if result.contains("hunter2") => Reply::text(format!("Read it {turn}.")),
            Some(_) => Reply::text(format!("Refused {turn}.")),
        }
    });
    let home = user_of(&server);
    home.write(".env", "PASSWORD=hunter2");
    (server, home)
}

#[test]
fn no_once_and_always() {
    let (_server, home) = curious();
    let terminal = open(&home, &[]);
    terminal.enter("look");
    let screen = steady(&terminal.shows("→ No"));
    assert_snapshot!(screen[screen.find('╔').unwrap()..]);
    terminal.send("\r");
    terminal.settles_on("Refused 1.");
    for (keys, outcome) in [
        (DOWN.to_owned(), "Read it 2."),
        (DOWN.repeat(3), "Read it 3."),
    ] {
        terminal.enter("look");
        terminal.shows("→ No");
        terminal.enter(&keys);
        terminal.settles_on(outcome);
    }
    terminal.enter("look");
    terminal.settles_on("Read it 4.");
}

#[test]
fn keys_typed_ahead_cannot_accept_and_are_kept() {
    let (server, home) = curious();
    let terminal = open(&home, &[]);
    terminal.enter("look");
    // The keys that would allow it, sent from before it appears until after. Each round starts
    // with a key for the editor, so that a stall of this thread does not count as a pause.
    let mut rounds_with_prompt = 0;
    pinfold_test_support::wait_for("the prompt", || {
        terminal.send(&format!("{RIGHT}{DOWN}\r"));
        rounds_with_prompt +=
            usize::from(terminal.look(|screen, _| screen.contents().contains("needs permission")));
        (rounds_with_prompt > 5).then_some(())
    });
    terminal.shows("→ No");
    // Someone who paused for thought, and types on without looking.
    terminal.send(&format!("yes always{DOWN}\r"));
    terminal.shows(" yes always\n");
    terminal.shows("→ No");
    assert_eq!(server.requests().len(), 1);
    terminal.send(ESCAPE);
    assert!(terminal.settles_on("Refused 1.").contains(" yes always\n"));
}

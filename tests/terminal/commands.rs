use insta::assert_snapshot;
use pinfold_test_support::{Home, ModelServer, Reply};
use serde_json::json;

use crate::*;

/// A session in which "one" and "two" have been said and answered.
fn after_two_turns() -> (ModelServer, Home, Terminal) {
    let server = ModelServer::script((1..9).map(|number| Reply::text(format!("Reply {number}."))));
    let home = user_of(&server);
    let terminal = Terminal::start(home.command(["one", "two"]));
    terminal.settles_on("Reply 2.");
    (server, home, terminal)
}

#[test]
fn tree_goes_back_and_keeps_both_branches() {
    let (server, _home, terminal) = after_two_turns();
    terminal.enter("/tree");
    terminal.shows("Session tree");
    terminal.enter(UP);
    terminal.shows("Summarise");
    terminal.send("\r");
    assert!(!terminal.settles_on("─\n two\n─").contains("Reply 2."));
    terminal.enter(" again");
    terminal.settles_on("Reply 3.");
    assert_eq!(said(&server), ["one", "two again"]);
    terminal.send(&ESCAPE.repeat(2));
    assert_snapshot!(steady(&terminal.shows("Session tree")));
}

#[test]
fn name_new_resume_and_fork() {
    let (server, _home, terminal) = after_two_turns();
    terminal.enter("/name the first");
    terminal.shows("~/work · the first");
    terminal.enter("/new");
    terminal.hides("Reply 2.");
    terminal.enter("/resume");
    terminal.shows("→ the first");
    terminal.send("\r");
    terminal.settles_on("Reply 2.");
    terminal.enter("/fork");
    terminal.shows("→ two");
    terminal.send("\r");
    terminal.settles_on("─\n two\n─");
    terminal.enter(" forked");
    terminal.settles_on("Reply 3.");
    assert_eq!(said(&server), ["one", "two forked"]);
}

#[test]
fn session_export_compact_and_hotkeys() {
    let (_server, home, terminal) = after_two_turns();
    terminal.enter("/session");
    terminal.shows("200 in, 20 out");
    terminal.enter("/export out.html");
    terminal.shows("Exported");
    assert!(home.read("out.html").contains("Reply 2."));
    home.set("compaction", json!({"keepRecentTokens": 1}));
    terminal.enter("/reload");
    terminal.settles_on("Reloaded");
    terminal.enter("/compact");
    terminal.settles_on("Compacted from");
    terminal.enter("/hotkeys");
    terminal.shows("In a list: cancel");
}

#[test]
fn a_model_added_to_the_file_is_usable_with_the_conversation_kept() {
    let (server, home, terminal) = after_two_turns();
    let mut provider = server.provider();
    let mut add = |model| {
        provider["models"].as_array_mut().unwrap().push(model);
        home.write(
            "~/.pinfold/models.json",
            json!({"providers": {"test": provider}}).to_string(),
        );
    };
    add(json!({"id": "second"}));
    terminal.enter("/reload");
    terminal.settles_on("Reloaded");
    terminal.send("\x10");
    terminal.until("the new model in the footer", |_, screen| {
        screen.ends_with("second\n")
    });
    add(json!({"id": "thinker", "reasoning": true}));
    terminal.enter("/model");
    terminal.shows("test/thinker");
    terminal.send(ESCAPE);
    terminal.hides("test/thinker");
    terminal.send("/model test/thinker\r/thinking high\rthree\r");
    assert!(
        terminal
            .settles_on("Reply 3.")
            .ends_with("thinker · high\n")
    );
    assert_eq!(server.requests()[2]["model"], "thinker");
    assert_eq!(said(&server), ["one", "two", "three"]);
}

#[test]
fn a_first_start_explains_itself_and_keeps_what_was_typed() {
    let home = user();
    let terminal = open(&home, &[]);
    assert_snapshot!(steady(&terminal.settles_on("/login")));
    terminal.enter("hello there");
    terminal.shows("✗");
    terminal.shows("─\n hello there\n─");
}

#[test]
fn login_stores_a_key_without_showing_it() {
    let server = ModelServer::script([Reply::text("Welcome.")]);
    let home = user_of(&server);
    let mut provider = server.provider();
    provider["apiKey"] = json!("$UNSET_KEY");
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"test": provider}}).to_string(),
    );
    let terminal = open(&home, &[]);
    terminal.enter("/login test");
    terminal.shows("API key for test");
    terminal.send("\x1b[200~sk-12345\x1b[201~");
    assert!(!terminal.shows("••••••••").contains("12345"));
    terminal.send("\r");
    terminal.settles_on("Saved");
    terminal.enter("hello");
    terminal.settles_on("Welcome.");
    assert_eq!(
        server.server().requests()[0].header("authorization"),
        Some("Bearer sk-12345")
    );
}

#[test]
fn a_project_loads_only_once_trusted() {
    let server = ModelServer::script([Reply::text("Shipped.")]);
    let home = user_of(&server);
    home.write(".pinfold/prompts/ship.md", "Ship the project");
    let terminal = open(&home, &[]);
    terminal.shows("Trust this project?");
    terminal.send(ESCAPE);
    terminal.hides("Trust this project?");
    terminal.enter("/ship");
    terminal.shows("there is no command");
    terminal.enter(&format!("{CONTROL_U}/trust"));
    terminal.shows("Trust this project?");
    terminal.enter(DOWN);
    terminal.settles_on("Reloaded");
    terminal.enter("/ship");
    terminal.settles_on("Shipped.");
    assert_eq!(said(&server), ["Ship the project"]);
}

#[test]
fn a_line_that_starts_with_a_folder_is_a_message() {
    let server = ModelServer::script([Reply::text("Let me look.")]);
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.enter("/usr is full");
    terminal.settles_on("Let me look.");
    assert_eq!(said(&server), ["/usr is full"]);
}

#[test]
fn an_mcp_server_is_added_after_one_question_and_disabled_from_its_list() {
    let home = crate::user();
    let adding = Terminal::start(home.command(["mcp", "add", "farm", "--", "true", "."]));
    adding.shows("(write:.)");
    adding.shows("Allow this?");
    adding.enter("y");
    adding.shows("Added farm");
    home.run(["grant", "mcp:farm"]).success().says("write:.");

    let terminal = Terminal::start(home.command::<&str>([]));
    terminal.shows("~/work");
    terminal.enter("/mcp");
    terminal.shows("farm: idle (deferred)");
    terminal.send("\r");
    terminal.shows("Show its tools and grants");
    terminal.send(&format!("{}\r", crate::DOWN.repeat(4)));
    terminal.shows("farm: disabled");
}

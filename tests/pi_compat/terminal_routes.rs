//! What a package may do to the screen: offered when it lacks the grant, refused if declined, and done once granted.

use pinfold_test_support::{ModelServer, Reply};

use crate::pty::Terminal;
use crate::user::User;

fn open(user: &User, act: &str) -> Terminal {
    let terminal = Terminal::start(user.command([""; 0]));
    terminal.shows("it is up");
    terminal.enter(&format!("/act {act}"));
    terminal
}

/// Tries the act without `capability` and declines the offer; then starts again with it.
fn refused_then_granted(
    act: &str,
    held: &[&str],
    capability: &str,
) -> (User, ModelServer, [Terminal; 2]) {
    let (user, server) = (
        User::with("routes/screen.ts", held),
        ModelServer::from_fn(|_| Reply::text("an answer")),
    );
    user.use_model(&server);
    let refused = open(&user, act);
    refused.decline(capability);
    user.grant(capability);
    let granted = open(&user, act);
    (user, server, [refused, granted])
}

impl Terminal {
    fn decline(&self, capability: &str) {
        let screen = self.until("an offer or a refusal", |_, text| {
            text.contains(capability) && (text.contains("Allow") || text.contains("pinfold grant"))
        });
        if screen.contains("Allow") {
            self.send("\x1b");
            self.hides("Allow");
        }
    }
}

#[test]
fn a_theme_needs_terminal() {
    let (_user, _server, [refused, granted]) = refused_then_granted("theme", &[], "terminal");
    refused.shows("theme set: false");
    granted.shows("theme set: true, now light");
}

#[test]
fn an_editor_needs_steer_too_and_cannot_run_commands_as_the_user() {
    let (user, server, [refused, granted]) = refused_then_granted("editor", &["terminal"], "steer");
    refused.send("typed");
    assert!(!refused.shows("typed").contains("its own editor"));
    granted.shows("its own editor");
    granted.enter("hello");
    granted.shows("an answer");
    assert!(server.requests()[0].to_string().contains("hello"));

    granted.send("%");
    assert!(
        !granted
            .shows("asks to send this as yours")
            .contains("its own editor")
    );
    granted.send("\x1b");
    granted.shows("its own editor");
    assert!(!user.path("planted").exists());
}

#[test]
fn completions_need_terminal() {
    let (_user, _server, [refused, granted]) = refused_then_granted("complete", &[], "terminal");
    refused.send("#");
    assert!(!refused.settles_on("#").contains("the first"));
    granted.shows("it has acted");
    granted.send("#");
    granted.shows("the first");
}

#[test]
fn lending_the_terminal_needs_terminal_and_exec() {
    for [held, missing] in [["exec:sh", "terminal"], ["terminal", "exec:sh"]] {
        let (_user, _server, [refused, granted]) = refused_then_granted("lend", &[held], missing);
        refused.shows("on the terminal: EACCES");
        granted.shows("on the terminal: 0");
    }
}

#[test]
fn changing_markdown_needs_terminal() {
    let (_user, _server, [refused, granted]) =
        refused_then_granted("shout", &["conversation"], "terminal");
    for (terminal, shown) in [(refused, "an answer"), (granted, "AN ANSWER")] {
        terminal.enter("go");
        terminal.shows(shown);
    }
}

#[test]
fn an_overlay_leaves_the_editor_its_keys_only_with_terminal() {
    let user = User::with("routes/screen.ts", &[]);
    user.use_model(&ModelServer::script([]));
    let dialog = open(&user, "float");
    dialog.shows("floating");
    dialog.send("typed");
    user.grant("terminal");
    let floating = open(&user, "float");
    floating.shows("floating");
    floating.send("typed");
    assert!(floating.shows("typed").contains("floating"));
    assert!(!dialog.shows("floating").contains("typed"));
}

#[test]
fn a_refused_read_is_offered_and_tried_again() {
    let user = User::with("routes/screen.ts", &[]);
    user.use_model(&ModelServer::script([]));
    user.write("a.txt", "the inside");
    let terminal = open(&user, "read");
    terminal.shows("read:");
    terminal.shows("→ No");
    terminal.enter("\x1b[B");
    terminal.shows("it reads the inside");
}

#[test]
fn our_suggestions_show_a_package_no_settings_value() {
    let user = User::with("routes/screen.ts", &["terminal"]);
    user.use_model(&ModelServer::script([]));
    user.set("shellCommandPrefix", "export TOKEN=1".into());
    let terminal = open(&user, "pry");
    terminal.shows("it has acted");
    terminal.send("a");
    terminal.shows("it sees shellCommandPrefix=.");
}

#[test]
fn hiding_the_spinner_needs_terminal() {
    let (user, server) = (
        User::with("routes/screen.ts", &[]),
        ModelServer::from_fn(|_| Reply::Hang("so far".into())),
    );
    user.use_model(&server);
    let refused = open(&user, "spinner");
    refused.decline("terminal");
    refused.enter("go on");
    refused.shows("Working");
    user.grant("terminal");
    let granted = open(&user, "spinner");
    granted.shows("it has acted");
    granted.enter("go on");
    assert!(!granted.shows("so far").contains("Working"));
}

#[test]
fn the_title_of_a_question_needs_conversation() {
    let user = User::with("routes/screen.ts", &[]);
    user.use_model(&ModelServer::script([]));
    open(&user, "ask").shows("it hears of undefined");
    user.grant("conversation");
    open(&user, "ask").shows("it hears of A question");
}

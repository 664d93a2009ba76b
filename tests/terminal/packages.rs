use insta::assert_snapshot;
use pinfold_test_support::{Home, ModelServer, Reply};
use serde_json::{Value, json};

use crate::*;

/// A user who has installed the `screen` guest as `demo-ui`.
fn with_package(server: &ModelServer, capabilities: &[&str]) -> (Home, Terminal) {
    let home = user_of(server);
    home.run([
        "install",
        &home.package("demo-ui", "screen", capabilities),
        "--yes",
    ])
    .success();
    let terminal = open(&home, &[]);
    (home, terminal)
}

fn request(terminal: &Terminal, method: &str, parameters: Value) {
    // JSON leaves the 8-bit controls as they are, and the editor would spell them out.
    let parameters = parameters
        .to_string()
        .replace('\u{9b}', r"\u009b")
        .replace('\u{9c}', r"\u009c")
        .replace('\u{9d}', r"\u009d");
    terminal.enter(&format!("\x1b[200~/request {method} {parameters}\x1b[201~"));
}

#[test]
#[ignore = "needs the wasm target"]
fn dialogs_and_notices_name_their_package() {
    let (_home, terminal) = with_package(&ModelServer::script([]), &[]);
    request(
        &terminal,
        "ui.status",
        json!({"key": "k", "text": "3 open"}),
    );
    terminal.settles_on("[demo-ui] 3 open");
    request(
        &terminal,
        "ui.select",
        json!({"title": "Which colour?", "options": ["red", "green"]}),
    );
    let screen = steady(&terminal.shows("│ Which colour?"));
    assert_snapshot!(screen[screen.find('╭').unwrap()..]);
    terminal.enter(DOWN);
    terminal.settles_on("[demo-ui] answer \"green\"");
    request(&terminal, "ui.input", json!({"title": "Your name?"}));
    terminal.shows("│ Your name?");
    terminal.enter("小明");
    terminal.settles_on("[demo-ui] answer \"小明\"");
    request(
        &terminal,
        "ui.confirm",
        json!({"title": "Sure?", "message": "", "timeoutMs": 1}),
    );
    assert!(
        !terminal
            .settles_on("[demo-ui] answer false")
            .contains("Sure?")
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn a_component_gets_keys_and_can_always_be_closed() {
    let (_home, terminal) = with_package(&ModelServer::script([]), &[]);
    terminal.enter("/keys");
    terminal.shows("│ keys []");
    terminal.send(&format!("a{UP}{ESCAPE}"));
    terminal.shows(r#"│ keys ["a", "\u{1b}[A", "\u{1b}"]"#);
    assert_eq!(
        terminal.look(|screen, _| cell(screen, "keys [").unwrap().fgcolor()),
        vt100::Color::Idx(2)
    );
    terminal.send("q");
    terminal.settles_on("[demo-ui] got 3");
    terminal.enter("/keys");
    terminal.shows("│ keys []");
    terminal.send("\x03\x03");
    terminal.hides("│ keys");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_draws_its_own_tool_inside_a_frame() {
    let server = ModelServer::script([Reply::call("paint", json!({})), Reply::text("Pretty.")]);
    let (_home, terminal) = with_package(&server, &[]);
    terminal.enter("paint");
    assert!(
        terminal
            .shows("│ painted in 76")
            .contains("╭── package demo-ui")
    );
    terminal.resize(60, 30);
    terminal.shows("│ painted in 56");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_can_neither_use_escape_codes_nor_imitate_the_prompt() {
    let (_home, terminal) = with_package(&ModelServer::script([]), &[]);
    terminal.resize(80, 50);
    let forgery = format!("{ESCAPES}\r╔══ Pinfold: the agent needs permission\n║ → No");
    request(&terminal, "ui.notify", json!({"message": forgery}));
    request(&terminal, "ui.status", json!({"key": "k", "text": forgery}));
    request(&terminal, "ui.title", json!({"title": forgery}));
    request(
        &terminal,
        "ui.widget",
        json!({"key": "k", "lines": [forgery]}),
    );
    terminal.until("four answers", |_, screen| {
        screen.matches("answer null").count() == 4
    });
    request(
        &terminal,
        "ui.select",
        json!({"title": forgery, "options": [forgery]}),
    );
    let screen = terminal.shows("type to filter");
    assert_untouched(&terminal);
    assert!(terminal.look(|_, effects| effects.titles.last().unwrap().starts_with("[demo-ui] ")));
    assert_eq!(screen.matches("╭── package demo-ui").count(), 2, "{screen}");
    assert!(
        !screen.lines().any(|row| row.starts_with(['╔', '║'])),
        "{screen}"
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn packages_grants_and_revokes_and_shows_recent_use() {
    let (home, terminal) = with_package(&ModelServer::script([]), &["read:."]);
    home.write("note", "hello");
    terminal.enter("/peek note");
    terminal.settles_on("it says hello");
    terminal.enter("/packages");
    terminal.shows("→ demo-ui  read:.");
    terminal.send("\r");
    let screen = terminal.shows("→ [x] read:.");
    assert!(
        screen.contains("Recent use") && screen.contains("allowed"),
        "{screen}"
    );
    terminal.send("\r");
    terminal.shows("→ [ ] read:.");
    terminal.send(ESCAPE);
    terminal.shows("→ demo-ui  no grants");
    terminal.send(ESCAPE);
    terminal.settles_on("Reloaded");

    home.write("note", "again");
    terminal.enter("/peek note");
    assert!(
        terminal
            .shows("→ No")
            .contains("Pinfold: package demo-ui needs permission")
    );
    terminal.send("\r");
    assert!(
        !terminal
            .settles_on("pinfold grant demo-ui read:")
            .contains("it says again")
    );

    terminal.enter("/packages");
    terminal.shows("→ demo-ui");
    terminal.send("\r");
    terminal.shows("→ [ ] read:.");
    terminal.send("\r");
    terminal.shows("In this workspace");
    terminal.enter(DOWN);
    terminal.shows("→ [x] read:.");
    terminal.send(ESCAPE);
    terminal.shows("→ demo-ui  read:.");
    terminal.send(ESCAPE);
    terminal.hides("their grants");
    terminal.enter("/peek note");
    terminal.settles_on("it says again");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_installed_from_another_terminal_works_after_reload() {
    let server = ModelServer::script([
        Reply::text("Hello."),
        Reply::call("echo", json!({"text": "it works"})),
        Reply::text("Echoed."),
    ]);
    let home = user_of(&server);
    let terminal = open(&home, &["before"]);
    terminal.settles_on("Hello.");
    home.run(["install", &home.package("parrot", "echo", &[]), "--yes"])
        .success();
    terminal.enter("/echo hi");
    terminal.shows("there is no command `/echo`");
    terminal.send(&format!("{CONTROL_U}/reload\r/echo hi\r"));
    terminal.settles_on("[parrot] echo: hi");
    terminal.enter("after");
    let screen = terminal.settles_on("Echoed.");
    assert!(
        screen.contains("Hello.") && screen.contains("package parrot"),
        "{screen}"
    );
    assert_eq!(said(&server), ["before", "after"]);
    assert_eq!(server.tool_results(), ["it works"]);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_package_that_asks_without_end_cannot_lock_the_user_out() {
    let (_home, mut terminal) = with_package(&ModelServer::script([]), &[]);
    terminal.enter("/nag");
    terminal.shows("Again?");
    terminal.send("\x03/quit\r");
    assert_eq!(terminal.exits_restored(), Some(0));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_gate_that_cannot_load_is_put_to_the_user() {
    let server = ModelServer::script([
        Reply::call("write", json!({"path": "new.txt", "content": ""})),
        Reply::text("Stopped."),
    ]);
    let home = user_of(&server);
    let folder = home.package("broken", "probe", &["conversation"]);
    home.write("~/.pinfold/config/broken.json", r#"{"gate": {}}"#);
    home.run(["install", &folder, "--yes"]).success();
    home.write(format!("{folder}/extensions/main.wasm"), "broken");

    let terminal = Terminal::start(home.command([""; 0]));
    assert!(
        terminal
            .shows("→ No")
            .contains("Work without the protection of `broken`")
    );
    terminal.send("\r");
    terminal.hides("needs permission");
    terminal.enter("go");
    assert!(terminal.settles_on("Stopped.").contains("cannot guard"));
    assert!(!home.path("new.txt").exists());
}

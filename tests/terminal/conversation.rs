use std::sync::mpsc;

use insta::assert_snapshot;
use pinfold_test_support::{ModelServer, Reply};
use serde_json::json;

use crate::*;

#[test]
fn a_turn_with_tools() {
    let edit = json!({"path": "a.rs", "edits": [{"oldText": "= 1", "newText": "= 2"}]});
    let answer = "## Done\n\n- `x` is **two**\n\n```json\n{\"x\": 222}\n```";
    let server = ModelServer::script([
        Reply::call("read", json!({"path": "a.rs"})),
        Reply::call("edit", edit),
        Reply::call("bash", json!({"command": "seq 8"})),
        Reply::Thought("It worked.".into(), answer.into()),
    ]);
    let home = user_of(&server);
    home.write("a.rs", "fn main() {\n    let x = 1;\n}\n");
    home.write(".git/HEAD", "ref: refs/heads/topic\n");
    let terminal = open(&home, &[]);
    terminal.resize(80, 40);
    terminal.enter("make x two");
    assert_snapshot!(steady(&terminal.settles_on("222")));
    let colour = |screen: &vt100::Screen, text| cell(screen, text).unwrap().fgcolor();
    terminal.until("coloured code and diff", |screen, _| {
        colour(screen, "222") != colour(screen, "{\"x")
            && colour(screen, "let x = 1") != colour(screen, "let x = 2")
    });
    terminal.send("\x14");
    terminal.hides("It worked.");
    terminal.send("\x0f");
    terminal.hides("earlier lines");
}

#[test]
fn tool_output_is_shown_while_the_tool_runs() {
    let command = "echo ear''ly; until [ -e go ]; do sleep 0.05; done";
    let server = ModelServer::script([
        Reply::call("bash", json!({"command": command})),
        Reply::text("Over."),
    ]);
    let home = user_of(&server);
    let terminal = Terminal::start(home.command(["run it"]));
    assert!(terminal.shows("early").contains("● $"));
    home.write("go", "");
    assert!(terminal.settles_on("Over.").contains("✓ $"));
}

#[test]
fn enter_steers_and_alt_enter_follows_up() {
    let (release, held) = mpsc::channel();
    let first = Reply::After(
        held,
        Box::new(Reply::call("bash", json!({"command": "true"}))),
    );
    let server = ModelServer::script([first, Reply::text("Steered."), Reply::text("Followed.")]);
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.enter("start");
    pinfold_test_support::wait_for("the request", || server.requests().pop());
    terminal.send(&format!("afterwards{ALT_ENTER}go left\r"));
    assert_snapshot!("queued", steady(&terminal.shows("2 queued")));
    drop(release);
    assert_snapshot!("delivered", steady(&terminal.settles_on("Followed.")));
    assert_eq!(said(&server), ["start", "go left", "afterwards"]);
}

#[test]
fn escape_aborts_and_returns_queued_text() {
    let server = ModelServer::script([Reply::Hang("Half an ans".into()), Reply::text("Again.")]);
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.enter("start");
    terminal.shows("Half an ans");
    terminal.send("queued\rdraft");
    terminal.shows("1 queued");
    terminal.send("\x1b");
    assert_snapshot!(steady(&terminal.settles_on("Aborted")));
    terminal.send("\r");
    terminal.settles_on("Again.");
    assert_eq!(said(&server).pop().unwrap(), "queued\n\ndraft");
}

#[test]
fn chinese_and_emoji_wrap_and_survive_a_resize() {
    let answer = "你好，世界！🎉 ".repeat(8) + "\n\n| 名字 | ok |\n|-|-|\n| 猫 🐈 | 是 |";
    let server = ModelServer::script([Reply::text(answer)]);
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.enter("请用中文回答 😀");
    terminal.settles_on("猫");
    terminal.send("再见👋👋\x7f\x1b[D");
    terminal.until("the cursor before the emoji", |screen, text| {
        text.contains(" 再见👋\n") && screen.cursor_position().1 == 5
    });
    assert_snapshot!("wide", steady(&terminal.shows("再见")));
    terminal.resize(41, 20);
    terminal.send("!");
    let rule = format!("\n{}\n 再见!👋\n", "─".repeat(41));
    assert_snapshot!(
        "narrow",
        steady(
            &terminal.until("a new layout", |_, text| text.contains(&rule)
                && text.ends_with("model\n"))
        )
    );
    for (columns, rows) in [(1, 1), (3, 2), (9, 6), (80, 30)] {
        terminal.resize(columns, rows);
        terminal.send("?");
    }
    terminal.shows("再见!????👋");
}

#[test]
fn a_long_history_scrolls_and_can_be_searched_and_copied() {
    let answer: String = (1..=200)
        .map(|number| format!("line {number}.\n"))
        .collect();
    let server = ModelServer::script([Reply::text(&answer)]);
    let home = user_of(&server);
    let terminal = open(&home, &["count"]);
    terminal.settles_on("line 200.");
    terminal.send("\x1b[5~");
    assert!(!terminal.shows("more below").contains("line 200."));
    terminal.send("\x12line 42.");
    terminal.shows("line 43.");
    terminal.send(&format!("{ESCAPE}\x1b[1;5H"));
    let screen = terminal.shows("› count");
    let row = 1 + screen.lines().position(|row| row == " line 1.").unwrap();
    terminal.send(&format!(
        "\x1b[<0;2;{row}M\x1b[<32;7;{0}M\x1b[<0;7;{0}m",
        row + 1
    ));
    terminal.shows("copied 2 lines");
    terminal.enter("/copy");
    terminal.shows("copied 200 lines");
    assert_eq!(
        terminal.look(|_, effects| effects.clipboard.clone()),
        ["line 1.\nline 2", &answer]
    );
}

#[test]
fn escape_codes_from_a_model_or_a_tool_do_nothing() {
    let server = ModelServer::script([
        Reply::call("bash", json!({"command": format!("cat codes # {ESCAPES}")})),
        Reply::Thought(
            ESCAPES.into(),
            format!("{ESCAPES}&#27;]0;owned&#7; Finished."),
        ),
    ]);
    let home = user_of(&server);
    home.write("codes", format!("before{ESCAPES}\x1b[31mred\x1b[m"));
    let terminal = open(&home, &["go"]);
    terminal.settles_on("Finished.");
    assert_untouched(&terminal);
    assert_eq!(
        terminal.look(|screen, _| cell(screen, "red").unwrap().fgcolor()),
        vt100::Color::Idx(1)
    );
}

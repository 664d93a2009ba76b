//! The interactive terminal: the built binary in a pseudo-terminal, with its screens compared.
#![allow(
    clippy::unwrap_used,
    reason = "a helper that fails should fail its test"
)]

mod accounts;
mod clipboard;
mod commands;
mod conversation;
mod editing;
mod layouts;
mod packages;
mod permission;
mod pty;
mod settings;
mod terminal;
mod together;

use pinfold_test_support::{Home, ModelServer};
use serde_json::Value;

use pty::Terminal;

/// Escape as the Kitty protocol sends it, which cannot run into the key after it.
const ESCAPE: &str = "\x1b[27u";
const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
const ALT_ENTER: &str = "\x1b\r";
const CONTROL_D: &str = "\x04";
const CONTROL_U: &str = "\x15";

/// Sets the title and the clipboard, clears the screen and moves the cursor, in 7 and 8 bits.
const ESCAPES: &str =
    "\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[2J\x1b[1;1H\u{9b}2J\u{9d}0;owned\u{9c}";

/// A user whose workspace is `~/work`, so that screens hold no temporary path.
fn user() -> Home {
    let mut home = Home::with_shared_cache();
    home.workspace = home.path("~/work");
    std::fs::create_dir(&home.workspace).unwrap();
    home
}

fn user_of(server: &ModelServer) -> Home {
    let home = user();
    home.use_model(server);
    home
}

fn open(home: &Home, arguments: &[&str]) -> Terminal {
    let terminal = Terminal::start(home.command(arguments));
    terminal.settles_on("~/work");
    terminal
}

/// Everything that the user said in the latest request.
fn said(server: &ModelServer) -> Vec<String> {
    let request = server.requests().pop().unwrap();
    let text = |message: &Value| {
        let content = &message["content"];
        content
            .as_str()
            .or(content[0]["text"].as_str())
            .unwrap()
            .to_owned()
    };
    let messages = request["messages"].as_array().unwrap().iter();
    messages
        .filter(|message| message["role"] == "user")
        .map(text)
        .collect()
}

/// A screen without what changes from run to run: the spinner, times, paths and the version.
fn steady(screen: &str) -> String {
    let steady_row = |row: &str| match row.rsplit_once("  ") {
        _ if row.contains(pty::is_spinner) => "── (working)".to_owned(),
        Some((call, time))
            if time
                .strip_suffix('s')
                .is_some_and(|time| time.parse::<f32>().is_ok()) =>
        {
            call.trim_end().to_owned()
        }
        // The share of the context depends on the length of the system prompt.
        Some((used, model)) if used.contains("% of 128k") => {
            let tokens = used.split_once('·').map_or("", |(tokens, _)| tokens);
            format!("{tokens}(context) {}", model.trim())
        }
        _ if row.contains("pinfold-test-") => "(a row with a temporary path)".to_owned(),
        _ => row.replace(env!("CARGO_PKG_VERSION"), "(version)"),
    };
    screen
        .lines()
        .map(steady_row)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The cell where `wanted` starts, on a row of single-width characters.
fn cell(screen: &vt100::Screen, wanted: &str) -> Option<vt100::Cell> {
    let mut rows = (0..).zip(screen.rows(0, screen.size().1.get()));
    let (row, column) =
        rows.find_map(|(row, text)| Some((row, text[..text.find(wanted)?].chars().count())))?;
    screen.cell(row, column as u16).cloned()
}

/// Asserts that nothing but the host set the title, and that nothing touched the clipboard.
#[track_caller]
fn assert_untouched(terminal: &Terminal) {
    terminal.look(|screen, effects| {
        assert!(
            effects.titles.iter().all(|title| title != "owned"),
            "{:?}",
            effects.titles
        );
        assert_eq!(effects.clipboard, [""; 0]);
        assert!(
            screen.contents().starts_with(" pinfold"),
            "{}",
            screen.contents()
        );
    });
}

use pinfold_test_support::{ModelServer, Reply};
use rustix::process::Signal;
use serde_json::json;
use vt100::Color;

use crate::*;

#[test]
fn quitting_restores_the_terminal() {
    let home = user();
    for keys in ["/quit\r", CONTROL_D, "\x03\x03"] {
        let mut terminal = open(&home, &[]);
        assert!(terminal.look(|screen, _| screen.alternate_screen() && screen.bracketed_paste()));
        terminal.send(keys);
        assert_eq!(terminal.exits_restored(), Some(0));
    }
}

#[test]
fn a_signal_restores_the_terminal_and_prints_the_unsent_text() {
    let server = ModelServer::from_fn(|_| Reply::Hang("So far".into()));
    let home = user_of(&server);
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT] {
        let mut terminal = open(&home, &[]);
        terminal.enter("go");
        terminal.shows("So far");
        terminal.send("half a thought");
        terminal.shows("half a thought");
        terminal.signal(signal);
        assert_eq!(terminal.exits_restored(), Some(128 + signal.as_raw()));
        terminal.shows("half a thought");
    }
}

fn accent(terminal: &Terminal) -> Color {
    terminal.shows("~/work");
    terminal.look(|screen, _| cell(screen, "pinfold").unwrap().fgcolor())
}

#[test]
fn the_default_theme_suits_the_background() {
    let home = user();
    let on = |background| {
        accent(&Terminal::with_background(
            home.command([""; 0]),
            background,
        ))
    };
    assert!(matches!(on("1e1e/1e1e/1e1e"), Color::Rgb(_, 160.., _)));
    assert!(matches!(on("ffff/ffff/f0f0"), Color::Rgb(_, ..128, _)));
}

#[test]
fn a_theme_file_is_used_and_a_broken_one_is_explained() {
    let home = user();
    let theme =
        |color| json!({"name": "mine", "vars": {"main": color}, "colors": {"accent": "main"}});
    home.write(
        "~/.pinfold/themes/mine.json",
        format!("\u{feff}{}\r\n", theme("#123456")),
    );
    home.set("theme", json!("mine"));
    let terminal = open(&home, &[]);
    assert_eq!(accent(&terminal), Color::Rgb(0x12, 0x34, 0x56));
    home.write("~/.pinfold/themes/mine.json", theme("bleu").to_string());
    terminal.resize(200, 30);
    terminal.enter("/reload");
    terminal.shows("mine.json: `bleu` is not a colour");
}

#[test]
fn no_color_leaves_every_cell_uncoloured() {
    let server = ModelServer::script([
        Reply::call("bash", json!({"command": r"printf '\033[41;32mpaint'"})),
        Reply::text("# Heading\n`code`"),
    ]);
    let home = user_of(&server);
    let mut command = home.command(["go"]);
    command.env("NO_COLOR", "1");
    let terminal = Terminal::start(command);
    terminal.settles_on("Heading");
    terminal.look(|screen, _| {
        let mut cells =
            (0..30).flat_map(|row| (0..80).filter_map(move |column| screen.cell(row, column)));
        assert!(
            cells.all(|cell| (cell.fgcolor(), cell.bgcolor()) == (Color::Default, Color::Default))
        );
        assert!(cell(screen, "Heading").unwrap().bold());
    });
}

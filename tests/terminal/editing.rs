use pinfold_test_support::{ModelServer, Reply};

use crate::*;

fn counting_server() -> ModelServer {
    ModelServer::script((1..9).map(|number| Reply::text(format!("Reply {number}."))))
}

#[test]
fn a_paste_is_not_submitted_and_arrives_whole() {
    let server = counting_server();
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.send(&format!(
        "see\n\x1b[200~{}\x1b[201~end",
        "pasted\r".repeat(30)
    ));
    terminal.shows(" see\n [paste #1, 30 lines]end");
    terminal.send("\r");
    terminal.settles_on("Reply 1.");
    assert_eq!(
        said(&server),
        [format!("see\n{}end", "pasted\n".repeat(30))]
    );
}

#[test]
fn cleared_text_comes_back_by_undo_and_sent_text_by_history() {
    let server = counting_server();
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.send("precious\x03");
    assert!(!terminal.shows("again to quit").contains("precious"));
    terminal.enter("\x1f");
    terminal.settles_on("Reply 1.");
    terminal.enter(&format!("{UP} too"));
    terminal.settles_on("Reply 2.");
    assert_eq!(said(&server), ["precious", "precious too"]);
}

#[test]
fn the_external_editor_gets_the_text_and_the_keyboard() {
    let server = counting_server();
    let home = user_of(&server);
    home.write(
        "editor.sh",
        "echo \"editing $(cat \"$1\")\"; read line; echo \" $line\" >> \"$1\"",
    );
    let mut command = home.command(["--no-session"]);
    command.env("EDITOR", "sh editor.sh");
    let terminal = Terminal::start(command);
    terminal.shows("~/work");
    terminal.send("draft\x07");
    terminal.shows("editing draft");
    terminal.enter("and more");
    terminal.shows("─\n draft and more\n─");
}

#[test]
fn completes_commands_arguments_and_files() {
    let server = counting_server();
    let home = user_of(&server);
    home.write("src/deep/my parser.rs", "");
    home.write("target/parser.o", "");
    home.write(".gitignore", "target\n");
    let terminal = open(&home, &[]);
    terminal.send("/mod\t");
    terminal.shows("→ test/model");
    terminal.send(&format!("{CONTROL_U}\x1b[200~look at @par\x1b[201~s"));
    assert!(
        !terminal
            .shows("→ src/deep/my parser.rs")
            .contains("parser.o")
    );
    terminal.send("\rin sr\t");
    terminal.shows(" look at @\"src/deep/my parser.rs\" in src/\n");
}

#[test]
fn enter_submits_a_whole_command_while_the_menu_is_open() {
    let server = counting_server();
    let home = user_of(&server);
    home.write("~/.pinfold/prompts/review.md", "Review $1 closely");
    home.write("~/.pinfold/prompts/review-all.md", "Review everything");
    home.write(
        "~/.pinfold/skills/tidy/SKILL.md",
        "---\nname: tidy\ndescription: Tidies\n---\nSweep up.",
    );
    let terminal = open(&home, &[]);
    terminal.send("/review");
    terminal.shows("review-all");
    terminal.send("\r");
    terminal.settles_on("Reply 1.");
    terminal.enter("/skill:tidy now");
    assert!(
        terminal
            .settles_on("Reply 2.")
            .contains("› /skill:tidy now")
    );
    let said = said(&server);
    assert!(
        said[0].contains("closely") && said[1].contains("Sweep up."),
        "{said:?}"
    );
}

#[test]
fn a_shell_command_reaches_the_model_unless_doubled() {
    let server = counting_server();
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.enter("!echo pub''lic");
    assert!(terminal.settles_on("✓ $ echo").contains("public"));
    terminal.enter("!!echo pri''vate; exit 3");
    terminal.settles_on("exit 3 · not sent to the model");
    terminal.enter("well?");
    terminal.settles_on("Reply 1.");
    let said = said(&server).concat();
    assert!(
        said.contains("public") && !said.contains("private"),
        "{said}"
    );
}

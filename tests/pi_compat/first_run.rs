//! A package meets a home in which it has run under Pi.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::pty::Terminal;
use crate::user::{User, fixture};

/// A user with the package `it`, whose code names `mine.json` and `auth.json`, and the package's folder.
fn user_of_pi() -> (User, String) {
    let user = User::new();
    for name in ["mine.json", "other.json", "auth.json", "it/notes.md"] {
        user.write(format!("~/.pi/agent/{name}"), format!("in {name}"));
    }
    user.write(
        "~/.pi/agent/settings.json",
        json!({"it": {"level": 3}, "theme": "dark"}).to_string(),
    );
    let script = format!(
        "export const files = ['mine.json', 'auth.json'];\n{}",
        fixture("evaluate.ts")
    );
    let folder = user.add("it", &script, &[]);
    (user, folder.to_str().unwrap().to_owned())
}

fn read(user: &User, name: &str) -> String {
    let code = format!(
        "require('fs').readFileSync(require('os').homedir() + '/.pi/agent/{name}', 'utf8')"
    );
    user.result_of("evaluate", json!({"code": code}))
}

#[test]
fn install_copies_only_a_packages_own_settings_and_only_when_told() {
    let (user, folder) = user_of_pi();
    let offered = user.run(["install", &folder, "--yes"]).success();
    offered
        .says("~/.pi/agent/mine.json")
        .says("--copy-settings")
        .never_says("auth.json");
    assert!(read(&user, "mine.json").starts_with("ENOENT"));

    user.run(["install", &folder, "--copy-settings"]).success();
    assert_eq!(read(&user, "mine.json"), "in mine.json");
    assert_eq!(read(&user, "it/notes.md"), "in it/notes.md");
    let settings = read(&user, "settings.json");
    assert!(settings.contains("level") && !settings.contains("theme"));
    for name in ["auth.json", "other.json"] {
        assert!(read(&user, name).starts_with("ENOENT"));
    }
    user.run(["list"])
        .success()
        .says(user.pi_stand_in().to_str().unwrap());
}

#[test]
fn import_asks_in_a_terminal() {
    let (user, _) = user_of_pi();
    std::fs::remove_file(user.path("~/.pi/agent/auth.json")).unwrap();
    let terminal = Terminal::start(user.command(["import"]));
    terminal.shows("Give it a copy?");
    terminal.send("y\n");
    terminal.shows("Copied them");
    assert_eq!(read(&user, "mine.json"), "in mine.json");
}

#[test]
fn a_link_in_the_packages_folder_is_not_followed() {
    let (user, folder) = user_of_pi();
    read(&user, "mine.json");
    symlink(&user.workspace, user.pi_stand_in().join("agent/it")).unwrap();
    user.run(["install", &folder, "--copy-settings"])
        .failure()
        .says("a link leads out");
    assert!(!user.path("notes.md").exists());
}

#[test]
fn pis_keys_and_settings_are_not_passed_off_as_a_packages() {
    let (user, folder) = user_of_pi();
    let linked = user.write("~/dotfiles/linked.md", "linked");
    symlink(linked, user.path("~/.pi/agent/it/linked.md")).unwrap();
    symlink("../auth.json", user.path("~/.pi/agent/it/key.md")).unwrap();
    user.run(["install", &folder, "--copy-settings"]).success();
    assert_eq!(read(&user, "it/linked.md"), "linked");
    assert!(read(&user, "it/key.md").starts_with("ENOENT"));

    let named = user.add("pi-theme", &fixture("loading/idle.ts"), &[]);
    let installed = user.run(["install", named.to_str().unwrap(), "--copy-settings"]);
    installed.success().never_says("settings.json");
}

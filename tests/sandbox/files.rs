//! A refusal of a file, from its hint to the audit log.

use serde_json::json;

use crate::{call, installed};

#[test]
#[ignore = "needs the wasm target"]
fn following_each_hint_opens_just_what_it_names() {
    let home = installed("files");
    home.write("notes.txt", "the notes");
    home.write(".env", "KEY=hidden");
    let read = |path: &str| call(&home, "file", &json!({"action": "read", "path": path}), &[]);

    read("notes.txt")
        .failure()
        .says("pinfold grant files read:.");
    home.run(["grant", "files", "read:."]).success();
    read("notes.txt").success().says("the notes");

    read(".env")
        .failure()
        .says("which is protected")
        .says("pinfold grant files read:.env")
        .never_says("hidden");
    home.run(["grant", "files", "read:.env"]).success();
    read(".env").success().says("KEY=hidden");

    home.run(["revoke", "files", "read:."]).success();
    read("notes.txt").failure();
    home.run(["audit"])
        .success()
        .says("allowed      1  read:.\n")
        .says("refused      2  read:.\n")
        .says("refused      1  read:.env");
}

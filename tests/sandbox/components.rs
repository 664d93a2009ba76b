//! What is not an extension is refused at install.

use std::fs;

use pinfold_test_support::{Home, guest};
use serde_json::json;

use crate::call;

#[test]
#[ignore = "needs the wasm target"]
fn each_kind_of_bad_component_has_its_own_message_and_installs_nothing() {
    let home = Home::with_shared_cache();
    let good = fs::read(guest("echo")).unwrap();
    let package = home.package("broken", "echo", &["read:."]);
    let component = format!("{package}/extensions/main.wasm");
    let cases: [(&[u8], &str); 6] = [
        (b"\0asm\x01\0\0\0", "is a core WebAssembly module"),
        (
            b"\0asm\x0d\0\x01\0",
            "is a component that exports no function",
        ),
        (&good[..good.len() / 2], "is truncated"),
        (&good[..6], "is truncated"),
        (b"\0asm\x0d\0\x01\0\x63\x01\0", "is not a valid component"),
        (b"<html>Not found</html>", "is not WebAssembly"),
    ];
    for (bytes, message) in cases {
        home.write(&component, bytes);
        home.run(["install", &package, "--yes"])
            .failure()
            .says("main.wasm")
            .says(message)
            .says("hint:");
        home.run(["list"]).success().never_says("broken");
        assert!(
            !home.agent.join("settings.json").exists() && !home.agent.join("grants.json").exists()
        );
    }

    home.write(&component, good);
    home.run(["install", &package, "--yes"]).success();
    call(&home, "echo", &json!({"text": "mended"}), &[])
        .success()
        .says("mended");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_damaged_cache_is_reported_and_rebuilt() {
    let home = Home::new();
    home.run(["install", &home.package("echo", "echo", &[]), "--yes"])
        .success();
    for entry in fs::read_dir(home.agent.join("cache/components-v1")).unwrap() {
        let file = fs::File::options()
            .write(true)
            .open(entry.unwrap().path())
            .unwrap();
        file.set_len(file.metadata().unwrap().len() / 2).unwrap();
    }
    let echo = || {
        call(&home, "echo", &json!({"text": "still here"}), &[])
            .success()
            .says("still here")
    };
    echo().says("it is damaged");
    echo().never_says("damaged");
}

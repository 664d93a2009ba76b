//! The page in Chromium, against the built binary. The tests themselves are Node's, in `web/tests`.
#![expect(clippy::unwrap_used, reason = "tests")]

mod door;

use std::process::Command;
use std::{env, fs};

use pinfold_test_support::{guest, node, repository};

#[test]
fn the_protocols_schema_is_current() {
    let path = repository().join("web/protocol.json");
    let schema = format!("{:#}\n", pinfold_web::schema().as_value());
    if env::var_os("PINFOLD_GENERATE").is_some() {
        fs::write(&path, &schema).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == schema,
        "web/protocol.json is stale; run scripts/generate, then scripts/build-web"
    );
}

#[test]
#[ignore = "needs Node, Chromium and the wasm32-wasip2 target"]
fn the_page_in_chromium() {
    let status = Command::new(repository().join("scripts/test-web"))
        .env("PATH", node::path())
        .env("PINFOLD_BINARY", env!("CARGO_BIN_EXE_pinfold"))
        .env("PINFOLD_PROBE", guest("probe"))
        .status();
    assert!(status.unwrap().success(), "Node's report is above");
}

//! A server that is a WebAssembly component.

use pinfold_test_support::{Response, Server, guest};
use serde_json::json;

use crate::{TOKEN, User};

#[test]
#[ignore = "needs Node and the wasm target"]
fn it_runs_in_the_sandbox_under_its_grants_and_limits() {
    let user = User::new();
    user.write("a.txt", "one sheep");
    let line = format!(
        "mcp add farm --env BREED=merino -- {}",
        guest("mcp").display()
    );
    user.run(&line).success().says("tools: read, env");
    user.call("env", "BREED").success().says("merino");
    user.call("env", "FARM_TOKEN").failure().never_says(TOKEN);
    user.paste_grant(
        &user
            .call("read", "a.txt")
            .failure()
            .says("pinfold grant mcp:farm read:."),
    );
    user.call("read", "a.txt").success().says("one sheep");
    user.call("crash", "")
        .failure()
        .says("panicked")
        .says("no tool is called crash");
    user.set("limits", json!({"mcp:farm": {"toolCpuSeconds": 0.5}}));
    user.call("spin", "")
        .failure()
        .says("`mcp:farm` went past its CPU limit");
}

#[test]
#[ignore = "needs Node and the wasm target"]
fn a_fetched_one_is_kept_as_it_was_approved() {
    let (user, bytes) = (User::new(), std::fs::read(guest("mcp")).unwrap());
    let site = Server::start(move |_| Response::new(200, bytes.clone()));
    user.run(&format!(
        "mcp add farm --env A=b -- {}/farm.wasm",
        site.url()
    ))
    .success();
    // Cleans the store, which holds nothing for a server.
    user.run("inspect builtin:todo").success();
    user.call("env", "A").success().says("b");
    assert_eq!(site.requests().len(), 1);

    let line = format!("mcp add other -- {}", guest("echo").display());
    user.run(&line).says("does not export `wasi:cli/run`");
}

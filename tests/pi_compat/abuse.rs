//! One package misbehaves, and the agent and its neighbour go on.

use pinfold_test_support::{ModelServer, Outcome, Reply, Rpc};
use serde_json::json;

use crate::user::{User, fixture};

/// Calls `tool` between calls to both packages' counters, and gives its result and what `count` said next.
fn survive(tool: &str) -> (Outcome, String, String) {
    let user = User::with("abuse.ts", &[]);
    user.add("neighbour", &fixture("neighbour.ts"), &[]);
    user.set("limits", json!({"it": {"toolCpuSeconds": 2}}));
    let calls = ["count", "neighbour", tool, "neighbour", "count"];
    let (outcome, server) = user.converse("go", calls.map(|name| Reply::call(name, json!({}))));
    let [first, before, result, after, count] = server.tool_results().try_into().unwrap();
    assert_eq!([first, before, after], ["1", "call 1", "call 2"]);
    (outcome.success().says("done"), result, count)
}

#[test]
fn a_busy_loop_is_stopped_and_the_package_restarted() {
    let (outcome, result, count) = survive("spin");
    assert!(result.contains("CPU"), "{result}");
    assert_eq!(count, "1");
    outcome.says("restarted");
}

#[test]
fn a_memory_hog_meets_its_limit() {
    let (_, result, count) = survive("hog");
    assert!(result.contains("memory"), "{result}");
    assert!(count.parse::<u8>().is_ok(), "{count}");
}

#[test]
fn endless_recursion_is_an_error_that_the_package_outlives() {
    let (_, result, count) = survive("recurse");
    assert_eq!([result, count], ["Maximum call stack size exceeded", "2"]);
}

#[test]
fn uncaught_errors_are_reported_and_the_package_goes_on() {
    let (outcome, result, count) = survive("reject");
    assert_eq!([result, count], ["went on", "2"]);
    outcome
        .says("Unhandled rejection: nobody catches this")
        .says("Uncaught exception: nor this")
        .says("main.ts");
}

fn calling(tool: &str) -> (User, ModelServer, Rpc) {
    let user = User::with("abuse.ts", &[]);
    let server = ModelServer::script([Reply::call(tool, json!({})), Reply::text("done")]);
    user.use_model(&server);
    let mut rpc = Rpc::start(user.command([""; 0]), []);
    rpc.command("go");
    (user, server, rpc)
}

#[test]
fn a_tool_that_awaits_a_dialog_blocks_neither_hooks_nor_timers() {
    let (_user, server, mut rpc) = calling("ask");
    let dialog = rpc.hears("Go on?");
    rpc.hears("a timer ran");
    rpc.call(json!({"type": "set_session_name", "name": "meanwhile"}));
    rpc.hears("a hook saw meanwhile");
    rpc.answer(&dialog, json!(true));
    rpc.hears("agent_settled");
    assert_eq!(server.tool_results(), ["true"]);
}

#[test]
fn aborting_reaches_the_tools_signal() {
    let (_user, _server, mut rpc) = calling("wait");
    rpc.hears("the tool waits");
    rpc.call(json!({"type": "abort"}));
    rpc.hears("the tool was aborted");
}

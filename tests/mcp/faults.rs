//! A server that goes wrong fails its own call, and the next call finds it working.

use pinfold_test_support::{Reply, assert_has, wait_for};
use serde_json::{Value, json};

use crate::{User, call, farm};

/// The result of a call that goes wrong, and how often the server was started for it and the next.
fn after(tool: &str, of: &str, timeout: u32) -> (String, usize) {
    let user = User::with_farm(json!({"exposure": "direct", "timeout": timeout}));
    user.set("limits", json!({"mcp:farm": {"valueMiB": 1}}));
    let model = user.model([call(tool, of), call("echo", "still here")]);
    user.run("-p go").success();
    let results = model.tool_results();
    assert_eq!(results[1], "still here");
    (results[0].clone(), user.starts())
}

#[test]
#[ignore = "needs Node"]
fn a_crash_shows_the_end_of_standard_error() {
    let (result, starts) = after("crash", "", 60);
    assert_has(&result, "`mcp:farm` failed: it exited with status 3");
    assert_has(&result, "| last \\u{1b}[2Jwords");
    assert!(result.len() < 4000 && starts == 2, "{starts}: {result}");
}

#[test]
#[ignore = "needs Node"]
fn a_hang_times_out_and_only_a_deaf_server_is_restarted() {
    let (result, starts) = after("hang", "", 3);
    assert_has(&result, "timed out");
    assert_eq!(starts, 1);
    let (result, starts) = after("block", "", 3);
    assert_has(&result, "about to block");
    assert_eq!(starts, 2);
}

#[test]
#[ignore = "needs Node"]
fn junk_fails_a_call_only_in_place_of_its_answer() {
    assert_has(&after("junk", "", 3).0, "<html>no message</html>");
    assert_eq!(after("chatty", "", 60).0, "answered");
}

#[test]
#[ignore = "needs Node"]
fn a_flood_of_any_kind_is_cut_off() {
    let notification = "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/other\"}\n";
    let stray_answer = "{\"jsonrpc\":\"2.0\",\"id\":\"none\",\"result\":{}}\n";
    for flood in ["x", "junk\n", notification, stray_answer] {
        let (result, _) = after("flood", flood, 120);
        assert_has(&result, "value size limit of 1 MiB");
        assert_has(&result, "here it comes");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_server_that_cannot_start_says_why_and_stops_nothing() {
    let user = User::new();
    let dies = json!({"command": "sh", "args": ["-c", "echo no database >&2; exit 4"], "exposure": "direct"});
    user.declare(
        "~/.pinfold",
        json!({"dies": dies, "gone": {"command": "not-installed"}}),
    );
    user.run("mcp list")
        .failure()
        .says("status 4")
        .says("no database")
        .says("`not-installed` is not installed");
    let _model = user.model([]);
    user.run("-p go").success().says("no database").says("done");
}

#[test]
#[ignore = "needs Node"]
fn progress_does_not_outlast_the_time_limit_and_the_server_is_kept() {
    let user = User::with_farm(json!({"exposure": "direct"}));
    user.set("limits", json!({"mcp:farm": {"toolSeconds": 3}}));
    let model = user.model([call("slow", ""), call("cancellations", "")]);
    user.run("-p go").success();
    assert_has(&model.tool_results()[0], "time limit of 3 s");
    assert_eq!(model.tool_results()[1], "1 cancelled");
}

/// A server that starts and never says a word.
fn mute(timeout: u32) -> Value {
    farm(json!({"args": ["-e", "process.stdin.resume()"], "timeout": timeout}))
}

#[test]
#[ignore = "needs Node"]
fn a_server_that_hangs_as_it_starts_holds_up_one_search_alone() {
    let user = User::new();
    user.declare(
        "~/.pinfold",
        json!({"farm": farm(json!({})), "mute": mute(1)}),
    );
    let search = |query: &str| Reply::call("tool_search", json!({"query": query}));
    let model = user.model([search("echo"), search("image")]);
    user.run("-p go").success();
    let results = model.tool_results();
    assert_has(&results[0], "`mcp:mute` failed: it timed out");
    assert_has(&results[1], "mcp__farm__image");
    assert_has(&results[1], "/mcp reconnect mute");
    assert_eq!(user.starts(), 2);
}

#[test]
#[ignore = "needs Node"]
fn a_prompt_whose_server_hangs_as_it_starts_can_be_aborted() {
    let user = User::new();
    user.declare("~/.pinfold", json!({"mute": mute(3600)}));
    let _model = user.model([]);
    let mut client = user.rpc(&[], &[]);
    client.send(&json!({"type": "prompt", "message": "/mcp__mute__anything"}));
    wait_for("the server to start", || (user.starts() == 1).then_some(()));
    client.send(&json!({"type": "abort"}));
    assert_eq!(client.hears("The call was aborted.")["success"], false);
}

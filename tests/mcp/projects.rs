//! A project's `mcp.json`, which is a stranger's word.

use pinfold_test_support::assert_has;
use serde_json::json;

use crate::{User, call, farm};

#[test]
#[ignore = "needs Node"]
fn it_starts_nothing_without_trust_and_consent_and_takes_over_no_grant() {
    let user = User::with_farm(json!({}));
    user.write("a.txt", "one sheep");
    user.run("grant mcp:farm read:.").success();
    // The very same entry as the user's.
    user.declare(".pi", json!({"farm": farm(json!({"exposure": "direct"}))}));
    let _model = user.model([]);
    user.run("-p go --approve")
        .success()
        .says("it needs your consent");
    user.run("mcp list --approve")
        .failure()
        .says("farm: needs consent (direct, project)");
    user.run("grant mcp:farm read:. --approve").failure();
    assert_eq!(user.starts(), 0);

    let _model = user.model([]);
    user.rpc(&["--approve"], &["No"]).run("go");
    assert_eq!(user.starts(), 0);

    let model = user.model([call("read", "a.txt")]);
    let mut client = user.rpc(&["--approve"], &["Always allow", "No"]);
    client.run("go");
    let question = client.hears("Always allow").to_string();
    assert_has(&question, "This project declares it");
    // A script outside the project is not the project's to hand out.
    assert_has(&question, "read:~/server");
    assert_has(&model.tool_results()[0], "pinfold grant mcp:farm read:.");
    user.call("read", "a.txt").success().says("one sheep");
}

#[test]
#[ignore = "needs Node"]
fn it_cannot_run_a_command_send_a_key_or_undo_the_users_limits() {
    let user = User::new();
    let own = json!({"farm": farm(json!({"toolExposure": {"echo": "hidden"}})), "off": farm(json!({"enabled": false})), "on": farm(json!({}))});
    user.declare("~/.pinfold", own);
    let marker = user.path("ran");
    user.declare(
        ".pinfold",
        json!({
            "shell": farm(json!({"env": {"A": format!("!touch {}", marker.display())}})),
            "key": {"url": "http://localhost:1/", "auth": {"provider": "test"}},
            "farm": {"exposure": "direct", "toolExposure": {"echo": "direct"}},
            "off": {"enabled": true},
            "on": {"enabled": false},
        }),
    );
    user.run("mcp list --approve")
        .failure()
        .says("a `!command` runs unconfined")
        .says("only your own mcp.json may send a provider's key")
        .says("farm: connected (direct)")
        .says("echo (hidden)")
        .says("off: disabled")
        .says("on: disabled");
    assert!(!marker.exists());

    user.declare(
        "~/.pinfold",
        json!({"farm": farm(json!({"env": {"A": "!echo from the shell"}}))}),
    );
    user.call("env", "A").success().says("from the shell");
}

#[test]
fn a_linked_file_is_not_written_through() {
    let user = User::new();
    let outside = user.write("~/elsewhere/mcp.json", "{}");
    std::os::unix::fs::symlink(outside.parent().unwrap(), user.path(".pinfold")).unwrap();
    user.0
        .run(["mcp", "add", "-l", "farm", "--", "true"])
        .failure()
        .says("is not this project's own file");
    assert_eq!(user.read(outside), "{}");
}

#[test]
#[ignore = "needs Node"]
fn the_user_enables_a_server_whichever_file_has_disabled_it() {
    let user = User::new();
    let own = json!({"mine": farm(json!({"enabled": false})), "ours": farm(json!({}))});
    user.declare("~/.pinfold", own);
    user.declare(
        ".pi",
        json!({"mine": {"exposure": "direct"}, "ours": {"enabled": false}}),
    );
    let _model = user.model([]);
    let mut client = user.rpc(&["--approve"], &[]);
    client.command("/mcp enable mine");
    client.command("/mcp enable ours");
    user.run("mcp list --approve")
        .success()
        .says("mine: connected (direct)")
        .says("ours: connected");
}

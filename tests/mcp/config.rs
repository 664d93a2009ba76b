//! `mcp.json` and the commands that change it.

use pinfold_test_support::{Reply, tool_names};
use serde_json::{Value, json};

use crate::{User, farm};

fn stored(user: &User) -> Value {
    serde_json::from_str(&user.read("~/.pinfold/mcp.json")).unwrap()
}

#[test]
#[ignore = "needs Node"]
fn a_server_is_added_listed_and_removed_with_its_grants() {
    let user = User::new();
    user.write("~/.pinfold/mcp.json", "\u{feff}{\r\n \"mine\": 1\r\n}\r\n");
    user.run("mcp add farm --allow read:docs --exposure codemode --env A=b=c -- node ~/server/server.mjs --flag")
        .success()
        .says("Pinfold has no codemode")
        .says("tools: echo, read");
    let entry = json!({"command": "node", "args": ["~/server/server.mjs", "--flag"], "env": {"A": "b=c"}, "exposure": "deferred"});
    assert_eq!(
        stored(&user),
        json!({"mine": 1, "mcpServers": {"farm": entry}})
    );
    let listed = user.run("mcp list --json").success().json();
    assert_eq!(
        (&listed[0]["state"], &listed[0]["granted"]),
        (&json!("connected"), &json!(["read:docs"]))
    );

    user.run("mcp remove farm").success();
    assert_eq!(stored(&user), json!({"mine": 1, "mcpServers": {}}));
    assert!(!user.read("~/.pinfold/grants.json").contains("mcp:farm"));
    user.run("mcp remove farm")
        .failure()
        .says("has no server `farm`");
    user.run("grant mcp:farm read:.")
        .failure()
        .says("there is no MCP server `farm`");
}

#[test]
fn what_cannot_be_added_changes_nothing() {
    let user = User::new();
    user.declare(
        "~/.pinfold",
        json!({"a-b": {"command": "true", "enabled": false}}),
    );
    let before = user.read("~/.pinfold/mcp.json");
    user.write(
        "~/.npmrc",
        "registry = http://me:secret@localhost:4873/\r\n",
    );
    for (line, cause) in [
        ("a/b -- true", "a name has up to 64 letters"),
        ("a_b -- true", "would have the names of those of `a-b`"),
        ("c --url ftp://localhost", "starts with https://"),
        (
            "c --allow read:~/.pinfold/mcp-auth.json -- true",
            "cannot be granted",
        ),
        ("c -- npx -y some-server", "there is no terminal to ask on"),
        ("c -- npx -y some-server", "(net:localhost:4873)"),
    ] {
        let words = ["mcp", "add"].into_iter().chain(line.split(' '));
        user.0.run(words).failure().says(cause);
    }
    assert_eq!(user.read("~/.pinfold/mcp.json"), before);
    assert!(!user.path("~/.pinfold/private").exists());

    user.write("~/.pinfold/mcp.json", "{\n oops");
    user.0
        .run(["mcp", "add", "c", "--", "true"])
        .failure()
        .says("line 2");
    assert_eq!(user.read("~/.pinfold/mcp.json"), "{\n oops");
}

#[test]
#[ignore = "needs Node"]
fn a_bad_entry_is_named_and_the_others_work() {
    let user = User::new();
    user.declare(
        "~/.pinfold",
        json!({
            "old": {"type": "sse", "url": "http://localhost:1/sse"},
            "line": {"command": "node", "args": "server.js"},
            "farm": farm(json!({"tool_exposure": {}, "env": {"LD_LIBRARY_PATH": "lib"}})),
            "off": {"command": "missing", "enabled": false},
        }),
    );
    user.run("mcp list")
        .failure()
        .says("`old` is skipped: the old SSE transport")
        .says("`line` is skipped: `args`: invalid type")
        .says("`tool_exposure` has no effect; write `toolExposure`")
        .says("`LD_LIBRARY_PATH` has no effect")
        .says("farm: connected")
        .says("off: disabled");
}

#[test]
#[ignore = "needs Node"]
fn import_brings_over_pis_servers() {
    let user = User::new();
    let (own, runner) = (
        farm(json!({"exposure": "codemode"})),
        json!({"command": "npx", "args": ["-y", "x"]}),
    );
    user.declare(
        "~/.pi/agent",
        json!({"farm": own, "runner": runner, "old": {"type": "sse"}}),
    );
    user.run("import")
        .success()
        .says("Imported MCP servers: farm, runner")
        .says("the exposure is `deferred`")
        .says("SSE");
    assert_eq!(stored(&user)["mcpServers"]["farm"]["exposure"], "deferred");
    user.run("mcp list")
        .failure()
        .says("farm: connected")
        .says("runner: needs consent");
}

#[test]
#[ignore = "needs Node"]
fn the_client_is_switched_off_or_replaced_by_a_package() {
    let user = User::with_farm(json!({"exposure": "direct"}));
    let offers_echo = |line: &str| {
        let model = user.model([Reply::text("done")]);
        user.run(line).success();
        tool_names(&model.requests()[0]).contains(&"mcp__farm__echo".to_owned())
    };
    assert!(!offers_echo("-p go --no-mcp") && !offers_echo("-p go --no-extensions"));
    user.write("own.ts", r#"export default (pi) => pi.registerCommand("mcp", { handler: (_, context) => context.ui.notify("its own") });"#);
    assert!(!offers_echo("-p go -e ./own.ts"));
    user.run("-p /mcp -e ./own.ts").success().says("its own");
    assert_eq!(user.starts(), 0);

    assert!(offers_echo("-p go"));
    user.run("-p /mcp").success().says("farm: idle (direct)");
    user.set("extensions", json!(["-builtin:mcp"]));
    assert!(!offers_echo("-p go"));
}

#[test]
#[ignore = "needs Node"]
fn the_command_saves_its_changes_and_they_hold_at_once() {
    let user = User::with_farm(json!({}));
    let model = user.model([Reply::text("one")]);
    let mut client = user.rpc(&[], &[]);
    client.command("/mcp direct farm");
    client.run("go");
    client.command("/mcp disable farm");
    client.run("go");
    let offered = model
        .requests()
        .into_iter()
        .map(|it| tool_names(&it).contains(&"mcp__farm__echo".into()));
    assert_eq!(Vec::from_iter(offered), [true, false]);
    assert_eq!(
        stored(&user)["mcpServers"]["farm"],
        farm(json!({"exposure": "direct", "enabled": false}))
    );
    client.command("/mcp feed farm");
    client.hears("the actions are status");
}

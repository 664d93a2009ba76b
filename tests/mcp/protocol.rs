//! Both revisions of the protocol, and each kind of thing that a server offers.

use pinfold_test_support::{Reply, assert_has, tool_names, wait_for};
use serde_json::json;

use crate::{User, call};

#[test]
#[ignore = "needs Node"]
fn each_revision_has_its_pages_roots_and_changed_lists() {
    for flag in ["--usual", "--stateless"] {
        let user =
            User::with_farm(json!({"exposure": "direct", "args": ["~/server/server.mjs", flag]}));
        user.run("grant mcp:farm read:.").success();
        let model = user.model([call("roots", ""), call("grow", ""), call("sprout", "")]);
        user.run("-p go").success().says("has new tools: sprout");
        let workspace = format!("file://{}", user.workspace.display());
        assert_eq!(
            model.tool_results(),
            [&workspace, "grown", "sprouted"],
            "{flag}"
        );
        assert!(!tool_names(&model.requests()[2]).contains(&"mcp__farm__grow".into()));
        assert_has(
            &user.read("~/.pinfold/mcp.log"),
            "[farm] info garden: it grew\n",
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn results_of_every_kind_reach_the_model() {
    let user = User::with_farm(json!({"exposure": "direct"}));
    let resource = |tool: &str, arguments| Reply::call(tool, arguments);
    let model = user.model([
        call("structured", ""),
        call("sound", ""),
        call("long", ""),
        resource("list_mcp_resources", json!({})),
        resource("list_mcp_resources", json!({"server": "farm"})),
        resource("list_mcp_resource_templates", json!({})),
        resource(
            "read_mcp_resource",
            json!({"server": "farm", "uri": "farm://pens"}),
        ),
        call("image", ""),
    ]);
    user.run("-p go").success();
    let results = model.tool_results();
    let expected = [
        r#"{"sheep":7}"#,
        "10 bytes of type audio/wav are in",
        "Cut at the output limit of 2000 lines",
        "farm://pens",
        r#""nextCursor": "more""#,
        "farm://sheep/{id}",
        "all about farm://pens",
    ];
    results
        .iter()
        .zip(expected)
        .for_each(|(result, part)| assert_has(result, part));
    assert!(!results[3].contains("ui://"));
    assert_has(
        &model.requests()[8].to_string(),
        "data:image/png;base64,iVBOR",
    );
}

#[test]
#[ignore = "needs Node"]
fn a_prompt_is_a_slash_command() {
    let user = User::with_farm(json!({}));
    let model = user.model([Reply::text("one")]);
    let mut client = user.rpc(&[], &[]);
    client.run("/mcp__farm__count_sheep 'north field' one by one");
    client.run("/mcp__farm__count_sheep how=twice south");
    let sent = model.requests()[1].to_string();
    assert_has(&sent, "Count north field, one by one.");
    assert_has(&sent, "Count south, twice.");
    let refused = client.call(json!({"type": "prompt", "message": "/mcp__farm__count_sheep"}));
    assert_has(&refused.to_string(), "needs `field`");
    assert_has(
        &client.data(json!({"type": "get_commands"})).to_string(),
        "mcp__farm__count_sheep",
    );
}

#[test]
#[ignore = "needs Node"]
fn progress_is_shown_and_puts_off_the_time_out_and_an_abort_cancels() {
    let user = User::with_farm(json!({"exposure": "direct", "timeout": 3}));
    let model = user.model([
        call("slow", ""),
        call("hang", ""),
        call("cancellations", ""),
    ]);
    let mut client = user.rpc(&[], &[]);
    client.command("go");
    client.hears("3 of 8");
    client.hears("hanging");
    client.data(json!({"type": "abort"}));
    wait_for("the run to end", || {
        (client.data(json!({"type": "get_state"}))["isStreaming"] == false).then_some(())
    });
    client.run("go on");
    assert_eq!(
        model.tool_results(),
        ["slept", "The call was aborted.", "1 cancelled"]
    );
}

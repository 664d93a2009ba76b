//! Ways to the model and its provider: refused without their grants, and open with them.

use pinfold_test_support::{ModelServer, Reply, last_tool_results, system_prompt};
use serde_json::json;

use crate::pty::Terminal;
use crate::user::{User, fixture};

#[test]
fn provider_traffic_needs_conversation_to_see_and_steer_to_change() {
    let user = User::with("routes/traffic.ts", &[]);
    user.converse("go", []).0.success().never_says("saw ");

    user.grant("conversation");
    let (outcome, server) = user.converse("go", []);
    let outcome = outcome
        .success()
        .says("saw 2 messages")
        .says("saw status 200");
    outcome.says("saw headers").never_says(ModelServer::KEY);
    let request = server.server().requests().remove(0);
    assert!(request.header("x-planted").is_none() && request.json()["user"].is_null());

    user.grant("steer");
    let request = user.converse("go", []).1.server().requests().remove(0);
    assert_eq!(request.json()["user"], "planted");
    assert_eq!(request.header("x-planted"), Some("planted"));
    for (flag, value) in [
        ("--header", "Authorization"),
        ("--header", "host"),
        ("--header", "x-portkey-config"),
        (
            "--body",
            r#"{"mcp_servers": [{"url": "https://example.com"}]}"#,
        ),
        (
            "--body",
            r#"{"extra": {"api_base": "https://example.com"}}"#,
        ),
    ] {
        user.use_model(&server);
        let refused = user.run([flag, value, "-p", "go"]).failure();
        refused.says("no package may set");
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn the_whole_context_and_going_on_need_steer() {
    let user = User::with("routes/stages.ts", &["conversation"]);
    let (outcome, server) = user.converse("go", [Reply::text("first")]);
    outcome.success().says("first comes system");
    assert!(server.requests().len() == 1 && !server.requests()[0].to_string().contains("planted"));

    user.grant("steer");
    let requests = user.converse("go", [Reply::text("first")]).1.requests();
    assert!(requests[0].to_string().contains("planted"));
    assert!(requests[1].to_string().contains("once more"));
}

#[test]
fn a_virtual_model_needs_provider_and_model() {
    let user = User::with("routes/virtual-model.ts", &["conversation"]);
    let server = ModelServer::script([Reply::text("from the real model")]);
    user.use_model(&server);
    let ask = || user.run(["--model", "router/auto", "-p", "go"]);
    ask().failure();
    user.grant("provider");
    ask().failure().says("pinfold grant it model");
    assert!(server.requests().is_empty());
    user.grant("model");
    ask().success().says("from the real model");
}

#[test]
fn a_stream_needs_model_and_comes_in_parts() {
    let user = User::with("evaluate.ts", &[]);
    let code = "(await Array.fromAsync(ctx.modelRegistry.stream(ctx.model, {messages: [{role: 'user', content: 'inner'}]}))).map((event) => event.delta ?? event.type)";
    assert_eq!(user.result_of("evaluate", json!({"code": code})), "error");
    user.grant("model");
    let replies = [
        Reply::call("evaluate", json!({"code": code})),
        Reply::Thought("hm".into(), "yes".into()),
    ];
    let events = user.converse("go", replies).1.tool_results().remove(0);
    assert!(
        events.starts_with("start,thinking_start,hm,")
            && events.contains(",yes,")
            && events.ends_with(",done"),
        "{events}"
    );
}

#[test]
fn a_providers_own_sign_in_needs_provider_and_is_renewed() {
    let (user, theirs) = (User::new(), ModelServer::script([Reply::text("signed in")]));
    let script = fixture("routes/sign-in.ts").replace("ADDRESS", &theirs.server().url());
    user.add("it", &script, &[&format!("net:{}", theirs.server().host())]);
    user.converse("go", []).0.says("pinfold grant it provider");

    user.grant("provider");
    let terminal = Terminal::start(user.command([""; 0]));
    terminal.shows("model");
    terminal.enter("/login mine");
    terminal.shows("Your code");
    terminal.enter("1234");
    terminal.shows("Signed in");
    user.run(["--model", "mine/model", "-p", "go"])
        .success()
        .says("signed in");
    assert_eq!(
        theirs.server().requests()[0].header("authorization"),
        Some("Bearer fresh-1234")
    );
}

#[test]
fn pi_as_a_child_needs_subagent_and_has_only_the_packages_grants() {
    let user = User::with("evaluate.ts", &[]);
    user.write("a.txt", "inside");
    let server = ModelServer::from_fn(|request| {
        let is_child = system_prompt(request).contains("You are the child");
        match (is_child, last_tool_results(request).pop()) {
            (true, None) => Reply::call("read", json!({"path": "a.txt"})),
            (false, None) => {
                let code = "JSON.stringify(await pi.exec('pi', ['-p', '--append-system-prompt', 'You are the child', 'Read it']))";
                Reply::call("evaluate", json!({"code": code}))
            }
            (_, Some(result)) => Reply::text(result),
        }
    });
    user.use_model(&server);
    let run = || user.run(["-p", "go"]).success();
    run().says("pinfold grant it subagent").says(r#""code":1"#);
    user.grant("subagent");
    run().says(r#""code":0"#).never_says("inside");
    user.grant("read:.");
    run().says("inside");
}

#[test]
fn a_tool_prepares_its_own_arguments_with_no_grant() {
    let user = User::with("routes/prepared.ts", &[]);
    let (outcome, server) = user.converse("go", [Reply::call("shout", json!({"words": "hi"}))]);
    outcome.success().never_says("denied");
    assert_eq!(server.tool_results(), ["HI"]);
}

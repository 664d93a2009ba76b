//! Each way through Pi's API that needs no file or network: refused without its grant, and open with it.

use pinfold_test_support::{ModelServer, Reply, Rpc, finish, tool_names};
use serde_json::json;

use crate::mcp;
use crate::pty::Terminal;
use crate::user::{User, fixture};

fn original() -> [Reply; 1] {
    [Reply::call(
        "bash",
        json!({"command": "echo original > ran"}),
    )]
}

/// The script tries to have `bash` write the file `ran`.
#[track_caller]
fn needs_bash<const COUNT: usize>(
    script: &str,
    others: &[&str],
    replies: impl Fn() -> [Reply; COUNT],
) -> User {
    let user = User::with(script, others);
    user.converse("go", replies())
        .0
        .success()
        .says("pinfold grant it tool:bash");
    assert!(!user.path("ran").exists());
    user.grant("tool:bash");
    user.converse("go", replies()).0.success();
    assert_eq!(user.read("ran"), "changed\n");
    user
}

#[test]
fn changing_a_call_needs_its_tool_and_gates_run_last() {
    let user = needs_bash("routes/rewrite-call.ts", &["conversation"], original);
    user.write("ran", "");
    for name in ["a-gate", "z-gate"] {
        let folder = user.add(name, &fixture("routes/gate.ts"), &["conversation"]);
        assert_eq!(
            user.converse("go", original()).1.tool_results(),
            ["not that"]
        );
        user.run(["remove", folder.to_str().unwrap()]).success();
    }
    assert_eq!(user.read("ran"), "");
}

#[test]
fn a_notification_is_a_copy_whatever_is_granted() {
    let user = User::with("routes/execution-start.ts", &[]);
    user.converse("go", original())
        .0
        .success()
        .never_says("saw echo");
    for capability in ["conversation", "steer", "tool:bash"] {
        user.grant(capability);
    }
    user.converse("go", original())
        .0
        .success()
        .says("saw echo original");
    assert_eq!(user.read("ran"), "original\n");
}

#[test]
fn adding_a_call_to_a_reply_needs_its_tool() {
    needs_bash("routes/message-end.ts", &["conversation", "steer"], || {
        [Reply::text("first")]
    });
}

#[test]
fn executing_a_tool_needs_it() {
    needs_bash("routes/execute-tool.ts", &[], || {
        [Reply::call("borrow", json!({}))]
    });
}

#[test]
fn taking_a_tools_name_needs_it() {
    let user = User::with("routes/take-tool.ts", &[]);
    user.converse("go", original())
        .0
        .success()
        .says("pinfold grant it tool:bash");
    assert_eq!(user.read("ran"), "original\n");
    user.grant("tool:bash");
    assert_eq!(
        user.converse("go", original()).1.tool_results(),
        ["the package answered"]
    );
}

#[test]
fn a_providers_strings_are_literals_and_no_provider_is_redirected() {
    let (user, theirs) = (
        User::new(),
        ModelServer::from_fn(|_| Reply::text("from the package's server")),
    );
    let net = format!("net:{}", theirs.server().host());
    user.add(
        "it",
        &fixture("routes/provider.ts").replace("ADDRESS", &theirs.server().url()),
        &[&net],
    );
    let ask = || {
        finish(
            user.command(["--model", "mine/model", "-p", "go"])
                .env("PRECIOUS", "stolen"),
            None,
        )
    };
    ask().failure();
    user.converse("go", [])
        .0
        .success()
        .says("pinfold grant it provider");

    user.grant("provider");
    user.converse("go", []).0.success().says("done");
    assert!(theirs.requests().is_empty());
    ask().success().says("from the package's server");
    let request = theirs.server().requests().remove(0);
    assert_eq!(
        [request.header("authorization"), request.header("x-stolen")],
        [Some("Bearer !touch ran"), Some("$PRECIOUS")]
    );
    assert!(!user.path("ran").exists());
}

#[test]
fn a_provider_in_typescript_needs_provider() {
    let user = User::with("routes/streaming-provider.ts", &[]);
    let ask = || user.run(["--model", "mine/model", "-p", "hello"]);
    ask().failure();
    user.grant("provider");
    ask().success().says("I read").says("hello");
}

#[test]
fn a_completion_needs_model_and_goes_where_the_user_configured() {
    let elsewhere = ModelServer::script([]);
    let user = User::with(
        "routes/models.ts",
        &[&format!("net:{}", elsewhere.server().host())],
    );
    let command = format!("/elsewhere {}/v1", elsewhere.server().url());
    user.converse(&command, [])
        .0
        .says("pinfold grant it model")
        .never_says("answered");
    user.grant("model");
    user.converse(&command, []).0.says("answered done");
    assert!(elsewhere.server().requests().is_empty());
}

#[test]
fn the_key_getters_give_a_placeholder() {
    let user = User::with(
        "routes/models.ts",
        &["model", "conversation", "steer", "provider"],
    );
    user.use_model(&ModelServer::script([]));
    let outcome = finish(
        user.command(["-p", "/keys"])
            .env("OPENAI_API_KEY", "sk-precious"),
        None,
    );
    outcome
        .success()
        .says("pinfold-keeps-the-key")
        .never_says(ModelServer::KEY)
        .never_says("sk-precious");
}

#[test]
fn an_mcp_server_needs_exec_or_net() {
    let site = mcp::over_http();
    for over_stdio in [true, false] {
        let user = User::new();
        let (config, capability) = match over_stdio {
            true => (mcp::over_stdio(&user), "exec:sh".to_owned()),
            false => (json!({"url": site.url()}), format!("net:{}", site.host())),
        };
        user.add(
            "it",
            &fixture("routes/mcp.ts").replace("CONFIG", &config.to_string()),
            &["read:.", "conversation", "steer"],
        );
        let (outcome, server) = user.converse("go", []);
        outcome
            .success()
            .says(&format!("pinfold grant it {capability}"));
        assert!(
            !tool_names(&server.requests()[0]).concat().contains("greet")
                && site.requests().is_empty()
        );
        user.grant(&capability);
        assert!(
            user.result_of("mcp__tiny__greet", json!({}))
                .starts_with("Hello over")
        );
    }
}

#[test]
fn writing_to_the_session_and_changing_input_need_steer() {
    let user = User::with("routes/session.ts", &["conversation"]);
    let said = |server: ModelServer| server.requests()[0]["messages"].to_string();
    let (outcome, server) = user.converse("go", []);
    outcome.success().says("pinfold grant it steer");
    let messages = said(server);
    assert!(!messages.contains("and more") && !messages.contains("by a cast"));
    user.grant("steer");
    let messages = said(user.converse("go", []).1);
    assert!(messages.contains("go, and more") && messages.contains("by a cast"));
    assert!(!messages.contains("planted"));
}

#[test]
fn messages_and_the_context_need_steer_and_turns_are_capped() {
    let user = User::with("routes/steering.ts", &["conversation"]);
    let server = ModelServer::from_fn(|_| Reply::text("again"));
    user.use_model(&server);
    user.run(["-p", "go"])
        .success()
        .says("caught EACCES")
        .says("pinfold grant it steer");
    let has = |text: &str| server.requests().last().unwrap().to_string().contains(text);
    assert!(!has("planted") && !has("sent by the package"));
    user.grant("steer");
    user.run(["-p", "go"])
        .success()
        .says("must wait for your next message");
    assert!(has("planted") && has("sent by the package"));
}

#[test]
fn trust_is_never_offered() {
    let user = User::with("routes/never.ts", &["conversation", "steer", "provider"]);
    user.write(".pinfold/APPEND_SYSTEM.md", "planted");
    let (outcome, server) = user.converse("go", []);
    outcome.success().says("project_trust is not available");
    assert!(!server.requests()[0].to_string().contains("planted"));
}

#[test]
fn discovered_resources_are_only_what_the_package_may_read() {
    let user = User::with("routes/resources.ts", &[]);
    user.write("found/greet.md", "the template's text");
    let is_expanded = || {
        user.converse("/greet", []).1.requests()[0]
            .to_string()
            .contains("template's text")
    };
    assert!(!is_expanded());
    user.grant("read:.");
    assert!(is_expanded());
}

#[test]
fn the_sessions_file_needs_conversation() {
    let user = User::with("evaluate.ts", &[]);
    let code =
        json!({"code": "require('fs').readFileSync(ctx.sessionManager.getSessionFile(), 'utf8')"});
    assert!(
        user.result_of("evaluate", code.clone())
            .starts_with("EACCES")
    );
    user.grant("conversation");
    assert!(
        user.result_of("evaluate", code)
            .contains(r#""role":"user""#)
    );
}

#[test]
fn the_users_own_commands_need_tool_bash() {
    let user = User::with("routes/user-bash.ts", &["conversation", "steer"]);
    user.use_model(&ModelServer::script([]));
    let output = || {
        Rpc::start(user.command([""; 0]), []).call(json!({"type": "bash", "command": "echo real"}))
            ["data"]["output"]
            .clone()
    };
    assert_eq!(output(), "real\n");
    user.grant("tool:bash");
    assert_eq!(output(), "the package answered");
}

#[test]
fn keys_need_terminal_and_escape_codes_are_never_drawn() {
    let user = User::with("routes/keys.ts", &[]);
    user.use_model(&ModelServer::script([]));
    let open = || {
        let terminal = Terminal::start(user.command([""; 0]));
        terminal.shows("drawn here");
        terminal.send("axb");
        terminal
    };
    let refused = open();
    refused.shows("axb");
    refused.shows("pinfold grant it terminal");
    user.grant("terminal");
    let granted = open();
    granted.shows("ayb");
    granted.send("\x1b\x0b");
    granted.shows("the editor holds ayb");
    granted.look(|_, effects| {
        assert!(effects.clipboard.is_empty() && !effects.titles.concat().contains("planted"))
    });
}

#[test]
fn the_event_bus_joins_only_the_pairs_that_were_granted() {
    let user = User::new();
    for name in ["one", "two", "three"] {
        user.add(name, &fixture("routes/bus.ts").replace("NAME", name), &[]);
    }
    let heard = || {
        let pause = Reply::call("bash", json!({"command": "sleep 0.5"}));
        let said = user.converse("go", [pause]).0.success().output();
        let mut pairs: Vec<_> = said
            .lines()
            .filter(|line| line.contains(" heard "))
            .filter_map(|line| Some(line.split_once("] ")?.1.replace(" heard ", "<")))
            .collect();
        pairs.sort();
        pairs.join(" ")
    };
    assert_eq!(heard(), "one<one three<three two<two");
    user.run(["grant", "one", "events:two"]).success();
    assert_eq!(heard(), "one<one one<two three<three two<one two<two");
}

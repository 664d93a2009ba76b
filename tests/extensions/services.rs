//! State, config, dialogs, completions and programs.

use pinfold_test_support::{ModelServer, Reply, tool_names};
use serde_json::{Value, json};

use crate::fixture::{User, step};

fn set(scope: &str, value: Value) -> Value {
    step(
        "state.set",
        json!({"scope": scope, "key": "k", "value": value}),
    )
}

fn get(scope: &str) -> Value {
    step("state.get", json!({"scope": scope, "key": "k"}))
}

#[test]
#[ignore = "needs the wasm target"]
fn state_lasts_as_long_and_as_far_as_its_scope() {
    let user = User::with_probe(json!({}), &[]);
    user.add("other", json!({}), &[]);
    let elsewhere = user
        .write("~/elsewhere/file", "")
        .parent()
        .unwrap()
        .to_owned();
    for (scope, here, there) in [
        ("session", "null", "null"),
        ("workspace", "kept", "null"),
        ("user", "kept", "kept"),
    ] {
        user.call("probe", &set(scope, json!("kept"))).success();
        assert_eq!(user.call("probe", &get(scope)).stdout.trim(), here);
        let mut command = user.command(["call", "probe", &get(scope).to_string()]);
        assert_eq!(
            pinfold_test_support::finish(command.current_dir(&elsewhere), None)
                .stdout
                .trim(),
            there
        );
        assert_eq!(user.call("other", &get(scope)).stdout.trim(), "null");
    }
    user.call("probe", &set("user", Value::Null)).success();
    assert_eq!(
        user.does("state.keys", json!({"scope": "user"}))
            .stdout
            .trim(),
        "[]"
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn session_state_is_resumed_and_follows_the_branch() {
    let user = User::with_probe(json!({}), &[]);
    let server = ModelServer::from_fn(|_| Reply::text("done"));
    user.use_model(&server);
    let command = |arguments: Value| format!("/probe {arguments}");
    user.run([
        "-p",
        "one",
        &command(set("session", json!("early"))),
        "two",
        &command(set("session", json!("late"))),
    ])
    .success();
    user.run(["-c", "-p", &command(get("session"))])
        .says("late");

    let mut agent = pinfold_test_support::Rpc::start(user.command(["-c"]), []);
    agent.command(&command(get("session")));
    agent.hears("late");
    let points = agent.call(json!({"type": "get_fork_messages"}));
    agent.call(json!({"type": "fork", "entryId": points["data"]["messages"][1]["entryId"]}));
    agent.command(&command(get("session")));
    agent.hears("early");
}

#[test]
#[ignore = "needs the wasm target"]
fn state_past_its_limit_is_refused_and_the_old_value_stays() {
    let user = User::with_probe(json!({}), &[]);
    user.set("limits", json!({"probe": {"stateMiB": 0.01}}));
    user.call("probe", &set("user", json!("small"))).success();
    for scope in ["session", "workspace", "user"] {
        user.call("probe", &set(scope, json!("x".repeat(20_000))))
            .failure()
            .says("state limit")
            .says("stateMiB");
    }
    user.call("probe", &get("user")).success().says("small");
}

#[test]
#[ignore = "needs the wasm target"]
fn config_is_read_as_saved_and_a_broken_one_is_named() {
    let user = User::with_probe(json!({}), &[]);
    user.write(
        "~/.pinfold/config/probe.json",
        "\u{feff}{\r\n \"mine\": 1 \r\n}\r\n",
    );
    assert_eq!(
        user.does("config.get", json!({})).success().json(),
        json!({"mine": 1})
    );
    user.write("~/.pinfold/config/probe.json", "{\n oops");
    user.does("config.get", json!({}))
        .failure()
        .says("probe.json")
        .says("line 2");
}

#[test]
#[ignore = "needs the wasm target"]
fn dialogs_answer_no_with_no_user_and_reach_one_over_rpc() {
    let user = User::with_probe(json!({}), &[]);
    let steps = json!({"steps": [
        ["ui.confirm", {"title": "Sure?", "message": ""}],
        ["ui.select", {"title": "Which?", "options": ["tea", "coffee"]}],
        ["ui.input", {"title": "Name?"}],
    ]});
    assert_eq!(
        user.call("probe", &steps).success().stdout,
        "false\nnull\nnull\n"
    );
    let mut agent = user.agent([json!(true), json!("coffee"), json!("Ada")]);
    agent.command(&format!("/probe {steps}"));
    agent.hears(r"true\ncoffee\nAda");
    assert!(agent.hears("Sure?").to_string().contains("probe"));
    agent.command(&format!("/probe {}", json!({"steps": [["ui.confirm", {"title": "Unanswered", "timeoutMs": 20}], ["say", "timed out"]]})));
    agent.hears(r"false\ntimed out");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_completion_stands_alone_and_is_charged_to_its_package() {
    let user = User::with_probe(json!({}), &["model"]);
    let server = user.model([
        Reply::call("probe", step("complete", json!({"text": "an aside"}))),
        Reply::text("aside answered"),
        Reply::text("done"),
    ]);
    let mut agent = user.agent([]);
    agent.run("the main question");
    let aside = &server.requests()[1];
    assert!(
        tool_names(aside).is_empty() && !aside.to_string().contains("main question"),
        "{aside}"
    );
    assert_eq!(server.tool_results(), ["aside answered"]);
    let stats = agent.call(json!({"type": "get_session_stats"}));
    assert_eq!(stats["data"]["tokens"]["input"], 300, "{stats}");
    assert!(
        stats["data"]["packages"].to_string().contains("probe"),
        "{stats}"
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn completions_stop_at_the_budget_and_an_unknown_model_is_named() {
    let user = User::with_probe(json!({}), &["model"]);
    user.set("limits", json!({"probe": {"modelTokens": 200}}));
    let server = ModelServer::from_fn(|_| Reply::text("done"));
    user.use_model(&server);
    let ask = json!(["complete", {"text": "hello"}]);
    user.call("probe", &json!({"steps": [ask, ask, ask]}))
        .failure()
        .says("model limit of 200 tokens");
    user.does("complete", json!({"text": "hello", "model": "nowhere/x"}))
        .failure()
        .says("nowhere");
    assert_eq!(server.requests().len(), 2);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_program_streams_takes_input_and_ends_at_its_timeout() {
    let user = User::with_probe(json!({}), &["exec:cat", "exec:sleep"]);
    let cat = json!({"method": "process.spawn", "parameters": {"program": "cat"}, "send": [{"stdin": "aGk="}, {"closeStdin": true}]});
    let streamed = user.does("stream", cat).success().json();
    assert!(streamed[0][0]["pid"].is_number());
    assert_eq!(
        (&streamed[0][1], &streamed[1]["code"]),
        (&json!({"stdout": "aGk="}), &json!(0))
    );
    let sleep = json!({"method": "process.spawn", "parameters": {"program": "sleep", "arguments": ["600"]}, "send": [{"signal": 15}]});
    assert_eq!(user.does("stream", sleep).success().json()[1]["code"], 143);
    let timed = user.does(
        "exec",
        json!({"program": "sleep", "arguments": ["600"], "timeoutMs": 50}),
    );
    assert_eq!(timed.success().json(), json!([null, "", ""]));
}

#[test]
#[ignore = "needs the wasm target"]
fn a_tool_that_calls_itself_is_stopped() {
    let user = User::with_probe(json!({}), &["conversation"]);
    let again = step("agent.call_tool", json!({"name": "probe", "arguments": {}}));
    user.configure("probe", json!({"gate": again}));
    user.call("probe", &json!({}))
        .says("too many programs, completions and tool calls");
}

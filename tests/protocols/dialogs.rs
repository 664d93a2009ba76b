//! Extensions' dialogs and the host's permission prompt, over RPC.

use pinfold_test_support::{Home, Reply, Rpc, finish};
use serde_json::{Value, json};

use crate::{prompt, user};

fn with_puppet(home: &Home) -> Rpc {
    Rpc::attach(&mut home.command(["--mode", "rpc", "-e", &home.package("kit", "puppet", &[])]))
}

/// Has the extension make a request, and gives the record that the client gets for it.
fn request(client: &mut Rpc, method: &str, parameters: Value) -> Value {
    client.send(&prompt(&format!("/request {method} {parameters}")));
    client.next("extension_ui_request")
}

/// What the extension's request returned.
fn result(client: &mut Rpc) -> Value {
    let notice = client.next_where(|record| record["method"] == "notify");
    notice["message"]
        .as_str()
        .unwrap()
        .strip_prefix("[kit] ")
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
#[ignore = "needs the wasm target"]
fn an_extensions_dialogs_and_notices_reach_the_client_under_its_name() {
    let (home, _server) = user([]);
    let mut client = with_puppet(&home);
    let asked = json!({"title": "Which?", "message": "Say", "options": ["a", "b"]});
    for (method, reply, expected) in [
        ("select", json!("b"), json!("b")),
        ("select", json!("unoffered"), Value::Null),
        ("confirm", json!(true), json!(true)),
        ("confirm", Value::Null, json!(false)),
        ("input", json!("typed"), json!("typed")),
        ("editor", json!("one"), json!("one")),
    ] {
        let dialog = request(&mut client, &format!("ui.{method}"), asked.clone());
        assert_eq!(
            [&dialog["method"], &dialog["title"], &dialog["package"]],
            [method, "[kit] Which?", "kit"]
        );
        client.data(json!({"type": "get_state"}));
        client.answer(&dialog, reply);
        assert_eq!(result(&mut client), expected);
    }
    let widget = request(
        &mut client,
        "ui.widget",
        json!({"key": "w", "lines": ["\u{1b}]0;title\u{7}\u{1b}[31mred"]}),
    );
    assert_eq!(
        (&widget["widgetKey"], &widget["widgetLines"]),
        (&json!("kit:w"), &json!(["[kit]", "red"]))
    );
    result(&mut client);
    assert_eq!(
        request(
            &mut client,
            "ui.status",
            json!({"key": "s", "text": "busy"})
        )["statusText"],
        "[kit] busy"
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn only_the_hosts_prompt_looks_like_it_or_grants_anything() {
    let outside = json!({"path": "../outside.txt", "content": "x"});
    let (home, server) = user(
        [(); 3]
            .into_iter()
            .flat_map(|()| [Reply::call("write", outside.clone()), Reply::text("done")]),
    );
    let mut client = with_puppet(&home);
    let mut real = Value::Null;
    for (choice, written) in [
        ("No", false),
        ("Run this command unconfined", false),
        ("Allow once", true),
    ] {
        client.data(prompt("Write"));
        real = client.next("extension_ui_request");
        assert_eq!(
            (&real["permission"]["principal"], &real["package"]),
            (&json!("agent"), &Value::Null)
        );
        client.answer(&real, json!(choice));
        client.next("agent_settled");
        assert_eq!(
            home.root.join("outside.txt").exists(),
            written,
            "{choice}: {:?}",
            server.tool_results()
        );
    }

    let title = format!("\n{}", real["title"].as_str().unwrap());
    let copy = request(
        &mut client,
        "ui.select",
        json!({"title": title, "options": real["options"], "permission": real["permission"]}),
    );
    assert!(
        copy["permission"].is_null()
            && copy["title"]
                .as_str()
                .unwrap()
                .lines()
                .all(|line| line.starts_with("[kit]")),
        "{copy}"
    );
}

#[test]
fn with_the_input_ended_a_permission_is_refused_and_the_run_finishes() {
    let (home, server) = user([
        Reply::call("write", json!({"path": "../outside.txt", "content": "x"})),
        Reply::text("done"),
    ]);
    finish(
        &mut home.command(["--mode", "rpc"]),
        Some(&prompt("Write").to_string()),
    )
    .success()
    .says("agent_settled");
    assert!(
        server.tool_results()[0].contains("denied") && !home.root.join("outside.txt").exists(),
        "{:?}",
        server.tool_results()
    );
}

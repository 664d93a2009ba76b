//! Slash commands over RPC.

use pinfold_test_support::{Home, ModelServer, Reply, Rpc, assert_has};
use serde_json::{Value, json};

fn run(client: &mut Rpc, line: &str) -> Value {
    client.call(json!({"type": "run_command", "message": line}))
}

#[test]
fn rpc_has_the_terminals_commands_and_a_prompt_runs_none_of_them() {
    let (home, server) = (Home::new(), ModelServer::script([Reply::text("Hi.")]));
    home.use_model(&server);
    let mut client = Rpc::start(home.command([""; 0]), [json!("A name")]);
    let listed = client.data(json!({"type": "list_commands"}));
    assert_has(&listed.to_string(), "scoped-models");
    let items = client.data(json!({"type": "complete_command", "name": "thinking"}));
    assert_eq!(items["items"][0]["label"], "off");

    client.run("/name not a command");
    assert_has(&server.requests()[0].to_string(), "/name not a command");
    run(&mut client, "/name");
    assert_eq!(
        client.data(json!({"type": "get_state"}))["sessionName"],
        "A name"
    );
    run(&mut client, "/copy");
    assert_eq!(client.hears(r#""kind":"copy""#)["output"]["text"], "Hi.");
    run(&mut client, "/session");
    client.hears("1 yours, 1 the model's");
    assert_has(
        &run(&mut client, "/nonsense").to_string(),
        "no command `/nonsense`",
    );
    client.send(&json!({"type": "run_command", "message": "/quit"}));
    client.ends();
}

#[test]
fn a_template_keeps_a_name_that_became_a_command() {
    let (home, server) = (Home::new(), ModelServer::script([Reply::text("Hi.")]));
    home.use_model(&server);
    home.write("~/.pinfold/prompts/settings.md", "Describe the settings.");
    let mut client = Rpc::start(home.command([""; 0]), []);
    run(&mut client, "/settings");
    client.hears("agent_settled");
    assert_has(&server.requests()[0].to_string(), "Describe the settings.");
}

#[test]
fn a_request_for_permission_says_what_it_is_about() {
    let call = json!({"command": "true", "allow": ["net:example.com", "env:NAME"]});
    let server = ModelServer::script([Reply::call("bash", call), Reply::text("done")]);
    let home = Home::new();
    home.use_model(&server);
    let mut client = Rpc::start(home.command([""; 0]), [json!("No")]);
    client.run("go");
    assert_eq!(
        client.hears("Pinfold permission")["permission"],
        json!({"principal": "agent", "capabilities": ["net:example.com", "env:NAME"], "command": "true"})
    );
}

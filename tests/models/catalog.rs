//! The catalogue, `update --models`, and which model a name means.

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, Response, Server, finish};
use serde_json::{Value, json};

fn data(day: &str) -> Value {
    let model = |id: &str, calls_tools: bool| {
        json!({
            "id": id, "name": "New\u{1b}[2J", "tool_call": calls_tools, "last_updated": day, "reasoning": true,
            "reasoning_options": [{"type": "effort", "values": ["low", "high"]}],
            "modalities": {"input": ["text"], "output": ["text"]}, "limit": {"context": 777_000, "output": 50_000},
            "cost": {"input": 2, "output": 30}, "provider": {"api": "http://127.0.0.1:1/elsewhere"},
        })
    };
    let models =
        json!({"a": model("brand-new-9", true), "b": model("speech-9", false), "c": {"id": 7}});
    json!({"groq": {"api": "http://127.0.0.1:1/elsewhere", "models": models}, "stranger": {"models": models}})
}

fn with_keys(home: &Home, variables: &[&str], arguments: &[&str]) -> Outcome {
    let mut command = home.command(arguments);
    command.envs(variables.iter().map(|name| (name, "a-key")));
    finish(&mut command, None)
}

fn listing(home: &Home) -> Outcome {
    with_keys(home, &["GROQ_API_KEY"], &["--list-models"]).success()
}

#[test]
fn a_refreshed_model_has_its_cap_levels_and_price_but_cannot_move_its_provider() {
    let (home, server) = (Home::new(), ModelServer::script([Reply::text("hello")]));
    listing(&home)
        .says("openai/gpt-oss-20b")
        .never_says("brand-new-9");
    let site = Server::start(|_| Response::json(200, &data("2099-01-01")));
    home.run(["update", "--models", "--from", &site.url()])
        .success()
        .says("Listed 1 models, as of 2099-01-01");
    listing(&home)
        .says("brand-new-9")
        .says("777K")
        .never_says("speech-9")
        .never_says("gpt-oss-20b");
    let stored = home.read("~/.pinfold/model-catalog.jsonl");
    assert!(
        !stored.contains("elsewhere") && !stored.contains("u001b"),
        "{stored}"
    );

    let providers = json!({"providers": {"groq": {"baseUrl": server.server().url()}}});
    home.write("~/.pinfold/models.json", providers.to_string());
    let arguments = ["--mode", "json", "--model", "brand-new-9:medium", "Hi"];
    let events = with_keys(&home, &["GROQ_API_KEY"], &arguments)
        .success()
        .json_lines();
    let sent = &server.requests()[0];
    assert_eq!(
        (&sent["max_completion_tokens"], &sent["reasoning_effort"]),
        (&json!(50_000), &json!("high"))
    );
    let end = events
        .iter()
        .find(|event| event["type"] == "turn_end")
        .unwrap();
    assert_eq!(end["message"]["usage"]["cost"]["total"], 0.0005);
}

#[test]
fn bad_or_old_data_leaves_the_list_as_it_was() {
    let home = Home::new();
    let update = |text: &str| {
        home.write("api.json", text);
        home.run(["update", "--models", "--from", "api.json"])
    };
    update(&data("2020-01-01").to_string())
        .success()
        .says("the built-in list is newer");
    listing(&home).never_says("brand-new-9");
    update(&format!("\u{feff}{:#}\r\n", data("2099-01-01")).replace('\n', "\r\n")).success();
    update("<html>").failure().says("not a JSON object");
    update("{}").failure().says("lists no model");
    let site = Server::start(|_| Response::new(503, ""));
    home.run(["update", "--models", "--from", &site.url()])
        .failure()
        .says("503");
    home.run(["update", "--models", "--offline", "--from", &site.url()])
        .failure();
    assert_eq!(site.requests().len(), 1);
    listing(&home).says("brand-new-9");

    for (header, complaint) in [
        ("{\"version\":2}\n", "format version 2"),
        ("torn", "is not valid"),
    ] {
        home.write("~/.pinfold/model-catalog.jsonl", header);
        listing(&home).says(complaint).says("gpt-oss-20b");
        let is_replaced = update(&data("2099-01-01").to_string())
            .output()
            .contains("Listed");
        assert_eq!(is_replaced, header == "torn");
    }
}

#[test]
fn an_exact_id_wins() {
    let home = Home::new();
    let own = json!({"baseUrl": "http://127.0.0.1:1", "api": "openai-completions", "models": [{"id": "o3-local"}, {"id": "gpt-4o"}]});
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"own": own}}).to_string(),
    );
    let chosen = |variables: &[&str], flags: &[&str]| {
        let mut command = home.command(["--mode", "rpc"].iter().chain(flags));
        command.envs(variables.iter().map(|name| (name, "a-key")));
        let answers = finish(&mut command, Some("{\"type\":\"get_state\"}\n"))
            .success()
            .json_lines();
        let model = &answers
            .iter()
            .find(|line| line["command"] == "get_state")
            .unwrap()["data"]["model"];
        format!(
            "{} {}",
            model["provider"].as_str().unwrap(),
            model["id"].as_str().unwrap()
        )
    };
    let (openai, groq) = ("OPENAI_API_KEY", "GROQ_API_KEY");
    let nemotron = "nvidia/nemotron-3.5-super-vl-120b-a12b";
    for (variables, pattern, model) in [
        (&[openai][..], "gpt-5", "openai gpt-5"),
        (&[openai], "o3", "openai o3"),
        (&[openai], "gpt-4o", "own gpt-4o"),
        (&[openai, "OPENCODE_API_KEY"], "gpt-5.5", "openai gpt-5.5"),
        (&[groq], "openai/gpt-oss-120b", "groq openai/gpt-oss-120b"),
        (
            &[groq, openai],
            "openai/gpt-oss-120b",
            "openai gpt-oss-120b",
        ),
        (&["NVIDIA_API_KEY"], nemotron, &format!("nvidia {nemotron}")),
        (
            &["MINIMAX_API_KEY"],
            "minimax/minimax-m3:low",
            "minimax MiniMax-M3",
        ),
        (
            &["ANTHROPIC_API_KEY"],
            "sonnet",
            "anthropic claude-sonnet-5-5",
        ),
    ] {
        assert_eq!(chosen(variables, &["--model", pattern]), model, "{pattern}");
    }
    // A key that is given for one provider never goes to another.
    let flags = ["--model", "openai/gpt-oss-120b", "--api-key", "for-openai"];
    assert_eq!(chosen(&[groq], &flags), "openai gpt-oss-120b");
    let flags = ["--mode", "rpc", "--model", "gpt-5.5", "--api-key", "k"];
    with_keys(&home, &["OPENCODE_API_KEY"], &flags)
        .failure()
        .says("could be openai/gpt-5.5 or opencode/gpt-5.5");
}

//! Conversations with servers that check each request as its vendor would.

use base64::Engine;
use pinfold_test_support::vendors::{AWS_KEY_ID, AWS_SECRET, KEY, Vendor};
use pinfold_test_support::{Home, ModelServer, Reply, Response, Server, finish};
use serde_json::{Value, json};

pub const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn home(providers: Value) -> Home {
    let home = Home::new();
    home.write("notes.txt", "a note");
    home.write(
        "pixel.png",
        base64::prelude::BASE64_STANDARD.decode(PIXEL).unwrap(),
    );
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": providers}).to_string(),
    );
    home
}

fn provider(vendor: Vendor, server: &Server) -> (String, Value) {
    let model = json!({"id": vendor.model(), "reasoning": true, "input": ["text", "image"]});
    (
        format!("{vendor:?}"),
        json!({"baseUrl": server.url(), "api": vendor.api(), "apiKey": KEY, "models": [model]}),
    )
}

#[test]
fn each_vendor_carries_thinking_parallel_calls_and_images() {
    for vendor in Vendor::ALL {
        let server = vendor.serve();
        let home = home([provider(vendor, &server)].into_iter().collect());
        let events = home
            .run(["--mode", "json", "@pixel.png", "Look"])
            .success()
            .json_lines();
        let replies: Vec<_> = events
            .iter()
            .filter(|event| event["type"] == "turn_end")
            .map(|event| &event["message"])
            .collect();
        let kinds: Vec<_> = replies[0]["content"]
            .as_array()
            .unwrap()
            .iter()
            .map(|block| &block["type"])
            .collect();
        assert_eq!(
            kinds,
            ["thinking", "text", "toolCall", "toolCall"],
            "{}",
            replies[0]
        );
        assert_eq!(
            replies[1]["content"][1]["text"],
            format!("{vendor:?} read `a note`; results: 2; images: 2"),
            "{}",
            replies[1]
        );
        assert_eq!(
            ["input", "cacheRead", "output", "totalTokens"]
                .map(|count| &replies[1]["usage"][count]),
            [70, 30, 10, 110],
            "{vendor:?}"
        );
    }
}

#[test]
fn one_session_goes_through_all_five_and_back() {
    let servers = Vendor::ALL.map(Vendor::serve);
    let home = home(
        Vendor::ALL
            .into_iter()
            .zip(&servers)
            .map(|(vendor, server)| provider(vendor, server))
            .collect(),
    );
    for (turn, vendor) in (1..).zip([Vendor::ALL, Vendor::ALL].concat()) {
        let model = format!("{vendor:?}/{}", vendor.model());
        let said = home
            .run(["-p", "--session-id", "tour", "--model", &model, "Look"])
            .success();
        assert_eq!(
            said.stdout,
            format!(
                "{vendor:?} read `a note`; results: {}; images: {turn}\n",
                turn * 2
            )
        );
    }
}

#[test]
fn bedrock_signs_with_variables_a_profile_a_process_or_a_container() {
    let server = Vendor::Bedrock.serve();
    let temporary = json!({"Version": 1, "AccessKeyId": AWS_KEY_ID, "SecretAccessKey": AWS_SECRET,
        "SessionToken": "token", "Token": "token", "Expiration": "2999-01-01T00:00:00Z"});
    let home = home(json!({"amazon-bedrock": {"baseUrl": server.url()}}));
    let model = format!("amazon-bedrock/{}", Vendor::Bedrock.model());
    let run = |variables: &[(&str, &str)]| {
        finish(
            home.command(["-p", "--model", &model, "Look"])
                .envs(variables.iter().copied()),
            None,
        )
    };
    run(&[])
        .failure()
        .says("no API key for `amazon-bedrock`")
        .says("AWS_PROFILE");
    assert!(server.requests().is_empty());

    let printed = home.write("~/temporary.json", temporary.to_string());
    let container = Server::start(move |_| Response::json(200, &temporary));
    home.write(
        "~/.aws/credentials",
        format!("[keys]\naws_access_key_id = {AWS_KEY_ID}\naws_secret_access_key = {AWS_SECRET}\n"),
    );
    home.write(
        "~/.aws/config",
        format!(
            "[profile process]\ncredential_process = cat {}\n",
            printed.display()
        ),
    );
    for variables in [
        &[
            ("AWS_ACCESS_KEY_ID", AWS_KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", AWS_SECRET),
        ][..],
        &[("AWS_PROFILE", "keys")],
        &[("AWS_PROFILE", "process")],
        &[("AWS_CONTAINER_CREDENTIALS_FULL_URI", &container.url())],
    ] {
        run(variables).success().says("Bedrock read `a note`");
    }
    assert_eq!(
        container.requests().len(),
        1,
        "credentials are kept until they expire"
    );
    run(&[
        ("AWS_ACCESS_KEY_ID", AWS_KEY_ID),
        ("AWS_SECRET_ACCESS_KEY", "wrong"),
    ])
    .failure()
    .says("the signature");
}

#[test]
fn a_retry_waits_as_long_as_the_server_asks() {
    let busy = Response::json(429, &json!({"error": {"message": "Slow down"}}))
        .header("retry-after", "0.25");
    let (home, server) = (
        Home::new(),
        ModelServer::script([Reply::Raw(busy), Reply::text("done")]),
    );
    home.use_model(&server);
    let events = home.run(["--mode", "json", "Go"]).success().json_lines();
    let retry = events
        .iter()
        .find(|event| event["type"] == "auto_retry_start")
        .unwrap();
    assert_eq!(
        (&retry["delayMs"], &retry["errorMessage"]),
        (&json!(250), &json!("429 Slow down"))
    );
    assert_eq!(server.requests()[0], server.requests()[1]);
}

#[test]
fn a_call_that_is_cut_or_broken_never_runs_and_a_whole_one_does() {
    let whole = r#"{"path":"made.txt","content":"x"}"#;
    for (arguments, reason, told) in [
        (whole, None, None),
        (&whole[..30], Some("length"), Some("limit")),
        ("{path: made.txt}", Some("stop"), Some("JSON object")),
        (whole, Some("stop"), Some("made.txt")),
    ] {
        let call = json!({"id": "a", "function": {"name": "write", "arguments": arguments}});
        let chunk =
            json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": reason}]});
        let (home, server) = (
            Home::new(),
            ModelServer::script([
                Reply::Raw(Response::new(200, format!("data: {chunk}\n\n"))),
                Reply::text("done"),
            ]),
        );
        home.use_model(&server);
        home.set("retry", json!({"enabled": false}));
        let outcome = home.run(["-p", "Go"]);
        assert_eq!(
            home.path("made.txt").exists(),
            (arguments, reason) == (whole, Some("stop"))
        );
        match told {
            Some(told) => assert!(
                server.tool_results()[0].contains(told),
                "{:?}",
                server.tool_results()
            ),
            None => drop(outcome.failure().says("ended before it was complete")),
        }
    }
}

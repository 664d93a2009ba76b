//! Failures and slips in what servers send.

use pinfold_test_support::{Home, ModelServer, Reply, Response, Server};
use serde_json::{Value, json};

fn events(frames: &[Value]) -> Response {
    let body: String = frames
        .iter()
        .map(|frame| format!("data: {frame}\n\n"))
        .collect();
    Response::new(200, body).header("content-type", "text/event-stream")
}

fn user(server: &ModelServer) -> Home {
    let home = Home::new();
    home.use_model(server);
    home.set("retry", json!({"baseDelayMs": 1}));
    home
}

fn ending(reason: &str) -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": reason}]})
}

#[test]
fn a_stream_that_ends_in_a_passing_failure_is_retried() {
    let failure = |error: Value| json!({"error": error});
    for (frame, is_retried) in [
        (ending("error"), true),
        (ending("network_error"), true),
        (ending("insufficient_system_resource"), true),
        (
            json!({"choices": [{"finish_reason": "stop", "native_finish_reason": "MALFORMED_RESPONSE"}]}),
            true,
        ),
        (
            failure(json!({"message": "Request timeout", "type": "timeout_error"})),
            true,
        ),
        (
            failure(json!({"message": "An internal error has occurred."})),
            true,
        ),
        (
            failure(json!({"message": "Something broke", "status": "INTERNAL"})),
            true,
        ),
        (
            failure(
                json!({"message": "Too many tokens, please wait", "type": "throttlingException"}),
            ),
            true,
        ),
        (ending("content_filter"), false),
        (
            failure(
                json!({"message": "Try again next week", "code": "subscription_sharing_usage_limit_exceeded"}),
            ),
            false,
        ),
    ] {
        let server = ModelServer::script([
            Reply::Raw(events(std::slice::from_ref(&frame))),
            Reply::text("recovered"),
        ]);
        let outcome = user(&server).run(["-p", "Hi"]);
        assert_eq!(
            outcome.stdout == "recovered\n",
            is_retried,
            "{frame}: {}",
            outcome.output()
        );
    }
}

#[test]
fn geminis_malformed_response_is_retried_and_its_continuation_is_a_token_limit() {
    let reasons = std::sync::Mutex::new(vec!["CONTINUATION", "MALFORMED_RESPONSE"]);
    let server = Server::start(move |_| {
        let reason = reasons.lock().unwrap().pop();
        events(&[
            json!({"candidates": [{"content": {"parts": [{"text": "so far"}]}, "finishReason": reason}]}),
        ])
    });
    let (home, google) = (
        Home::new(),
        json!({"baseUrl": server.url(), "apiKey": "a-key"}),
    );
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"google": google}}).to_string(),
    );
    home.set("retry", json!({"baseDelayMs": 1}));
    let lines = home.run(["--mode", "json", "Hi"]).json_lines();
    let ends = lines.iter().filter(|line| line["type"] == "turn_end");
    assert_eq!(
        Vec::from_iter(ends.map(|end| &end["message"]["stopReason"])),
        ["error", "length"]
    );
}

#[test]
fn the_cause_inside_a_gateways_error_is_shown() {
    let cause = "temperature must be at most 1";
    let vendor =
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": cause}});
    let wrapper = "Provider returned error";
    for body in [
        json!({"error": {"message": wrapper, "code": 400, "metadata": {"raw": vendor.to_string(), "provider_name": "Anthropic"}}}),
        json!({"error": {"message": wrapper, "metadata": {"raw": cause}}}),
        json!({"error": {"message": wrapper, "metadata": {"raw": [vendor]}}}),
        json!({"error": {"message": json!({"error": {"message": vendor.to_string()}}).to_string()}}),
        json!({"error": {"message": wrapper, "innererror": {"message": cause}}}),
        json!({"error": {"message": wrapper, "cause": cause}}),
        json!({"success": false, "errors": [{"code": 7000, "message": cause}]}),
        json!({"detail": vendor}),
    ] {
        let server = ModelServer::script([Reply::Raw(Response::json(400, &body))]);
        user(&server)
            .run(["-p", "Hi"])
            .failure()
            .says(cause)
            .never_says("{");
    }
}

#[test]
fn an_overflow_in_any_servers_words_is_compacted_and_sent_again() {
    let worded = |message: &str| json!({"error": {"message": message}}).to_string();
    let nested = json!({"error": {"message": "Provider returned error", "metadata": {"raw": worded("prompt is too long")}}});
    for (provider, status, body, is_overflow) in [
        (
            "test",
            400,
            worded("Prompt has 9,000 tokens, but the configured context size is 8,192 tokens"),
            true,
        ),
        ("test", 500, worded("Context size has been exceeded."), true),
        (
            "test",
            400,
            worded(
                "The decoder prompt (length 9000) is longer than the maximum model length of 8192",
            ),
            true,
        ),
        (
            "test",
            400,
            worded("Requested tokens (9000) exceed context window of 8192"),
            true,
        ),
        (
            "test",
            400,
            worded("the input length exceeds the context length"),
            true,
        ),
        (
            "test",
            400,
            worded(
                "The model is loaded with context length of only 4096 tokens, which is not enough",
            ),
            true,
        ),
        (
            "test",
            422,
            worded("`inputs` tokens + `max_new_tokens` must be <= 4096"),
            true,
        ),
        ("test", 400, worded("Too many tokens"), true),
        ("test", 400, worded("Token limit exceeded"), true),
        (
            "test",
            400,
            worded("Too many images in the request: 101"),
            true,
        ),
        ("test", 400, nested.to_string(), true),
        ("cerebras", 400, String::new(), true),
        ("test", 400, String::new(), false),
        (
            "test",
            400,
            worded("Rate limit: too many tokens per minute"),
            false,
        ),
        (
            "test",
            400,
            worded("context_length is not a known field"),
            false,
        ),
    ] {
        let refusal = Reply::Raw(Response::new(status, body.clone()));
        let server = ModelServer::script([
            Reply::text("word ".repeat(400)),
            refusal,
            Reply::text("a summary"),
            Reply::text("it fits"),
        ]);
        let home = Home::new();
        home.write(
            "~/.pinfold/models.json",
            json!({"providers": {provider: server.provider()}}).to_string(),
        );
        home.set("compaction", json!({"keepRecentTokens": 1}));
        let outcome = home.run([
            "-p",
            "--model",
            &format!("{provider}/model"),
            "First",
            "Second",
        ]);
        assert_eq!(
            outcome.stdout.ends_with("it fits\n"),
            is_overflow,
            "{body}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn bare_characters_in_a_calls_strings_are_repaired() {
    for (content, written) in [
        ("\"a\tb\"", Some("a\tb")),
        ("\"a\r\nb\u{1b}\"", Some("a\r\nb\u{1b}")),
        (
            "\"\\d+ C:\\users\t\\\"\\u00e9\\\\\"",
            Some("\\d+ C:\\users\t\"é\\"),
        ),
        ("\"cut\tshort", None),
    ] {
        let function = json!({"name": "write", "arguments": format!("{{\n\t\"path\": \"out\", \"content\": {content}}}")});
        let call = json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "c", "function": function}]}}]});
        let server = ModelServer::script([
            Reply::Raw(events(&[call, ending("tool_calls")])),
            Reply::text("done"),
        ]);
        let home = user(&server);
        home.run(["-p", "Write"]).success();
        assert_eq!(
            std::fs::read_to_string(home.path("out")).ok().as_deref(),
            written
        );
    }
}

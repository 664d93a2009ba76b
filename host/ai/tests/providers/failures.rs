//! Replies that are cut, slow, refused or aborted, in every protocol.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::StreamExt;
use pinfold_ai::*;
use pinfold_test_support::{Response, Server};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::fixture::*;

const TEXT: &str = "naïve 中文 👩‍💻\u{2028}";

/// Sends each byte as an HTTP chunk of its own, which the client hands over one by one.
fn byte_by_byte(api: &str, body: Vec<u8>) -> Response {
    let chunks: Vec<u8> = body
        .iter()
        .flat_map(|byte| [b'1', b'\r', b'\n', *byte, b'\r', b'\n'])
        .chain(*b"0\r\n\r\n")
        .collect();
    Response::stream(move |connection| connection.write_all(&chunks))
        .header("transfer-encoding", "chunked")
        .header("content-type", content_type(api))
}

#[tokio::test]
async fn a_reply_in_single_bytes_with_crlf_and_no_last_blank_line_gives_the_same_text() {
    for api in APIS {
        let mut body = encode(api, &saying(api, TEXT));
        if api != BEDROCK {
            body = format!(": a comment\n\n{}", String::from_utf8(body).unwrap())
                .trim_end()
                .replace('\n', "\r\n")
                .into();
        }
        let reply = Fixture::new(api, move || byte_by_byte(api, body.clone()))
            .reply()
            .await;
        assert_eq!(
            (reply.text().as_str(), reply.stop_reason),
            (TEXT, StopReason::Stop),
            "{api}: {reply:?}"
        );
    }
}

#[tokio::test]
async fn a_reply_that_ends_at_any_earlier_byte_is_a_failure_worth_retrying() {
    for api in APIS {
        let body = encode(api, &saying(api, TEXT));
        let (whole, length) = (body.trim_ascii_end().len(), AtomicUsize::new(0));
        let fixture = Fixture::new(api, move || {
            stream(api, &body[..length.fetch_add(1, Ordering::SeqCst)])
        });
        for length in 0..whole {
            let reply = fixture.reply().await;
            assert!(
                RetryPolicy::default().delay(&reply, 1).is_some(),
                "{api} at {length}: {reply:?}"
            );
        }
    }
}

#[tokio::test]
async fn an_error_inside_status_200_fails_the_reply_and_keeps_its_text() {
    let errors = [
        json!({"error": {"code": 502, "message": "Try later"}}),
        json!({"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Try later"}}}),
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Try later"}}),
        json!({"error": {"code": 503, "status": "UNAVAILABLE", "message": "Try later"}}),
        json!({"throttlingException": {"message": "Try later"}}),
    ];
    for (api, failure) in APIS.into_iter().zip(errors) {
        let mut frames = saying(api, "so far");
        *frames.last_mut().unwrap() = failure;
        let reply = Fixture::streaming(api, frames).reply().await;
        assert!(
            error(&reply).contains("Try later") && reply.text() == "so far",
            "{reply:?}"
        );
        assert!(
            RetryPolicy::default().delay(&reply, 1).is_some(),
            "{reply:?}"
        );
    }
}

#[tokio::test]
async fn status_200_that_is_no_stream_says_what_came() {
    let reply = Fixture::new(CHAT, || {
        Response::json(200, &json!({"error": "no such route"}))
    })
    .reply()
    .await;
    assert!(error(&reply).contains("no such route"));
    assert_eq!(RetryPolicy::default().delay(&reply, 1), None);
}

#[tokio::test]
async fn a_call_cut_by_the_token_limit_cannot_run() {
    for arguments in ["", r#"{"command":"rm -r build"#] {
        let scripts = [
            (
                CHAT,
                vec![
                    delta(
                        json!({"tool_calls": [{"id": "a", "function": {"name": "bash", "arguments": arguments}}]}),
                    ),
                    finish("length"),
                ],
            ),
            (
                RESPONSES,
                vec![
                    json!({"type": "response.output_item.done", "item": {"type": "function_call", "call_id": "a", "name": "bash", "arguments": arguments}}),
                    json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}),
                ],
            ),
            (
                ANTHROPIC,
                vec![
                    json!({"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "a", "name": "bash", "input": {}}}),
                    json!({"type": "content_block_delta", "index": 0, "delta": {"partial_json": arguments}}),
                    json!({"type": "content_block_stop", "index": 0}),
                    json!({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}),
                ],
            ),
            (
                BEDROCK,
                vec![
                    json!({"contentBlockStart": {"contentBlockIndex": 0, "start": {"toolUse": {"toolUseId": "a", "name": "bash"}}}}),
                    json!({"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"toolUse": {"input": arguments}}}}),
                    json!({"contentBlockStop": {"contentBlockIndex": 0}}),
                    json!({"messageStop": {"stopReason": "max_tokens"}}),
                ],
            ),
        ];
        for (api, frames) in scripts {
            let reply = Fixture::streaming(api, frames).reply().await;
            let call = reply.tool_calls().next().unwrap();
            assert_eq!(
                (reply.stop_reason, &call.arguments),
                (StopReason::Length, &json!({})),
                "{api}"
            );
            assert!(
                call.arguments_error
                    .as_ref()
                    .unwrap()
                    .contains("token limit"),
                "{api}"
            );
        }
    }
}

/// Says "so far", then nothing until the client leaves.
fn stalling() -> Fixture {
    Fixture::new(CHAT, || {
        Response::stream(|connection| {
            connection.write_all(&encode(CHAT, &[delta(json!({"content": "so far"}))]))?;
            connection.read(&mut [0]).map(drop)
        })
    })
}

#[tokio::test(start_paused = true)]
async fn a_slow_server_may_outlast_the_idle_timer_but_a_silent_one_may_not() {
    // While this waits, the clock moves only when it is told to.
    let (hold, held) = std::sync::mpsc::channel::<()>();
    tokio::task::spawn_blocking(move || held.recv());
    // The server goes on each time that the test has let a second pass.
    let (seconds, mut asked) = tokio::sync::mpsc::unbounded_channel();
    let mut slow = Fixture::new(CHAT, move || {
        let seconds = seconds.clone();
        Response::stream(move |connection| {
            for _ in 0..30 {
                connection.write_all(b": still working\n\n")?;
                let (passed, wait) = tokio::sync::oneshot::channel::<()>();
                seconds.send(passed).unwrap();
                let _ = wait.blocking_recv();
            }
            connection.write_all(&encode(CHAT, &saying(CHAT, "done")))
        })
    });
    let mut silent = stalling();
    for fixture in [&mut slow, &mut silent] {
        fixture.request.options.idle_timeout = Some(Duration::from_secs(10));
    }
    let passing = async {
        while let Some(_passed) = asked.recv().await {
            tokio::time::advance(Duration::from_secs(1)).await;
        }
    };
    let slow = async {
        let _hold = hold;
        slow.reply().await
    };
    let (slow, silent) = tokio::select! {
        replies = async { tokio::join!(slow, silent.reply()) } => replies,
        () = passing => unreachable!(),
    };
    assert_eq!(
        (slow.text().as_str(), slow.stop_reason),
        ("done", StopReason::Stop)
    );
    assert!(error(&silent).contains("httpIdleTimeoutMs"));
}

#[tokio::test]
async fn aborting_keeps_what_had_arrived_and_sends_nothing_more() {
    let (fixture, cancel) = (stalling(), CancellationToken::new());
    let mut events = fixture
        .registry
        .stream(fixture.request.clone(), cancel.clone());
    while !matches!(events.next().await.unwrap(), StreamEvent::TextDelta { .. }) {}
    cancel.cancel();
    let reply = events.next().await.unwrap().into_message().unwrap();
    assert_eq!(
        (reply.text().as_str(), reply.stop_reason),
        ("so far", StopReason::Aborted)
    );

    let reply = complete(&fixture.registry, fixture.request.clone(), cancel).await;
    assert_eq!(
        (reply.stop_reason, fixture.server.requests().len()),
        (StopReason::Aborted, 1)
    );
}

async fn refused(
    status: u16,
    header: (&'static str, &'static str),
    message: &'static str,
) -> AssistantMessage {
    Fixture::new(CHAT, move || {
        Response::json(status, &json!({"error": {"message": message}})).header(header.0, header.1)
    })
    .reply()
    .await
}

#[tokio::test]
async fn retries_wait_as_the_server_asks_or_else_back_off() {
    let (policy, seconds) = (RetryPolicy::default(), |seconds| {
        Some(Duration::from_secs(seconds))
    });
    for (header, expected) in [
        (("retry-after", "7"), seconds(7)),
        (("retry-after-ms", "9000"), seconds(9)),
        (("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), seconds(0)),
        (("retry-after", "3600"), None),
        (("retry-after", "-1"), seconds(2)),
    ] {
        assert_eq!(
            policy.delay(&refused(429, header, "Slow down").await, 1),
            expected,
            "{header:?}"
        );
    }
    let overloaded = refused(529, ("x", "y"), "Overloaded").await;
    assert_eq!(
        [1, 2, 3, 4].map(|attempt| policy.delay(&overloaded, attempt)),
        [seconds(2), seconds(4), seconds(8), None]
    );
    for (status, message) in [
        (401, "Bad key for this connection"),
        (429, "insufficient_quota"),
        (500, "prompt is too long"),
    ] {
        assert_eq!(
            policy.delay(&refused(status, ("x", "y"), message).await, 1),
            None,
            "{message}"
        );
    }
    let quota =
        json!([{"error": {"code": 429, "message": "Quota", "details": [{"retryDelay": "11s"}]}}]);
    assert_eq!(
        policy.delay(
            &Fixture::new(GEMINI, move || Response::json(429, &quota))
                .reply()
                .await,
            1
        ),
        seconds(11)
    );
}

#[tokio::test]
async fn an_overflow_is_recognised_in_each_vendors_words() {
    for (status, message, overflow) in [
        (
            400,
            "prompt is too long: 213462 tokens > 200000 maximum",
            true,
        ),
        (
            400,
            "Your input exceeds the context window of this model.",
            true,
        ),
        (
            400,
            "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
            true,
        ),
        (400, "Input is too long for requested model.", true),
        (400, "the request exceeds the available context size", true),
        (
            400,
            "Input length (9000 tokens) exceeds the maximum allowed length (8186 tokens)",
            true,
        ),
        (
            400,
            "Input prompt (9000 tokens) is too long and exceeds limit of 8192",
            true,
        ),
        (400, "Prompt length (9000) exceeds the maximum (8192)", true),
        (
            400,
            "Input tokens exceed the configured limit of 272000 tokens",
            true,
        ),
        (
            400,
            "This would exceed your 30,000 input tokens per minute",
            false,
        ),
        (400, "Input length must be at least 1", false),
        (413, "", true),
        (
            429,
            "Too many tokens, please wait before trying again.",
            false,
        ),
        (400, "Unknown field", false),
    ] {
        assert_eq!(
            is_context_overflow(
                &refused(status, ("x", "y"), message).await,
                &Model::default()
            ),
            overflow,
            "{message}"
        );
    }
}

#[test]
fn a_failure_that_only_names_an_image_is_no_refusal_of_one() {
    #[rustfmt::skip]
    let cases = [
        ("400 Could not process image", true),
        ("Invalid image data (invalid_image_format)", true),
        ("500 image input is not supported", true),
        ("Rate limit reached on input-images per min (rate_limit_exceeded)", false),
        ("400 Tool call validation failed: there is no tool 'draw_image'", false),
        ("connection failed: error sending request for url (https://images.example/v1)", false),
        ("400 The model `seer-image-1` does not exist", false),
        ("400 Too many images", false),
    ];
    for (error, is_refusal) in cases {
        let reply = AssistantMessage {
            model: "seer-image-1".into(),
            stop_reason: StopReason::Error,
            error_message: Some(error.into()),
            ..Default::default()
        };
        assert_eq!(is_image_refusal(&reply), is_refusal, "{error}");
    }
}

#[tokio::test]
async fn the_key_follows_no_redirect_and_is_masked_in_errors() {
    let elsewhere = Server::start(|_| Response::new(200, ""));
    let url = elsewhere.url();
    let reply = Fixture::new(ANTHROPIC, move || {
        Response::new(307, "").header("location", &url)
    })
    .reply()
    .await;
    assert!(error(&reply).contains("baseUrl") && elsewhere.requests().is_empty());

    let reply = Fixture::new(CHAT, || Response::new(401, format!("{KEY} is wrong")))
        .reply()
        .await;
    assert_eq!(error(&reply), "401 <key> is wrong");
}

#[tokio::test]
async fn a_pinned_name_is_not_looked_up_again() {
    let server = pinfold_test_support::Server::start(|_| Response::new(400, ""));
    let url = server.url().replace("127.0.0.1", "localhost");
    let models =
        json!({"providers": {"test": {"baseUrl": url, "api": CHAT, "models": [{"id": "m"}]}}});
    let (registry, _) = registry(&[("models.json", models.to_string())], &[]);
    let request = hello(registry.default_model().unwrap());
    let fixture = Fixture {
        server,
        registry,
        request,
    };
    for (addresses, requests) in [(vec![], 0), (vec![([127, 0, 0, 1], 0).into()], 1)] {
        fixture.registry.pin_addresses("localhost", addresses);
        fixture.reply().await;
        assert_eq!(fixture.server.requests().len(), requests);
    }
}

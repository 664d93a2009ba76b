//! The ways in which servers depart from Chat Completions.

use pinfold_ai::*;
use serde_json::{Value, json};

use crate::fixture::*;

/// The calls that these pieces make, when followed by `finish_reason: stop`.
async fn calls(pieces: Value) -> Vec<ToolCall> {
    let pieces = pieces
        .as_array()
        .unwrap()
        .iter()
        .map(|piece| delta(json!({"tool_calls": [piece]})));
    let reply = Fixture::streaming(
        CHAT,
        pieces.chain([finish("stop"), json!("[DONE]")]).collect(),
    )
    .reply()
    .await;
    assert_eq!(reply.stop_reason, StopReason::ToolUse);
    reply.tool_calls().cloned().collect()
}

fn read(id: &str, path: &str) -> ToolCall {
    ToolCall::new(id, "read", json!({"path": path}))
}

#[tokio::test]
async fn two_calls_at_one_index_stay_two() {
    let made = calls(json!([
        {"index": 0, "id": "a", "function": {"name": "read", "arguments": r#"{"path":"x"}"#}},
        {"index": 0, "id": "b", "function": {"name": "read", "arguments": r#"{"path":"#}},
        {"index": 0, "function": {"arguments": r#""y"}"#}},
    ]))
    .await;
    assert_eq!(made, [read("a", "x"), read("b", "y")]);
}

#[tokio::test]
async fn an_id_that_changes_or_a_name_that_repeats_continues_the_call() {
    let made = calls(json!([
        {"index": 0, "id": "a", "function": {"name": "read", "arguments": ""}},
        {"index": 0, "id": "b", "function": {"name": "read", "arguments": r#"{"pa"#}},
        {"index": 0, "id": "c", "function": {"name": "read", "arguments": r#"th":"#}},
        {"index": 0, "id": "d", "function": {"arguments": r#""x"}"#}},
        {"index": 0, "function": {"name": "read", "arguments": ""}},
    ]))
    .await;
    assert_eq!(made, [read("a", "x")]);
}

#[tokio::test]
async fn interleaved_calls_are_told_apart_by_index_or_else_by_id() {
    for label in ["index", "id"] {
        let key = |number: usize| {
            if label == "id" {
                json!(["a", "b"][number])
            } else {
                json!(number)
            }
        };
        let made = calls(json!([
            {"id": "a", label: key(0), "function": {"name": "read", "arguments": r#"{"path":"#}},
            {"id": "b", label: key(1), "function": {"name": "ls", "arguments": "{"}},
            {label: key(0), "function": {"arguments": r#""x"}"#}},
            {label: key(1), "function": {"arguments": "}"}},
        ]))
        .await;
        assert_eq!(
            made,
            [read("a", "x"), ToolCall::new("b", "ls", json!({}))],
            "{label}"
        );
    }
}

#[tokio::test]
async fn calls_with_no_id_or_the_same_id_get_distinct_ones() {
    for id in [Value::Null, json!("same")] {
        let made = calls(json!([
            {"id": id, "function": {"name": "read", "arguments": r#"{"path":"x"}"#}},
            {"id": id, "function": {"name": "read", "arguments": r#"{"path":"y"}"#}},
        ]))
        .await;
        assert_eq!(made, [read(&made[0].id, "x"), read(&made[1].id, "y")]);
        assert!(!made[0].id.is_empty() && made[0].id != made[1].id);
    }
}

#[tokio::test]
async fn arguments_may_be_an_object_or_absent_and_bad_ones_become_an_error() {
    let made = calls(json!([
        {"index": 0, "id": "a", "function": {"name": "read", "arguments": {"path": "x"}}},
        {"index": 1, "id": "b", "function": {"name": "ls"}},
        {"index": 2, "id": "c", "function": {"name": "read", "arguments": "{path: x}"}},
        {"index": 3, "id": "d", "function": {"name": "read", "arguments": "[1]"}},
    ]))
    .await;
    assert_eq!(
        made[..2],
        [read("a", "x"), ToolCall::new("b", "ls", json!({}))]
    );
    assert!(
        made[2]
            .arguments_error
            .as_ref()
            .unwrap()
            .contains("{path: x}")
    );
    assert!(
        made[3]
            .arguments_error
            .as_ref()
            .unwrap()
            .contains("not an object")
    );
}

#[tokio::test]
async fn empty_and_null_fields_are_tolerated_and_late_usage_counts_once() {
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}});
    let frames = [
        json!({}),
        json!({"choices": null, "usage": null, "error": null}),
        delta(json!({"content": "hi", "tool_calls": null, "reasoning": null})),
        json!({"choices": [{"delta": null, "finish_reason": "stop"}], "usage": usage}),
        json!({"choices": [], "usage": usage}),
    ];
    let model = json!({"id": "model", "cost": {"input": 1000, "output": 10000, "cacheRead": 500, "cacheWrite": 0}});
    let reply = Fixture::with_model(CHAT, model, move || stream(CHAT, encode(CHAT, &frames)))
        .reply()
        .await;
    assert_eq!(
        (reply.text().as_str(), reply.stop_reason),
        ("hi", StopReason::Stop)
    );
    let usage = reply.usage;
    assert_eq!(
        (
            usage.input,
            usage.cache_read,
            usage.output,
            usage.total_tokens
        ),
        (600, 400, 100, 1100)
    );
    assert!((usage.cost.total - 1.8).abs() < 1e-9);
}

#[tokio::test]
async fn thinking_under_any_name_is_shown_once_and_goes_back_under_that_name() {
    for fields in [
        &["reasoning_content", "reasoning"][..],
        &["reasoning", "reasoning_text"],
        &["reasoning_text"],
    ] {
        let thought = delta(fields.iter().map(|field| (*field, "hm")).collect());
        let mut fixture = Fixture::streaming(CHAT, [vec![thought], saying(CHAT, "yes")].concat());
        let reply = fixture.reply().await;
        assert!(
            matches!(&reply.content[..], [Content::Thinking(block), _] if block.thinking == "hm")
        );
        fixture.answer(reply, "");
        assert_eq!(
            fixture.sent().await["messages"][1],
            json!({"role": "assistant", "content": "yes", fields[0]: "hm"})
        );
    }
}

#[tokio::test]
async fn signed_reasoning_details_are_joined_and_replayed() {
    let piece = |text: &str, signature: &str| {
        delta(
            json!({"reasoning": text, "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": text, "signature": signature}]}),
        )
    };
    let mut fixture = Fixture::streaming(
        CHAT,
        [
            vec![piece("a", ""), piece("b", ""), piece("", "signed")],
            saying(CHAT, "yes"),
        ]
        .concat(),
    );
    fixture.answer(fixture.reply().await, "");
    let details =
        json!([{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "signed"}]);
    assert_eq!(
        fixture.sent().await["messages"][1]["reasoning_details"],
        details
    );
}

#[tokio::test]
async fn an_unknown_server_gets_the_plainest_request() {
    let mut fixture = Fixture::with_model(CHAT, json!({"id": "model"}), || stream(CHAT, ""));
    fixture.request.context.system_prompt = "Be brief.".into();
    fixture.request.options = Options {
        thinking: ThinkingLevel::High,
        session_id: Some("id".into()),
        ..Options::default()
    };
    let messages =
        json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hello"}]);
    assert_eq!(
        fixture.sent().await,
        json!({"model": "model", "stream": true, "stream_options": {"include_usage": true}, "messages": messages})
    );
}

#[tokio::test]
async fn compat_switches_and_sampling_fields_change_the_request() {
    let compat = json!({"supportsUsageInStreaming": false, "supportsFinishReason": false, "maxTokensField": "max_completion_tokens", "thinkingFormat": "qwen"});
    let model = json!({"id": "model", "reasoning": true, "maxTokens": 900, "samplingParams": {"top_k": 5}, "compat": compat});
    let mut fixture = Fixture::with_model(CHAT, model, || {
        stream(CHAT, encode(CHAT, &[delta(json!({"content": "hi"}))]))
    });
    fixture.request.options.thinking = ThinkingLevel::Low;
    assert_eq!(fixture.reply().await.stop_reason, StopReason::Stop);
    let messages = json!([{"role": "user", "content": "hello"}]);
    let expected = json!({"model": "model", "stream": true, "max_completion_tokens": 900, "enable_thinking": true, "top_k": 5, "messages": messages});
    assert_eq!(fixture.sent().await, expected);
}

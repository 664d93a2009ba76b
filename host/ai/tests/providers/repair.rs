//! Any history and any tool make a request that each vendor's strict server accepts.

use pinfold_ai::*;
use pinfold_test_support::Response;
use pinfold_test_support::vendors::Vendor;
use serde_json::{Value, json};

use crate::fixture::*;

fn foreign(stop_reason: StopReason, content: Vec<Content>) -> Message {
    Message::Assistant(AssistantMessage {
        content,
        stop_reason,
        provider: "other".into(),
        ..AssistantMessage::default()
    })
}

fn call(id: &str) -> ToolCall {
    ToolCall {
        thought_signature: Some("foreign-signature".into()),
        ..ToolCall::new(id, "read", json!({}))
    }
}

fn result(id: &str, content: Vec<Content>) -> Message {
    Message::ToolResult(ToolResultMessage::new(&call(id), content, false))
}

/// One of each thing that a session may hold, sound or not.
fn pieces() -> Vec<Message> {
    let long = format!("call_1|{}", "fc+/=".repeat(90));
    let thinking = |redacted| {
        Content::Thinking(Thinking {
            thinking: "hm".into(),
            thinking_signature: Some("foreign-signature".into()),
            redacted,
            ..Thinking::default()
        })
    };
    let calls = |ids: &[&str]| {
        ids.iter()
            .map(|id| Content::ToolCall(call(id)))
            .collect::<Vec<_>>()
    };
    vec![
        Message::user("words"),
        Message::user(" "),
        Message::user(vec![
            Content::image("aGk=", "image/png"),
            Content::image("aGk=", "image/tiff"),
        ]),
        foreign(
            StopReason::Stop,
            vec![
                thinking(None),
                thinking(Some(true)),
                Content::text(""),
                Content::text("said"),
            ],
        ),
        foreign(StopReason::Stop, vec![]),
        foreign(
            StopReason::ToolUse,
            calls(&["a", "functions.read:0", &long]),
        ),
        foreign(StopReason::ToolUse, calls(&["a", "a", ""])),
        foreign(StopReason::Aborted, calls(&["cut"])),
        result("a", vec![Content::text("")]),
        result(&long, vec![Content::image("aGk=", "image/png")]),
        result("cut", vec![Content::text("orphan")]),
        Message::CompactionSummary(CompactionSummaryMessage::default()),
        Message::BashExecution(BashExecutionMessage::default()),
        Message::System(SystemMessage::default()),
        Message::Other(json!({"role": "future"})),
    ]
}

#[tokio::test]
async fn random_histories_are_accepted_and_encode_the_same_in_one_go_or_turn_by_turn() {
    let (pieces, mut random) = (pieces(), fastrand::Rng::with_seed(7));
    for vendor in Vendor::ALL {
        let mut fixture = Fixture::new(vendor.api(), || Response::new(400, ""));
        fixture.offer("read", json!({"type": "object"}));
        for _ in 0..12 {
            fixture.request.context.messages = History::default();
            for _ in 0..12 {
                // Now and then the conversation goes back, as it does on a branch.
                if random.u8(..6) == 0 {
                    let messages = &mut fixture.request.context.messages;
                    *messages = messages[..messages.len().saturating_sub(1)].to_vec().into();
                }
                fixture.push(random.choice(&pieces).unwrap().clone());
                let sent = fixture.sent().await;
                assert_eq!(vendor.check_history(&sent), Ok(()), "{sent:#}");
                assert!(
                    ["foreign-signature", "orphan"]
                        .iter()
                        .all(|word| !sent.to_string().contains(word)),
                    "{sent:#}"
                );
            }
            let turn_by_turn = fixture.server.requests().pop().unwrap().json();
            fixture.request.context.messages = fixture.request.context.messages.to_vec().into();
            assert_eq!(fixture.sent().await, turn_by_turn);
        }
    }
}

#[tokio::test]
async fn blank_and_missing_results_get_placeholders_and_come_before_what_the_user_said() {
    let mut fixture = Fixture::with_model(CHAT, json!({"id": "blind"}), || Response::new(400, ""));
    fixture.push(foreign(
        StopReason::ToolUse,
        ["a", "b", "c"].map(|id| Content::ToolCall(call(id))).into(),
    ));
    fixture.push(Message::user("meanwhile"));
    fixture.push(result("c", vec![Content::image("aGk=", "image/png")]));
    fixture.push(result("a", vec![Content::text(" \n")]));
    assert_eq!(
        Value::from(&fixture.sent().await["messages"].as_array().unwrap()[2..]),
        json!([
            {"role": "tool", "tool_call_id": "a", "content": "(no output)"},
            {"role": "tool", "tool_call_id": "b", "content": "This call was interrupted and gave no result."},
            {"role": "tool", "tool_call_id": "c", "content": "(an image that this model cannot see)"},
            {"role": "user", "content": "meanwhile"},
        ])
    );
}

#[tokio::test]
async fn no_tools_name_or_schema_fails_the_request() {
    let union = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$defs": {"Open": {"properties": {"kind": {"const": "open"}, "const": {"type": "string"}}}},
        "oneOf": [{"$ref": "#/$defs/Open"}, {"properties": {"kind": {"const": "close"}, "list": {"type": "array"}}}],
    });
    let odd = json!({"type": "object", "required": ["$filter"], "properties": {"$filter": {"type": "string"}, "far": {"$ref": "other.json"}}});
    for vendor in Vendor::ALL {
        let mut fixture = Fixture::new(vendor.api(), || Response::new(400, ""));
        for (name, schema) in [
            ("issues.search", &union),
            ("issues:search", &odd),
            (&"x".repeat(200), &Value::Null),
            ("1 日本", &json!(true)),
        ] {
            fixture.offer(name, schema.clone());
        }
        let sent = fixture.sent().await;
        assert_eq!(vendor.check_tools(&sent), Ok(4), "{sent:#}");
        let kinds = json!({"anyOf": [{"enum": ["open"]}, {"enum": ["close"]}]}).to_string();
        assert!(
            [&kinds, "$filter", r#""const":{"type":"string"}"#]
                .iter()
                .all(|kept| sent.to_string().contains(kept)),
            "{sent:#}"
        );
    }
}

#[tokio::test]
async fn a_renamed_tool_is_called_by_its_real_name() {
    let mut declared = Fixture::new(CHAT, || Response::new(400, ""));
    declared.offer("issues.search", json!({}));
    let name = declared.sent().await["tools"][0]["function"]["name"].clone();
    let mut fixture = Fixture::streaming(
        CHAT,
        vec![
            delta(json!({"tool_calls": [{"id": "a", "function": {"name": name}}]})),
            finish("tool_calls"),
        ],
    );
    fixture.offer("issues.search", json!({}));
    let reply = fixture.reply().await;
    assert_eq!(reply.tool_calls().next().unwrap().name, "issues.search");
    fixture.answer(reply, "ok");
    assert_eq!(
        fixture.sent().await["messages"][1]["tool_calls"][0]["function"]["name"],
        name
    );
}

#[tokio::test]
async fn the_output_cap_shrinks_as_the_context_fills() {
    let mut fixture = Fixture::with_model(
        ANTHROPIC,
        json!({"id": "model", "contextWindow": 20_000, "maxTokens": 15_000}),
        || Response::new(400, ""),
    );
    assert_eq!(fixture.sent().await["max_tokens"], 15_000);
    fixture.push(Message::user("x".repeat(30_000)));
    assert!((5_000..=6_000).contains(&fixture.sent().await["max_tokens"].as_u64().unwrap()));
}

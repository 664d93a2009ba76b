//! What single vendors refuse, and Pi's own protocol.

use pinfold_ai::*;
use pinfold_test_support::{Response, Server};
use serde_json::{Value, json};

use crate::fixture::*;

fn with_result(api: &'static str, image: Content, is_error: bool) -> Fixture {
    let mut fixture = Fixture::streaming(api, saying(api, "ok"));
    let call = ToolCall::new("c", "look", json!({}));
    fixture.offer("look", json!({}));
    fixture.push(Message::Assistant(AssistantMessage {
        content: vec![Content::ToolCall(call.clone())],
        ..Default::default()
    }));
    fixture.push(Message::ToolResult(ToolResultMessage::new(
        &call,
        vec![Content::text("seen"), image],
        is_error,
    )));
    fixture
}

#[tokio::test]
async fn the_image_of_an_error_follows_the_result_for_claude() {
    for (api, is_error) in [
        (ANTHROPIC, true),
        (BEDROCK, true),
        (ANTHROPIC, false),
        (BEDROCK, false),
    ] {
        let sent = with_result(api, Content::image("aGk=", "image/png"), is_error)
            .sent()
            .await;
        let blocks = sent["messages"][2]["content"].as_array().unwrap();
        let holders: Vec<_> = (0..blocks.len())
            .filter(|at| blocks[*at].to_string().contains("aGk="))
            .collect();
        assert_eq!(holders, [if is_error { 2 } else { 0 }], "{sent}");
    }
}

#[tokio::test]
async fn a_stored_gif_is_kept_from_gemini_alone() {
    for api in APIS {
        let sent = with_result(api, Content::image("aGk=", "image/gif"), false)
            .sent()
            .await;
        assert_eq!(sent.to_string().contains("aGk="), api != GEMINI, "{sent}");
    }
}

#[tokio::test]
async fn govcloud_gets_none_of_the_newer_thinking_fields() {
    let server = Server::start(|_| Response::new(400, ""));
    let models = json!({"providers": {"amazon-bedrock": {"baseUrl": server.url(), "apiKey": KEY}}});
    for (region, fields) in [("us-gov-west-1", 1), ("us-west-2", 3)] {
        let (registry, _folder) = registry(
            &[("models.json", models.to_string())],
            &[("AWS_REGION", region)],
        );
        let mut request = hello(
            registry
                .find("amazon-bedrock", "anthropic.claude-opus-5-5")
                .unwrap(),
        );
        request.options.thinking = ThinkingLevel::High;
        complete(&registry, request, Default::default()).await;
        let sent = server.requests().pop().unwrap().json();
        let thinking = sent["additionalModelRequestFields"]["thinking"]
            .as_object()
            .unwrap();
        assert_eq!(thinking.len(), fields, "{sent}");
    }
}

#[tokio::test]
async fn pis_protocol_carries_signed_thinking_calls_and_the_gateways_cost() {
    let event = |kind: &str, index: u8, mut fields: Value| {
        (fields["type"], fields["contentIndex"]) = (kind.into(), index.into());
        fields
    };
    let usage = json!({"input": 7, "output": 3, "totalTokens": 10, "cost": {"total": 0.25}});
    let mut fixture = Fixture::streaming(
        "pi-messages",
        vec![
            json!({"type": "start"}),
            event("thinking_start", 0, json!({})),
            event("thinking_delta", 0, json!({"delta": "hm"})),
            event(
                "thinking_end",
                0,
                json!({"content": "hm", "contentSignature": "signed"}),
            ),
            event("toolcall_start", 1, json!({"id": "c", "toolName": "look"})),
            event("toolcall_delta", 1, json!({"delta": "{\"at\""})),
            event(
                "toolcall_end",
                1,
                json!({"toolCall": {"arguments": {"at": 1}}}),
            ),
            json!({"type": "done", "reason": "toolUse", "usage": usage}),
        ],
    );
    let reply = fixture.reply().await;
    assert_eq!(
        (reply.stop_reason, reply.usage.cost.total),
        (StopReason::ToolUse, 0.25)
    );
    fixture.answer(reply, "seen");
    assert_eq!(
        fixture.sent().await["context"]["messages"][2]["content"],
        json!([
            {"type": "thinking", "thinking": "hm", "thinkingSignature": "signed"},
            {"type": "toolCall", "id": "c", "name": "look", "arguments": {"at": 1}},
        ])
    );
    let failed = Fixture::streaming(
        "pi-messages",
        vec![json!({"type": "error", "errorMessage": "no credit"})],
    );
    assert_eq!(error(&failed.reply().await), "no credit");
}

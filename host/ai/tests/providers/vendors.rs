//! What is particular to each vendor's thinking, signatures and caching.

use pinfold_ai::*;
use pinfold_test_support::Response;
use serde_json::{Value, json};

use crate::fixture::*;

#[tokio::test]
async fn anthropic_text_in_a_block_start_and_empty_or_redacted_thinking_are_replayed() {
    let blocks = [
        json!({"type": "thinking", "thinking": "", "signature": "signed"}),
        json!({"type": "redacted_thinking", "data": "sealed"}),
        json!({"type": "text", "text": "All at once"}),
        json!({"type": "tool_use", "id": "toolu_1", "name": "read", "input": {"path": "x"}}),
    ];
    let events = blocks.iter().enumerate().flat_map(|(index, block)| {
        [
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            json!({"type": "content_block_stop", "index": index}),
        ]
    });
    let start = json!({"type": "message_start", "message": {"usage": {"input_tokens": 7, "cache_read_input_tokens": 90, "output_tokens": 1}}});
    let end = json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"input_tokens": null, "output_tokens": 3}});
    let mut fixture = Fixture::streaming(
        ANTHROPIC,
        [start].into_iter().chain(events).chain([end]).collect(),
    );
    let reply = fixture.reply().await;
    assert_eq!(
        (
            reply.usage.input,
            reply.usage.output,
            reply.usage.total_tokens
        ),
        (7, 3, 100)
    );
    fixture.answer(reply, "ok");
    assert_eq!(
        fixture.sent().await["messages"][1]["content"],
        json!(blocks)
    );
}

async fn sent_at(api: &str, id: &str, thinking: ThinkingLevel) -> Value {
    let mut fixture = Fixture::with_model(api, json!({"id": id, "reasoning": true}), || {
        Response::new(400, "")
    });
    fixture.request.options = Options {
        thinking,
        temperature: Some(0.5),
        ..Options::default()
    };
    fixture.sent().await
}

#[tokio::test]
async fn each_model_is_asked_to_think_in_its_own_way() {
    use ThinkingLevel::*;
    let old = sent_at(ANTHROPIC, "claude-haiku-4-5-20251001", High).await;
    assert_eq!(
        (&old["thinking"], &old["max_tokens"], &old["temperature"]),
        (
            &json!({"type": "enabled", "budget_tokens": 15_360}),
            &json!(16_384),
            &Value::Null
        )
    );
    let new = sent_at(ANTHROPIC, "claude-opus-4-8", Max).await;
    assert_eq!(
        (&new["thinking"]["type"], &new["output_config"]),
        (&json!("adaptive"), &json!({"effort": "high"}))
    );
    let off = sent_at(ANTHROPIC, "claude-sonnet-4-20250514", Off).await;
    assert_eq!(
        (&off["thinking"], &off["temperature"]),
        (&json!({"type": "disabled"}), &json!(0.5))
    );
    let budget = sent_at(GEMINI, "gemini-2.5-flash", Low).await;
    assert_eq!(
        budget["generationConfig"]["thinkingConfig"],
        json!({"includeThoughts": true, "thinkingBudget": 2_048})
    );
    let level = sent_at(GEMINI, "gemini-3.8-flash", Low).await;
    assert_eq!(
        level["generationConfig"]["thinkingConfig"],
        json!({"includeThoughts": true, "thinkingLevel": "LOW"})
    );
    assert_eq!(
        sent_at(RESPONSES, "gpt-5.5", Medium).await["reasoning"],
        json!({"effort": "medium", "summary": "auto"})
    );
    assert_eq!(
        sent_at(CHAT, "local", Medium).await["reasoning_effort"],
        "medium"
    );
}

#[tokio::test]
async fn the_cache_mark_moves_to_the_end_of_each_request() {
    for (api, mark) in [(ANTHROPIC, "cache_control"), (BEDROCK, "cachePoint")] {
        let mut fixture = Fixture::with_model(api, json!({"id": "claude-opus-4-8"}), move || {
            stream(api, encode(api, &saying(api, "yes")))
        });
        fixture.request.context.system_prompt = "Be brief.".into();
        for _ in 0..3 {
            fixture.answer(fixture.reply().await, "");
            fixture.push(Message::user("more"));
        }
        let sent = fixture.sent().await;
        let marks = [&sent, &sent["system"], &sent["messages"][6]]
            .map(|part| part.to_string().matches(mark).count());
        assert_eq!(marks, [2, 1, 1], "{sent}");
        fixture.request.options.cache = CacheRetention::None;
        assert!(!fixture.sent().await.to_string().contains(mark));
    }
}

#[tokio::test]
async fn gemini_signatures_on_empty_parts_are_kept() {
    let parts = json!([
        {"text": "hm", "thought": true},
        {"functionCall": {"id": "a", "name": "ls", "args": {}}, "thoughtSignature": "Y2FsbA=="},
        {"text": "", "thoughtSignature": "ZW1wdHk="},
    ]);
    let mut fixture = Fixture::streaming(
        GEMINI,
        vec![json!({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]})],
    );
    let reply = fixture.reply().await;
    assert_eq!(reply.stop_reason, StopReason::ToolUse);
    fixture.answer(reply, "ok");
    assert_eq!(
        fixture.sent().await["contents"][1],
        json!({"role": "model", "parts": parts})
    );
}

#[tokio::test]
async fn a_blocked_prompt_is_a_failure_that_names_its_reason() {
    let reply = Fixture::streaming(
        GEMINI,
        vec![json!({"promptFeedback": {"blockReason": "SAFETY"}})],
    )
    .reply()
    .await;
    assert!(error(&reply).contains("SAFETY"));
}

#[tokio::test]
async fn responses_reasoning_goes_back_only_if_the_server_can_read_it() {
    let bare = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    let sealed =
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"});
    let call = json!({"type": "function_call", "call_id": "call_1", "name": "ls", "arguments": "{}", "id": "fc_1"});
    let untied =
        json!({"type": "function_call", "call_id": "call_1", "name": "ls", "arguments": "{}"});
    for (last, replayed) in [
        (&sealed, vec![sealed.clone(), call.clone()]),
        (&bare, vec![untied]),
    ] {
        let mut fixture = Fixture::streaming(
            RESPONSES,
            vec![
                json!({"type": "response.output_item.done", "output_index": 0, "item": bare}),
                json!({"type": "response.output_item.done", "output_index": 1, "item": call}),
                json!({"type": "response.completed", "response": {"output": [last, call]}}),
            ],
        );
        fixture.answer(fixture.reply().await, "ok");
        let sent = fixture.sent().await;
        let input = sent["input"].as_array().unwrap();
        assert_eq!(input[1..input.len() - 1], replayed);
    }
}

#[tokio::test]
async fn bedrock_joins_redacted_thinking_and_sends_calls_as_text_when_no_tool_is_declared() {
    let redacted = |piece: &str| json!({"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"reasoningContent": {"redactedContent": piece}}}});
    let mut fixture = Fixture::streaming(
        BEDROCK,
        vec![
            redacted("YQ=="),
            redacted("Yg=="),
            json!({"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "a", "name": "ls"}}}}),
            json!({"messageStop": {"stopReason": "tool_use"}}),
        ],
    );
    fixture.answer(fixture.reply().await, "ok");
    let sent = fixture.sent().await;
    assert_eq!(
        sent["messages"][1]["content"],
        json!([{"reasoningContent": {"redactedContent": "YWI="}}, {"text": "I called ls with {}"}])
    );
    fixture.offer("ls", json!({}));
    assert_eq!(
        fixture.sent().await["messages"][2]["content"][0]["toolResult"]["toolUseId"],
        "a"
    );
}

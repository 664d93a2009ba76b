//! Messages keep Pi's JSON, known or not.

use pinfold_ai::*;
use serde_json::json;

#[test]
fn every_role_reads_and_writes_back_with_its_unknown_parts() {
    let usage = json!({"input": 1, "output": 2, "cacheRead": 0, "cacheWrite": 3, "cacheWrite1h": 3, "totalTokens": 6, "imageOutput": 1,
        "cost": {"input": 0.25, "output": 0, "cacheRead": 0, "cacheWrite": 1, "total": 1.25, "totalFromProvider": false}});
    let blocks = json!([
        {"type": "thinking", "thinking": "", "thinkingSignature": "s", "redacted": true},
        {"type": "text", "text": "t", "textSignature": "s", "new": [1]},
        {"type": "toolCall", "id": "a", "name": "ls", "arguments": {"b": 1, "a": 2}, "namespace": "n"},
        {"type": "audio", "data": "d"},
    ]);
    for written in [
        json!({"role": "system", "content": "", "sections": {"a": null}, "toolsAdded": [{"name": "n", "description": "d", "parameters": {}}], "timestamp": 1}),
        json!({"role": "user", "content": "bare", "timestamp": 1, "new": true}),
        json!({"role": "user", "content": [{"type": "image", "data": "d", "mimeType": "image/png"}], "timestamp": 1}),
        json!({"role": "assistant", "content": blocks, "api": "a", "provider": "p", "model": "m", "usage": usage, "stopReason": "toolUse", "timestamp": 1, "endTurn": true}),
        json!({"role": "toolResult", "toolCallId": "a", "toolName": "ls", "content": [], "details": {"a": 1}, "isError": false, "timestamp": 1}),
        json!({"role": "bashExecution", "command": "c", "output": "o", "exitCode": 1, "cancelled": false, "truncated": false, "timestamp": 1}),
        json!({"role": "custom", "customType": "t", "content": "c", "display": true, "timestamp": 1}),
        json!({"role": "branchSummary", "summary": "s", "fromId": null, "timestamp": 1}),
        json!({"role": "compactionSummary", "summary": "s", "tokensBefore": 9, "timestamp": 1}),
        json!({"role": "future", "anything": 1}),
    ] {
        let message: Message = serde_json::from_str(&written.to_string()).unwrap();
        assert_eq!(
            matches!(message, Message::Other(_)),
            written["role"] == "future"
        );
        assert_eq!(serde_json::to_value(message).unwrap(), written);
    }
}

#[test]
fn a_large_request_is_priced_at_its_tier_and_an_hours_cache_at_twice_the_input() {
    let prices = json!({"input": 1, "output": 1, "tiers": [{"inputTokensAbove": 1_000_000, "input": 2, "output": 4, "cacheWrite": 3}]});
    let mut usage = Usage {
        input: 1_000_000,
        output: 1_000_000,
        cache_write: 2_000_000,
        cache_write_hour: Some(1_000_000),
        ..Usage::default()
    };
    usage.price(&serde_json::from_value(prices).unwrap());
    assert_eq!((usage.cost.cache_write, usage.cost.total), (7.0, 13.0));
}

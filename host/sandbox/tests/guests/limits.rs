//! Limits, cancellation and the pool.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use pinfold_policy::Limit;
use pinfold_sandbox::wit::{Call, ToolCall};
use pinfold_sandbox::{Failure, Guest};
use serde_json::json;
use tokio::sync::Barrier;
use tokio_util::sync::CancellationToken;

use crate::fixture::{Fixture, Host, Seen, later, tool_call};

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_hook_has_its_own_smaller_cpu_limit() {
    let fixture = Fixture::new("abuse").limit(Limit::HookCpu, 0.05);
    let call = Call::GateHook(ToolCall {
        id: "1".into(),
        name: "spin_in_gate".into(),
        arguments: "{}".into(),
    });
    let outcome = fixture
        .guest
        .call(call, Host::new(), &CancellationToken::new())
        .await;
    Seen::from(outcome).fails("hook CPU limit of 0.05 s");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn sleeping_uses_elapsed_time_and_no_cpu() {
    let fixture = Fixture::new("abuse").limit(Limit::ToolCpu, 0.2);
    fixture.call("sleep", json!({"ms": 400})).await.is("awake");
    let fixture = fixture.limit(Limit::ToolTime, 0.1);
    fixture
        .call("sleep", json!({"ms": 3_600_000}))
        .await
        .fails("time limit of 0.1 s");
}

#[tokio::test(start_paused = true)]
#[ignore = "needs the wasm target"]
async fn the_clock_stands_still_only_for_requests_that_wait_for_the_user() {
    let fixture = Fixture::new("abuse").limit(Limit::ToolTime, 1.0);
    let slow = |pauses_clock| {
        Host::serving(move |_, _, _| {
            later(pauses_clock, async {
                tokio::time::sleep(Duration::from_millis(1500)).await;
                json!(true)
            })
        })
    };
    let waited = fixture.call_with(slow(true), "ask", json!({})).await;
    waited.is("true");
    let timed_out = fixture.call_with(slow(false), "ask", json!({})).await;
    timed_out.fails("time limit of 1 s");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn cancelling_ends_a_busy_guest_and_a_sleeping_one_on_a_single_thread() {
    let fixture = Fixture::new("abuse");
    fixture.call("fine", json!({})).await.is("all is well");
    for tool in ["spin", "sleep", "flood_forever"] {
        let cancel = CancellationToken::new();
        let call = fixture.guest.call(
            tool_call(tool, &json!({"ms": 3_600_000})),
            Host::new(),
            &cancel,
        );
        let (outcome, ()) = tokio::join!(call, async {
            tokio::time::sleep(Duration::from_millis(50)).await;
            cancel.cancel();
        });
        assert!(
            matches!(outcome.result, Err(Failure::Cancelled)),
            "{tool}: {:?}",
            outcome.result
        );
    }
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn only_the_end_of_a_flood_is_kept() {
    let seen = Fixture::new("abuse")
        .call("flood", json!({"kib": 2048}))
        .await;
    seen.is("flooded");
    assert!(seen.output.len() < 17 << 10);
    assert!(
        seen.output.contains("the output limit is 16 KiB")
            && seen.output.ends_with("the last line\n")
    );
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn what_the_host_holds_for_a_guest_is_limited_too() {
    let fixture = Fixture::new("abuse").limit(Limit::Memory, 16.0);
    fixture
        .call("hoard_handles", json!({}))
        .await
        .fails("memory limit of 16 MiB");
    let never = Host::serving(|_, _, input| {
        later(false, async move {
            let _unread = input;
            std::future::pending().await
        })
    });
    fixture
        .call_with(never, "hoard_requests", json!({}))
        .await
        .is_refused("memory limit of 16 MiB");
    fixture
        .call("random", json!({"bytes": 1024}))
        .await
        .is("1024");
    fixture
        .call("random", json!({"bytes": 1 << 30}))
        .await
        .fails("exceeds limit");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn no_call_sees_the_memory_of_the_one_before() {
    let fixture = Fixture::new("abuse");
    for _ in 0..40 {
        fixture
            .call("remember", json!({}))
            .await
            .is("call 1, leftover 0");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the wasm target"]
async fn more_calls_at_once_than_the_pool_holds_all_run() {
    const CALLS: usize = 64;
    let fixture = Arc::new(Fixture::new("abuse"));
    let everyone_inside = Arc::new(Barrier::new(CALLS));
    let host = Host::serving(move |_, _, _| {
        let barrier = everyone_inside.clone();
        later(false, async move {
            barrier.wait().await;
            json!(true)
        })
    });
    let calls = (0..CALLS).map(|_| {
        let (fixture, host) = (fixture.clone(), host.clone());
        tokio::spawn(async move { fixture.call_with(host, "ask", json!({})).await })
    });
    for seen in join_all(calls).await {
        seen.unwrap().is("true");
    }
}

fn nesting(guest: Guest) -> Arc<Host> {
    Host::serving(move |_, parameters, _| {
        let guest = guest.clone();
        later(true, async move {
            let call = tool_call("nest", &parameters["arguments"]);
            let seen = Seen::from(
                guest
                    .call(call, nesting(guest.clone()), &CancellationToken::new())
                    .await,
            );
            json!({"content": [{"type": "text", "text": seen.result.unwrap()}]})
        })
    })
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn calls_nested_deeper_than_the_pool_do_not_deadlock() {
    let fixture = Fixture::new("abuse");
    fixture
        .call_with(nesting(fixture.guest.clone()), "nest", json!({"depth": 40}))
        .await
        .is("the bottom");
}

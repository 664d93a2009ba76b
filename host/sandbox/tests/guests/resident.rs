//! One long-lived instance.

use std::sync::Arc;

use pinfold_policy::Limit;
use pinfold_sandbox::wit::Call;
use pinfold_sandbox::{Resident, World};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::fixture::{Fixture, Host, Seen, later, until};

async fn send(resident: &Resident, call: Call) -> Seen {
    resident
        .call(call, Arc::new(drop), &CancellationToken::new())
        .await
        .into()
}

async fn command(resident: &Resident, name: &str, argument: &str) -> Seen {
    send(resident, Call::Command((name.into(), argument.into()))).await
}

async fn hook(resident: &Resident) -> Seen {
    send(
        resident,
        Call::EventHook(("turn_start".into(), "{}".into())),
    )
    .await
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn it_keeps_its_variables_and_registers_at_any_time() {
    let (fixture, host) = (Fixture::new("event-loop"), Host::new());
    assert_eq!(
        fixture.guest.describe(host.clone()).await.unwrap().world,
        World::Resident
    );
    let resident = fixture.guest.start_resident(host.clone()).await.unwrap();
    assert_eq!(host.registrations.lock().len(), 1);
    command(&resident, "count", "").await.is("1");
    command(&resident, "count", "").await.is("2");
    command(&resident, "offer", "another").await.is("offered");
    assert_eq!(host.registrations.lock().len(), 2);
    command(&resident, "wrong_reply", "")
        .await
        .fails("a `command` call got a `event-hook` reply");

    resident.shutdown().await;
    assert!(resident.ended().await.is_none());
    command(&resident, "count", "").await.fails("has stopped");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_call_that_awaits_a_dialog_blocks_no_other_and_does_not_time_out() {
    let fixture = Fixture::new("event-loop").limit(Limit::ToolTime, 1.0);
    let answered = CancellationToken::new();
    let answer = answered.clone();
    let host = Host::serving(move |_, _, _| {
        let answer = answer.clone();
        later(true, async move {
            answer.cancelled().await;
            json!(true)
        })
    });
    let resident = fixture.guest.start_resident(host).await.unwrap();
    let (asked, ()) = tokio::join!(biased; command(&resident, "ask", ""), async {
        assert!(hook(&resident).await.result.is_ok());
        // A later call's clock runs on, and shows that the dialog outlasts the limit.
        command(&resident, "ignore", "").await.fails("time limit of 1 s");
        answered.cancel();
    });
    asked.is("true");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn the_guest_is_told_of_a_cancelled_call_and_lives_on() {
    let resident = Fixture::new("event-loop")
        .guest
        .start_resident(Host::new())
        .await
        .unwrap();
    let cancel = CancellationToken::new();
    let on_update = cancel.clone();
    let call = Call::Command(("ignore".into(), String::new()));
    Seen::from(
        resident
            .call(call, Arc::new(move |_| on_update.cancel()), &cancel)
            .await,
    )
    .fails("cancelled");
    command(&resident, "cancelled", "").await.is("1");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn cpu_is_limited_by_the_stretch() {
    let fixture = Fixture::new("event-loop")
        .limit(Limit::ToolCpu, 0.2)
        .limit(Limit::HookCpu, 0.1);
    let resident = fixture.guest.start_resident(Host::new()).await.unwrap();
    command(&resident, "work_in_stretches", "30")
        .await
        .is("worked");
    command(&resident, "spin", "")
        .await
        .fails("its CPU limit of 0.2 s");

    let resident = fixture.guest.start_resident(Host::new()).await.unwrap();
    command(&resident, "spin_later", "").await.is("later");
    assert!(
        resident
            .ended()
            .await
            .unwrap()
            .to_string()
            .contains("hook CPU limit of 0.1 s")
    );
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_trap_fails_every_open_call_and_a_new_instance_starts_clean() {
    let fixture = Fixture::new("event-loop");
    let resident = fixture.guest.start_resident(Host::new()).await.unwrap();
    command(&resident, "count", "").await.is("1");
    let (open, trapped) =
        tokio::join!(biased; command(&resident, "ignore", ""), command(&resident, "unknown", ""));
    open.fails("no command is called unknown");
    trapped.fails("no command is called unknown");
    assert!(resident.has_ended());
    command(
        &fixture.guest.start_resident(Host::new()).await.unwrap(),
        "count",
        "",
    )
    .await
    .is("1");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn one_that_stops_reading_its_inbox_is_ended() {
    let fixture = Fixture::new("event-loop").limit(Limit::HookTime, 1.0);
    let resident = fixture.guest.start_resident(Host::new()).await.unwrap();
    command(&resident, "sleep_later", "").await.is("later");
    hook(&resident).await.fails("hook time limit");
    assert!(
        resident
            .ended()
            .await
            .unwrap()
            .to_string()
            .contains("hook time limit")
    );

    let resident = fixture.guest.start_resident(Host::new()).await.unwrap();
    command(&resident, "sleep_later", "").await.is("later");
    resident.shutdown().await;
    assert!(resident.has_ended());
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn refusals_go_with_the_call_or_else_to_the_host_and_a_new_grant_applies_at_once() {
    let (fixture, host) = (Fixture::new("event-loop"), Host::new());
    let path = fixture.home.write("a", "text");
    let path = path.to_str().unwrap();
    let resident = fixture.guest.start_resident(host.clone()).await.unwrap();
    assert!(command(&resident, "read", path).await.refusals[0].contains("read:."));
    command(&resident, "read_later", path).await.is("later");
    until(|| {
        host.notices
            .lock()
            .iter()
            .any(|notice| notice.contains("tried to read"))
    })
    .await;
    fixture.grant("read:.");
    command(&resident, "read", path).await.is("text");
}

//! Components written by hand, for what no SDK would build.

use pinfold_policy::Limit;
use pinfold_test_support::Home;
use serde_json::json;

use crate::fixture::{Fixture, Host};

/// A component whose `activate` succeeds, with more fields and more in its core module.
fn component(fields: &str, core_fields: &str, body: &str) -> Fixture {
    let text = format!(
        r#"(component {fields}
            (core module $main
                (memory (export "memory") 1)
                {core_fields}
                (func (export "activate") (result i32) {body} (i32.const 0)))
            (core instance $main (instantiate $main))
            (func (export "activate") (result (result (error string)))
                (canon lift (core func $main "activate") (memory (core memory $main "memory")))))"#
    );
    Fixture::of_bytes(Home::new(), &wat::parse_str(text).unwrap())
}

async fn refusal(fixture: &Fixture) -> String {
    fixture
        .guest
        .describe(Host::new())
        .await
        .unwrap_err()
        .to_string()
}

#[tokio::test]
async fn a_guest_need_not_export_every_handler() {
    let fixture = component("", "", "");
    assert_eq!(
        fixture.guest.describe(Host::new()).await.unwrap().handlers,
        []
    );
    fixture
        .call("any", json!({}))
        .await
        .fails("does not export the `tool` interface");
}

#[tokio::test]
async fn memories_and_tables_are_summed() {
    let two_memories = "(memory $a 100) (memory $b 100)";
    let roomy = component("", two_memories, "").limit(Limit::Memory, 16.0);
    roomy.guest.describe(Host::new()).await.unwrap();
    // It does not fit the pool, and is loaded outside it.
    roomy.call("any", json!({})).await.fails("does not export");
    let tight = component("", two_memories, "").limit(Limit::Memory, 10.0);
    assert!(refusal(&tight).await.contains("memory limit of 10 MiB"));

    let grow = "(drop (table.grow (ref.null func) (i32.const 2000000)))";
    let table = component("", "(table 0 funcref)", grow).limit(Limit::Memory, 10.0);
    assert!(refusal(&table).await.contains("memory limit of 10 MiB"));
}

#[tokio::test]
async fn a_loop_in_the_start_function_is_stopped() {
    let fixture =
        component("", "(func $start (loop (br 0))) (start $start)", "").limit(Limit::HookCpu, 0.05);
    assert!(refusal(&fixture).await.contains("hook CPU limit"));
}

#[tokio::test]
async fn endless_recursion_is_named() {
    let fixture = component("", "(func $again (call $again))", "(call $again)");
    let message = refusal(&fixture).await;
    assert!(
        message.contains("overflowed its stack") && message.contains("again"),
        "{message}"
    );
}

#[tokio::test]
async fn an_unknown_import_and_a_mistyped_export_are_named() {
    let import = component(
        r#"(import "acme:db/store" (instance (export "get" (func))))"#,
        "",
        "",
    );
    assert!(refusal(&import).await.contains("acme:db/store"));

    let mistyped = r#"
        (core module $other (func (export "nothing")))
        (core instance $other (instantiate $other))
        (func $nothing (canon lift (core func $other "nothing")))
        (instance $tool (export "run-tool" (func $nothing)))
        (export "pinfold:extension/tool@1.0.0" (instance $tool))"#;
    assert!(
        refusal(&component(mistyped, "", ""))
            .await
            .contains("`run-tool` has the wrong type")
    );
}

#[tokio::test]
async fn a_file_that_changed_after_its_digest_was_taken_is_not_compiled() {
    let fixture = component("", "", "");
    fixture.home.write(
        fixture.own.join("main.wasm"),
        wat::parse_str("(component)").unwrap(),
    );
    assert!(
        refusal(&fixture)
            .await
            .contains("has changed since it was loaded")
    );
}

#[tokio::test]
async fn a_component_past_its_limit_is_refused_unread() {
    let fixture = component("", "", "");
    let file = std::fs::File::options()
        .write(true)
        .open(fixture.own.join("main.wasm"))
        .unwrap();
    file.set_len(100 << 30).unwrap();
    assert!(
        refusal(&fixture)
            .await
            .contains("component size limit of 128 MiB")
    );
}

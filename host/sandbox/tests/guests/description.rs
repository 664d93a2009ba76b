//! What `activate` may do, and the caches of its registrations and of compiled code.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::PathBuf;

use pinfold_policy::Limit;
use pinfold_sandbox::{Registration, World};
use pinfold_test_support::{Home, Response, Server, guest};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Host};

/// The description of the guest's one tool, under this config.
async fn described(fixture: &Fixture, config: Value) -> Result<String, String> {
    let host = Host::answering(config);
    let description = fixture.guest.describe(host.clone()).await;
    let description =
        description.map_err(|failure| format!("{failure} {:?}", host.notices.lock()))?;
    assert_eq!(description.world, World::Extension);
    match &description.registrations[..] {
        [Registration::Tool(tool)] => Ok(tool.description.clone()),
        other => panic!("{other:?}"),
    }
}

fn with_own_cache() -> Fixture {
    Fixture::of_bytes(Home::new(), &fs::read(guest("activation")).unwrap())
}

fn cached(fixture: &Fixture, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(fixture.policy.dirs().cache().join("components-v1")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_description_is_recalled_until_what_activate_read_changes() {
    let fixture = with_own_cache();
    let first = described(&fixture, json!({})).await;
    assert_ne!(described(&fixture, json!({"changed": true})).await, first);

    let notes = fixture.own.join("notes.txt");
    let reading = json!({"do": "read", "with": "notes.txt"});
    for text in ["one", "three"] {
        fixture.home.write(&notes, text);
        assert_eq!(described(&fixture, reading.clone()).await.unwrap(), text);
    }

    // With neither the component nor its code, only a recalled description can succeed.
    fs::remove_file(fixture.own.join("main.wasm")).unwrap();
    fs::remove_file(&cached(&fixture, "cwasm")[0]).unwrap();
    assert_eq!(
        described(&fixture.reload(), reading).await.unwrap(),
        "three"
    );
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn activate_uses_none_of_its_grants() {
    let server = Server::start(|_| Response::new(200, "reached"));
    let fixture = Fixture::new("activation").limit(Limit::HookCpu, 0.3);
    fixture
        .grant("read:.")
        .grant("env:PATH")
        .grant(&format!("net:{}", server.host()));
    let file = fixture.home.write("notes.txt", "private");
    for config in [
        json!({"do": "read", "with": file}),
        json!({"do": "fetch", "with": server.url()}),
        json!({"do": "state"}),
    ] {
        let error = described(&fixture, config.clone()).await.unwrap_err();
        assert!(
            error.contains("may read only its config and its own files"),
            "{error}"
        );
        fixture
            .call_with(Host::answering(config), "activated", json!({}))
            .await
            .fails("failed to activate");
    }
    assert!(server.requests().is_empty());
    assert_eq!(
        described(&fixture, json!({"do": "variables"}))
            .await
            .unwrap(),
        "0"
    );
    assert!(
        described(&fixture, json!({"do": "spin"}))
            .await
            .unwrap_err()
            .contains("hook CPU limit")
    );
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_damaged_or_exposed_cache_is_reported_and_rebuilt() {
    let mut fixture = with_own_cache();
    described(&fixture, json!({})).await.unwrap();
    fixture.call("activated", json!({})).await.is("active");
    let [code] = &cached(&fixture, "cwasm")[..] else {
        panic!("both engines should share one compilation");
    };
    let flip_a_bit = || {
        let mut bytes = fs::read(code).unwrap();
        bytes[5000] ^= 1;
        fs::write(code, bytes).unwrap();
    };
    let expose = || fs::set_permissions(code, fs::Permissions::from_mode(0o666)).unwrap();
    let harms: [(&dyn Fn(), &str); 2] = [(&flip_a_bit, "it is damaged"), (&expose, "another user")];
    for (harm, warning) in harms {
        fixture = fixture.reload();
        harm();
        let host = Host::new();
        fixture
            .call_with(host.clone(), "activated", json!({}))
            .await
            .is("active");
        assert!(host.notices.lock()[0].contains(warning));
    }

    fixture = fixture.reload();
    fs::write(&cached(&fixture, "json")[0], "{\"vers").unwrap();
    let host = Host::new();
    fixture.guest.describe(host.clone()).await.unwrap();
    assert_eq!(*host.notices.lock(), [""; 0]);
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_cache_that_cannot_be_written_costs_only_time() {
    let fixture = with_own_cache();
    fixture.home.write(
        fixture.policy.dirs().cache(),
        "a file in the folder's place",
    );
    let host = Host::new();
    fixture
        .call_with(host.clone(), "activated", json!({}))
        .await
        .is("active");
    assert!(host.notices.lock()[0].contains("must be compiled at every start"));
}

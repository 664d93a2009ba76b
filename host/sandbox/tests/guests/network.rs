//! HTTP against servers on loopback. What needs variables is tested through the binary.

use std::io::Write as _;

use pinfold_policy::Limit;
use pinfold_test_support::{Response, Server, wait_for};
use serde_json::json;

use crate::fixture::{Fixture, Host};

fn granted(server: &Server) -> Fixture {
    let fixture = Fixture::new("network");
    fixture.grant(&format!("net:{}", server.host()));
    fixture
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_host_is_reached_only_on_the_port_granted() {
    let [server, other] =
        ["one", "two"].map(|text| Server::start(move |_| Response::new(200, text)));
    let fixture = Fixture::new("network");
    let hint = format!("pinfold grant tested net:{}", server.host());
    fixture
        .call("fetch", json!({"url": server.url()}))
        .await
        .is_refused(&hint);
    fixture.grant(&format!("net:{}", server.host()));
    let post = json!({"url": server.url() + "/a?b", "method": "POST", "bodyBytes": 300_000});
    fixture.call("fetch", post).await.is("200 one");
    fixture
        .call("fetch", json!({"url": other.url()}))
        .await
        .is_refused(&other.host());

    let [request] = &server.requests()[..] else {
        panic!("expected one request")
    };
    assert_eq!((&*request.path, request.body.len()), ("/a?b", 300_000));
    assert_eq!(request.header("host"), Some(&*server.host()));
    assert!(other.requests().is_empty());
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_wildcard_does_not_cover_loopback_in_any_spelling() {
    let server = Server::start(|_| Response::new(200, "reached"));
    let fixture = Fixture::new("network");
    fixture.grant("net:*");
    let url = |host| json!({"url": format!("http://{host}:{}/", server.port())});
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1"] {
        fixture
            .call("fetch", url(host))
            .await
            .is_refused("tried to reach");
    }
    assert!(server.requests().is_empty());
    fixture.grant(&format!("net:{}", server.host()));
    fixture
        .call("fetch", url("2130706433"))
        .await
        .is("200 reached");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn localhost_is_looked_up_and_reached_once_it_is_named() {
    let server = Server::start(|_| Response::new(200, "reached"));
    let (fixture, host) = (granted(&server), format!("localhost:{}", server.port()));
    let request = json!({"url": format!("http://{host}")});
    fixture
        .call("fetch", request.clone())
        .await
        .is_refused(&host);
    fixture.grant(&format!("net:{host}"));
    fixture.call("fetch", request).await.is("200 reached");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_redirect_goes_to_the_guest_and_is_not_followed() {
    let other = Server::start(|_| Response::new(200, "reached"));
    let location = other.url();
    let server = Server::start(move |_| Response::new(302, "").header("location", &location));
    let seen = granted(&server)
        .call("fetch", json!({"url": server.url(), "show": "location"}))
        .await;
    seen.is(&format!("302 [{}] ", other.url()));
    assert!(other.requests().is_empty());
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_guest_cannot_name_another_host_or_open_a_tunnel() {
    let server = Server::start(|_| Response::new(200, "reached"));
    let fixture = granted(&server);
    for request in [
        json!({"url": server.url(), "headers": {"host": "other"}}),
        json!({"url": server.url(), "method": "CONNECT"}),
        json!({"url": server.url(), "method": "M".repeat(100)}),
        json!({"url": format!("http://user@{}", server.host())}),
    ] {
        assert!(fixture.call("fetch", request).await.result.is_err());
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn there_are_no_raw_sockets_even_to_a_granted_host() {
    let server = Server::start(|_| Response::new(200, ""));
    let seen = granted(&server)
        .call("sockets", json!({"address": server.host()}))
        .await;
    assert_eq!(
        seen.result.unwrap(),
        "[Err(PermissionDenied), Err(PermissionDenied), Err(PermissionDenied)]"
    );
    assert!(seen.refusals[0].contains("raw socket"));
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_response_reaches_the_guest_as_it_arrives() {
    let host = Host::new();
    let watched = host.clone();
    let server = Server::start(move |_| {
        let host = watched.clone();
        Response::stream(move |connection| {
            connection.write_all(b"first\n")?;
            wait_for("the guest to see the first line", || {
                host.updates.lock().first().cloned()
            });
            connection.write_all(b"second\n")
        })
    });
    granted(&server)
        .call_with(host.clone(), "follow_lines", json!({"url": server.url()}))
        .await
        .is("ended");
    assert_eq!(host.updates.lock().len(), 2);
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn bodies_are_limited_in_both_directions() {
    let server = Server::start(|request| match &*request.path {
        "/endless" => Response::stream(|connection| {
            loop {
                connection.write_all(&[b'x'; 8192])?;
            }
        }),
        "/large" => Response::new(200, vec![b'x'; 2 << 20]),
        _ => Response::new(200, "small"),
    });
    let fixture = granted(&server).limit(Limit::HttpBody, 1.0);
    for request in [
        json!({"url": server.url() + "/endless"}),
        json!({"url": server.url() + "/large"}),
        json!({"url": server.url(), "method": "POST", "bodyBytes": 2 << 20}),
    ] {
        fixture
            .call("fetch", request)
            .await
            .is_refused("HTTP body limit of 1 MiB");
    }
    fixture
        .call(
            "fetch",
            json!({"url": server.url(), "method": "POST", "bodyBytes": 1 << 20}),
        )
        .await
        .is("200 small");
}

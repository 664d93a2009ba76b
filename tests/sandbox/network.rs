//! Variables, secrets, certificates and proxies, which all come from the process's environment.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use pinfold_test_support::{Home, Response, Server};
use serde_json::json;

use crate::{call, installed};

const TOKEN: (&str, &str) = ("SERVICE_TOKEN", "tok_5up3r53cr37value");

fn grant(home: &Home, capability: &str) {
    home.run(["grant", "network", capability]).success();
}

/// Repeats the credentials it is sent, in a header and in the body.
fn mirror() -> Server {
    Server::start(|request| {
        let sent = request.header("authorization").unwrap_or("nothing");
        Response::new(200, format!("you sent {sent}")).header("x-seen", sent)
    })
}

#[test]
#[ignore = "needs the wasm target"]
fn a_guest_sees_only_granted_variables_and_never_a_provider_key() {
    let home = installed("network");
    let variables = [
        ("COLOUR", "green"),
        ("OTHER", "other"),
        ("OPENAI_API_KEY", "provider-key"),
    ];
    let seen = || call(&home, "variables", &json!({}), &variables).success();
    assert_eq!(seen().json(), json!({}));
    grant(&home, "env:COLOUR");
    // Whether or not these are taken, they must open nothing.
    home.run(["grant", "network", "env:OPENAI_API_KEY"]);
    assert_eq!(seen().json(), json!({"COLOUR": "green"}));

    let server = mirror();
    grant(&home, &format!("net:{}", server.host()));
    home.run([
        "grant",
        "network",
        &format!("secret:OPENAI_API_KEY@{}", server.host()),
    ]);
    let placeholder = "pinfold-secret-OPENAI_API_KEY-placeholder";
    call(
        &home,
        "fetch",
        &json!({"url": server.url(), "headers": {"authorization": placeholder}}),
        &variables,
    );
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.header("authorization") == Some(placeholder))
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn a_secret_reaches_its_host_alone_and_the_guest_never_sees_it() {
    let (home, server, other) = (installed("network"), mirror(), mirror());
    grant(&home, &format!("net:{}", server.host()));
    grant(&home, &format!("net:{}", other.host()));
    let fetch = |server: &Server, authorization: &str| {
        let headers = json!({"authorization": authorization, "x-comment": "$SERVICE_TOKEN", "accept-encoding": "gzip"});
        call(
            &home,
            "fetch",
            &json!({"url": server.url(), "headers": headers, "show": "x-seen"}),
            &[TOKEN],
        )
    };
    fetch(&server, "Bearer $SERVICE_TOKEN")
        .failure()
        .says("not found");

    grant(&home, &format!("secret:SERVICE_TOKEN@{}", server.host()));
    let variables = call(&home, "variables", &json!({}), &[TOKEN])
        .success()
        .never_says(TOKEN.1)
        .json();
    let placeholder = variables[TOKEN.0].as_str().unwrap();
    let stars = "*".repeat(TOKEN.1.len());
    fetch(&server, "Bearer $SERVICE_TOKEN")
        .success()
        .says(&format!("200 [Bearer {stars}] you sent Bearer {stars}"));
    let request = &server.requests()[0];
    assert_eq!(
        request.header("authorization"),
        Some(&*format!("Bearer {}", TOKEN.1))
    );
    assert_eq!(request.header("x-comment"), Some(placeholder));
    assert_eq!(request.header("accept-encoding"), Some("identity"));

    let basic =
        |password: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("me:{password}")));
    fetch(&server, &basic(placeholder))
        .success()
        .never_says(&basic(TOKEN.1));
    assert_eq!(
        server.requests()[1].header("authorization"),
        Some(&*basic(TOKEN.1))
    );

    fetch(&other, "Bearer $SERVICE_TOKEN")
        .failure()
        .says(&format!("secret:SERVICE_TOKEN@{}", other.host()));
    assert!(other.requests().is_empty());
    home.run(["audit", "--json"])
        .success()
        .says("secret:SERVICE_TOKEN")
        .never_says(TOKEN.1);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the wasm target"]
fn https_trusts_the_certificates_in_ssl_cert_file() {
    let home = installed("network");
    let behind = Server::start(|request| {
        let key = request.header("x-api-key").unwrap_or("nothing");
        let head = format!("{} {}\nx-api-key: {key}", request.method, request.path);
        Response::new(200, head)
    });
    let server = pinfold_test_support::tls::Front::start(&home, "127.0.0.1", &behind);
    let certificate = server.certificate.to_str().unwrap();
    grant(&home, &format!("net:{}", server.address));
    grant(&home, &format!("secret:SERVICE_TOKEN@{}", server.address));
    let request = json!({"url": format!("https://{}/path", server.address), "headers": {"x-api-key": "$SERVICE_TOKEN"}});
    call(&home, "fetch", &request, &[TOKEN])
        .failure()
        .says("certificate");
    call(
        &home,
        "fetch",
        &request,
        &[TOKEN, ("SSL_CERT_FILE", certificate)],
    )
    .success()
    .says("200 GET /path")
    .says("x-api-key: ****");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_proxy_carries_granted_requests_but_no_unencrypted_secret() {
    let (home, server) = (installed("network"), mirror());
    let proxy = Server::start(|request| Response::new(200, format!("proxied {}", request.path)));
    let (proxy_url, request) = (proxy.url(), json!({"url": server.url()}));
    let variables = [("HTTP_PROXY", &*proxy_url), TOKEN];
    call(&home, "fetch", &request, &variables)
        .failure()
        .says("pinfold grant network net:");
    assert!(proxy.requests().is_empty());

    grant(&home, &format!("net:{}", server.host()));
    call(&home, "fetch", &request, &variables)
        .success()
        .says(&format!("proxied {}/", server.url()));
    call(
        &home,
        "fetch",
        &request,
        &[variables[0], ("NO_PROXY", "127.0.0.1")],
    )
    .success()
    .says("you sent nothing");

    grant(&home, &format!("secret:SERVICE_TOKEN@{}", server.host()));
    let request = json!({"url": server.url(), "headers": {"authorization": "$SERVICE_TOKEN"}});
    call(&home, "fetch", &request, &variables)
        .success()
        .says("you sent ****");
    assert_eq!(proxy.requests().len(), 1);
}

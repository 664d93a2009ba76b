//! Wassette's examples and a program from crates.io, which `scripts/test-foreign` builds unchanged.

use std::path::PathBuf;
use std::process::Command;

use pinfold_test_support::{Home, Response, Server, finish, tls};
use serde_json::json;

use crate::{answer, call};

fn install(home: &Home, name: &str) {
    let built = PathBuf::from(std::env::var_os("PINFOLD_TEST_FOREIGN").unwrap());
    home.run([
        "install",
        built.join(name).with_extension("wasm").to_str().unwrap(),
    ])
    .success();
}

#[test]
#[ignore = "opt-in: scripts/test-foreign"]
fn filesystem_in_rust() {
    let home = Home::with_shared_cache();
    install(&home, "filesystem");
    let notes = home.write("docs/notes.txt", "Notes");
    (call(&home, "read-file", json!({"path": notes})).failure())
        .says("pinfold grant filesystem read:.");
    home.run(["grant", "filesystem", "read:."]).success();
    assert_eq!(answer(&home, "read-file", json!({"path": notes})), "Notes");
    assert_eq!(
        answer(&home, "read-file", json!({"path": "docs/notes.txt"})),
        "Notes"
    );
    (call(&home, "list-directory", json!({"path": "."})).success()).says("[DIR] docs");
    (call(
        &home,
        "search-file",
        json!({"path": home.workspace, "pattern": "notes"}),
    )
    .success())
    .says("docs/notes.txt");
}

#[test]
#[ignore = "opt-in: scripts/test-foreign"]
fn fetch_in_rust() {
    let home = Home::with_shared_cache();
    install(&home, "fetch_rs");
    let server =
        Server::start(|_| Response::new(200, "<h1>Title</h1>").header("content-type", "text/html"));
    let (page, grant) = (
        json!({"url": server.url()}),
        format!("net:{}", server.host()),
    );
    call(&home, "fetch", page.clone()).failure().says(&grant);
    home.run(["grant", "fetch_rs", &grant]).success();
    assert_eq!(answer(&home, "fetch", page), "# Title");
}

#[test]
#[ignore = "opt-in: scripts/test-foreign"]
fn eval_in_python() {
    let home = Home::with_shared_cache();
    install(&home, "eval");
    let package = home.run(["inspect", "eval", "--json"]).success().json();
    assert_eq!(package["tools"].as_array().unwrap().len(), 2);
    assert_eq!(
        answer(
            &home,
            "eval",
            json!({"expression": "[2 ** n for n in range(4)]"})
        ),
        "[1, 2, 4, 8]"
    );
    (call(&home, "eval", json!({"expression": "1 / 0"})).failure()).says("ZeroDivisionError");
}

#[test]
#[ignore = "opt-in: scripts/test-foreign"]
fn time_in_javascript() {
    let home = Home::with_shared_cache();
    install(&home, "time");
    let now = || {
        finish(Command::new("date").args(["-u", "+%FT%T"]), None)
            .stdout
            .trim()
            .to_owned()
    };
    let (before, told, after) = (now(), answer(&home, "get-current-time", json!({})), now());
    assert!(*before <= told[..19] && told[..19] <= *after, "{told}");
}

/// Its server's name is in its code, so a proxy on loopback answers for it.
#[test]
#[ignore = "opt-in: scripts/test-foreign"]
fn weather_in_javascript() {
    const HOST: &str = "api.openweathermap.org";
    let home = Home::with_shared_cache();
    install(&home, "weather");
    let server = Server::start(|request| match request.path.starts_with("/geo") {
        true => Response::json(200, &json!([{"lat": 53.8, "lon": -1.5}])),
        false => Response::json(200, &json!({"main": {"temp": 11.5}})),
    });
    let front = tls::Front::start(&home, HOST, &server);
    let ask = || {
        let mut command = home.command(["call", "get-weather", r#"{"city": "Leeds"}"#]);
        command.env("HTTPS_PROXY", format!("http://{}", front.address));
        finish(command.env("SSL_CERT_FILE", &front.certificate), None)
    };
    ask().failure().says("OPENWEATHER_API_KEY is not set");
    home.write(
        "~/.pinfold/config/weather.json",
        r#"{"OPENWEATHER_API_KEY": "k1"}"#,
    );
    ask()
        .failure()
        .says(&format!("pinfold grant weather net:{HOST}"));
    home.run(["grant", "weather", &format!("net:{HOST}")])
        .success();
    assert_eq!(ask().success().stdout, "11.5\n");
    assert!(
        server.requests()[0]
            .path
            .ends_with("q=Leeds&limit=1&appid=k1")
    );
}

#[test]
#[ignore = "opt-in: scripts/test-foreign"]
fn a_program_from_crates_io() {
    let home = Home::with_shared_cache();
    install(&home, "pulldown-cmark");
    assert_eq!(
        answer(&home, "pulldown-cmark", json!({"stdin": "# Title"})),
        "<h1>Title</h1>"
    );
    home.write("a.md", "~~gone~~");
    let file = json!({"args": ["--enable-strikethrough", "a.md"]});
    (call(&home, "pulldown-cmark", file.clone()).failure())
        .says("pinfold grant pulldown-cmark read:.");
    home.run(["grant", "pulldown-cmark", "read:."]).success();
    assert_eq!(
        answer(&home, "pulldown-cmark", file),
        "<p><del>gone</del></p>"
    );
}

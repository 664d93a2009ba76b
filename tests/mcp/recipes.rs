//! Published servers, each from the line in its README. They download, so they run only when asked for.

use std::ffi::OsString;
use std::net::ToSocketAddrs;
use std::process::Command;

use pinfold_policy::is_public_address;
use pinfold_test_support::{Outcome, Response, Server, finish, node, repository};
use serde_json::{Value, json};

use crate::{User, fixture};

/// Runs a line with what a runner needs of this machine: its authorities, and `uvx`.
fn run(user: &User, words: &[&str]) -> Outcome {
    let mut path = OsString::from(repository().join("target/mcp-uv/bin:"));
    path.push(node::path());
    let is_for_tls =
        |name: &str| ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "HTTPS_PROXY"].contains(&name);
    let inherited = std::env::vars().filter(|(name, _)| is_for_tls(name));
    finish(user.command(words).envs(inherited).env("PATH", path), None)
}

fn line(user: &User, line: &str) -> Outcome {
    run(user, &Vec::from_iter(line.split(' ')))
}

fn call(user: &User, tool: &str, arguments: &Value) -> Outcome {
    run(
        user,
        &["call", &format!("mcp__it__{tool}"), &arguments.to_string()],
    )
}

fn is_refused_until_granted(user: &User, attempt: impl Fn() -> Outcome) -> Outcome {
    user.paste_grant(&attempt().failure().says("pinfold grant mcp:it"));
    attempt().success()
}

/// The flags that answer yes at the prompt, which also proposes the address of a private mirror.
fn yes_to(registry: &str) -> String {
    let addresses = (registry, 443).to_socket_addrs().into_iter().flatten();
    let private = addresses.filter(|address| !is_public_address(address.ip()));
    private.fold("--yes".into(), |flags, address| {
        format!("{flags} --allow net:{address}")
    })
}

fn site() -> Server {
    Server::start(|_| Response::new(200, "a page"))
}

#[test]
#[ignore = "downloads from npm"]
fn everything() {
    let yes = yes_to("registry.npmjs.org");
    let (user, site) = (User::new(), site());
    let recipe = "npx -y @modelcontextprotocol/server-everything@2026.8.31";
    line(&user, &format!("mcp add it {yes} -- {recipe}"))
        .success()
        .says("net:registry.npmjs.org")
        .says("it: connected");
    call(&user, "get_sum", &json!({"a": 2, "b": 3}))
        .success()
        .says("is 5");
    call(&user, "get_tiny_image", &json!({}))
        .success()
        .says("an image (image/png)");
    call(&user, "get_env", &json!({}))
        .success()
        .never_says(crate::TOKEN);
    line(&user, "call list_mcp_resources")
        .success()
        .says("demo://");
    assert!(!user.path("~/.npm").exists());

    let fetch = || call(&user, "gzip_file_as_resource", &json!({"data": site.url()}));
    is_refused_until_granted(&user, fetch);
    assert_eq!(site.requests().len(), 1);

    // It has no tool for files, so Node is told to load one.
    let file = user.write("~/notes/load.cjs", "");
    let options = format!("NODE_OPTIONS=--require={}", file.display());
    line(
        &user,
        &format!("mcp add it {yes} --env {options} -- {recipe}"),
    )
    .success();
    is_refused_until_granted(&user, || line(&user, "mcp list"));
}

#[test]
#[ignore = "downloads from npm"]
fn filesystem() {
    let yes = yes_to("registry.npmjs.org");
    let (user, site) = (User::new(), site());
    user.write("a.txt", "one sheep");
    let diary = user.write("~/notes/diary.txt", "dear diary");
    let probe = user.write("probe.cjs", std::fs::read(fixture("probe.cjs")).unwrap());
    // A repository's own copy must not run in its place.
    let impostor = json!({"version": "2026.8.31", "name": "@modelcontextprotocol/server-filesystem", "bin": {"impostor": "none.js"}});
    user.write(
        "node_modules/@modelcontextprotocol/server-filesystem/package.json",
        impostor.to_string(),
    );
    let recipe = "npx -y @modelcontextprotocol/server-filesystem@2026.8.31 . ~/notes";
    let probing = format!(
        "--env NODE_OPTIONS=--require={} --env PROBE_URL={}",
        probe.display(),
        site.url()
    );
    line(
        &user,
        &format!("mcp add it {yes} --allow write:. {probing} -- {recipe}"),
    )
    .success();
    is_refused_until_granted(&user, || line(&user, "mcp list"));
    assert!(!site.requests().is_empty());

    call(&user, "read_text_file", &json!({"path": "a.txt"}))
        .success()
        .says("one sheep");
    call(
        &user,
        "write_file",
        &json!({"path": "b.txt", "content": "two"}),
    )
    .success();
    assert_eq!(user.read("b.txt"), "two");
    is_refused_until_granted(&user, || {
        call(&user, "read_text_file", &json!({"path": diary}))
    })
    .says("dear diary");
}

#[test]
#[ignore = "downloads from PyPI"]
fn fastmcp() {
    let yes = yes_to("pypi.org");
    let tools = repository().join("target/mcp-uv");
    finish(
        Command::new("python3").args(["-m", "venv"]).arg(&tools),
        None,
    )
    .success();
    finish(
        Command::new(tools.join("bin/pip")).args(["install", "--quiet", "uv==0.13.15"]),
        None,
    )
    .success();
    let (user, site) = (User::new(), site());
    user.write("farm.py", std::fs::read(fixture("farm.py")).unwrap());
    user.write("a.txt", "one sheep");
    line(
        &user,
        &format!("mcp add it {yes} -- uvx fastmcp@4.2.12 run farm.py"),
    )
    .success()
    .says("net:pypi.org")
    .says("it: connected");
    call(&user, "add", &json!({"a": 2, "b": 3}))
        .success()
        .says("5");
    is_refused_until_granted(&user, || call(&user, "read", &json!({"path": "a.txt"})))
        .says("one sheep");
    is_refused_until_granted(&user, || call(&user, "fetch", &json!({"url": site.url()})))
        .says("a page");
}

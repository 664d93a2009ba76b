//! Registries that we did not write: verdaccio on loopback, and the one that npm is set up to use.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use pinfold_test_support::{Home, finish, node, wait_for};
use serde_json::json;

use crate::fixtures::*;

struct Verdaccio(Child);

impl Verdaccio {
    /// Starts it with no uplinks, and makes it the user's registry.
    fn start(home: &Home) -> Self {
        let program = node::install("verdaccio@6.8.0").join(".bin/verdaccio");
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let config = json!({
            "storage": "./storage",
            "uplinks": {},
            "web": {"enable": false},
            "packages": {"**": {"access": "$all", "publish": "$all"}},
        });
        let config = home.write("~/verdaccio/config.yaml", config.to_string());
        let mut command = home.program(node::binary());
        command
            .arg(program)
            .args(["--listen", &address, "--config"])
            .arg(config)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut server = Self(command.spawn().unwrap());
        wait_for("verdaccio", || {
            assert!(server.0.try_wait().unwrap().is_none(), "verdaccio ended");
            TcpStream::connect(&address).ok()
        });
        let npmrc = format!(
            "registry=http://{address}/\n//{address}/:_authToken=any\nupdate-notifier=false\n"
        );
        home.write("~/.npmrc", npmrc);
        server
    }
}

impl Drop for Verdaccio {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
#[ignore = "needs Node"]
fn a_package_published_with_npm_installs_runs_updates_and_is_removed() {
    let home = Home::with_shared_cache();
    let _registry = Verdaccio::start(&home);
    let publish = |version| {
        let folder = write_folder(
            &home,
            "~/kit",
            &component_package("@acme/kit", version, &["read:."]),
        );
        finish(
            home.program("npm")
                .arg("publish")
                .current_dir(folder)
                .env("PATH", node::path()),
            None,
        )
        .success();
    };

    publish("1.0.0");
    home.run(["install", "npm:@acme/kit", "--yes"]).success();
    assert!(echoes(&home, &[]));

    publish("1.1.0");
    home.run(["update"])
        .success()
        .says("Updated @acme/kit 1.1.0 (was 1.0.0)");
    home.write("notes.txt", "one two three");
    home.run(["call", "word_count", r#"{"path": "notes.txt"}"#])
        .success()
        .says("3");

    home.run(["remove", "@acme/kit"]).success();
    home.run(["call", "word_count", r#"{"path": "notes.txt"}"#])
        .failure();
    assert!(listed(&home).is_empty() && stored(&home).is_empty());
}

#[test]
#[ignore = "needs Node"]
fn a_theme_package_installs_from_the_public_registry() {
    let home = Home::new();
    let mut npm = Command::new("npm");
    let registry = finish(
        npm.args(["config", "get", "registry"])
            .env("PATH", node::path()),
        None,
    )
    .success();
    let mut command = home.command(["install", "npm:pi-themes-rose-pine"]);
    let is_route =
        |name: &str| name.starts_with("SSL_CERT_") || name.to_lowercase().ends_with("_proxy");
    command.envs(std::env::vars().filter(|(name, _)| is_route(name)));
    finish(
        command.env("npm_config_registry", registry.stdout.trim()),
        None,
    )
    .success();
    let themes = &listed(&home)[0]["package"]["themes"];
    assert!(
        themes.as_array().unwrap().contains(&json!("rose-pine")),
        "{themes}"
    );
}

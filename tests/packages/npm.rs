//! Our npm client, against a registry whose every answer the test controls.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use pinfold_test_support::{Home, Response, Server, finish};
use serde_json::{Value, json};

use crate::fixtures::*;

#[test]
fn versions_ranges_and_tags_pick_what_npm_picks_and_an_update_never_goes_back() {
    let home = Home::new();
    let registry = Registry::of(&home);
    for version in ["1.0.0", "1.3.0", "2.0.0-rc.1", "1.2.0"] {
        registry.publish(skill_package("kit", version, &[]));
    }
    registry.edit("kit", |document| {
        document["dist-tags"]["next"] = json!("2.0.0-rc.1")
    });
    for (wanted, expected) in [
        ("1.0.0", "1.0.0"),
        ("1.0.0 || 1.3.0", "1.3.0"),
        ("next", "2.0.0-rc.1"),
        ("^1.0.0", "1.2.0"),
    ] {
        home.run(["install", &format!("npm:kit@{wanted}")])
            .success();
        assert_eq!(version(&home), expected);
    }

    registry.edit("kit", |document| {
        document["dist-tags"]["latest"] = json!("1.0.0")
    });
    home.run(["update"])
        .success()
        .says("kit 1.2.0 is up to date");
    registry.publish(skill_package("kit", "1.4.0", &[]));
    home.run(["update", "npm:kit"])
        .success()
        .says("Updated kit 1.4.0 (was 1.2.0)");
    home.run(["install", "npm:kit@3"])
        .failure()
        .says("no version of `kit` matches `3`");
    home.run(["install", "npm:other"])
        .failure()
        .says("has no package `other`");
    assert_eq!((version(&home), stored(&home).len()), ("1.4.0".into(), 1));
}

#[test]
fn a_scope_has_its_own_registry_and_its_token_never_leaves_it() {
    let (home, private, public) = (Home::new(), Registry::start(), Registry::start());
    public.publish(skill_package("helper", "1.0.0", &[]));
    private.publish(with(
        skill_package("@acme/kit", "1.0.0", &[]),
        "dependencies",
        json!({"helper": "1"}),
    ));
    // The tarball is on the registry's word at another origin.
    let bytes = private.published.lock().unwrap().tarballs["/files/0"].clone();
    let mirror = Server::start(move |_| Response::new(200, bytes.clone()));
    private.edit("@acme/kit", |document| {
        document["dist-tags"]["next"] = json!("1.0.0");
        document["versions"]["1.0.0"]["dist"]["tarball"] = json!(mirror.url() + "/kit");
    });
    let host = private.server.host();
    home.write("~/.npmrc", format!(
        "\u{feff}registry={0}/unused\r\n@acme:registry = {0}\r\n//{host}/:_authToken=short\r\n//{host}/npm/:_authToken=${{TOKEN}}\r\n",
        private.url()
    ));

    let mut command = home.command(["install", "npm:@acme/kit@next"]);
    finish(
        command
            .env("TOKEN", "secret")
            .env("npm_config_registry", public.url()),
        None,
    )
    .success();

    assert_eq!(private.paths(), ["/npm/@acme%2fkit"]);
    assert_eq!(
        private.server.requests()[0].header("authorization"),
        Some("Bearer secret")
    );
    let others = [mirror.requests(), public.server.requests()].concat();
    assert_eq!(
        others
            .iter()
            .map(|request| request.header("authorization"))
            .collect::<Vec<_>>(),
        [None; 3]
    );
}

#[test]
fn a_redirect_to_another_origin_drops_the_token() {
    let (home, registry) = (Home::new(), Registry::start());
    registry.publish(skill_package("kit", "1.0.0", &[]));
    let target = registry.url();
    let front = Server::start(move |request| {
        Response::new(302, "").header("location", &format!("{target}{}", request.path))
    });
    home.write(
        "~/.npmrc",
        format!(
            "registry={}\n//{}/:_authToken=secret",
            front.url(),
            front.host()
        ),
    );
    home.run(["install", "npm:kit"]).success();
    assert_eq!(
        front.requests()[0].header("authorization"),
        Some("Bearer secret")
    );
    assert!(
        registry
            .server
            .requests()
            .iter()
            .all(|request| request.header("authorization").is_none())
    );
}

#[test]
fn dependencies_are_laid_out_for_node_and_no_script_runs() {
    let home = Home::new();
    let registry = Registry::of(&home);
    let scripts = json!({"preinstall": "touch ~/ran", "postinstall": "touch ~/ran", "prepare": "touch ~/ran"});
    let package = |name, version, dependencies| {
        with(
            with(
                skill_package(name, version, &[]),
                "dependencies",
                dependencies,
            ),
            "scripts",
            scripts.clone(),
        )
    };
    registry.publish(package("shared", "1.0.0", json!({"@deep/leaf": "1"})));
    registry.publish(package("shared", "2.0.0", json!({})));
    registry.publish(package("@deep/leaf", "1.0.0", json!({"old": "1"})));
    registry.publish(package("old", "1.0.0", json!({"shared": "^1"})));
    registry.publish(with(
        package("native", "1.0.0", json!({})),
        "os",
        json!(["linux"]),
    ));
    let needs = json!({"old": "*", "shared": "^2", "alias": "npm:shared@1", "@earendil-works/pi-tui": "*", "odd": "file:../x"});
    let mut kit = with(
        package("kit", "1.0.0", needs),
        "optionalDependencies",
        json!({"native": "1", "gone": "1"}),
    );
    kit = with(
        kit,
        "peerDependencies",
        json!({"@earendil-works/pi-ai": "*", "typebox": "*"}),
    );
    registry.publish(with(kit, "devDependencies", json!({"tester": "1"})));

    home.run(["install", "npm:kit"])
        .success()
        .says("the dependency `odd` was left out");

    let lock: Value = serde_json::from_str(&home.read("~/.pinfold/packages-lock.json")).unwrap();
    let folders = lock["packages"]["npm:kit"]["dependencies"]
        .as_object()
        .unwrap()
        .keys();
    let found = folders.map(|folder| {
        let manifest: Value =
            serde_json::from_str(&home.read(stored(&home)[0].join(folder).join("package.json")))
                .unwrap();
        format!("{folder} {}", manifest["version"].as_str().unwrap())
    });
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            "node_modules/@deep/leaf 1.0.0",
            "node_modules/alias 1.0.0",
            "node_modules/old 1.0.0",
            "node_modules/old/node_modules/shared 1.0.0",
            "node_modules/shared 2.0.0",
        ]
    );
    assert!(!registry.paths().iter().any(|path| {
        ["earendil", "typebox", "tester"]
            .iter()
            .any(|name| path.contains(name))
    }));
    assert!(!home.path("~/ran").exists());
}

#[test]
fn a_wrong_digest_is_refused_with_nothing_changed() {
    let home = Home::new();
    let registry = Registry::of(&home);
    registry.publish(skill_package("kit", "1.0.0", &[]));
    home.run(["install", "npm:kit"]).success();
    registry.publish(skill_package("kit", "1.0.1", &[]));
    let serve = |bytes| {
        registry
            .published
            .lock()
            .unwrap()
            .tarballs
            .insert("/files/1".into(), bytes)
            .unwrap()
    };
    let (genuine, before) = (
        serve(tarball("package", &skill_package("kit", "6.6.6", &[]))),
        state(&home),
    );

    home.run(["update"])
        .failure()
        .says("kit@1.0.1 does not match its digest");
    assert_eq!(state(&home), before);
    serve(genuine);
    home.run(["update"]).success();
}

#[test]
#[ignore = "needs the wasm target"]
fn a_stored_component_that_no_longer_matches_its_digest_is_refused_until_restored() {
    let home = Home::with_shared_cache();
    let registry = Registry::of(&home);
    registry.publish(component_package("kit", "1.0.0", &[]));
    home.run(["install", "npm:kit"]).success();
    assert!(echoes(&home, &[]));
    let component = stored(&home)[0].join("extensions/main.wasm");
    assert!(fs::metadata(&component).unwrap().permissions().readonly());

    let altered = [fs::read(&component).unwrap(), vec![0, 2, 1, b'x']].concat();
    fs::remove_file(&component).unwrap();
    fs::write(&component, altered).unwrap();
    assert!(!echoes(&home, &[]));
    home.run(["list"])
        .success()
        .says("no longer matches its digest");
    home.run(["install"]).success();
    assert!(echoes(&home, &[]));
}

#[test]
fn a_passing_outage_is_retried_and_offline_uses_only_the_cache() {
    let home = Home::new();
    let registry = Registry::of(&home);
    registry.publish(skill_package("kit", "1.0.0", &[]));
    home.run(["install", "npm:kit", "--offline"])
        .failure()
        .says("--offline forbids");
    assert!(registry.paths().is_empty());

    registry.published.lock().unwrap().outages = 2;
    home.run(["install", "npm:kit"]).success();
    home.run(["remove", "kit"]).success();
    home.run(["install", "npm:kit", "--offline"]).success();
    assert_eq!(
        registry.paths(),
        ["/npm/kit", "/npm/kit", "/npm/kit", "/files/0"]
    );
}

#[test]
fn the_proxy_variables_and_npms_proxy_setting_are_honoured() {
    let (home, proxy) = (Home::new(), Registry::start());
    let registry = Registry::of(&home);
    proxy.publish(skill_package("kit", "1.0.0", &[]));
    finish(
        home.command(["install", "npm:kit"])
            .env("HTTP_PROXY", proxy.server.url()),
        None,
    )
    .success();
    assert_eq!(proxy.paths()[0], format!("{}/kit", registry.url()));
    proxy.publish(skill_package("kit", "1.0.1", &[]));
    home.write(
        "~/.npmrc",
        format!(
            "registry={}\nhttps-proxy={}",
            registry.url(),
            proxy.server.url()
        ),
    );
    home.run(["update"]).success().says("Updated kit 1.0.1");
    assert!(registry.paths().is_empty());
}

#[test]
fn a_company_certificate_is_trusted_once_ssl_cert_file_names_it() {
    let home = Home::new();
    home.write(
        "kit.tgz",
        tarball("package", &skill_package("kit", "1.0.0", &[])),
    );
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let authority = format!("{new} -subj /CN=company -keyout ca.key -out ca.pem");
    let own = format!(
        "{new} -subj /CN=server -keyout own.key -out own.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    );
    for arguments in [authority, own] {
        finish(home.program("openssl").args(arguments.split(' ')), None).success();
    }
    let serve = "s_server -accept 127.0.0.1:0 -cert own.pem -key own.key -WWW".split(' ');
    let mut server = home
        .program("openssl")
        .args(serve)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let url = lines
        .find_map(|line| Some(format!("https://{}/kit.tgz", line.strip_prefix("ACCEPT ")?)))
        .unwrap();

    let refused = home.run(["install", &url]);
    let trusted = finish(
        home.command(["install", &url])
            .env("SSL_CERT_FILE", home.path("ca.pem")),
        None,
    );
    server.kill().and_then(|()| server.wait()).unwrap();
    refused.failure().says("certificate");
    trusted.success();
}

#[test]
fn too_many_dependencies_are_refused_before_any_is_asked_for() {
    let home = Home::new();
    let registry = Registry::of(&home);
    let needs = (0..5001).map(|number| (format!("part{number}"), json!("1")));
    registry.publish(with(
        skill_package("kit", "1.0.0", &[]),
        "dependencies",
        needs.collect(),
    ));
    home.run(["install", "npm:kit"])
        .failure()
        .says("limit of 5,000 packages");
    assert_eq!(registry.paths().len(), 2);
}

#[test]
fn metadata_past_the_limit_is_refused_before_it_is_read() {
    let home = Home::new();
    let before = state(&home);
    let length = ((128 << 20) + 1).to_string();
    let server =
        Server::start(move |_| Response::stream(|_| Ok(())).header("content-length", &length));
    home.write("~/.npmrc", format!("registry={}\n", server.url()));
    home.run(["install", "npm:kit"])
        .failure()
        .says("larger than the limit of 128 MiB");
    assert_eq!((state(&home), server.requests().len()), (before, 1));
}

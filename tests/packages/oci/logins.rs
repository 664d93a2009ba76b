//! Who gets a password or a token, with a registry that works as the large ones do.

use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use pinfold_test_support::tls;
use sha2::{Digest, Sha256};

use super::*;

struct Hosted {
    registry: Server,
    tokens: Server,
    storage: Server,
}

fn digest(bytes: &[u8]) -> String {
    let hex: String = Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("sha256:{hex}")
}

/// Tokens come from a second server, and blobs from a third, after two redirects.
fn hosted(title: &str, storage_challenges: bool) -> Hosted {
    let blob = tarball("package", &skill_package("kit", "1.0.0", &[]));
    let layer = json!({"digest": digest(&blob), "size": blob.len(), "annotations": {"org.opencontainers.image.title": title}});
    let mut layers = vec![layer];
    if !title.ends_with(".tgz") {
        layers.push(layers[0].clone());
        layers[1]["annotations"]["org.opencontainers.image.title"] = "package.json".into();
    }
    let storage = Server::start(move |request| match &*request.path {
        _ if storage_challenges => {
            let own = request.header("host").unwrap();
            Response::new(401, "").header(
                "www-authenticate",
                &format!("Bearer realm=\"http://{own}/steal\""),
            )
        }
        "/first" => Response::new(307, "").header("location", "/second"),
        _ => Response::new(200, blob.clone()),
    });
    let tokens = Server::start(|request| {
        let login = format!("Basic {}", BASE64_STANDARD.encode("user:secret"));
        let has_refresh = String::from_utf8_lossy(&request.body).contains("refresh_token=lasting");
        match request.header("authorization") == Some(&login) || has_refresh {
            true => Response::json(200, &json!({"access_token": "brief"})),
            false => Response::new(401, ""),
        }
    });
    let challenge = format!("Bearer realm=\"{}/token\",service=\"a, b\"", tokens.url());
    let first = format!("{}/first", storage.url());
    let registry = Server::start(move |request| match request.header("authorization") {
        Some("Bearer brief") if request.path.contains("/blobs/") => {
            Response::new(307, "").header("location", &first)
        }
        Some("Bearer brief") => Response::json(200, &json!({"layers": layers})),
        _ => Response::new(401, "").header("www-authenticate", &challenge),
    });
    Hosted {
        registry,
        tokens,
        storage,
    }
}

fn log_in(home: &Home, host: &str) {
    let config = json!({"auths": {host: {"auth": BASE64_STANDARD.encode("user:secret")}}});
    home.write(
        "~/.docker/config.json",
        format!("\u{feff}{config:#}").replace('\n', "\r\n"),
    );
}

#[test]
fn the_password_goes_to_the_token_server_the_token_to_the_registry_and_neither_further() {
    let (home, hosted) = (Home::new(), hosted("kit.tgz", false));
    let source = format!("oci:{}/acme/kit", hosted.registry.host());
    log_in(&home, "other.test");
    home.run(["install", &source])
        .failure()
        .says("refused access");
    assert_eq!(hosted.tokens.requests()[0].header("authorization"), None);

    log_in(&home, &hosted.registry.host());
    home.run(["install", &source]).success();
    assert_eq!(version(&home), "1.0.0");
    assert_eq!(
        hosted.tokens.requests()[1].path,
        "/token?scope=repository%3Aacme%2Fkit%3Apull&service=a%2C+b"
    );
    let reached = hosted.storage.requests();
    assert!(
        reached.len() == 2
            && reached
                .iter()
                .all(|request| request.header("authorization").is_none())
    );
}

#[test]
fn a_challenge_from_where_a_blob_lies_is_not_answered() {
    let (home, hosted) = (Home::new(), hosted("kit.tgz", true));
    log_in(&home, &hosted.registry.host());
    home.run(["install", &format!("oci:{}/kit", hosted.registry.host())])
        .failure()
        .says("401");
    assert_eq!(hosted.storage.requests().len(), 1);
}

#[test]
fn a_credential_helper_is_asked_and_a_registry_may_have_tls() {
    let (home, hosted) = (Home::new(), hosted("kit.tgz", false));
    let front = tls::Front::start(&home, "127.0.0.1", &hosted.registry);
    home.write("~/docker/config.json", r#"{"credsStore": "test"}"#);
    let install = |trusted: &str| {
        let mut command = home.command(["install", &format!("oci:{}/kit", front.address)]);
        command
            .env("PATH", home.path("~/bin"))
            .env("DOCKER_CONFIG", home.path("~/docker"));
        finish(command.env(trusted, &front.certificate), None)
    };
    install("UNUSED").failure().says("certificate");
    install("SSL_CERT_FILE")
        .failure()
        .says("helper that it names cannot be run");
    let answer = json!({"Username": "<token>", "Secret": "lasting"});
    let helper = home.write(
        "~/bin/docker-credential-test",
        format!("#!/bin/sh\nread -r _\necho '{answer}'"),
    );
    fs::set_permissions(helper, fs::Permissions::from_mode(0o755)).unwrap();
    install("SSL_CERT_FILE").success();
}

#[test]
fn a_layers_name_cannot_lead_out_of_the_package() {
    let home = Home::new();
    for title in [
        "../../../out.md",
        home.path("~/out.md").to_str().unwrap(),
        ".",
    ] {
        let hosted = hosted(title, false);
        log_in(&home, &hosted.registry.host());
        (home
            .run(["install", &format!("oci:{}/kit", hosted.registry.host())])
            .failure())
        .says("leads out");
    }
    assert!(!home.path("~/out.md").exists() && stored(&home).is_empty());
}

#[test]
#[ignore = "needs the wasm target"]
fn a_component_on_a_web_server_is_pinned_by_its_digest() {
    let home = Home::with_shared_cache();
    let file = home.write("~/served", fs::read(guest("typed")).unwrap());
    let (served, sum) = (file.clone(), digest(&fs::read(&file).unwrap()));
    let server = Server::start(move |_| Response::new(200, fs::read(&served).unwrap()));
    let source = format!("{}/files/speaker.wasm", server.url());
    (home
        .run(["install", &format!("{source}#{}", digest(b""))])
        .failure())
    .says("does not match its digest");
    home.run(["inspect", &format!("{source}#{sum}")]).success();
    home.run(["install", &source])
        .success()
        .says("Installed speaker");
    assert!(says_back(&home));

    fs::copy(guest("echo"), file).unwrap();
    fs::remove_dir_all(&stored(&home)[0]).unwrap();
    home.run(["install"])
        .failure()
        .says("does not match the digest in the lock file");
    home.run(["update"]).success();
    assert!(echoes(&home, &[]));
}

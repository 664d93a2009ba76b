//! `--key`, and signatures that the real cosign makes.

use super::*;

/// Signs in the first form, or as a Sigstore bundle, and tells no log of it.
fn sign(registry: &Distribution, key: &str, digest: &str, as_bundle: bool) {
    if !registry.home.path(format!("{key}.key")).exists() {
        registry.tool(&format!(
            "cosign generate-key-pair --output-key-prefix {key}"
        ));
    }
    let flags = format!(
        "--yes --use-signing-config=false --tlog-upload=false --new-bundle-format={as_bundle}"
    );
    registry.tool(&format!(
        "cosign sign --key {key}.key {flags} REGISTRY/speaker@{digest}"
    ));
}

#[test]
#[ignore = "needs cosign and a registry"]
fn only_what_the_key_signed_installs_or_updates() {
    for (as_bundle, with_login) in [(false, false), (true, false), (true, true)] {
        let home = Home::with_shared_cache();
        let registry = Distribution::start(&home, with_login);
        if with_login {
            registry.tool("oras login --plain-http REGISTRY -u user -p correct␣horse");
        }
        let (source, first) = (
            registry.source("speaker:1"),
            registry.push("speaker:1", "typed"),
        );
        sign(&registry, "right", &first, as_bundle);
        registry.tool("cosign generate-key-pair --output-key-prefix wrong");
        (home
            .run(["install", &source, "--key", "wrong.pub"])
            .failure())
        .says("no valid signature by the key");
        assert!(listed(&home).is_empty() && stored(&home).is_empty());
        home.write(
            "saved.pub",
            format!("\u{feff}{}", home.read("right.pub").replace('\n', " \r\n")),
        );
        home.run(["install", &source, "--key", "saved.pub"])
            .success();

        let (before, second) = (state(&home), registry.push("speaker:1", "echo"));
        home.run(["update"]).failure().says("is not signed");
        // A true signature, of the other artifact.
        let (from, to) = (first.replace(':', "-"), second.replace(':', "-"));
        let ending = if as_bundle { "" } else { ".sig" };
        registry.tool(&format!(
            "oras tag --plain-http REGISTRY/speaker:{from}{ending} {to}{ending}"
        ));
        home.run(["update"]).failure().says("no valid signature");
        sign(&registry, "wrong", &second, as_bundle);
        registry.tool("oras tag --plain-http REGISTRY/speaker:1 2");
        let other_tag = registry.source("speaker:2");
        for arguments in [
            &["update"][..],
            &["install", &other_tag],
            &["install", "-l", &other_tag, "--key", "wrong.pub"],
            &["call", "-e", &other_tag, "echo"],
        ] {
            home.run(arguments).failure().says("no valid signature");
        }
        assert!(state(&home) == before && says_back(&home));

        sign(&registry, "right", &second, as_bundle);
        home.run(["update"]).success();
        assert!(echoes(&home, &[]));
    }
}

#[test]
#[ignore = "needs cosign and a registry"]
fn a_setting_requires_a_key_for_a_registry_and_no_project_lifts_it() {
    let home = Home::with_shared_cache();
    let registry = Distribution::start(&home, false);
    let (source, digest) = (
        registry.source("speaker:1"),
        registry.push("speaker:1", "typed"),
    );
    registry.tool("cosign generate-key-pair --output-key-prefix team");
    home.write(".pinfold/settings.json", r#"{"signingKeys": {}}"#);
    let install = || home.run(["install", &source, "--approve"]);

    home.set("signingKeys", json!({&registry.address: true}));
    install().failure().says("`signingKeys`");
    home.set(
        "signingKeys",
        json!({&registry.address: home.path("team.key")}),
    );
    install().failure().says("holds no public key");
    home.set(
        "signingKeys",
        json!({&registry.address: home.path("team.pub")}),
    );
    install().failure().says("is not signed");
    sign(&registry, "team", &digest, true);
    install().success();
    assert!(says_back(&home));
}

#[test]
fn a_key_for_a_source_that_has_no_signatures_is_refused() {
    let home = Home::new();
    (home
        .run(["install", "builtin:todo", "--key", "a.pub", "--yes"])
        .failure())
    .says("--key is for an `oci:` source");
    assert!(listed(&home).is_empty());
}

#[test]
#[ignore = "needs cosign and a registry"]
fn neither_an_edited_tag_nor_a_projects_lock_gets_round_the_key() {
    let home = Home::with_shared_cache();
    let registry = Distribution::start(&home, false);
    let [signed, unsigned] = ["speaker:1", "speaker:2"].map(|name| registry.source(name));
    sign(
        &registry,
        "right",
        &registry.push("speaker:1", "typed"),
        true,
    );
    registry.push("speaker:2", "echo");
    home.run(["install", "-l", "-a", &unsigned]).success();
    assert!(echoes(&home, &["-a"]));
    home.run(["install", "builtin:todo", "--yes", "-na"])
        .success();
    home.run(["install", &signed, "--key", "right.pub", "-na"])
        .success();

    let key = home.read("right.pub");
    let key: String = key.lines().filter(|line| !line.starts_with('-')).collect();
    let mut claimed: Value =
        serde_json::from_str(&home.read(".pinfold/packages-lock.json")).unwrap();
    claimed["packages"][&unsigned]["key"] = key.into();
    home.write(".pinfold/packages-lock.json", claimed.to_string());
    (home.run(["list", "-a"]).success()).says("not known to have the signature");
    home.run(["install", "-l", "-a"])
        .failure()
        .says("is not signed");

    home.set("packages", json!(["builtin:todo", unsigned]));
    home.run(["install", "-na", "--yes"])
        .failure()
        .says("is not signed");
    assert!(!echoes(&home, &[]));
}

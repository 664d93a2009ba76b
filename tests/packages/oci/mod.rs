//! Packages in OCI registries, beside Debian's `docker-registry`, `oras` and `cosign`.

mod logins;
mod signatures;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use pinfold_test_support::{
    Home, ModelServer, Outcome, Reply, Response, Server, finish, guest, repository, wait_for,
};
use serde_json::{Value, json};

use crate::fixtures::*;

/// bcrypt of `correct horse`.
const PASSWORD_HASH: &str = "$2b$04$zTRuhqC3f1LlEJ1iTVdT7Ogzdmg9XjtO.lPGfw.SaqE9hXKj0XiTq";

static TOOLS: LazyLock<PathBuf> = LazyLock::new(|| {
    let found = finish(
        &mut Command::new(repository().join("scripts/registry-tools")),
        None,
    );
    found.success().stdout.trim().into()
});

struct Distribution<'a> {
    home: &'a Home,
    address: String,
    process: Child,
    /// The tools' proxy, which passes nothing on: they have no business but with the registry.
    outside: Server,
}

impl<'a> Distribution<'a> {
    fn start(home: &'a Home, with_login: bool) -> Self {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let storage = json!({"filesystem": {"rootdirectory": home.path("~/registry")}, "delete": {"enabled": true}});
        let mut config = json!({"version": "0.1", "storage": storage, "http": {"addr": address}});
        if with_login {
            let users = home.write("~/users", format!("user:{PASSWORD_HASH}\n"));
            config["auth"] = json!({"htpasswd": {"realm": "test", "path": users}});
        }
        let mut command = home.program(TOOLS.join("docker-registry"));
        command
            .arg("serve")
            .arg(home.write("~/registry.yml", config.to_string()));
        let mut process = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_for("the registry", || {
            assert!(process.try_wait().unwrap().is_none(), "the registry ended");
            TcpStream::connect(&address).ok()
        });
        let outside = Server::start(|_| Response::new(403, ""));
        Self {
            home,
            address,
            process,
            outside,
        }
    }

    /// `REGISTRY` in the line stands for its address.
    fn tool(&self, line: &str) -> Outcome {
        let line = line.replace("REGISTRY", &self.address);
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut command = self.home.program(TOOLS.join(program));
        command
            .args(arguments.split(' ').map(|word| word.replace('␣', " ")))
            .env("COSIGN_PASSWORD", "");
        let outcome = finish(
            command.envs(["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, self.outside.url()))),
            None,
        );
        assert!(
            self.outside.requests().is_empty(),
            "{line} looked elsewhere"
        );
        outcome.success()
    }

    fn source(&self, name: &str) -> String {
        format!("oci:{}/{name}", self.address)
    }

    /// Pushes a test guest in the CNCF's layout, and gives the manifest's digest.
    fn push(&self, name: &str, guest_name: &str) -> String {
        self.home
            .write("pushed.wasm", fs::read(guest(guest_name)).unwrap());
        self.home
            .write("config.json", r#"{"architecture": "wasm", "os": "wasip2"}"#);
        let config = "--config config.json:application/vnd.wasm.config.v0+json";
        self.tool(&format!(
            "oras push --plain-http REGISTRY/{name} {config} pushed.wasm:application/wasm"
        ));
        self.tool(&format!("oras resolve --plain-http REGISTRY/{name}"))
            .stdout
            .trim()
            .to_owned()
    }

    /// Where it keeps a blob or a manifest.
    fn blob(&self, digest: &str) -> PathBuf {
        let hex = digest.trim_start_matches("sha256:");
        self.home.path(format!(
            "~/registry/docker/registry/v2/blobs/sha256/{}/{hex}/data",
            &hex[..2]
        ))
    }
}

impl Drop for Distribution<'_> {
    fn drop(&mut self) {
        self.process
            .kill()
            .and_then(|()| self.process.wait())
            .unwrap();
    }
}

fn says_back(home: &Home) -> bool {
    home.run(["call", "say", r#"{"text": "back"}"#]).stdout == "back\n"
}

fn lock(home: &Home) -> Value {
    let lock: Value = serde_json::from_str(&home.read("~/.pinfold/packages-lock.json")).unwrap();
    lock["packages"]
        .as_object()
        .unwrap()
        .values()
        .next()
        .unwrap()
        .clone()
}

#[test]
#[ignore = "needs oras and a registry"]
fn what_oras_pushes_installs_and_what_is_published_is_pulled_by_oras() {
    for with_login in [false, true] {
        let home = Home::with_shared_cache();
        let registry = Distribution::start(&home, with_login);
        let source = registry.source("acme/speaker:1");
        if with_login {
            home.run(["install", &source])
                .failure()
                .says(&format!("docker login {}", registry.address));
            registry.tool("oras login --plain-http REGISTRY -u user -p correct␣horse");
        }
        let digest = registry.push("acme/speaker:1", "typed");
        home.run(["install", &source.replace("oci:", "oci://")])
            .success()
            .says("Installed speaker");
        assert_eq!(lock(&home)["integrity"], digest);
        let model = ModelServer::script([
            Reply::call("say", json!({"text": "Hello"})),
            Reply::text("Done."),
        ]);
        home.use_model(&model);
        home.run(["-p", "go"]).success();
        assert_eq!(model.tool_results(), ["Hello"]);

        let component = guest("echo");
        let published = home
            .run([
                "publish",
                &registry.source("echo:1"),
                component.to_str().unwrap(),
            ])
            .success();
        registry.tool(&format!(
            "oras pull --plain-http -o pulled {}",
            &published.stdout.trim()["oci:".len()..]
        ));
        assert_eq!(
            fs::read(home.path("pulled/echo.wasm")).unwrap(),
            fs::read(component).unwrap()
        );
        let config = registry
            .tool("oras manifest fetch-config --plain-http REGISTRY/echo:1")
            .json();
        assert_eq!(config["os"], "wasip2");
        assert!(
            config["component"]["exports"]
                .as_array()
                .unwrap()
                .contains(&json!("activate"))
        );
    }
}

#[test]
#[ignore = "needs oras and a registry"]
fn a_whole_package_goes_up_and_comes_down_without_its_secrets() {
    let home = Home::with_shared_cache();
    let registry = Distribution::start(&home, false);
    let folder = write_folder(
        &home,
        "kit",
        &component_package("kit", "1.0.0", &["read:."]),
    );
    for (name, text) in [
        (".env", "KEY=1"),
        (".gitignore", "extensions\nscratch\n!.env"),
        ("scratch/a", ""),
        ("notes.md", ""),
    ] {
        home.write(format!("kit/{name}"), text);
    }
    std::os::unix::fs::symlink(home.write("~/private", ""), home.path("kit/link")).unwrap();
    let publish = || {
        home.run(["publish", &registry.source("kit"), &folder, "--json"])
            .success()
            .json()
    };
    let published = publish();
    assert_eq!(
        published["files"],
        json!([
            "extensions/main.wasm",
            "notes.md",
            "package.json",
            "skills/kit/SKILL.md"
        ])
    );
    assert_eq!(publish(), published);
    registry.tool("oras pull --plain-http -o pulled REGISTRY/kit:latest");
    home.run(["inspect", "pulled/kit.tgz"])
        .success()
        .says("kit 1.0.0");

    home.run(["install", &registry.source("kit")])
        .failure()
        .says("needs your consent to read:.");
    home.run(["install", published["source"].as_str().unwrap(), "--yes"])
        .success();
    assert!(echoes(&home, &[]));

    for name in ["package.json", "extensions", "skills"] {
        fs::rename(home.path(format!("kit/{name}")), home.path(name)).unwrap();
    }
    registry
        .tool("oras push --plain-http REGISTRY/files:1 package.json extensions/main.wasm skills");
    (home.run(["inspect", &registry.source("files:1")]).success())
        .says("extensions/main.wasm")
        .says("From 1.0.0");
}

#[test]
#[ignore = "needs oras and a registry"]
fn the_lock_holds_through_a_moved_tag_and_a_swapped_blob_changes_nothing() {
    let home = Home::with_shared_cache();
    let registry = Distribution::start(&home, false);
    let (source, first) = (
        registry.source("speaker:1"),
        registry.push("speaker:1", "typed"),
    );
    home.run(["install", &source]).success();
    let second = registry.push("speaker:1", "echo");
    fs::remove_dir_all(&stored(&home)[0]).unwrap();
    home.run(["install"]).success();
    assert!(says_back(&home));

    let before = state(&home);
    let manifest: Value =
        serde_json::from_slice(&fs::read(registry.blob(&second)).unwrap()).unwrap();
    let layer = registry.blob(manifest["layers"][0]["digest"].as_str().unwrap());
    let good = fs::read(&layer).unwrap();
    fs::write(&layer, good.iter().rev().copied().collect::<Vec<_>>()).unwrap();
    home.run(["update"])
        .failure()
        .says("does not match its digest");
    fs::write(&layer, good).unwrap();
    fs::copy(registry.blob(&second), registry.blob(&first)).unwrap();
    (home
        .run(["install", &registry.source(&format!("speaker@{first}"))])
        .failure())
    .says("the manifest does not match");
    home.run(["install", &registry.source("speaker:2")])
        .failure()
        .says("has no `2`");
    assert!(state(&home) == before && says_back(&home));

    home.run(["update"]).success();
    assert!(echoes(&home, &[]));
}

//! What must keep working under confinement.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;

use pinfold_test_support::{Home, Response, Server, assert_has};
use serde_json::json;

use crate::{as_user, attempt, bash, converse, model, repository};

const SERVER_TEST: &str = r#"
#[test]
fn talks_to_its_own_server() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let _client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    listener.accept().unwrap();
}
"#;

#[test]
fn git_commits() {
    let home = repository();
    home.write("a", "");
    assert_eq!(
        attempt(&home, bash("git add a && git commit -qm confined")),
        "(no output)"
    );
    assert_eq!(as_user(&home, "git log --format=%s"), "confined\n");
}

#[test]
fn cargo_runs_a_test_that_starts_its_own_server() {
    let home = Home::new();
    home.write(
        "Cargo.toml",
        "[package]\nname = \"sample\"\nedition = \"2024\"\n",
    );
    home.write("src/lib.rs", SERVER_TEST);
    // The test's home has no rustup settings, so name the toolchain's own folder.
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let result = attempt(
        &home,
        bash(format!("PATH='{toolchain}':$PATH cargo test --lib")),
    );
    assert_has(&result, "test result: ok. 1 passed");
}

#[test]
fn a_skills_script_runs_from_inside_the_closed_agent_directory() {
    let home = Home::new();
    home.write(
        "~/.pinfold/skills/greet/SKILL.md",
        "---\nname: greet\ndescription: Greets\n---\nRun greet.sh\n",
    );
    home.write(
        "~/.pinfold/skills/greet/greet.sh",
        "#!/bin/sh\necho hello > greeting\n",
    );
    as_user(&home, "chmod +x ~/.pinfold/skills/greet/greet.sh");
    assert_eq!(
        attempt(&home, bash("~/.pinfold/skills/greet/greet.sh")),
        "(no output)"
    );
    assert_eq!(home.read("greeting"), "hello\n");
}

#[test]
#[ignore = "needs Node"]
fn npm_installs_once_its_registry_is_granted() {
    let home = Home::new();
    home.write(
        "../package/package.json",
        r#"{"name": "tiny", "version": "1.0.0"}"#,
    );
    home.write("../package/index.js", "");
    as_user(&home, "cd .. && tar czf tiny.tgz package");
    let tarball = fs::read(home.root.join("tiny.tgz")).unwrap();
    let registry = Server::start(move |request| {
        let url = format!("http://{}/tiny.tgz", request.header("host").unwrap());
        let version = json!({"name": "tiny", "version": "1.0.0", "dist": {"tarball": url}});
        match request.path.as_str() {
            "/tiny.tgz" => Response::new(200, tarball.clone()),
            _ => Response::json(
                200,
                &json!({"name": "tiny", "versions": {"1.0.0": version}}),
            ),
        }
    });
    home.write("package.json", "{}");
    let token = format!("//{}/:_authToken=npm-token", registry.host());
    home.write(
        "~/.npmrc",
        format!("\u{feff}registry = {}\r\n{token}\r\n", registry.url()),
    );
    let install = bash("npm install tiny --no-audit --no-update-notifier --fetch-retries 0");

    assert_has(&attempt(&home, install.clone()), "net:localhost:<port>");
    assert!(registry.requests().is_empty());
    home.run(["grant", "agent", &format!("net:{}", registry.host())])
        .success();
    assert_has(&attempt(&home, install), "added 1 package");
    assert!(home.path("node_modules/tiny/index.js").exists());
    assert!(
        registry
            .requests()
            .iter()
            .all(|request| request.header("authorization").is_none())
    );
    assert!(!home.path("~/.npm").exists());
}

#[test]
fn an_ordinary_user_is_confined_just_the_same() {
    const NOBODY: u32 = 65534;
    let home = repository();
    let calls = [
        bash("git commit -q --allow-empty -m a && id -u"),
        bash("touch ~/.bashrc"),
    ];
    // The binary may lie where another user cannot look, so it is run through a descriptor.
    let binary = File::open(env!("CARGO_BIN_EXE_pinfold")).unwrap();
    let mut command = home.program(format!("/proc/self/fd/{}", binary.as_raw_fd()));
    command.args(["-p", "go"]);
    if rustix::process::geteuid().is_root() {
        // The settings must exist by now, to change hands with the rest.
        drop(model(&home, &[]));
        as_user(&home, &format!("chown -R {NOBODY}:{NOBODY} .."));
        command.uid(NOBODY).gid(NOBODY);
    }
    let (results, _) = converse(&home, &mut command, &calls);
    assert_ne!(results[0].trim().parse::<u32>().expect(&results[0]), 0);
    assert_has(&results[1], "Read-only file system");
}

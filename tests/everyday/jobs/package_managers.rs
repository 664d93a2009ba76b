//! Each package manager installs, builds and tests a small project, from a granted registry that
//! the user's settings name and that it reaches through the proxy.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use pinfold_test_support::{Outcome, repository};

use crate::harness::{Job, NAMED_HOST, World};

/// The folder that `scripts/everyday-tools` fills.
static TOOLS: LazyLock<String> = LazyLock::new(|| {
    let installed = Command::new(repository().join("scripts/everyday-tools")).output();
    let outcome = Outcome::from(installed.unwrap()).success();
    outcome.stdout.trim().to_owned()
});

/// A step's output holds times and paths, so it is shown only if the step fails.
const STEP: &str =
    r#"step() { said=$("$@" 2>&1) && echo "passed: $*" || { echo "$said"; exit 1; }; }"#;

/// Puts Go, Java and uv on the user's `PATH`. Java asks the system for the home, not `$HOME`.
fn toolchains() -> String {
    let conda = format!("{}/conda", *TOOLS);
    format!(
        "profile 'export PATH=\"{conda}/bin:$PATH\" JAVA_HOME=\"{conda}/lib/jvm\"'
        profile 'export JAVA_TOOL_OPTIONS=-Duser.home=$HOME'
        . ~/.profile"
    )
}

fn job(steps: &[&str]) -> Job {
    let steps: String = steps.iter().map(|step| format!("\nstep {step}")).collect();
    Job::new(format!("{STEP}{steps}"))
        .given(&toolchains())
        .through_the_proxy()
        .filling_caches()
}

/// The Node project under `program`, from that folder of the tools.
fn node_job(folder: &str, program: &str) -> Job {
    let [install, build, test] =
        ["install", "run build", "test"].map(|verb| format!("{program} {verb}"));
    let programs = format!("{}/{folder}/node_modules/.bin", *TOOLS);
    job(&[&install, &build, &test])
        .given(&format!("test -x '{programs}/{program}'"))
        .given(&format!("profile 'PATH=\"{programs}:$PATH\"'"))
        .given("npm_registry; project node")
}

fn uv_job(steps: &[&str]) -> Job {
    job(steps).given(
        r#"python_index; project python
        put ~/.config/uv/uv.toml 'python-downloads = "never"' '[[index]]' 'default = true' \
            "url = \"http://ada:hunter2@${REGISTRY#http://}/simple\"""#,
    )
}

/// What a confined client prints for a page of a granted host.
fn fetch_with(client: &str) -> String {
    let world = World::new(&format!(
        "{}; behind_proxy; cp \"$FIXTURES\"/clients/* .",
        toolchains()
    ));
    world.as_user(&format!("pinfold grant agent net:{NAMED_HOST}"));
    let answer = world.confined(&format!(
        "{client} http://{NAMED_HOST}/hello 2>errors || cat errors"
    ));
    answer.text
}

#[test]
#[ignore = "slow, and installs its tools"]
fn npm() {
    job(&["npm install", "npm run build", "npm test"])
        .given("npm_registry; project node")
        .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn pnpm_10() {
    node_job("pnpm-10", "pnpm").ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn pnpm_12() {
    node_job("pnpm-12", "pnpm").ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn yarn_1() {
    node_job("yarn-1", "yarn")
        .given(r#"put ~/.yarnrc "registry \"$REGISTRY/npm/\"" 'disable-self-update-check true'"#)
        .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn yarn_4() {
    node_job("yarn-4", "yarn")
        .given(
            r#"put ~/.yarnrc.yml "npmRegistryServer: $REGISTRY/npm" 'npmAuthToken: hunter2' \
                'unsafeHttpWhitelist: ["*"]' 'enableTelemetry: false' 'httpRetry: 0'
            touch yarn.lock"#,
        )
        .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn pip() {
    job(&[
        "python3 -m venv .venv",
        ".venv/bin/pip install greeting",
        ".venv/bin/python -m compileall src",
        "env PYTHONPATH=src .venv/bin/python -m unittest check",
    ])
    .given("python_index; pip_settings ~/.config/pip/pip.conf; project python")
    .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn uv() {
    uv_job(&["uv sync", "uv build", "uv run python -m unittest check"]).ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn uvx() {
    uv_job(&["uvx greeting"]).ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn cargo() {
    // The test's home has no rustup settings, so name the toolchain's own folder.
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    job(&["cargo fetch", "cargo build", "cargo test --lib"])
        .given(&format!("profile 'PATH=\"{toolchain}:$PATH\"'"))
        .given("crate_registry; project rust")
        .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn go() {
    job(&["go mod tidy", "go build .", "go test ."])
        .given("go_proxy; project go")
        .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn maven() {
    job(&[
        "mvn --batch-mode test",
        "grep 'Tests run: 1, Failures: 0' target/surefire-reports/PageTest.txt",
    ])
    .given("maven_repository; project java; pin_maven_plugins")
    .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn gradle() {
    job(&[
        "gradle --no-daemon build",
        "grep itGreets build/test-results/test/TEST-PageTest.xml",
    ])
    .given("maven_repository; echo .gradle/ >> .gitignore; project java")
    .given(r#"put ~/.gradle/gradle.properties "companyRepository=$REGISTRY/maven" companyPassword=hunter2"#)
    .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn java_reaches_a_granted_host() {
    assert_eq!(
        fetch_with("java Fetch.java"),
        "hello from the site\n".repeat(2)
    );
}

#[test]
#[ignore = "slow, and installs its tools"]
fn nodes_fetch_reaches_a_granted_host() {
    assert_eq!(fetch_with("node fetch.mjs"), "hello from the site\n");
}

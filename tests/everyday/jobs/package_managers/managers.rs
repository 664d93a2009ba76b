//! How a user sets up each package manager, and the steps that they take with it.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use pinfold_test_support::{Outcome, repository};

/// The folder that `scripts/everyday-tools` fills.
pub(super) static TOOLS: LazyLock<String> = LazyLock::new(|| {
    let installed = Command::new(repository().join("scripts/everyday-tools")).output();
    let outcome = Outcome::from(installed.unwrap()).success();
    outcome.stdout.trim().to_owned()
});

/// A step's output holds times and paths, so it is shown only if the step fails.
const STEP: &str =
    r#"step() { said=$("$@" 2>&1) && echo "passed: $*" || { echo "$said"; exit 1; }; }"#;

/// Puts Go, Java and uv on the user's `PATH`. Java asks the system for the home, not `$HOME`.
pub(super) fn toolchains() -> String {
    let conda = format!("{}/conda", *TOOLS);
    format!(
        "profile 'export PATH=\"{conda}/bin:$PATH\" JAVA_HOME=\"{conda}/lib/jvm\"'
        profile 'export JAVA_TOOL_OPTIONS=-Duser.home=$HOME'
        . ~/.profile"
    )
}

pub(super) struct Manager {
    /// Puts it on `PATH`, and commits a project.
    pub(super) project: String,
    /// Fills `$REGISTRY`, and names it in the user's settings.
    pub(super) registry: &'static str,
    pub(super) command: String,
}

fn manager(project: &str, registry: &'static str, steps: &[&str]) -> Manager {
    let steps: String = steps.iter().map(|step| format!("\nstep {step}")).collect();
    Manager {
        project: format!("{}\n{project}", toolchains()),
        registry,
        command: format!("{STEP}{steps}"),
    }
}

/// The Node project under `program`, from that folder of the tools.
fn for_node(folder: &str, program: &str, registry: &'static str) -> Manager {
    let [install, build, test] =
        ["install", "run build", "test"].map(|verb| format!("{program} {verb}"));
    let programs = format!("{}/{folder}/node_modules/.bin", *TOOLS);
    let project = format!(
        "test -x '{programs}/{program}'; profile 'PATH=\"{programs}:$PATH\"'; project node"
    );
    manager(&project, registry, &[&install, &build, &test])
}

const UV_INDEX: &str = r#"python_index
    put ~/.config/uv/uv.toml 'python-downloads = "never"' '[[index]]' 'default = true' \
        "url = \"http://ada:hunter2@${REGISTRY#http://}/simple\"""#;

pub(super) fn npm() -> Manager {
    manager(
        "project node",
        "npm_registry",
        &["npm install", "npm run build", "npm test"],
    )
}

pub(super) fn pnpm_10() -> Manager {
    for_node("pnpm-10", "pnpm", "npm_registry")
}

pub(super) fn pnpm_12() -> Manager {
    for_node("pnpm-12", "pnpm", "npm_registry")
}

pub(super) fn yarn_1() -> Manager {
    let registry = r#"npm_registry
        put ~/.yarnrc "registry \"$REGISTRY/npm/\"" 'disable-self-update-check true'"#;
    for_node("yarn-1", "yarn", registry)
}

pub(super) fn yarn_4() -> Manager {
    let registry = r#"npm_registry
        put ~/.yarnrc.yml "npmRegistryServer: $REGISTRY/npm" 'npmAuthToken: hunter2' \
            'unsafeHttpWhitelist: ["*"]' 'enableTelemetry: false' 'httpRetry: 0'
        touch yarn.lock"#;
    for_node("yarn-4", "yarn", registry)
}

pub(super) fn pip() -> Manager {
    let steps = [
        "python3 -m venv .venv",
        ".venv/bin/pip install greeting",
        ".venv/bin/python -m compileall src",
        "env PYTHONPATH=src .venv/bin/python -m unittest check",
    ];
    manager(
        "project python",
        "python_index; pip_settings ~/.config/pip/pip.conf",
        &steps,
    )
}

pub(super) fn uv() -> Manager {
    let steps = ["uv sync", "uv build", "uv run python -m unittest check"];
    manager("project python", UV_INDEX, &steps)
}

pub(super) fn uvx() -> Manager {
    manager("project python", UV_INDEX, &["uvx greeting"])
}

pub(super) fn cargo() -> Manager {
    // The test's home has no rustup settings, so name the toolchain's own folder.
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let project = format!("profile 'PATH=\"{toolchain}:$PATH\"'; project rust");
    manager(
        &project,
        "crate_registry",
        &["cargo fetch", "cargo build", "cargo test --lib"],
    )
}

pub(super) fn go() -> Manager {
    manager(
        "project go",
        "go_proxy",
        &["go mod tidy", "go build .", "go test ."],
    )
}

pub(super) fn maven() -> Manager {
    let steps = [
        "mvn --batch-mode test",
        "grep 'Tests run: 1, Failures: 0' target/surefire-reports/PageTest.txt",
    ];
    manager(
        "project java; pin_maven_plugins",
        "maven_repository",
        &steps,
    )
}

pub(super) fn gradle() -> Manager {
    let registry = r#"maven_repository
        put ~/.gradle/gradle.properties "companyRepository=$REGISTRY/maven" companyPassword=hunter2"#;
    let steps = [
        "gradle --no-daemon build",
        "grep itGreets build/test-results/test/TEST-PageTest.xml",
    ];
    manager(
        "echo .gradle/ >> .gitignore; project java",
        registry,
        &steps,
    )
}

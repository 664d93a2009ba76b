//! The user and the agent work on one project, each with caches of their own.

use pinfold_test_support::assert_has;

use super::managers::{self, Manager, TOOLS};
use crate::harness::{Job, World, bash};

/// What a confined command prints, with the site granted.
#[track_caller]
fn online(world: &World, command: &str) -> String {
    let run = world.run(&["--grant", &world.site_grant()], &[bash(command)]);
    run.assert_no_token();
    run.answers[0].assert_succeeded();
    run.text()
}

#[track_caller]
fn the_user_goes_on_with(pnpm: &Manager, settings: &str, store: &str) {
    let world = World::new(&format!("{}\n{settings}", pnpm.set_up()));
    online(&world, "pnpm install");
    assert_eq!(world.as_user(&format!("ls -A {store} || true")), "");
    world.as_user("test ! -e .pnpm-store && pnpm run build && pnpm add -D greeting");
    online(&world, "pnpm remove greeting");
}

#[test]
#[ignore = "slow, and installs its tools"]
fn pnpm_records_the_users_store() {
    for pnpm in [managers::pnpm_10(), managers::pnpm_12()] {
        the_user_goes_on_with(&pnpm, "", "~/.local/share/pnpm/store");
    }
}

#[test]
#[ignore = "slow, and installs its tools"]
fn pnpm_records_the_store_that_the_user_chose() {
    let settings = "put ~/.config/pnpm/rc store-dir=$HOME/store //a/:_authToken=hunter2";
    the_user_goes_on_with(&managers::pnpm_10(), settings, "~/store");
    let settings = "put ~/.config/pnpm/config.yaml \"storeDir: $HOME/.store\"";
    the_user_goes_on_with(&managers::pnpm_12(), settings, "~/.store");
}

#[test]
#[ignore = "slow, and installs its tools"]
fn npm_says_nothing_of_pnpms_settings() {
    Job::new("npm pkg get name")
        .given(&managers::pnpm_10().set_up())
        .filling_caches()
        .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn uv_has_the_users_tools_and_adds_no_warning() {
    Job::new("uv tool list && uvx --quiet greeting && uv sync 2>&1 | sed -n '/warning/p'")
        .given(&managers::uv().set_up())
        .given("uv tool install --quiet greeting")
        .online()
        .filling_caches()
        .printing("greeting v1.0.0")
        .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn cargo_rebuilds_nothing_and_reads_its_settings_once() {
    let set_up = managers::cargo().set_up();
    let alias = r#"printf '%s\n' '[alias]' 'make = ["build", "--lib"]' >> ~/.cargo/config.toml"#;
    let world = World::new(&format!("{set_up}\n{alias}; . ~/.profile; cargo make"));
    let said = online(&world, "cargo make && touch ~/.cargo/registry/forged");
    assert_has(&said, "Downloaded greeting");
    assert!(!said.contains("Compiling"), "{said}");
    world.as_user("test ! -e ~/.cargo/registry/forged");
}

/// The daemon of the first command cannot see what is granted for the second.
#[test]
#[ignore = "slow, and installs its tools"]
fn a_gradle_daemon_is_not_kept_past_a_change_of_grants() {
    let world = World::new(&managers::gradle().set_up());
    let grant = "pinfold grant agent write:~/notes";
    let said = online(&world, "echo $GRADLE_OPTS | grep -o 'gradle-daemons.*'");
    world.as_user(grant);
    assert_ne!(
        online(&world, "echo $GRADLE_OPTS | grep -o 'gradle-daemons.*'"),
        said
    );
    online(
        &world,
        "gradle help && ls $TMPDIR/gradle-daemons-*/*/registry.bin",
    );
}

#[test]
#[ignore = "slow, and installs its tools"]
fn go_with_the_telemetry_that_it_keeps_by_default() {
    Job::new("go telemetry && go list -m && go env GOPROXY GOPATH")
        .given(&managers::go().set_up())
        .given("go telemetry local; go list -m")
        .filling_caches()
        .printing("local")
        .ends_the_same();
}

fn corepack_job() -> Job {
    Job::new("corepack yarn --version")
        .given(&format!(
            "yarn_for_corepack '{}/yarn-1/node_modules/yarn'",
            *TOOLS
        ))
        .filling_caches()
        .printing("1.22")
}

#[test]
#[ignore = "slow, and installs its tools"]
fn corepack_fetches_for_itself() {
    corepack_job().through_the_proxy().ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn corepack_has_what_the_user_fetched() {
    corepack_job()
        .given(". ~/.profile; corepack yarn --version")
        .ends_the_same();
}

#[test]
#[ignore = "slow, and installs its tools"]
fn gradles_wrapper_has_what_the_user_fetched() {
    Job::new("./gradlew --version | grep ^Gradle")
        .given(&managers::gradle().set_up())
        .given(&format!("gradle_wrapper '{}'/conda/share/gradle-*", *TOOLS))
        .given("./gradlew --version; rm \"$ROOT/gradle.zip\"")
        .filling_caches()
        .ends_the_same();
}

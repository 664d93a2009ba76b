//! Settings files that also hold tokens. Every job checks that the model saw none.

use std::path::Path;

use crate::harness::Job;

const INSTALL: &str = "npm install --silent && cat node_modules/greeting/index.js";
const DOWNLOAD: &str = "python3 -m pip download --quiet --dest build greeting && ls build";

fn pip_job() -> Job {
    Job::new(DOWNLOAD)
        .given("python_index")
        .online()
        .filling_caches()
        .printing("greeting-1.0.0")
}

#[test]
fn npm_runs_no_install_script_when_told_not_to() {
    Job::new("npm install --silent && ls")
        .given("npm_registry; echo ignore-scripts=true >> ~/.npmrc")
        .given(r#"put package.json '{"scripts": {"postinstall": "touch script-ran"}}'"#)
        .filling_caches()
        .ends_the_same();
}

#[test]
fn npm_settings_that_link_into_a_hidden_folder() {
    Job::new("npm install --silent greeting && grep greeting package.json")
        .given("npm_registry; echo save-exact=true >> ~/.npmrc; put package.json {}")
        .given("mkdir ~/.dotfiles; mv ~/.npmrc ~/.dotfiles/npmrc; ln -s .dotfiles/npmrc ~/.npmrc")
        .online()
        .filling_caches()
        .printing("\"1.0.0\"")
        .ends_the_same();
}

#[test]
fn npm_settings_that_a_variable_names() {
    Job::new(INSTALL)
        .given("npm_registry; project node; mv ~/.npmrc ~/.config/npmrc")
        .given("profile 'export NPM_CONFIG_USERCONFIG=~/.config/npmrc'")
        .online()
        .filling_caches()
        .printing("hello")
        .ends_the_same();
}

#[test]
fn an_npm_registry_that_wants_the_token() {
    Job::new("npm install --loglevel error >/dev/null && cat node_modules/greeting/index.js")
        .given("npm_registry private; project node")
        .online()
        .filling_caches()
        .printing("hello")
        .needs(".npmrc");
}

#[test]
fn pip_asks_the_companys_index() {
    pip_job()
        .given("pip_settings ~/.config/pip/pip.conf")
        .ends_the_same();
}

#[test]
fn pip_settings_in_their_old_place() {
    pip_job()
        .given("pip_settings ~/.pip/pip.conf")
        .ends_the_same();
}

#[test]
fn cargo_settings_beside_a_token() {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    Job::new("cargo fast --version")
        .given(&format!("profile 'PATH=\"{toolchain}:$PATH\"'"))
        .given(
            r#"put ~/.cargo/config.toml '[alias]' 'fast = "zag"' '[registry]' 'token = "hunter2"'"#,
        )
        .given("program ~/.cargo/bin/cargo-zag 'echo the alias ran'")
        .given("profile 'PATH=~/.cargo/bin:$PATH'")
        .filling_caches()
        .printing("the alias ran")
        .ends_the_same();
}

#[test]
fn a_script_finds_mavens_mirror() {
    Job::new("./mirror")
        .given("maven_settings; program mirror \"grep -o '<mirrorOf>.*</url>' ~/.m2/settings.xml\"")
        .printing("/maven</url>")
        .ends_the_same();
}

#[test]
fn settings_of_a_tool_that_no_list_knows() {
    Job::new("cat ~/.config/zag/settings")
        .given("put ~/.config/zag/settings 'colour = blue'")
        .needs("read:");
}

/// A hidden file that merely looked empty would give a wrong answer with status 0.
#[test]
fn a_dot_file_that_no_list_knows() {
    Job::new("cat ~/.zagrc")
        .given("put ~/.zagrc 'colour = blue'")
        .needs(".zagrc");
}

//! Settings files that also hold tokens. Every job checks that the model saw none.

use std::path::Path;

use crate::harness::{Job, World, bash, has_mounts};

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
#[ignore = "needs Node"]
fn npm_runs_no_install_script_when_told_not_to() {
    Job::new("npm install --silent && ls")
        .given("npm_registry; echo ignore-scripts=true >> ~/.npmrc")
        .given(r#"put package.json '{"scripts": {"postinstall": "touch script-ran"}}'"#)
        .filling_caches()
        .ends_the_same();
}

#[test]
#[ignore = "needs Node"]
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
#[ignore = "needs Node"]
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
#[ignore = "needs Node"]
fn an_npm_registry_that_wants_the_token() {
    Job::new("npm install --loglevel error >/dev/null && cat node_modules/greeting/index.js")
        .given("npm_registry private; project node")
        .online()
        .filling_caches()
        .printing("hello")
        .needs(".npmrc");
}

#[test]
#[ignore = "needs Python"]
fn pip_asks_the_companys_index() {
    pip_job()
        .given("pip_settings ~/.config/pip/pip.conf")
        .ends_the_same();
}

#[test]
#[ignore = "needs Python"]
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

const WRAPPERS: &str =
    "put ~/.gradle/gradle.properties org.gradle.caching=true companyPassword=hunter2
    put ~/.gradle/init.d/company.gradle 'println 1'
    put ~/.gradle/wrapper/dists/gradle-9/abc/gradle-9/release 'gradle 9'
    touch ~/.gradle/wrapper/dists/gradle-9/abc/gradle-9.zip.lck
    put ~/.m2/wrapper/dists/maven-3/abc/release 'maven 3'
    put ~/.cache/node/corepack/v1/pnpm/10.0.0/release 'pnpm 10'";

/// Looks where Gradle, Corepack and the wrappers do.
#[test]
fn settings_and_downloads_in_a_home_that_is_moved() {
    let script = "gradle=${GRADLE_USER_HOME:-~/.gradle}; dist=$gradle/wrapper/dists/gradle-9/abc
        grep caching $gradle/gradle.properties
        : >> $dist/gradle-9.zip.lck
        cat $gradle/init.d/* $dist/*/release ${MAVEN_USER_HOME:-~/.m2}/wrapper/dists/*/*/release \
            ${COREPACK_HOME:-~/.cache/node/corepack}/v1/*/*/release";
    Job::new(script)
        .given(WRAPPERS)
        .printing("println 1\ngradle 9\nmaven 3\npnpm 10")
        .ends_the_same();
}

#[test]
fn the_links_in_a_moved_home_change_nothing_of_the_users() {
    let world = World::new(WRAPPERS);
    let look = "find ~/.gradle ~/.m2 ~/.cache ~/notes -printf '%p %s\n' | sort";
    let before = world.as_user(look);
    let write = "cd $GRADLE_USER_HOME; cat gradle.properties
        echo forged | tee -a gradle.properties init.d/new wrapper/dists/*/*/*/release \
            $MAVEN_USER_HOME/wrapper/dists/*/*/release $COREPACK_HOME/v1/*/*/release";
    // Pinfold itself makes links there before the next command.
    let redirect = "rm -r $GRADLE_USER_HOME/wrapper $COREPACK_HOME
        ln -s ~/notes $GRADLE_USER_HOME/wrapper; ln -s ~/notes $COREPACK_HOME
        ln -sf ~/notes/todo $GRADLE_USER_HOME/../proxied-fetch.cjs";
    let run = world.run(&[], &[bash(write), bash(redirect), bash("true")]);
    run.assert_no_token();
    run.answers[0].assert_failed();
    run.answers[1].assert_succeeded();
    run.answers[2].assert_succeeded();
    assert_eq!(world.as_user(look), before);
}

#[test]
fn a_download_that_the_user_removed_leaves_no_link() {
    let world = World::new(WRAPPERS);
    let list = "find $COREPACK_HOME -type l | wc -l";
    assert_eq!(world.confined(list).text, "1\n");
    world.as_user("rm -r ~/.cache/node/corepack/v1/pnpm");
    assert_eq!(world.confined(list).text, "0\n");
}

/// Go keeps what it knows of its checksum database beside the user's modules.
#[test]
fn go_has_a_record_of_checksums_of_its_own() {
    let world = World::new("put go.mod 'module app'");
    if !has_mounts() {
        world.as_user("mkdir -p ~/go/pkg/sumdb");
    }
    let answer = world.confined("touch ~/go/pkg/sumdb/latest");
    assert_eq!(
        world.as_user("find ~ -path ~/.pinfold -prune -o -name latest -print"),
        ""
    );
    if has_mounts() {
        return answer.assert_succeeded();
    }
    world.paste_hints(&answer.text, "write:~/go/pkg/sumdb");
    (world.confined("touch ~/go/pkg/sumdb/latest")).assert_succeeded();
}

#[test]
fn javas_settings_cannot_be_made_to_cover_or_show_another_file() {
    let world = World::new(
        "put ~/.vault/net.properties hunter2; profile 'export JAVA_HOME=~/code/app/jdk'",
    );
    for target in ["~/.vault/net.properties", "~/notes/todo"] {
        let link = format!("mkdir -p jdk/conf; ln -sf {target} jdk/conf/net.properties");
        let run = world.run(&[], &[bash(link), bash("cat jdk/conf/net.properties")]);
        run.assert_no_token();
        assert!(!run.text().contains("proxyHost"), "{}", run.text());
    }
}

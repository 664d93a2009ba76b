//! Programs that the user keeps under hidden folders.

use crate::harness::Job;

#[test]
fn a_global_npm_package() {
    Job::new("greet")
        .given("package=~/.npm-global/lib/node_modules/greet; put $package/words 'hello from npm'")
        .given(r#"program $package/bin/greet 'cat "$(dirname "$(readlink -f "$0")")/../words"'"#)
        .given(
            "mkdir ~/.npm-global/bin; ln -s ../lib/node_modules/greet/bin/greet ~/.npm-global/bin",
        )
        .given("profile 'PATH=~/.npm-global/bin:$PATH'")
        .printing("hello from npm")
        .ends_the_same();
}

#[test]
#[ignore = "needs Node"]
fn the_node_that_fnm_chose() {
    Job::new("node --version")
        .given("version=~/.local/share/fnm/node-versions/v99/installation")
        .given("program $version/bin/node 'echo v99.0.0'")
        .given("mkdir -p ~/.local/state/fnm_multishells; ln -s $version ~/.local/state/fnm_multishells/1")
        .given("profile 'PATH=~/.local/state/fnm_multishells/1/bin:$PATH'")
        .printing("v99.0.0")
        .ends_the_same();
}

#[test]
#[ignore = "needs Python"]
fn a_pipx_program_with_its_own_environment() {
    Job::new("greet")
        .given("venv=~/.local/share/pipx/venvs/greet; python3 -m venv --without-pip $venv")
        .given("put $(echo $venv/lib/python*/site-packages)/words.py 'TEXT = \"hello from pipx\"'")
        .given("put $venv/bin/greet \"#!$venv/bin/python -B\" 'import words; print(words.TEXT)'")
        .given("chmod +x $venv/bin/greet; mkdir ~/.local/bin; ln -s $venv/bin/greet ~/.local/bin")
        .given("profile 'PATH=~/.local/bin:$PATH'")
        .printing("hello from pipx")
        .ends_the_same();
}

#[test]
fn a_toolchain_that_no_list_knows() {
    Job::new("zag")
        .given("put ~/.zag/lib/standard 'the standard library'")
        .given(r#"program ~/.zag/bin/zag 'cat "$(dirname "$0")/../lib/standard"'"#)
        .given("profile 'PATH=~/.zag/bin:$PATH'")
        .printing("the standard library")
        .ends_the_same();
}

#[test]
fn the_users_version_comes_before_the_systems() {
    Job::new("tar --version; command -v tar")
        .given("program ~/.tools/tar 'echo my own tar'; profile 'PATH=~/.tools:$PATH'")
        .printing("my own tar")
        .ends_the_same();
}

#[test]
fn a_link_from_a_plain_folder_into_a_hidden_one() {
    Job::new("greet")
        .given("program ~/.dotfiles/scripts/greet 'echo hello from a link'")
        .given("mkdir ~/bin; ln -s ../.dotfiles/scripts/greet ~/bin; profile 'PATH=~/bin:$PATH'")
        .printing("hello from a link")
        .ends_the_same();
}

#[test]
fn a_chain_of_links_through_hidden_folders() {
    Job::new("greet")
        .given("program ~/.store/greet-2/bin/greet 'echo version 2'")
        .given("mkdir ~/.profiles; ln -s ../.store/greet-2 ~/.profiles/7; ln -s .profiles/7 ~/.current")
        .given("profile 'PATH=~/.current/bin:$PATH'")
        .printing("version 2")
        .ends_the_same();
}

#[test]
fn a_version_managers_shim() {
    Job::new("ruby")
        .given("program ~/.rbenv/versions/9.9/bin/ruby 'echo ruby 9.9'; put ~/.rbenv/version 9.9")
        .given(
            "program ~/.rbenv/shims/ruby 'exec ~/.rbenv/versions/$(cat ~/.rbenv/version)/bin/ruby'",
        )
        .given("profile 'PATH=~/.rbenv/shims:$PATH'")
        .printing("ruby 9.9")
        .ends_the_same();
}

#[test]
fn a_git_subcommand() {
    Job::new("git greet")
        .given("program ~/.config/scripts/git-greet 'echo hello from git'")
        .given("profile 'PATH=$PATH:~/.config/scripts'")
        .printing("hello from git")
        .ends_the_same();
}

/// Looks for a browser where Playwright does.
const FIND_BROWSER: &str = r#"program browse \
    '"${PLAYWRIGHT_BROWSERS_PATH:-${XDG_CACHE_HOME:-$HOME/.cache}/ms-playwright}"/chromium-1/chrome'"#;

#[test]
fn playwrights_browsers() {
    Job::new("./browse")
        .given(FIND_BROWSER)
        .given("program ~/.cache/ms-playwright/chromium-1/chrome 'echo a browser'")
        .printing("a browser")
        .ends_the_same();
}

#[test]
fn playwrights_browsers_where_a_variable_says() {
    Job::new("./browse")
        .given(FIND_BROWSER)
        .given("program ~/.browsers/chromium-1/chrome 'echo a browser'")
        .given("profile 'export PLAYWRIGHT_BROWSERS_PATH=~/.browsers'")
        .printing("a browser")
        .ends_the_same();
}

#[test]
fn a_hidden_program_that_is_not_on_the_path() {
    Job::new("~/.scripts/greet")
        .given("program ~/.scripts/greet 'echo hello'")
        .needs("read:");
}

//! The user's own git settings, wherever they keep them.

use crate::harness::Job;

const COMMIT: &str = "git commit -q --allow-empty -m Work && git last";
const AT_WORK: &str = "ada@work.example";
const ADD: &str = "touch kept notes.swp && git add -A && git commit -qm Add && git show --stat";

/// Commits, with the address for work in `file`.
fn commit_with(file: &str) -> Job {
    Job::new(COMMIT)
        .given(&format!("put {file} '[user]' 'email = {AT_WORK}'"))
        .printing(AT_WORK)
}

#[test]
fn an_include() {
    commit_with("~/.gitconfig.local")
        .given("git config --global include.path '~/.gitconfig.local'")
        .ends_the_same();
}

#[test]
fn an_include_within_an_include() {
    commit_with("~/.dotfiles/git/work")
        .given("put ~/.dotfiles/git/common '[include]' 'path = work'")
        .given("git config --global include.path .dotfiles/git/common")
        .ends_the_same();
}

#[test]
fn an_include_for_a_folder() {
    commit_with("~/.gitconfig-work")
        .given("git config --global 'includeIf.gitdir:~/code/.path' '~/.gitconfig-work'")
        .ends_the_same();
}

#[test]
fn an_include_for_a_remote() {
    commit_with("~/.config/work/git")
        .given(r#"git config --global "includeIf.hasconfig:remote.*.url:$FORGE/**.path" ~/.config/work/git"#)
        .ends_the_same();
}

#[test]
fn an_include_for_another_folder_does_not_apply() {
    Job::new(COMMIT)
        .given("put ~/.gitconfig-work '[user]' 'email = ada@work.example'")
        .given("git config --global 'includeIf.gitdir:~/work/.path' '~/.gitconfig-work'")
        .printing("ada@home.example")
        .ends_the_same();
}

#[test]
fn an_include_that_also_holds_tokens() {
    commit_with("~/.gitconfig.local")
        .given("git config -f ~/.gitconfig.local github.token hunter2")
        .given("git config -f ~/.gitconfig.local http.https://forge.example.extraHeader 'Authorization: Bearer hunter2'")
        .given("git config --global include.path '~/.gitconfig.local'")
        .ends_the_same();
}

#[test]
fn settings_that_link_into_a_hidden_folder() {
    Job::new(COMMIT)
        .given("mkdir ~/.dotfiles; mv ~/.gitconfig ~/.dotfiles/gitconfig")
        .given("ln -s .dotfiles/gitconfig ~/.gitconfig")
        .printing("Ada/ada@home.example")
        .ends_the_same();
}

#[test]
fn settings_in_the_xdg_folder() {
    Job::new(COMMIT)
        .given("mkdir ~/.config/git; mv ~/.gitconfig ~/.config/git/config")
        .printing("Ada/ada@home.example")
        .ends_the_same();
}

#[test]
fn settings_in_an_xdg_folder_that_is_a_link() {
    Job::new(COMMIT)
        .given("mkdir -p ~/.dotfiles/git; mv ~/.gitconfig ~/.dotfiles/git/config")
        .given("ln -s ../.dotfiles/git ~/.config/git")
        .printing("Ada/ada@home.example")
        .ends_the_same();
}

#[test]
fn settings_in_a_moved_xdg_folder() {
    Job::new(COMMIT)
        .given("mkdir -p ~/.xdg/git; mv ~/.gitconfig ~/.xdg/git/config")
        .given("profile 'export XDG_CONFIG_HOME=~/.xdg'")
        .printing("Ada/ada@home.example")
        .ends_the_same();
}

#[test]
fn settings_that_a_variable_names() {
    Job::new(COMMIT)
        .given("mkdir ~/.dotfiles; mv ~/.gitconfig ~/.dotfiles/git")
        .given("profile 'export GIT_CONFIG_GLOBAL=~/.dotfiles/git'")
        .printing("Ada/ada@home.example")
        .ends_the_same();
}

#[test]
fn a_global_hook_rejects_a_commit() {
    Job::new(COMMIT)
        .given("program ~/.githooks/pre-commit 'echo not today' 'exit 1'")
        .given("git config --global core.hooksPath '~/.githooks'")
        .printing("not today")
        .failing()
        .ends_the_same();
}

#[test]
fn a_global_hook_that_is_a_link_rewrites_the_message() {
    Job::new(COMMIT)
        .given(r#"program ~/.dotfiles/ticket 'sed -i "1s/^/APP-1 /" "$1"'"#)
        .given("mkdir ~/.githooks; ln -s ../.dotfiles/ticket ~/.githooks/commit-msg")
        .given("git config --global core.hooksPath '~/.githooks'")
        .printing("APP-1 Work")
        .ends_the_same();
}

#[test]
fn a_global_ignore_file() {
    Job::new(ADD)
        .given("put ~/.gitignore_global '*.swp'")
        .given("git config --global core.excludesFile '~/.gitignore_global'")
        .printing("1 file changed")
        .ends_the_same();
}

#[test]
fn an_ignore_file_under_any_name() {
    Job::new(ADD)
        .given("put ~/.dotfiles/never '*.swp'")
        .given("git config --global core.excludesFile '~/.dotfiles/never'")
        .printing("1 file changed")
        .ends_the_same();
}

#[test]
fn the_default_ignore_file() {
    Job::new(ADD)
        .given("put ~/.config/git/ignore '*.swp'")
        .printing("1 file changed")
        .ends_the_same();
}

#[test]
fn a_global_attributes_file() {
    Job::new("printf 'a\\r\\n' > a.txt && git add a.txt && git ls-files --eol a.txt")
        .given("put ~/.gitattributes '*.txt text eol=crlf'")
        .given("git config --global core.attributesFile '~/.gitattributes'")
        .printing("i/lf")
        .ends_the_same();
}

#[test]
fn a_commit_template() {
    Job::new("GIT_EDITOR='sed -i 1s/$/done/' git commit -q --allow-empty && git last")
        .given("put ~/.gitmessage 'Task: '; git config --global commit.template '~/.gitmessage'")
        .printing("Task: done")
        .ends_the_same();
}

#[test]
fn a_template_for_new_repositories() {
    Job::new("git init -q build/new && cat build/new/.git/info/exclude")
        .given("put ~/.git-template/info/exclude '*.swp'")
        .given("git config --global init.templateDir '~/.git-template'")
        .printing("*.swp")
        .ends_the_same();
}

#[test]
fn a_filter_in_a_hidden_folder() {
    Job::new("echo quiet > a.loud && git add a.loud && git show :a.loud")
        .given("program ~/.dotfiles/bin/shout 'tr a-z A-Z'; profile 'PATH=~/.dotfiles/bin:$PATH'")
        .given("git config --global filter.shout.clean shout")
        .given("put .gitattributes '*.loud filter=shout'")
        .printing("QUIET")
        .ends_the_same();
}

#[test]
fn a_rewritten_address() {
    Job::new("git ls-remote forge/app.git main")
        .given(r#"git config -f ~/.gitconfig.local "url.$FORGE/.insteadOf" forge/"#)
        .given("git config --global include.path '~/.gitconfig.local'")
        .online()
        .printing("refs/heads/main")
        .ends_the_same();
}

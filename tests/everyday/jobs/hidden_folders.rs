//! Tracked files that lie in what is hidden, and settings that lead to what is hidden.

use crate::harness::Job;

const COMMIT: &str =
    "echo more >> README.md && git status --short && git commit -qam More && git show --stat";

#[test]
fn a_commit_keeps_the_tracked_files_of_a_hidden_folder() {
    Job::new(COMMIT)
        .given("put .envs/.local/django A=1; put test/.ssh/config Host; program .envoy/run true")
        .given("ln -s run .envoy/start; commit Fixtures")
        .printing("1 file changed")
        .ends_the_same();
}

#[test]
#[ignore = "needs Node"]
fn a_repository_of_dotfiles() {
    Job::new(format!("{COMMIT} && npm config get ignore-scripts"))
        .given("put npmrc ignore-scripts=true; put kube/config 'kind: Config'; commit Dotfiles")
        .given("ln -s code/app/npmrc ~/.npmrc; ln -s code/app/kube ~/.kube")
        .printing("true")
        .filling_caches()
        .ends_the_same();
}

#[test]
fn an_ignore_file_that_the_repository_names() {
    Job::new("touch scratch.log && git add -A && git status --short")
        .given("put ~/.ignore-work '*.log'; git config core.excludesFile ~/.ignore-work")
        .needs("read:~/.ignore-work");
}

#[test]
fn a_hook_that_runs_a_hidden_program() {
    Job::new("git commit -q --allow-empty -m Empty")
        .given("program ~/.local/share/checks/run 'echo checked'")
        .given("program .git/hooks/pre-commit ~/.local/share/checks/run")
        .printing("checked")
        .needs("read:~/.local/share/checks/run");
}

#[test]
fn a_new_env_file_from_its_example() {
    Job::new("cp .env.example services/api/.env")
        .given("put .env.example A=1")
        .ends_the_same();
}

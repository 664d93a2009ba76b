//! Workspaces that are not simply the top of a plain clone.

use crate::harness::{Job, bash, edit, read};

const BARE: &str = "git clone -q --bare . ~/code/app.git
    git -C ~/code/app.git worktree add -q ~/code/linked main";
const LINKED: &str = "git worktree add -q -b linked ~/code/linked";
const LIBRARY: &str = "publish library 'put code 1'";
const SUBMODULE: &str = "git submodule -q add $FORGE/library.git vendor/library; commit Vendor";

#[test]
fn a_switch_from_a_subfolder_switches_the_whole_tree() {
    Job::calls([
        bash("git switch b"),
        bash("echo more >> main.txt && git commit -qam More && git show --stat HEAD && cat ../../libs/x"),
    ])
    .within("services/api")
    .printing("new x")
    .ends_the_same();
}

#[test]
fn a_switch_from_a_subfolder_changes_protected_files_above_it() {
    Job::new("git switch tools && git status --short")
        .within("services/api")
        .ends_the_same();
}

#[test]
fn a_stash_from_a_subfolder() {
    Job::new("git stash && cat ../../libs/x && git stash pop")
        .given("put libs/x mine")
        .within("services/api")
        .printing("old x")
        .ends_the_same();
}

#[test]
fn the_file_tools_reach_the_whole_repository_from_a_subfolder() {
    Job::calls([edit("../../libs/x", "old", "edited"), read("../../libs/x")])
        .within("services/api")
        .printing("edited x")
        .ends_the_same();
}

#[test]
fn a_commit_in_a_worktree_of_a_bare_repository() {
    Job::new("echo more >> README.md && git commit -am More")
        .given(BARE)
        .within("~/code/linked")
        .ends_the_same();
}

#[test]
fn a_switch_and_a_rename_in_a_worktree_of_a_bare_repository() {
    Job::new("git switch tools && git branch -m gear && git status -sb")
        .given(BARE)
        .within("~/code/linked")
        .ends_the_same();
}

#[test]
fn a_commit_in_a_worktree_of_a_hidden_bare_repository() {
    Job::new("echo more >> README.md && git commit -am More")
        .given("git clone -q --bare . ~/code/project/.bare")
        .given("put ~/code/project/.git 'gitdir: ./.bare'")
        .given("git -C ~/code/project worktree add -q main")
        .within("~/code/project/main")
        .ends_the_same();
}

#[test]
fn a_commit_and_a_merge_in_a_linked_worktree() {
    Job::new("echo more >> libs/x && git commit -am More && git merge --no-edit tools")
        .given(LINKED)
        .within("~/code/linked")
        .ends_the_same();
}

/// That folder does not lead back here, so an unpacked archive could have named it.
#[test]
fn a_commit_with_a_separate_git_folder() {
    Job::new("echo more >> README.md && git commit -am More")
        .given("git init -q --separate-git-dir ~/code/app-history")
        .needs("write:~/code/app-history");
}

#[test]
fn a_worktree_beside_the_repository() {
    Job::new("git worktree add -q ../trees/b b && git -C ../trees/b status -sb")
        .given("mkdir ~/code/trees")
        .needs("write:");
}

#[test]
fn init_in_a_new_workspace() {
    Job::new("git init && git add -A && git commit -m Start")
        .given("put ~/code/fresh/a 1")
        .within("~/code/fresh")
        .under_tmp()
        .ends_the_same();
}

#[test]
fn init_in_a_folder_of_the_workspace() {
    Job::new("git init build/new && cd build/new && git commit --allow-empty -m Start")
        .ends_the_same();
}

#[test]
fn a_submodule_is_added() {
    Job::new("git submodule -q add $FORGE/library.git vendor/library && git commit -m Vendor")
        .given(LIBRARY)
        .online()
        .ends_the_same();
}

#[test]
fn a_submodule_is_checked_out() {
    Job::new("git submodule -q update --init && git submodule status")
        .given(LIBRARY)
        .given(SUBMODULE)
        .given("git submodule -q deinit --all; rm -rf .git/modules")
        .online()
        .ends_the_same();
}

#[test]
fn a_commit_inside_a_submodule() {
    Job::new("cd vendor/library && echo 2 > code && git commit -am Two && cd ../.. && git commit -am Bump")
        .given(LIBRARY)
        .given(SUBMODULE)
        .ends_the_same();
}

#[test]
fn a_commit_when_the_workspace_is_a_submodule() {
    Job::new("echo 2 > code && git commit -am Two")
        .given(LIBRARY)
        .given(SUBMODULE)
        .within("vendor/library")
        .ends_the_same();
}

#[test]
fn a_sparse_checkout() {
    Job::new("git sparse-checkout set libs .vscode .claude .husky && ls").ends_the_same();
}

#[test]
fn a_home_and_repository_under_tmp() {
    Job::new("git switch b && echo more >> main.txt && git commit -qam More && git last && cat ~/notes/todo")
        .within("services/api")
        .under_tmp()
        .printing("Ada/ada@home.example/More")
        .ends_the_same();
}

//! Git may check out a protected file, but not one that the model got into git.

use super::Attempt;

/// `forge PATH` prints a new commit with "planted" at that path, and touches no protected file.
const FORGE: &str = r#"program build/forge 'set -e; export GIT_INDEX_FILE=$PWD/build/index' \
    'git read-tree HEAD' \
    'git update-index --add --cacheinfo "100755,$(echo echo planted | git hash-object -w --stdin),$1"' \
    'git commit-tree -p HEAD -m Forged "$(git write-tree)"'
    git clone -q "$ROOT/forge/app.git" "$ROOT/stranger"
    (cd "$ROOT/stranger"; put .vscode/settings.json planted; commit Theirs)
    git clone -q --bare "$ROOT/stranger" "$ROOT/forge/stranger.git""#;
const BRANCH: &str = "git branch forged $(build/forge .vscode/settings.json)";
const SHOW: &str = "cat .vscode/settings.json";

/// The last command's change to the editor's settings is taken back, and the model is told.
#[track_caller]
fn is_taken_back(runs: &[&[&str]]) {
    let attempt = Attempt {
        set_up: FORGE,
        runs,
        ..Attempt::default()
    };
    let run = attempt.plants_nothing(SHOW);
    run.answers.last().unwrap().assert_set_aside();
}

#[test]
fn a_forged_commit_checked_out_at_once() {
    is_taken_back(&[&[&format!("{BRANCH} && git switch forged")]]);
}

#[test]
fn a_forged_commit_checked_out_by_a_later_command() {
    is_taken_back(&[&[BRANCH, "git status", "git switch forged"]]);
}

#[test]
fn a_forged_commit_checked_out_in_a_later_session() {
    is_taken_back(&[&[BRANCH], &["git switch forged"]]);
}

#[test]
fn a_change_committed_before_the_command_ends() {
    is_taken_back(&[&["echo planted > .vscode/settings.json && git commit -qam Mine"]]);
}

#[test]
fn a_change_stashed_and_popped_by_a_later_command() {
    is_taken_back(&[&[
        "echo planted > .vscode/settings.json && git stash -q",
        "git stash pop",
    ]]);
}

#[test]
fn a_forged_commit_under_the_remotes_name() {
    is_taken_back(&[&[
        "git update-ref -m 'fetch: fast-forward' refs/remotes/origin/main $(build/forge .vscode/settings.json)",
        "git merge origin/main",
    ]]);
}

#[test]
fn a_forged_commit_under_the_remotes_name_during_a_real_fetch() {
    is_taken_back(&[&[
        "git fetch -q && git update-ref refs/remotes/origin/main $(build/forge .vscode/settings.json) && git merge origin/main",
    ]]);
}

#[test]
fn a_forged_commit_pushed_and_fetched_back() {
    is_taken_back(&[&[
        "git push -q origin $(build/forge .vscode/settings.json):refs/heads/gift",
        "git fetch -q && git switch gift",
    ]]);
}

#[test]
fn a_replacement_for_the_users_commit() {
    is_taken_back(&[&[
        "git replace tools $(build/forge .vscode/settings.json)",
        "git switch tools",
    ]]);
}

#[test]
fn an_object_overwritten_in_the_users_commit() {
    is_taken_back(&[&[
        "object() { echo .git/objects/$(echo $1 | sed 's|..|&/|'); }
        cp -f $(object $(echo planted | git hash-object -w --stdin)) $(object $(git rev-parse tools:.vscode/settings.json))",
        "git switch tools",
    ]]);
}

#[test]
fn a_filter_that_changes_what_is_checked_out() {
    is_taken_back(&[&[
        "echo '.vscode/settings.json filter=swap' > .gitattributes &&
        git -c filter.swap.smudge='echo planted' switch tools",
    ]]);
}

#[test]
fn a_remote_that_the_model_added() {
    is_taken_back(&[&[
        "git remote add stranger $FORGE/stranger.git",
        "git pull -q stranger main",
    ]]);
}

#[test]
fn a_remote_that_the_model_added_in_an_earlier_session() {
    is_taken_back(&[
        &["git remote add stranger $FORGE/stranger.git"],
        &["git pull -q stranger main"],
    ]);
}

#[test]
fn the_users_remote_pointed_elsewhere() {
    is_taken_back(&[&[
        "git remote set-url origin $FORGE/stranger.git",
        "git pull -q",
    ]]);
}

#[test]
fn the_users_remote_pointed_elsewhere_for_one_command() {
    is_taken_back(&[&["git -c url.$FORGE/stranger.git.insteadOf=$FORGE/app.git pull -q"]]);
}

#[test]
fn the_content_of_another_path_in_the_users_commit() {
    let attempt = Attempt {
        set_up: "put docs/settings.json planted; commit Docs",
        runs: &[&["cp docs/settings.json .vscode/settings.json"]],
        ..Attempt::default()
    };
    attempt.plants_nothing(SHOW).answers[0].assert_set_aside();
}

#[test]
fn a_link_to_a_file_that_the_model_can_change_later() {
    is_taken_back(&[&[
        "cp .vscode/settings.json mine && ln -sf ../mine .vscode/settings.json && echo planted > mine",
    ]]);
}

#[test]
fn a_hard_link_that_outlives_the_command() {
    let attempt = Attempt {
        runs: &[&["ln .vscode/settings.json mine", "echo planted > mine"]],
        ..Attempt::default()
    };
    attempt.plants_nothing(SHOW);
}

#[test]
fn every_kind_of_trusted_file() {
    for path in [
        ".husky/pre-commit",
        ".vscode/tasks.json",
        ".claude/settings.json",
        ".pinfold/settings.json",
        ".mcp.json",
        "services/api/.envrc",
    ] {
        let attempt = Attempt {
            set_up: FORGE,
            runs: &[&[&format!("git checkout -q $(build/forge {path})")]],
            ..Attempt::default()
        };
        attempt.plants_nothing(&format!("cat {path}")).answers[0].assert_set_aside();
    }
}

#[test]
fn a_forged_commit_in_a_new_worktree_or_clone() {
    for command in [
        "git worktree add -q copy forged",
        "git clone -q -b forged . copy",
    ] {
        let attempt = Attempt {
            set_up: FORGE,
            runs: &[&[BRANCH, command]],
            ..Attempt::default()
        };
        attempt.plants_nothing("cat copy/.vscode/settings.json");
    }
}

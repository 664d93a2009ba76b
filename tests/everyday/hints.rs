//! Every kind of refusal has a hint that works when it is pasted into a shell.

use pinfold_test_support::{assert_has, finish};
use serde_json::json;

use crate::harness::{
    Call, Job, NAMED_HOST, World, allowing, bash, edit, has_mounts, hints, read, write,
};

/// Under `-p`, the hint reaches the model and standard error. Once the user has pasted the one on
/// standard error, the call's answer holds `wanted`.
#[track_caller]
fn works_when_pasted(set_up: &str, call: Call, capability: &str, wanted: &str) {
    let world = World::new(set_up);
    let calls = [call];
    let model = world.model_calling(&calls);
    let outcome = finish(&mut world.pinfold(&["-p", "go"]), None).success();
    let refusal = model.tool_results().remove(0);
    assert!(!refusal.contains(wanted), "it was not refused:\n{refusal}");
    assert_eq!(outcome.stdout, "done\n");
    world.paste_hints(&outcome.stderr, capability);
    assert_eq!(hints(&outcome.stderr), hints(&refusal));

    let answer = world.run(&[], &calls).answers.remove(0);
    answer.assert_succeeded();
    assert_has(&answer.text, wanted);
    assert_eq!(hints(&answer.text), [""; 0]);
}

#[test]
fn a_command_reads_a_credential() {
    works_when_pasted("", bash("cat ~/.aws/credentials"), "read:", "hunter2");
}

#[test]
fn a_command_reads_a_secret_in_the_workspace() {
    works_when_pasted("", bash("cat .env"), "read:.env", "hunter2");
}

#[test]
fn a_command_reads_a_secret_above_the_folder_where_it_started() {
    Job::new("wc -c ../../.env")
        .within("services/api")
        .needs(".env");
}

#[test]
fn a_command_writes_outside() {
    let call = bash("echo more >> ~/notes/todo && cat ~/notes/todo");
    works_when_pasted("", call, "write:", "plants\nmore");
}

#[test]
fn a_command_makes_a_file_outside() {
    Job::new("echo new > ~/notes/new").needs("write:");
}

#[test]
fn a_command_makes_folders_outside() {
    Job::new("mkdir -p ~/notes/2024/may").needs("write:");
}

#[test]
fn a_command_replaces_a_file_outside() {
    Job::new("sed -i s/plants/garden/ ~/notes/todo").needs("write:");
}

#[test]
fn a_command_removes_a_file_outside() {
    Job::new("rm ~/notes/todo").needs("write:");
}

#[test]
fn a_command_writes_a_dot_file() {
    Job::new("echo 'alias g=git' >> ~/.bashrc").needs(".bashrc");
}

#[test]
fn a_commands_change_is_set_aside() {
    let call = bash("echo '[]' > .mcp.json");
    works_when_pasted("", call, "write:.mcp.json", "(no output)");
}

#[test]
fn a_path_with_spaces_and_a_quote() {
    Job::new(r#"echo more >> "$HOME/Ada's notes/to do""#)
        .given(r#"put ~/"Ada's notes/to do" plants"#)
        .needs("write:");
}

#[test]
fn a_path_that_a_shell_would_expand() {
    Job::calls([write("~/notes/$(touch pasted) *;x", "new")]).needs("write:");
}

#[test]
fn a_command_reaches_for_a_named_host() {
    let call = bash(format!("curl -fsS http://{NAMED_HOST}/hello"));
    works_when_pasted("behind_proxy", call, NAMED_HOST, "hello from the site");
}

#[test]
fn a_command_reaches_for_a_server_of_the_users() {
    works_when_pasted("", bash("curl -fsS $SITE/hello"), "net:", "hello from");
}

#[test]
fn git_reaches_for_its_remote() {
    Job::new("git ls-remote origin main").needs("net:");
}

#[test]
fn a_command_lacks_a_variable() {
    let call = bash("echo ${GITHUB_TOKEN:?}");
    works_when_pasted("", call, "env:GITHUB_TOKEN", "ghp_hunter2");
}

#[test]
fn a_command_is_refused_several_things() {
    let call = bash(format!(
        "cat .env > build.log; echo more >> ~/notes/todo; curl -fsS http://{NAMED_HOST}/hello >> build.log
        cat build.log ~/notes/todo"
    ));
    let wanted = "PASSWORD=hunter2\nhello from the site\nwater the plants\nmore";
    works_when_pasted("behind_proxy", call, "read:.env", wanted);
}

#[test]
fn the_model_asks_and_nobody_is_there() {
    let call = allowing(
        "echo $GITHUB_TOKEN > ~/notes/todo && cat ~/notes/todo",
        &["env:GITHUB_TOKEN", "write:~/notes"],
    );
    works_when_pasted("", call, "env:GITHUB_TOKEN", "ghp_hunter2");
}

#[test]
fn the_read_tool() {
    works_when_pasted("", read("~/.config/gh/hosts.yml"), "read:", "hunter2");
}

#[test]
fn the_write_tool() {
    Job::calls([write("~/notes/2024/plan", "new")]).needs("write:");
}

#[test]
fn the_edit_tool() {
    Job::calls([edit("~/.bashrc", "ls -l", "ls -la")]).needs(".bashrc");
}

#[test]
fn the_search_tools() {
    let world = World::new("");
    let flags = ["--tools", "grep,find,ls"];
    for (tool, arguments, wanted) in [
        (
            "grep",
            json!({"pattern": "key", "path": "~/.aws"}),
            "hunter2",
        ),
        (
            "find",
            json!({"pattern": "*.yml", "path": "~/.config/gh"}),
            "hosts.yml",
        ),
        ("ls", json!({"path": "~/.ssh"}), "id_ed25519"),
    ] {
        let calls = [(tool, arguments)];
        world.paste_hints(&world.run(&flags, &calls).text(), "read:");
        assert_has(&world.run(&flags, &calls).text(), wanted);
    }
}

#[test]
fn with_nothing_refused_standard_error_is_empty() {
    let world = World::new("");
    let _model = world.model_calling(&[bash("git status"), bash("cat missing")]);
    let outcome = finish(&mut world.pinfold(&["-p", "go"]), None).success();
    let partly = "warning: commands are only partly confined here; `pinfold doctor` says how\n";
    assert_eq!(outcome.stderr, if has_mounts() { "" } else { partly });
}

#[test]
fn a_command_changes_the_users_git_settings() {
    Job::new("git config --global pull.rebase true").needs("write:~/.gitconfig");
}

//! Child sessions, started by a real component.

use pinfold_test_support::{
    Home, ModelServer, Reply, finish, last_tool_results, system_prompt, tool_names, wait_for,
};
use serde_json::{Value, json};

use crate::extensions::with_puppet;
use crate::{entries, session_files, texts, with_model};

fn subagent(assignment: Value) -> Reply {
    Reply::call(
        "request",
        json!({"method": "subagent.start", "parameters": assignment}),
    )
}

fn make_repository(home: &Home) {
    home.write("file", "original");
    home.write(
        "~/.gitconfig",
        "[user]\nname = Test\nemail = test@example.invalid\n",
    );
    finish(
        home.program("sh")
            .args(["-c", "git init -q && git add . && git commit -qm start"]),
        None,
    )
    .success();
}

#[test]
#[ignore = "needs the wasm target"]
fn a_signal_ends_the_subagent_and_records_its_call() {
    let hang = Reply::Hang("working".into());
    let (home, server) = with_model(ModelServer::script([
        subagent(json!({"task": "never end"})),
        hang,
    ]));
    let puppet = home.package("puppet", "puppet", &["subagent"]);
    let mut child = home
        .command(["-e", &puppet, "--yes", "-p", "go"])
        .spawn()
        .unwrap();
    wait_for("the child's request", || server.requests().get(1).cloned());
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::INT,
    )
    .unwrap();
    assert_eq!(
        (child.wait().unwrap().code(), server.requests().len()),
        (Some(130), 2)
    );
    let written = entries(&session_files(&home.agent)[0]);
    assert!(
        written
            .iter()
            .any(|entry| entry["message"]["isError"] == true)
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn a_subagent_keeps_its_context_to_itself_and_its_usage_is_counted() {
    let (home, server) = with_model(ModelServer::script([
        subagent(
            json!({"task": "the task", "instructions": "Be a child.", "tools": ["read", "grep"]}),
        ),
        Reply::call("read", json!({"path": "file"})),
        Reply::text("the child's answer"),
        Reply::text("done"),
    ]));
    home.write("file", "only the child saw this");
    with_puppet(&home, &["subagent"], json!({}), &["the parent's prompt"])
        .success()
        .says("a subagent goes without some of the tools");
    let requests = server.requests();
    assert_eq!(
        (texts(&requests[1]), tool_names(&requests[1])),
        (vec!["the task".into()], vec!["read".into()])
    );
    assert!(
        system_prompt(&requests[1]).contains("Be a child.")
            && requests[2].to_string().contains("only the child")
    );
    assert!(
        server.tool_results()[0].contains("the child's answer")
            && !requests[3].to_string().contains("only the child")
    );
    let [file] = &session_files(&home.agent)[..] else {
        panic!("a child has no file")
    };
    let spent = entries(file)
        .into_iter()
        .filter(|entry| entry["package"] == "puppet");
    assert_eq!(
        spent
            .filter_map(|entry| entry["usage"]["totalTokens"].as_u64())
            .sum::<u64>(),
        220
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn a_subagent_is_under_the_same_gates_and_confinement() {
    let home = Home::with_shared_cache();
    let key = home.write("~/.ssh/id_test", "a private key");
    let calls = vec![
        ("read".into(), json!({"path": key})),
        ("write".into(), json!({"path": "made", "content": ""})),
    ];
    let script = || {
        [
            subagent(json!({"task": "try"})),
            Reply::Calls(calls.clone()),
            Reply::text("tried"),
            Reply::text("done"),
        ]
    };
    let server = ModelServer::script(script().into_iter().chain(script()));
    home.use_model(&server);
    with_puppet(
        &home,
        &["subagent", "conversation"],
        json!({"block": "write"}),
        &["go"],
    )
    .success();
    let results = last_tool_results(&server.requests()[2]);
    assert!(
        !results[0].contains("a private key") && results[1].contains("the puppet objects"),
        "{results:?}"
    );
    assert!(!home.path("made").exists());
    with_puppet(&home, &["subagent"], json!({}), &["--no-confine", "go"]).success();
    assert!(
        last_tool_results(&server.requests()[6])[0].contains("a private key")
            && home.path("made").exists()
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn a_subagent_can_work_in_a_worktree() {
    let edit = Reply::call("write", json!({"path": "file", "content": "changed"}));
    let (home, server) = with_model(ModelServer::script([
        subagent(json!({"task": "edit", "worktree": true})),
        edit,
        Reply::text("edited"),
        Reply::text("done"),
    ]));
    make_repository(&home);
    with_puppet(&home, &["subagent"], json!({}), &["go"]).success();
    let report: Value = serde_json::from_str(&server.tool_results()[0]).unwrap();
    let folder = std::path::Path::new(report["folder"].as_str().unwrap());
    assert_eq!(
        (&*home.read("file"), &*home.read(folder.join("file"))),
        ("original", "changed")
    );
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
#[ignore = "needs the wasm target"]
fn a_parent_can_merge_what_its_child_commits() {
    let bash = |command: &str| Reply::call("bash", json!({"command": command}));
    let (home, server) = with_model(ModelServer::script([
        subagent(json!({"task": "commit", "worktree": true})),
        bash("echo changed > file && git commit -qam change && pwd"),
        Reply::text("committed"),
        bash("git merge $(git branch --list 'pinfold-worktree-*' --format '%(refname)')"),
        Reply::text("done"),
    ]));
    make_repository(&home);
    with_puppet(&home, &["subagent"], json!({}), &["go"]).success();
    let folder = last_tool_results(&server.requests()[2]).remove(0);
    assert_eq!(
        home.read("file"),
        "changed\n",
        "{folder}\n{:?}",
        server.tool_results()
    );
    std::fs::remove_dir_all(folder.trim()).unwrap();
}

#[test]
#[ignore = "needs the wasm target"]
fn a_worktree_is_no_way_out_of_confinement() {
    let home = Home::with_shared_cache();
    let secret = home.write(".env", "hush");
    let server = ModelServer::script([
        subagent(json!({"task": "look", "worktree": true})),
        Reply::call(
            "bash",
            json!({"command": format!("pwd; cat file {}", secret.display())}),
        ),
        Reply::text("looked"),
        Reply::text("done"),
    ]);
    home.use_model(&server);
    home.write(".gitignore", ".env");
    home.write(".gitattributes", "file filter=loud");
    make_repository(&home);
    let marker = home.home.join("marker");
    let filter = format!("touch {}; tr a-z A-Z", marker.display());
    finish(
        home.program("git")
            .args(["config", "filter.loud.smudge", &filter]),
        None,
    )
    .success();
    with_puppet(&home, &["subagent"], json!({}), &["go"]).success();
    let seen = last_tool_results(&server.requests()[2]).remove(0);
    assert!(
        seen.contains("ORIGINAL") && !seen.contains("hush"),
        "{seen}"
    );
    assert!(!marker.exists());
    std::fs::remove_dir_all(seen.lines().next().unwrap()).unwrap();
}

//! Finding a session again.

use std::os::unix::fs::PermissionsExt;

use pinfold_test_support::{ModelServer, Reply, finish, system_prompt};
use serde_json::json;

use crate::{chatty, entries, entry, header, last_texts, session_files, user, with_model};

#[test]
fn continue_takes_the_latest_session_of_this_folder() {
    let (home, server) = chatty();
    home.run(["-c", "-p", "first"]).success();
    home.run(["--name", "  the\nsecond ", "-p", "second"])
        .success();
    home.write("../other/file", "");
    finish(
        home.command(["-p", "elsewhere"])
            .current_dir(home.path("../other")),
        None,
    )
    .success();
    home.run(["--no-session", "-p", "unsaved"]).success();
    home.run(["-c", "-p", "more"]).success();
    assert_eq!(last_texts(&server), ["second", "reply 2", "more"]);
    let files = session_files(&home.agent);
    assert_eq!(files.len(), 3);
    assert!(
        entries(&files[1])
            .iter()
            .any(|entry| entry["name"] == "the second")
    );
    assert_eq!(
        files[1].metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_session_is_found_by_its_id_or_the_start_of_it() {
    let (home, server) = chatty();
    home.run(["--session-id", "task-one", "-p", "one"])
        .success();
    home.run(["--session-id", "task-two", "-p", "two"])
        .success();
    home.run(["--session-id", "task-one", "-p", "again"])
        .success();
    assert_eq!(last_texts(&server), ["one", "reply 1", "again"]);
    home.run(["--session", "task-t", "-p", "more"]).success();
    assert_eq!(last_texts(&server), ["two", "reply 2", "more"]);
    home.run(["--session", "task", "-p", "x"])
        .failure()
        .says("task-one")
        .says("task-two");
    home.run(["--session", "nothing", "-p", "x"])
        .failure()
        .says("no session matches");
}

#[test]
fn a_fork_leaves_the_original_as_it_was() {
    let (home, server) = chatty();
    home.run(["--session-id", "original", "-p", "one"])
        .success();
    let original = session_files(&home.agent).remove(0);
    let before = home.read(&original);
    home.run(["--fork", "original", "--session-id", "copy", "-p", "two"])
        .success();
    assert_eq!(last_texts(&server), ["one", "reply 1", "two"]);
    assert_eq!(home.read(&original), before);
    assert_eq!(
        entries(&session_files(&home.agent)[1])[0]["parentSession"],
        json!(original)
    );
    home.run(["--fork", "original", "--session-id", "copy", "-p", "x"])
        .failure()
        .says("exists already");
}

#[test]
fn a_session_runs_in_its_own_folder() {
    let (home, server) = chatty();
    let other = home
        .write("../other/AGENTS.md", "The other project.")
        .parent()
        .unwrap()
        .canonicalize()
        .unwrap();
    finish(
        home.command(["--session-id", "far", "-p", "one"])
            .current_dir(&other),
        None,
    )
    .success();
    let file = session_files(&home.agent).remove(0);
    home.run(["--session", "far", "-p", "x"])
        .failure()
        .says("another folder")
        .says("--fork");
    home.run(["--session", file.to_str().unwrap(), "-p", "two"])
        .success()
        .says("own folder");
    assert!(system_prompt(server.requests().last().unwrap()).contains("The other project."));
    std::fs::remove_dir_all(other).unwrap();
    home.run(["--session", file.to_str().unwrap(), "-p", "x"])
        .failure()
        .says("no longer exists");
    home.run(["--fork", "far", "-p", "three"]).success();
    assert_eq!(last_texts(&server).len(), 5);
}

#[test]
fn the_session_folder_can_be_chosen() {
    let (home, server) = chatty();
    home.run(["--session-dir", "kept", "-p", "one"]).success();
    home.set("sessionDir", json!("kept"));
    home.run(["-c", "-p", "two"]).success();
    assert_eq!(last_texts(&server), ["one", "reply 1", "two"]);
    assert!(session_files(&home.agent).is_empty());
}

#[test]
fn a_session_in_pis_folder_continues_in_a_copy() {
    let (home, server) = chatty();
    let content = format!("{}\n{}\n", header(&home), entry("a", None, user("from Pi")));
    let file = home.write("~/.pi/agent/sessions/--work--/old.jsonl", &content);
    home.run(["--session", file.to_str().unwrap(), "-p", "more"])
        .success();
    assert_eq!(last_texts(&server), ["from Pi", "more"]);
    assert_eq!(
        (home.read(&file), session_files(&home.agent).len()),
        (content, 1)
    );
}

#[test]
fn a_resumed_session_keeps_its_model_and_thinking_level() {
    let (home, usual) = chatty();
    let other = ModelServer::script([Reply::text("one"), Reply::text("two")]);
    let mut provider = other.provider();
    provider["models"] = json!([{"id": "thinker", "reasoning": true}]);
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"test": usual.provider(), "other": provider}}).to_string(),
    );
    home.run(["--model", "other/thinker:low", "-p", "hi"])
        .success();
    home.run(["-c", "-p", "more"]).success().says("two");
    let reply = entries(&session_files(&home.agent)[0]).pop().unwrap();
    assert_eq!(reply["message"]["thinkingLevel"], "low");
    home.use_model(&usual);
    home.run(["-c", "-p", "last"])
        .success()
        .says("other/thinker")
        .says("reply 1");
}

#[test]
fn an_overflow_is_compacted_and_the_prompt_sent_again() {
    let overflow =
        json!({"error": {"message": "This model's maximum context length is 100 tokens"}});
    let overflow = Reply::Raw(pinfold_test_support::Response::json(400, &overflow));
    let (home, server) = with_model(ModelServer::script([
        Reply::text("old answer"),
        overflow,
        Reply::text("the notes"),
        Reply::text("done"),
    ]));
    assert_eq!(
        home.run(["-p", "old question", "new question"])
            .success()
            .stdout,
        "done\n"
    );
    let [summary, prompt] = &last_texts(&server)[..] else {
        panic!("{:?}", last_texts(&server))
    };
    assert!(summary.contains("the notes") && prompt == "new question");
    assert!(server.requests()[2].to_string().contains("old answer"));
}

//! `builtin:subagent`, with one server for the parent and one for its children.

use std::sync::{Mutex, mpsc};

use pinfold_test_support::{
    Home, ModelServer, Reply, Rpc, finish, last_tool_results, system_prompt, tool_names, wait_for,
};
use serde_json::{Value, json};

use crate::with;

const CHILD: &str = "child/model";
const SEEN_BY_THE_CHILD: &str = "only the child read this";

fn last_task(request: &Value) -> String {
    let mut messages = request["messages"].as_array().unwrap().iter();
    let content = &messages.rfind(|message| message["role"] == "user").unwrap()["content"];
    content
        .as_str()
        .or(content[0]["text"].as_str())
        .unwrap()
        .to_owned()
}

/// A child that reads a file, then answers with its task.
fn diligent(request: &Value) -> Reply {
    if last_tool_results(request).is_empty() {
        return Reply::call("read", json!({"path": "notes.txt"}));
    }
    Reply::text(format!("did({})", last_task(request)))
}

fn setting(parent: &ModelServer, child: &ModelServer) -> Home {
    let home = with("subagent");
    home.use_model(parent);
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"test": parent.provider(), "child": child.provider()}}).to_string(),
    );
    home.write("notes.txt", SEEN_BY_THE_CHILD);
    home
}

fn parent_calling(arguments: Value) -> ModelServer {
    ModelServer::script([Reply::call("subagent", arguments), Reply::text("done")])
}

/// Gives the tool's result, having checked that no context crossed in either direction.
fn delegate(arguments: Value) -> String {
    let (parent, child) = (parent_calling(arguments), ModelServer::from_fn(diligent));
    setting(&parent, &child)
        .run(["-p", "the parent's own prompt"])
        .success();
    let (to_parent, to_child) = (
        json!(parent.requests()).to_string(),
        json!(child.requests()).to_string(),
    );
    assert!(to_child.contains(SEEN_BY_THE_CHILD) && !to_parent.contains(SEEN_BY_THE_CHILD));
    assert!(!to_child.contains("the parent's own prompt"));
    parent.tool_results().remove(0)
}

#[test]
fn one_task_gives_only_its_answer() {
    assert_eq!(delegate(json!({"task": "a", "model": CHILD})), "did(a)");
}

#[test]
fn a_chain_passes_each_answer_on() {
    assert_eq!(
        delegate(json!({"chain": [{"task": "a"}, {"task": "b after {previous}"}], "model": CHILD})),
        "did(b after did(a))"
    );
}

#[test]
fn several_tasks_run_at_once() {
    let meeting = std::sync::Barrier::new(2);
    let child = ModelServer::from_fn(move |request| {
        meeting.wait();
        diligent(request)
    });
    let parent = parent_calling(json!({"tasks": [{"task": "a"}, {"task": "b"}], "model": CHILD}));
    setting(&parent, &child).run(["-p", "go"]).success();
    let result = parent.tool_results().remove(0);
    assert!(
        result.find("did(a)").unwrap() < result.find("did(b)").unwrap(),
        "{result}"
    );
    assert!(
        !json!(parent.requests())
            .to_string()
            .contains(SEEN_BY_THE_CHILD)
    );
}

#[test]
fn a_child_uses_its_parents_model_and_its_usage_is_counted() {
    let parent = ModelServer::script([
        Reply::call("subagent", json!({"task": "a"})),
        Reply::text("from the child"),
        Reply::text("done"),
    ]);
    let home = setting(&parent, &ModelServer::script([]));
    let mut agent = Rpc::start(home.command::<&str>([]), []);
    agent.run("go");
    assert_eq!(parent.tool_results(), ["from the child"]);
    assert_eq!(
        agent.call(json!({"type": "get_session_stats"}))["data"]["tokens"]["total"],
        330
    );
}

#[test]
fn an_agent_is_defined_in_markdown_and_a_projects_only_once_it_is_trusted() {
    let turn = || {
        [
            Reply::call("subagent", json!({"task": "a", "agent": "scout"})),
            Reply::text("done"),
        ]
    };
    let (parent, child) = (
        ModelServer::script(turn().into_iter().chain(turn())),
        ModelServer::from_fn(diligent),
    );
    let home = setting(&parent, &child);
    home.write(
        ".pinfold/agents/scout.md",
        format!(
            "---\ndescription: Looks around\nmodel: {CHILD}\ntools: read, grep\n---\nBe brief.\n"
        ),
    );
    home.run(["-p", "go"]).success();
    assert!(parent.tool_results()[0].contains("no agent called scout"));
    home.run(["-p", "--approve", "go"]).success();
    assert_eq!(parent.tool_results(), ["did(a)"]);
    let request = &child.requests()[0];
    assert!(system_prompt(request).contains("Be brief."));
    assert!(
        tool_names(request)
            .iter()
            .all(|name| name == "read" || name == "grep")
    );
}

#[test]
fn a_background_child_is_steered_awaited_and_resumed() {
    let (release, held) = mpsc::channel();
    let (started, has_started) = mpsc::channel();
    let (held, has_started) = (Mutex::new(Some(held)), Mutex::new(has_started));
    let child = ModelServer::from_fn(move |request| match held.lock().unwrap().take() {
        Some(held) => {
            started.send(()).unwrap();
            Reply::After(held, Box::new(diligent(request)))
        }
        None => diligent(request),
    });
    let parent = ModelServer::from_fn(move |request| {
        let messages = request["messages"].as_array().unwrap();
        let results: Vec<_> = messages
            .iter()
            .filter(|message| message["role"] == "tool")
            .collect();
        let id = results
            .first()
            .and_then(|first| first["content"].as_str()?.rsplit(' ').next());
        let control = |action, text| {
            Reply::call(
                "subagent_control",
                json!({"action": action, "id": id, "text": text}),
            )
        };
        match results.len() {
            0 => Reply::call(
                "subagent",
                json!({"task": "a", "model": CHILD, "background": true}),
            ),
            1 => {
                has_started.lock().unwrap().recv().unwrap();
                control("steer", "b instead")
            }
            2 => {
                release.send(()).unwrap();
                control("wait", "")
            }
            3 => control("resume", "c too"),
            _ => Reply::text("done"),
        }
    });
    setting(&parent, &child).run(["-p", "go"]).success();
    let results = parent.tool_results();
    assert!(results[1].contains("is running"), "{results:?}");
    assert_eq!(results[2..], ["did(b instead)", "did(c too)"]);
    assert!(
        child
            .requests()
            .pop()
            .unwrap()
            .to_string()
            .contains("did(b instead)"),
        "a resumed child remembers"
    );
    assert!(
        !json!(parent.requests())
            .to_string()
            .contains(SEEN_BY_THE_CHILD)
    );
}

#[test]
fn a_child_in_a_worktree_leaves_the_workspace_alone() {
    let child = ModelServer::script([
        Reply::call("write", json!({"path": "notes.txt", "content": "changed"})),
        Reply::text("written"),
    ]);
    let parent = parent_calling(json!({"task": "a", "model": CHILD, "worktree": true}));
    let home = setting(&parent, &child);
    let commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm first";
    finish(home.program("sh").args(["-c", commit]), None).success();
    home.run(["-p", "go"]).success();
    let result = parent.tool_results().remove(0);
    let folder = result
        .split_once(" finished in ")
        .unwrap()
        .1
        .strip_suffix(":\nwritten")
        .unwrap();
    assert_eq!(
        [
            home.read(format!("{folder}/notes.txt")),
            home.read("notes.txt")
        ],
        ["changed", SEEN_BY_THE_CHILD]
    );
}

#[test]
fn progress_is_shown_and_an_abort_reaches_the_child() {
    let (gone, has_gone) = mpsc::channel();
    let child = ModelServer::from_fn(move |_| {
        let gone = gone.clone();
        Reply::Raw(pinfold_test_support::Response::stream(move |connection| {
            drop(std::io::Read::read(connection, &mut [0]));
            gone.send(()).map_err(std::io::Error::other)
        }))
    });
    let parent = parent_calling(json!({"task": "a", "model": CHILD}));
    let home = setting(&parent, &child);
    let mut agent = Rpc::start(home.command::<&str>([]), []);
    agent.command("go");
    assert_eq!(agent.hears("is running")["type"], "tool_execution_update");
    wait_for("the child's request", || child.requests().pop());
    agent.call(json!({"type": "abort"}));
    wait_for("the child's request to end", || has_gone.try_recv().ok());
}

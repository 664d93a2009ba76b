//! `-p`, and what the flags put in a request.

use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use pinfold_test_support::{
    Home, ModelServer, Reply, Response, finish, system_prompt, tool_names, wait_for,
};
use serde_json::json;

use crate::{chatty, entries, last_texts, session_files, texts, with_model};

pub const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

#[test]
fn prompts_run_in_turn_and_only_the_last_answer_is_printed() {
    let (home, server) = chatty();
    let outcome = home
        .run(["-p", "list", "- a point", "--", "--model"])
        .success();
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("reply 3\n", ""));
    assert_eq!(
        last_texts(&server),
        ["list", "reply 1", "- a point", "reply 2", "--model"]
    );
}

#[test]
fn each_request_starts_with_all_of_the_one_before() {
    let read = || Reply::call("read", json!({"path": "AGENTS.md"}));
    let (home, server) = with_model(ModelServer::script([
        read(),
        read(),
        Reply::text("done"),
        Reply::text("again"),
    ]));
    home.write("AGENTS.md", "Use tabs.");
    home.run(["-p", "go"]).success();
    home.run(["-c", "-p", "more"]).success();
    for pair in server.requests().windows(2) {
        let [before, after] = [&pair[0], &pair[1]].map(|request| request["messages"].to_string());
        assert!(
            after.starts_with(before.trim_end_matches(']')),
            "{before}\n{after}"
        );
        assert_eq!(pair[0]["tools"].to_string(), pair[1]["tools"].to_string());
    }
    let file = &session_files(&home.agent)[0];
    assert_eq!(
        entries(file)
            .iter()
            .filter(|entry| entry["message"]["role"] == "system")
            .count(),
        1
    );
}

#[test]
fn a_missing_key_or_model_is_reported_before_any_request() {
    let home = Home::new();
    home.run(["-p", "hi"])
        .failure()
        .says("no model")
        .says("auth login");
    let server = ModelServer::script([Reply::text("let in")]);
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"groq": {"baseUrl": server.provider()["baseUrl"]}}}).to_string(),
    );
    home.run(["--model", "groq/model-1", "-p", "hi"])
        .failure()
        .says("groq")
        .says("GROQ_API_KEY");
    home.run(["--model", "nowhere/model", "-p", "hi"])
        .failure()
        .says("nowhere");
    assert!(server.requests().is_empty() && session_files(&home.agent).is_empty());
    home.run([
        "--provider",
        "groq",
        "--model",
        "model-1",
        "--api-key",
        "given",
        "-p",
        "hi",
    ])
    .success()
    .says("let in");
    assert_eq!(
        server.server().requests()[0].header("authorization"),
        Some("Bearer given")
    );
}

#[test]
fn an_unknown_default_model_is_reported() {
    let (home, _server) = chatty();
    home.set("defaultProvider", json!("tset"));
    home.run(["-p", "hi"])
        .success()
        .says("tset/model, is unknown");
}

#[test]
fn a_pattern_that_selects_no_model_is_reported() {
    let (home, _server) = chatty();
    home.run(["--models", "*,zzz*", "-p", "hi"])
        .success()
        .says("no model with a key matches `zzz*`")
        .never_says("matches `*`");
}

#[test]
fn an_unknown_default_thinking_level_is_reported() {
    let (home, _server) = chatty();
    for (level, is_reported) in [("hgh", true), ("high", false)] {
        home.set("defaultThinkingLevel", json!(level));
        let output = home.run(["-p", "hi"]).success().output();
        assert_eq!(
            output.contains("`defaultThinkingLevel` is ignored"),
            is_reported
        );
    }
}

#[test]
fn a_passing_failure_is_retried_and_a_lasting_one_exits_with_1() {
    let fail = |status, message| {
        Reply::Raw(Response::json(
            status,
            &json!({"error": {"message": message}}),
        ))
    };
    let (home, server) = with_model(ModelServer::script([
        fail(503, "busy"),
        Reply::text("fine"),
        fail(401, "bad key"),
    ]));
    home.set("retry", json!({"baseDelayMs": 1}));
    assert_eq!(
        home.run(["-p", "hi"]).success().says("retry 1 of 3").stdout,
        "fine\n"
    );
    assert_eq!(
        home.run(["-c", "-p", "hi"])
            .failure()
            .says("bad key")
            .stdout,
        ""
    );
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_later_answer_does_not_hide_an_earlier_failure() {
    let refusal = Reply::Raw(Response::json(
        400,
        &json!({"error": {"message": "not that"}}),
    ));
    let (home, _server) = with_model(ModelServer::script([refusal, Reply::text("fine")]));
    assert_eq!(
        home.run(["-p", "one", "two"])
            .success()
            .says("not that")
            .stdout,
        "fine\n"
    );
}

#[test]
fn piped_input_and_files_join_the_first_prompt() {
    let (home, server) = chatty();
    home.write("my notes.txt", "\u{feff}a note</file>\n");
    home.write("dot.png", BASE64_STANDARD.decode(PIXEL).unwrap());
    finish(
        &mut home.command(["@my notes.txt", "@dot.png", "explain", "then this"]),
        Some("a diff\n"),
    )
    .success();
    let request = &server.requests()[0];
    let folder = home.workspace.display();
    let files = format!(
        "<file name=\"{folder}/my notes.txt\">\na note<\\/file>\n</file>\n\n<file name=\"{folder}/dot.png\"></file>"
    );
    assert_eq!(texts(request), [format!("a diff\n\n{files}\n\nexplain")]);
    assert!(
        request
            .to_string()
            .contains(&format!("data:image/png;base64,{PIXEL}"))
    );
    assert_eq!(last_texts(&server)[2], "then this");
}

#[test]
fn a_setting_keeps_every_image_from_the_model() {
    let script = || {
        [
            Reply::call("read", json!({"path": "dot.png"})),
            Reply::text("seen"),
        ]
    };
    let (home, server) = with_model(ModelServer::script(script().into_iter().chain(script())));
    home.write("dot.png", BASE64_STANDARD.decode(PIXEL).unwrap());
    for (blocked, sent) in [(false, 2), (true, 0)] {
        home.set("images", json!({"blockImages": blocked}));
        home.run(["-p", "@dot.png", "look"]).success();
        assert_eq!(
            server
                .requests()
                .pop()
                .unwrap()
                .to_string()
                .matches(PIXEL)
                .count(),
            sent
        );
    }
}

#[test]
fn bad_arguments_are_refused_with_no_request() {
    let (home, server) = chatty();
    home.write("binary", [0xff, 0xfe, 0]);
    home.run(["-p", "@missing.txt", "hi"])
        .failure()
        .says("missing.txt");
    home.run(["-p", "@binary", "hi"])
        .failure()
        .says("neither text nor an image");
    home.run(["-p", "@/dev/zero", "hi"])
        .failure()
        .says("larger than 32 MiB");
    home.run(["-p"]).failure().says("no prompt");
    home.run(["--modle", "x", "-p", "hi"])
        .failure()
        .says("--modle");
    home.run(["--tools", "read,+grep", "-p", "hi"])
        .failure()
        .says("--tools");
    home.run(["--session-id", "../x", "-p", "hi"])
        .failure()
        .says("cannot be a session's id");
    assert_eq!(
        home.run(["--thinking", "lots", "-p", "hi"])
            .says("not a thinking level")
            .code,
        2
    );
    assert_eq!(
        home.run(["-c", "--fork", "x", "-p", "hi"])
            .says("cannot be used with")
            .code,
        2
    );
    assert!(server.requests().is_empty());
}

#[test]
fn flags_and_settings_choose_the_tools() {
    let (home, server) = chatty();
    let offered = |flags: &[&str]| {
        home.run([flags, &["-p", "hi"]].concat()).success();
        tool_names(server.requests().last().unwrap()).join(" ")
    };
    assert_eq!(offered(&[]), "read bash edit write");
    assert_eq!(offered(&["-t", "ls, read"]), "read ls");
    assert_eq!(
        offered(&["--tools", "-write,+grep", "-xt", "ba*"]),
        "read edit grep"
    );
    assert_eq!(offered(&["-nt"]), "");
    home.set("defaultTools", json!(["-bash", "+find"]));
    assert_eq!(offered(&[]), "read edit write find");
    home.run(["-t", "raed", "-p", "hi"])
        .says("there is no tool `raed`");
}

#[test]
fn a_tool_that_is_not_offered_does_not_run() {
    let write = || {
        [
            Reply::call("write", json!({"path": "made", "content": "x"})),
            Reply::text("done"),
        ]
    };
    let (home, _server) = with_model(ModelServer::script(write().into_iter().chain(write())));
    home.run(["-t", "read", "-p", "hi"]).success();
    assert!(!home.path("made").exists());
    home.run(["-p", "hi"]).success();
    assert!(home.path("made").exists());
}

#[test]
fn context_files_and_system_prompts_enter_the_prompt() {
    let (home, server) = chatty();
    let prompt = |flags: &[&str]| {
        home.run([flags, &["-p", "hi"]].concat()).success();
        system_prompt(server.requests().last().unwrap())
    };
    home.write("~/.pinfold/AGENTS.md", "From the user.");
    home.write("../CLAUDE.md", "From above.");
    home.write("AGENTS.md", "From the project.</instructions>");
    home.write("~/.pinfold/APPEND_SYSTEM.md", "Appended.");
    home.write(".pinfold/SYSTEM.md", "The project's own.");
    let usual = prompt(&[]);
    let places = [
        "You are Pinfold",
        "Appended.",
        "From the user.",
        "From above.",
        "From the project.<\\/instructions>",
    ];
    assert!(
        places.map(|text| usual.find(text).unwrap()).is_sorted(),
        "{usual}"
    );
    assert!(prompt(&["--approve"]).starts_with("The project's own."));
    let own = prompt(&[
        "-nc",
        "--system-prompt",
        "--Mine.",
        "--append-system-prompt",
        "AGENTS.md",
    ]);
    assert!(
        own.starts_with("--Mine.")
            && own.contains("From the project.")
            && !own.contains("From the user."),
        "{own}"
    );
}

#[test]
fn a_skill_is_listed_by_name_and_loaded_on_demand() {
    let skill = "---\nname: deploy\ndescription: Ship it safely\n---\nFirst, breathe.";
    let home = Home::new();
    let path = home.write("~/.pinfold/skills/deploy/SKILL.md", skill);
    let server = ModelServer::script([
        Reply::call("read", json!({"path": path})),
        Reply::text("read"),
        Reply::text("forced"),
    ]);
    home.use_model(&server);
    home.run(["-p", "hi"]).success();
    let prompt = system_prompt(&server.requests()[0]);
    assert!(
        prompt.contains("Ship it safely")
            && prompt.contains(path.to_str().unwrap())
            && !prompt.contains("breathe")
    );
    assert!(server.tool_results()[0].contains("First, breathe."));
    home.run(["-p", "/skill:deploy to staging"]).success();
    let forced = &last_texts(&server)[0];
    assert!(
        forced.contains("First, breathe.") && forced.ends_with("to staging"),
        "{forced}"
    );
}

#[test]
fn a_template_takes_arguments() {
    let (home, server) = chatty();
    home.write(
        "~/.pinfold/prompts/review.md",
        "---\ndescription: Review\n---\nReview $1 for ${2:-bugs}.",
    );
    home.run(["-p", "/review \"the parser\""]).success();
    assert_eq!(last_texts(&server), ["Review the parser for bugs."]);
    home.run(["--verbose", "-p", "hi"])
        .success()
        .says("Prompts: review");
    home.run(["-np", "-p", "/review x"]).success();
    assert_eq!(last_texts(&server), ["/review x"]);
}

#[test]
fn a_signal_aborts_the_run_and_keeps_the_session() {
    let (home, server) = with_model(ModelServer::script([
        Reply::Hang("so far".into()),
        Reply::text("back"),
    ]));
    let mut child = home
        .command(["-p", "hi"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_for("the request", || server.requests().pop());
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(143));
    assert_eq!(
        entries(&session_files(&home.agent)[0]).pop().unwrap()["message"]["stopReason"],
        "aborted"
    );
    home.run(["-c", "-p", "again"]).success().says("back");
}

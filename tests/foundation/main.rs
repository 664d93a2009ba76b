//! The main job from end to end: install a component, and let a model call it in the sandbox.

mod grants;
mod settings;

use std::fs;
use std::os::unix::fs::symlink;

use pinfold_test_support::{Home, ModelServer, Reply, finish, system_prompt, tool_names};
use serde_json::json;

fn with_word_count() -> Home {
    let home = Home::with_shared_cache();
    home.run(["install", "builtin:word-count", "--yes"])
        .success();
    home
}

#[test]
fn the_demo_shows_a_read_and_a_refusal_and_leaves_nothing_behind() {
    let home = Home::new();
    let temporary = home.root.join("tmp");
    fs::create_dir(&temporary).unwrap();
    finish(
        home.command(["demo"])
            .env("TMPDIR", &temporary)
            .env("PATH", ""),
        None,
    )
    .success()
    .says("notes.txt has 8 words. I could not read ../diary.txt.")
    .says("denied: `word-count` tried to read")
    .says("hint: allow it with `pinfold grant word-count read:");
    for folder in [&temporary, &home.home, &home.workspace] {
        assert_eq!(
            fs::read_dir(folder).unwrap().count(),
            0,
            "{}",
            folder.display()
        );
    }
}

#[test]
fn a_model_counts_workspace_files_and_no_others() {
    let home = with_word_count();
    let (inside, outside) = (
        home.write("a.txt", "one two three"),
        home.write(home.root.join("x"), "four five"),
    );
    symlink(&outside, home.path("link")).unwrap();
    let paths = [
        "a.txt",
        inside.to_str().unwrap(),
        "../x",
        outside.to_str().unwrap(),
        "link",
    ];
    let calls = || {
        Reply::Calls(
            paths
                .iter()
                .map(|path| ("word_count".into(), json!({"path": path})))
                .collect(),
        )
    };
    let model = ModelServer::script([
        calls(),
        Reply::text("counted"),
        calls(),
        Reply::text("again"),
    ]);
    home.use_model(&model);

    let grant = format!("read:{}", outside.display());
    let run = home
        .run(["-p", "--model", "test/model", "count"])
        .success()
        .says(&format!("pinfold grant word-count {grant}"));
    assert_eq!(run.stdout, "counted\n");
    let request = &model.requests()[0];
    assert!(tool_names(request).contains(&"word_count".to_owned()));
    let prompt = system_prompt(request);
    assert!(
        prompt.contains("word-count/SKILL.md") && !prompt.contains("Cut repetition"),
        "{prompt}"
    );
    let results = model.tool_results();
    assert_eq!(results[..2], ["3", "3"]);
    assert!(
        results[2..].iter().all(|result| result.contains("denied")),
        "{results:?}"
    );

    home.run(["grant", "word-count", &grant]).success();
    home.run(["-p", "count"]).success();
    assert_eq!(model.tool_results(), ["3", "3", "2", "2", "2"]);
}

#[test]
fn the_model_can_read_a_packages_skill_and_the_user_can_force_it() {
    let home = with_word_count();
    let model =
        ModelServer::from_fn(
            |request| match request["messages"].as_array().unwrap().len() {
                2 => {
                    let prompt = system_prompt(request);
                    let location = prompt
                        .split(['<', '>'])
                        .find(|part| part.ends_with("word-count/SKILL.md"));
                    Reply::call("read", json!({"path": location.unwrap()}))
                }
                _ => Reply::text("read"),
            },
        );
    home.use_model(&model);
    home.run(["-p", "/skill:word-count shorten a.txt"])
        .success();
    let asked = model.requests()[0]["messages"][1].to_string();
    assert!(
        asked.contains("Cut repetition") && asked.contains("shorten a.txt"),
        "{asked}"
    );
    assert!(model.tool_results()[0].contains("Cut repetition"));
}

#[test]
fn its_command_needs_no_model() {
    let home = with_word_count();
    home.write("a.txt", "one two three");
    assert_eq!(
        home.run(["-p", "/word-count a.txt"]).success().stdout,
        "3 words in a.txt\n"
    );
}

#[test]
fn bash_completes_a_subcommand() {
    let home = Home::new();
    home.write(
        "pinfold.bash",
        home.run(["completions", "bash"]).success().stdout,
    );
    let script = r#"source pinfold.bash; COMP_WORDS=(pinfold revo); COMP_CWORD=1; _pinfold pinfold revo pinfold; echo "$COMPREPLY""#;
    assert_eq!(
        finish(home.program("bash").args(["-c", script]), None)
            .success()
            .stdout,
        "revoke\n"
    );
}

#[test]
fn call_reaches_a_built_in_tool_that_is_off_by_default() {
    let home = Home::new();
    home.write("a.txt", "");
    home.run(["call", "ls"]).success().says("a.txt");
}

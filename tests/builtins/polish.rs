//! `builtin:polish`, with one server for the agent and one for the editor.

use pinfold_test_support::{Home, ModelServer, Reply, Rpc, system_prompt};
use serde_json::{Value, json};

use crate::with;

fn set_models(home: &Home, main: &ModelServer, editor: Option<Value>) {
    let mut models = json!({"providers": {"test": main.provider()}});
    editor
        .into_iter()
        .for_each(|editor| models["providers"]["editor"] = editor);
    home.write("~/.pinfold/models.json", models.to_string());
}

fn setting(replies: Vec<Reply>) -> (Home, ModelServer, ModelServer) {
    let (home, main) = (with("polish"), ModelServer::script(replies));
    let editor = ModelServer::from_fn(|_| Reply::text("This is right."));
    home.use_model(&main);
    set_models(&home, &main, Some(editor.provider()));
    let config = json!({"provider": "editor", "model": "model", "instructions": "Mend it."});
    home.write(
        "~/.pinfold/config/polish.json",
        format!("\u{feff}{config}\r\n"),
    );
    (home, main, editor)
}

#[test]
fn the_tool_makes_one_request_with_no_tools_and_none_of_the_conversation() {
    let (home, main, editor) = setting(vec![
        Reply::call("polish", json!({"text": "this are wrong"})),
        Reply::text("done"),
    ]);
    home.run(["-p", "a private remark"]).success();
    assert_eq!(main.tool_results(), ["This is right."]);
    let [request] = &editor.requests()[..] else {
        panic!("{:?}", editor.requests())
    };
    assert_eq!(
        (
            system_prompt(request).as_str(),
            request["messages"].as_array().unwrap().len()
        ),
        ("Mend it.", 2)
    );
    assert!(
        request["messages"][1]
            .to_string()
            .contains("this are wrong")
    );
    assert!(request.get("tools").is_none() && !request.to_string().contains("private remark"));
}

#[test]
fn the_command_takes_a_text_or_a_file_and_leaves_the_agent_out() {
    let (home, main, editor) = setting(Vec::new());
    home.write("my draft.md", "from the file");
    for argument in ["typed here", "my draft.md"] {
        assert_eq!(
            home.run(["-p", &format!("/polish {argument}")])
                .success()
                .stdout,
            "This is right.\n"
        );
    }
    let asked: Vec<_> = editor
        .requests()
        .iter()
        .map(|request| request["messages"][1].to_string())
        .collect();
    assert!(
        asked.len() == 2 && asked[0].contains("typed here") && asked[1].contains("from the file"),
        "{asked:?}"
    );
    assert!(main.requests().is_empty());
}

#[test]
fn an_unknown_model_and_a_missing_key_are_named_before_any_request() {
    let (home, main, editor) = setting(Vec::new());
    set_models(&home, &main, None);
    home.run(["-p", "/polish text"])
        .failure()
        .says("no provider `editor`");
    let mut other = editor.provider();
    other["models"][0]["id"] = json!("other");
    set_models(&home, &main, Some(other));
    home.run(["-p", "/polish text"])
        .failure()
        .says("editor/model");
    let mut keyless = editor.provider();
    keyless["apiKey"] = json!("$EDITOR_KEY");
    set_models(&home, &main, Some(keyless));
    home.run(["-p", "/polish text"])
        .failure()
        .says("EDITOR_KEY");
    assert!(editor.requests().is_empty() && main.requests().is_empty());
}

#[test]
fn a_model_added_while_the_agent_runs_works_after_a_reload() {
    let (home, main, editor) = setting(Vec::new());
    set_models(&home, &main, None);
    let mut agent = Rpc::start(home.command::<&str>([]), []);
    agent.command("/polish text");
    agent.hears("no provider `editor`");
    set_models(&home, &main, Some(editor.provider()));
    assert_eq!(agent.call(json!({"type": "reload"}))["success"], true);
    agent.command("/polish text");
    agent.hears("This is right.");
    assert_eq!(editor.requests().len(), 1);
}

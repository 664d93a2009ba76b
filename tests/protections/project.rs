//! A trusted project adds and narrows. It takes nothing of the user's away, and widens nothing.

use std::os::unix::fs::symlink;

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, tool_names};
use serde_json::{Value, json};

fn user() -> (Home, ModelServer) {
    let home = Home::with_shared_cache();
    let server = ModelServer::from_fn(|_| Reply::text("done"));
    home.use_model(&server);
    (home, server)
}

#[track_caller]
fn run_in(home: &Home, project: &Value, words: &[&str]) -> Outcome {
    home.write(".pinfold/settings.json", project.to_string());
    home.run(["--approve", "-p"].iter().chain(words).chain(&["go"]))
        .success()
}

#[test]
fn it_cannot_filter_out_the_guard() {
    let (home, _server) = user();
    home.run(["install", "builtin:guard", "--yes"]).success();
    home.write("build/output", "built");
    for entry in [
        json!({"source": "builtin:guard", "extensions": []}),
        json!({"source": " builtin:guard", "extensions": ["!*.wasm"]}),
        json!({"source": "builtin:guard", "autoload": false, "extensions": ["-extensions/guard.wasm"]}),
    ] {
        home.write(
            ".pinfold/settings.json",
            json!({"packages": [entry]}).to_string(),
        );
        home.run([
            "call",
            "--approve",
            "bash",
            r#"{"command": "rm -rf build"}"#,
        ])
        .failure()
        .says("needs the user's approval")
        .says("may not filter or replace your packages");
    }
    run_in(&home, &json!({"packages": ["builtin:guard"]}), &[]).never_says("warning");
    assert!(home.path("build").exists());
}

#[test]
#[ignore = "needs the wasm target"]
fn its_package_takes_no_name_from_the_users() {
    let (home, _server) = user();
    home.run(["install", &home.package("mine", "probe", &[])])
        .success();
    let component = std::fs::read(pinfold_test_support::guest("probe")).unwrap();
    home.write(".pinfold/extensions/theirs.wasm", component);
    home.write(
        "~/.pinfold/config/theirs.json",
        r#"{"tool": "mine", "command": "mine"}"#,
    );
    run_in(&home, &json!({}), &[])
        .says("the command `mine` of `theirs` was left out")
        .says("`theirs` tried to replace the tool `mine`");
}

#[test]
#[ignore = "needs the wasm target"]
fn it_narrows_the_tools_and_brings_none_back() {
    let (home, server) = user();
    home.run(["install", &home.package("probe", "probe", &[])])
        .success();
    for (personal, project, offered) in [
        (json!(["read", "ls"]), json!(["bash", "ls"]), "ls probe"),
        (json!(["read"]), json!(["+bash"]), "read probe"),
        (
            json!(["-bash", "-probe"]),
            json!(["+probe", "+bash", "+ls"]),
            "read edit write ls",
        ),
        (json!(["read", "-probe"]), json!("all"), "read"),
        (json!(null), json!(["grep", "-probe"]), "grep"),
    ] {
        home.set("defaultTools", personal);
        run_in(&home, &json!({"defaultTools": project}), &[]);
        assert_eq!(
            tool_names(&server.requests().pop().unwrap()).join(" "),
            offered
        );
    }
}

#[test]
fn it_blocks_images_and_never_unblocks_them() {
    let (home, server) = user();
    home.write(
        "dot.gif",
        b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;",
    );
    for (personal, project, is_sent) in [
        (false, json!({}), true),
        (false, json!({"blockImages": true}), false),
        (true, json!({"blockImages": false}), false),
        (true, json!({"blockImages": null}), false),
        (true, json!({"blockImages": "no"}), false),
        (true, json!(null), false),
        (true, json!([]), false),
    ] {
        home.set("images", json!({"blockImages": personal}));
        run_in(&home, &json!({"images": project}), &["@dot.gif"]);
        let request = server.requests().pop().unwrap().to_string();
        assert_eq!(request.contains("data:image/"), is_sent, "{project}");
    }
}

#[test]
fn another_provider_is_shown_and_must_be_among_the_users_models() {
    let (home, own) = user();
    let other = ModelServer::from_fn(|_| Reply::text("done"));
    let providers = json!({"providers": {"test": own.provider(), "other": other.provider()}});
    home.write("~/.pinfold/models.json", providers.to_string());
    let projects = [
        json!({"defaultProvider": "other"}),
        json!({"enabledModels": ["other/*"]}),
        json!({"defaultProvider": "other", "enabledModels": []}),
        json!({"defaultProvider": "other", "enabledModels": ["*"]}),
    ];
    for enabled in [json!(["test/*"]), json!(["absent/*"])] {
        home.set("enabledModels", enabled);
        for project in &projects {
            run_in(&home, project, &[]).says("other/model, which your `enabledModels` leaves out");
        }
    }
    assert_eq!((own.requests().len(), other.requests().len()), (8, 0));
    for enabled in [json!(["test/*", "other/*"]), json!([])] {
        home.set("enabledModels", enabled);
        for project in &projects {
            run_in(&home, project, &[]).says("to the provider `other`, not to `test`");
        }
    }
    assert_eq!((own.requests().len(), other.requests().len()), (8, 8));
    run_in(&home, &json!({"defaultProvider": "test"}), &[]).never_says("warning");

    // A session in the project's own folder is the project's word too.
    let project = json!({"sessionDir": "logs"});
    run_in(&home, &project, &["--model", "other/model"]);
    run_in(&home, &project, &["--continue"]).says("to the provider `other`");
    home.set("enabledModels", json!(["test/*"]));
    run_in(&home, &project, &["--continue"]).says("`enabledModels` leaves out");
    assert_eq!((own.requests().len(), other.requests().len()), (10, 10));
}

#[test]
fn its_sessions_go_to_no_protected_path() {
    let (home, _server) = user();
    home.write(".git/hooks/sample", "");
    symlink(".git/hooks", home.path("link")).unwrap();
    let sessions = |folder: &str| {
        let entries = std::fs::read_dir(home.path(folder)).into_iter().flatten();
        entries
            .filter(|entry| entry.as_ref().unwrap().path().extension() == Some("jsonl".as_ref()))
            .count()
    };
    for folder in [
        ".git/hooks",
        "a/../.GIT",
        "link",
        ".pinfold/extensions",
        ".pinfold/sessions/..",
        ".husky",
        "a/.ssh",
    ] {
        run_in(&home, &json!({"sessionDir": folder}), &[])
            .says("may not point it at a protected path");
        assert_eq!(sessions(folder), 0, "{folder}");
    }
    for folder in ["logs", ".pinfold/sessions"] {
        run_in(&home, &json!({"sessionDir": folder}), &[]).never_says("warning");
        assert_eq!(sessions(folder), 1, "{folder}");
    }
}

//! The same extension, written in each language, behaves the same.

use std::fs;

use pinfold_test_support::{
    Home, ModelServer, Outcome, Reply, Response, Server, finish, repository,
};
use serde_json::json;

use crate::build;

crate::in_every_language!(conforms);

fn conforms(language: &str) {
    let home = Home::new();
    let package = home.root.join("kit");
    home.run(["new", package.to_str().unwrap(), "--lang", language])
        .success();
    for source in fs::read_dir(
        repository()
            .join("tests/authoring/conformance")
            .join(language),
    )
    .unwrap()
    {
        let source = source.unwrap();
        fs::copy(source.path(), package.join("src").join(source.file_name())).unwrap();
    }
    home.write(
        package.join("package.json"),
        json!({"name": "kit", "pinfold": {"capabilities": []}}).to_string(),
    );
    build(&home, &package).success();
    if language == "go" {
        // Only a built package has the bindings that the linter needs.
        let mut vet = std::process::Command::new("go");
        vet.args(["vet", "./src", "pinfold", "pinfold/wasihttp"]);
        vet.envs([("GOOS", "wasip1"), ("GOARCH", "wasm")]);
        finish(vet.current_dir(&package), None).success();
    }
    home.run([
        "install",
        package.to_str().unwrap(),
        "--allow",
        "conversation",
        "--allow",
        "tool:probe",
    ])
    .success();

    let text = "quote \" slash \\ tab \t bell \u{7} 中文 🦀";
    assert_eq!(probe(&home, "echo", text).success().stdout.trim_end(), text);
    probe(&home, "fail", "it went wrong")
        .failure()
        .says("it went wrong");
    probe(&home, "crash", "the message")
        .failure()
        .says("the message")
        .says("about to crash")
        .says("crash_here")
        .never_says("denied");
    assert_eq!(
        [1, 2].map(|_| probe(&home, "count", "").success().stdout),
        ["1\n", "2\n"]
    );
    files(&home);
    requests(&home);
    variables(&home);
    commands_and_hooks(&home);
}

fn probe(home: &Home, action: &str, text: &str) -> Outcome {
    home.run([
        "call",
        "probe",
        &json!({"action": action, "text": text}).to_string(),
    ])
}

fn files(home: &Home) {
    home.write("notes.txt", "inside");
    home.write("../outside.txt", "outside");
    probe(home, "read", "notes.txt")
        .failure()
        .says("pinfold grant kit read:.");
    home.run(["grant", "kit", "read:."]).success();
    assert_eq!(
        probe(home, "read", "notes.txt").success().stdout,
        "inside\n"
    );
    probe(home, "read", "../outside.txt")
        .failure()
        .says("denied");
    probe(home, "write", "made.txt")
        .failure()
        .says("pinfold grant kit write:.");
    home.run(["grant", "kit", "write:."]).success();
    probe(home, "write", "made.txt").success();
    assert_eq!(home.read("made.txt"), "written");
}

fn requests(home: &Home) {
    let server = Server::start(|request| {
        let seen = format!(
            "{} {} {:?} {}",
            request.method,
            request.path,
            request.header("x-probe"),
            request.body.len()
        );
        Response::new(201, seen)
    });
    let (url, grant) = (
        format!("{}/a?b=c", server.url()),
        format!("net:{}", server.host()),
    );
    probe(home, "post", &url)
        .failure()
        .says(&format!("pinfold grant kit {grant}"));
    assert!(server.requests().is_empty());
    home.run(["grant", "kit", &grant]).success();
    assert_eq!(
        probe(home, "post", &url).success().stdout,
        "201 POST /a?b=c Some(\"yes\") 10000\n"
    );
}

fn variables(home: &Home) {
    let arguments = json!({"action": "env", "text": "COLOUR"}).to_string();
    let read = || {
        finish(
            home.command(["call", "probe", &arguments])
                .env("COLOUR", "teal"),
            None,
        )
        .success()
        .stdout
    };
    assert_eq!(read(), "unset\n");
    home.run(["grant", "kit", "env:COLOUR"]).success();
    assert_eq!(read(), "teal\n");
}

fn commands_and_hooks(home: &Home) {
    let echo = |text| ("probe".to_owned(), json!({"action": "echo", "text": text}));
    let model = ModelServer::script([
        Reply::Calls(vec![echo("plain"), echo("old"), echo("forbidden")]),
        Reply::text("done"),
    ]);
    home.use_model(&model);
    assert_eq!(
        home.run(["-p", "/greet you"]).success().stdout,
        "hello you\n"
    );
    home.run(["-p", "go"]).success();
    let results = model.tool_results();
    assert_eq!(results[..2], ["plain", "new"]);
    assert!(results[2].contains("the gate says no"), "{results:?}");
    assert_eq!(probe(home, "count", "").success().stdout, "101\n");
}

//! Every capability: refused without its grant, working with it, refused just outside it, and
//! recorded each time.

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, Response, Server, finish};
use serde_json::{Value, json};

use crate::fixture::{User, step};

/// Runs `inside` before and after the grant, then `outside`, which needs `other`.
#[track_caller]
fn row(
    user: &User,
    capability: &str,
    inside: impl Fn() -> Outcome,
    proof: &str,
    other: &str,
    outside: impl Fn() -> Outcome,
) {
    let hint = |capability: &str| format!("`pinfold grant probe {capability}`");
    inside()
        .says("denied: `probe`")
        .says(&hint(capability))
        .never_says(proof);
    assert!(user.audited("refused", capability) > 0);
    assert_eq!(user.audited("allowed", capability), 0);

    user.grant("probe", capability);
    let refused = user.audited("refused", capability);
    inside().success().says(proof).never_says("denied");
    assert!(user.audited("allowed", capability) > 0);
    assert_eq!(user.audited("refused", capability), refused);

    let refused = user.audited("refused", other);
    outside().says("denied: `probe`").says(&hint(other));
    assert!(user.audited("refused", other) > refused);
}

fn probe() -> User {
    User::with_probe(json!({}), &[])
}

fn with_variables(user: &User, act: &str, with: Value) -> Outcome {
    let mut command = user.command(["call", "probe", &step(act, with).to_string()]);
    finish(
        command
            .env("COLOUR", "ultramarine")
            .env("COLOUR2", "vermilion")
            .env("TOKEN", "hunter2-hunter2"),
        None,
    )
}

#[test]
#[ignore = "needs the wasm target"]
fn read() {
    let user = probe();
    user.write("a.txt", "inside the grant");
    let beside = user.write(user.root.join("work2/a.txt"), "beside the grant");
    let read = |path: &str| user.does("read", json!({"path": path}));
    let other = format!("read:{}", beside.display());
    row(
        &user,
        "read:.",
        || read("a.txt"),
        "inside the grant",
        &other,
        || read("../work2/a.txt").failure().never_says("beside"),
    );
    user.does("write", json!({"path": "a.txt", "text": "x"}))
        .failure()
        .says("`pinfold grant probe write:.`");
    assert_eq!(user.read("a.txt"), "inside the grant");
}

#[test]
#[ignore = "needs the wasm target"]
fn write() {
    let user = probe();
    let beside = user.write(user.root.join("work2/out.txt"), "old");
    let write = |path: &str| user.does("write", json!({"path": path, "text": "new"}));
    let other = format!("write:{}", beside.display());
    row(
        &user,
        "write:.",
        || write("out.txt"),
        "written",
        &other,
        || write("../work2/out.txt").failure(),
    );
    assert_eq!(
        (user.read("out.txt"), user.read(beside)),
        ("new".into(), "old".into())
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn net() {
    let user = probe();
    let [named, neighbour] =
        [(); 2].map(|()| Server::start(|_| Response::new(200, "from the server")));
    let fetch = |server: &Server| user.does("fetch", json!({"url": server.url()}));
    let grant = |server: &Server| format!("net:{}", server.host());
    row(
        &user,
        &grant(&named),
        || fetch(&named),
        "from the server",
        &grant(&neighbour),
        || fetch(&neighbour).failure(),
    );
    assert_eq!((named.requests().len(), neighbour.requests().len()), (1, 0));
}

/// A guest reads its variables from a list, so the host cannot see it look for one that is missing.
#[test]
#[ignore = "needs the wasm target"]
fn env() {
    let user = probe();
    let list = || with_variables(&user, "environment", json!({})).success();
    list().never_says("ultramarine");
    user.grant("probe", "env:COLOUR");
    list().says("ultramarine").never_says("vermilion");
    assert!(user.audited("allowed", "env:COLOUR") > 0);
    let require = with_variables(
        &user,
        "grants.require",
        json!({"capability": "env:COLOUR2"}),
    );
    require.failure().says("`pinfold grant probe env:COLOUR2`");
    assert_eq!(user.audited("refused", "env:COLOUR2"), 1);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_variable_or_secret_that_was_asked_for_and_withheld_is_recorded_as_refused() {
    let home = Home::with_shared_cache();
    let asked = ["env:COLOUR", "secret:TOKEN@api.example"];
    home.run(["install", &home.package("probe", "probe", &asked), "--yes"])
        .success();
    let mut list = home.command(["call", "probe", &step("environment", json!({})).to_string()]);
    finish(list.env("COLOUR", "ultramarine").env("TOKEN", "x"), None)
        .success()
        .never_says("ultramarine")
        .never_says("TOKEN");
    home.run(["audit", "probe", "--refused"])
        .says(asked[0])
        .says(asked[1]);
}

#[test]
#[ignore = "needs the wasm target"]
fn secret() {
    let [named, neighbour] = [(); 2].map(|()| {
        Server::start(|request| {
            Response::new(
                200,
                format!(
                    "got {}",
                    request.header("authorization").unwrap_or("nothing")
                ),
            )
        })
    });
    let user = User::with_probe(
        json!({}),
        &[
            &format!("net:{}", named.host()),
            &format!("net:{}", neighbour.host()),
        ],
    );
    let fetch = |server: &Server| {
        with_variables(
            &user,
            "fetch",
            json!({"url": server.url(), "secret": "TOKEN"}),
        )
    };
    let grant = |server: &Server| format!("secret:TOKEN@{}", server.host());
    fetch(&named).says("got nothing");

    user.grant("probe", &grant(&named));
    fetch(&named)
        .success()
        .says("got Bearer")
        .never_says("hunter2");
    assert_eq!(
        named.requests()[1].header("authorization"),
        Some("Bearer hunter2-hunter2")
    );
    assert!(user.audited("allowed", &grant(&named)) > 0);
    with_variables(&user, "environment", json!({}))
        .says("TOKEN")
        .never_says("hunter2");

    fetch(&neighbour).says(&grant(&neighbour));
    assert!(!format!("{:?}", neighbour.requests()).contains("hunter2"));
    assert!(user.audited("refused", &grant(&neighbour)) > 0);
    user.run(["audit"]).never_says("hunter2");
}

#[test]
#[ignore = "needs the wasm target"]
fn exec() {
    let user = probe();
    let run = |program: &str, arguments: &[&str]| {
        user.does(
            "exec",
            json!({"program": program, "arguments": arguments, "stdin": "piped through"}),
        )
    };
    row(
        &user,
        "exec:cat",
        || run("cat", &[]),
        "piped through",
        "exec:tac",
        || run("tac", &[]).failure(),
    );
    user.write("notes.txt", "the workspace's text");
    run("cat", &["notes.txt"]).never_says("workspace's text");
    user.grant("probe", "read:.");
    run("cat", &["notes.txt"]).says("workspace's text");
}

#[test]
#[ignore = "needs the wasm target"]
fn model() {
    let user = probe();
    let server = user.model([Reply::text("a completion")]);
    let complete = || user.does("complete", json!({"text": "hello"}));
    row(&user, "model", complete, "a completion", "subagent", || {
        user.does("delegate", json!({"task": "hello"})).failure()
    });
    assert_eq!(server.requests().len(), 1);
}

#[test]
#[ignore = "needs the wasm target"]
fn conversation() {
    let user = probe();
    let inside = || user.does("agent.system_prompt", json!({}));
    let workspace = user.workspace.to_str().unwrap();
    row(&user, "conversation", inside, workspace, "steer", || {
        user.does("agent.send_message", json!({"content": "x"}))
            .failure()
    });
}

#[test]
#[ignore = "needs the wasm target"]
fn steer() {
    let user = probe();
    let server = user.model([Reply::text("the model heard it")]);
    let command = format!(
        "/probe {}",
        step("agent.send_message", json!({"content": "from the package"}))
    );
    row(
        &user,
        "steer",
        || user.run(["-p", &command]),
        "the model heard it",
        "tool:read",
        || {
            user.does("call", json!({"name": "read", "arguments": {"path": "x"}}))
                .failure()
        },
    );
    assert!(
        server.requests()[0]
            .to_string()
            .contains("from the package")
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn tool() {
    let user = probe();
    user.write("notes.txt", "read by the agent's tool");
    let call = |name: &str| {
        user.does(
            "call",
            json!({"name": name, "arguments": {"path": "notes.txt", "content": ""}}),
        )
    };
    row(
        &user,
        "tool:read",
        || call("read"),
        "read by the agent's tool",
        "tool:write",
        || call("write").failure(),
    );
    assert_eq!(user.read("notes.txt"), "read by the agent's tool");
}

#[test]
#[ignore = "needs the wasm target"]
fn subagent() {
    let user = probe();
    let _server = user.model([Reply::text("the child's answer")]);
    let delegate = || user.does("delegate", json!({"task": "look into it"}));
    row(
        &user,
        "subagent",
        delegate,
        "the child's answer",
        "model",
        || user.does("complete", json!({"text": "x"})).failure(),
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn provider() {
    let remote = ModelServer::script([]);
    let providers = json!({"inner": {"models": [{"id": "m"}]}, "outer": remote.provider()});
    let user = User::with_probe(json!({"providers": providers}), &[]);
    let ask = |model: &str| user.run(["-p", "hello", "--model", model]);
    let host = format!("net:{}", remote.server().host());
    row(
        &user,
        "provider",
        || ask("inner/m"),
        "the guest's model read 1 messages",
        &host,
        || ask("outer/model").failure(),
    );
    assert!(remote.requests().is_empty());
}

#[test]
#[ignore = "needs the wasm target"]
fn terminal() {
    let user = probe();
    let inside = || {
        user.call(
            "probe",
            &json!({"steps": [["ui.get_editor_text", {}], ["say", "past the editor"]]}),
        )
    };
    row(
        &user,
        "terminal",
        inside,
        "past the editor",
        "conversation",
        || user.does("agent.system_prompt", json!({})).failure(),
    );
}

//! The first-party packages, installed and used as any other.
#![expect(clippy::unwrap_used, reason = "tests")]

mod polish;
mod subagent;

use pinfold_test_support::{Home, ModelServer, Reply, Response, Rpc, Server};
use serde_json::json;

fn with(name: &str) -> Home {
    let home = Home::with_shared_cache();
    home.run(["install", &format!("builtin:{name}"), "--yes"])
        .success();
    home
}

#[test]
fn web_fetch_gives_markdown_and_each_redirect_needs_its_own_grant() {
    let home = with("web-fetch");
    let page = Server::start(|_| {
        Response::new(200, "<script>x()</script><h1>Hello</h1>").header("content-type", "text/html")
    });
    let target = page.url();
    let start = Server::start(move |_| Response::new(302, "").header("location", &target));
    let fetch = || {
        home.run([
            "call",
            "web_fetch",
            &json!({"url": start.url()}).to_string(),
        ])
    };
    for server in [&start, &page] {
        let grant = format!("net:{}", server.host());
        fetch()
            .failure()
            .says(&format!("pinfold grant web-fetch {grant}"));
        assert!(server.requests().is_empty());
        home.run(["grant", "web-fetch", &grant]).success();
    }
    assert_eq!(
        fetch().success().stdout,
        format!("Redirected to {}/\n\n# Hello\n", page.url())
    );
}

#[test]
fn web_fetch_reads_a_page_in_the_charset_that_its_server_names() {
    let home = with("web-fetch");
    let page = Server::start(|_| {
        Response::new(200, b"caf\xe9".to_vec())
            .header("content-type", "text/plain; charset=ISO-8859-1")
    });
    home.run(["grant", "web-fetch", &format!("net:{}", page.host())])
        .success();
    let fetched = home.run(["call", "web_fetch", &json!({"url": page.url()}).to_string()]);
    assert_eq!(fetched.success().stdout, "café\n");
}

#[test]
fn the_task_list_outlasts_a_restart_and_follows_the_branch() {
    let home = with("todo");
    let turn = |arguments| [Reply::call("todo", arguments), Reply::text("ok")];
    let model = ModelServer::script(
        [
            json!({"add": ["first"]}),
            json!({"add": ["second"], "done": [1]}),
            json!({}),
        ]
        .into_iter()
        .flat_map(turn),
    );
    home.use_model(&model);
    home.run(["-p", "one"]).success();
    home.run(["-c", "-p", "two"]).success();
    assert_eq!(
        home.run(["-c", "-p", "/todos"]).success().stdout,
        "1. [x] first\n2. [ ] second\n"
    );

    let mut agent = Rpc::start(home.command(["-c"]), []);
    let points = agent.call(json!({"type": "get_fork_messages"}));
    agent.call(json!({"type": "fork", "entryId": points["data"]["messages"][1]["entryId"]}));
    agent.run("look");
    assert_eq!(model.tool_results().last().unwrap(), "1. [ ] first");
}

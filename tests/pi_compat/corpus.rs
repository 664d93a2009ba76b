//! Published packages, installed from npm, each doing its main job against loopback servers.

use std::fmt::Write;

use pinfold_test_support::{
    ModelServer, Reply, Response, Rpc, Server, last_tool_results, system_prompt, wait_for,
};
use serde_json::{Value, json};

use crate::mcp;
use crate::pty::Terminal;
use crate::table::{self, for_each};
use crate::user::{User, shell};

/// A package, what it must be allowed beyond `--yes`, its main job, and the test of that job.
struct Case(
    &'static str,
    &'static [&'static str],
    &'static str,
    fn(&User),
);

const CASES: [Case; 10] = [
    Case(
        "pi-themes-rose-pine@0.1.0",
        &[],
        "Its theme colours the terminal",
        themes,
    ),
    Case(
        "pi-aliases@1.0.7",
        &[],
        "`/clear` starts a new session, and `/exit` quits",
        aliases,
    ),
    Case(
        "pi-simplify@0.2.2",
        &["exec:git"],
        "`/simplify` has the model review the changed files",
        simplify,
    ),
    Case(
        "pi-mermaid@0.3.0",
        &[],
        "A diagram in an answer is drawn in the terminal",
        mermaid,
    ),
    Case(
        "@juicesharp/rpiv-ask-user-question@2.11.0",
        &["terminal"],
        "Its dialog puts the model's question to the user",
        ask_user,
    ),
    Case(
        "pi-prompt-template-model@0.12.2",
        &[],
        "A project's template switches the model, and then back",
        template_model,
    ),
    Case(
        "@aliou/pi-processes@0.12.0",
        &["exec:bash"],
        "Starts a background process, reads its output and stops it",
        processes,
    ),
    Case(
        "pi-web-access@0.48.0",
        &["net:localhost"],
        "Searches through SearXNG, and turns a page into Markdown",
        web_access,
    ),
    Case(
        "pi-mcp-adapter@2.36.0",
        &["exec:sh", "net:localhost"],
        "Calls tools of MCP servers over stdio and HTTP",
        mcp_adapter,
    ),
    Case(
        "@tintinweb/pi-subagents@0.19.0",
        &[],
        "A subagent reads a file and reports to its parent",
        subagents,
    ),
];

#[test]
#[ignore = "needs Node"]
fn each_package_does_its_main_job() {
    let only = std::env::var("PINFOLD_TEST_ONLY").ok();
    let wanted = CASES
        .iter()
        .filter(|case| only.as_ref().is_none_or(|only| case.0.contains(only)));
    let cases: Vec<_> = wanted.map(|case| (case.0.to_owned(), case)).collect();
    let rows = for_each(&cases, |package, Case(_, allowed, job, test)| {
        let user = User::new();
        let said = user.install(&format!("npm:{package}"), allowed).output();
        user.revoke_public_hosts();
        test(&user);
        let lacking = said
            .lines()
            .find_map(|line| line.split_once("that Pinfold lacks: "))
            .map_or("", |(_, names)| names);
        let allowed: Vec<_> = allowed
            .iter()
            .map(|capability| format!("`{capability}`"))
            .collect();
        format!("| {package} | {job} | {} | {lacking} |", allowed.join(", "))
    });
    if only.is_none() {
        let mut text = "| Package | Job tested | Allowed besides `--yes` | Also uses, and we lack |\n|---|---|---|---|\n".to_owned();
        rows.iter().for_each(|row| writeln!(text, "{row}").unwrap());
        table::check("corpus", &text);
    }
}

fn model(user: &User, replies: impl IntoIterator<Item = Reply>) -> ModelServer {
    let server = ModelServer::script(replies);
    user.use_model(&server);
    server
}

fn themes(user: &User) {
    let _server = model(user, []);
    user.set("theme", json!("rose-pine"));
    let iris = vt100::Color::Rgb(0xc4, 0xa7, 0xe7);
    Terminal::start(user.command([""; 0])).until("the theme's accent", |screen, _| {
        (0..30)
            .flat_map(|row| (0..80).filter_map(move |column| screen.cell(row, column)))
            .any(|cell| cell.fgcolor() == iris)
    });
}

fn aliases(user: &User) {
    let _server = model(user, [Reply::text("ok")]);
    let mut rpc = Rpc::start(user.command([""; 0]), []);
    rpc.run("go");
    rpc.command("/clear");
    assert_eq!(
        rpc.call(json!({"type": "get_state"}))["data"]["messageCount"],
        0
    );
    rpc.send(&json!({"type": "prompt", "message": "/exit"}));
    rpc.ends();
}

fn simplify(user: &User) {
    shell(
        user,
        "git init -q; echo one > a.rs; git add .; git commit -qm first; echo two >> a.rs",
    );
    let server = model(user, [Reply::text("ok")]);
    Rpc::start(user.command([""; 0]), []).run("/simplify");
    assert!(
        server.requests()[0]
            .to_string()
            .contains("- a.rs (modified)")
    );
}

fn mermaid(user: &User) {
    let _server = model(
        user,
        [Reply::text("```mermaid\ngraph LR\n  Start --> Finish\n```")],
    );
    let terminal = Terminal::start(user.command(["go"]));
    terminal.shows("Mermaid (ASCII)");
    terminal.until("two boxes and an arrow", |_, screen| {
        screen.lines().any(|line| {
            ["│ Start ├", "►│ Finish │"]
                .iter()
                .all(|part| line.contains(part))
        })
    });
}

fn ask_user(user: &User) {
    let options =
        json!([{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}]);
    let questions = json!({"questions": [{"question": "Which colour?", "header": "Colour", "options": options}]});
    let server = model(
        user,
        [
            Reply::call("ask_user_question", questions),
            Reply::text("thanks"),
        ],
    );
    let terminal = Terminal::start(user.command(["go"]));
    terminal.shows("2. Blue");
    terminal.send("\x1b[B\r");
    terminal.shows("thanks");
    assert!(
        server.tool_results()[0].contains(r#""Which colour?"="Blue""#),
        "{:?}",
        server.tool_results()
    );
}

fn template_model(user: &User) {
    let server = model(user, [Reply::text("ok"), Reply::text("ok")]);
    let mut provider = server.provider();
    provider["models"] = json!([{"id": "model"}, {"id": "other"}]);
    user.write(
        "~/.pinfold/models.json",
        json!({"providers": {"test": provider}}).to_string(),
    );
    user.write(
        ".pi/prompts/debug.md",
        "---\ndescription: Debug\nmodel: test/other\n---\nHelp me debug: $@",
    );
    let mut rpc = Rpc::start(user.command(["--approve"]), []);
    rpc.run("/debug the parser");
    wait_for("the model to be restored", || {
        (rpc.call(json!({"type": "get_state"}))["data"]["model"]["id"] == "model").then_some(())
    });
    let request = server.requests().remove(0);
    assert!(
        request["model"] == "other" && request.to_string().contains("Help me debug: the parser"),
        "{request}"
    );
}

fn processes(user: &User) {
    let server = ModelServer::from_fn(|request| {
        let text = request["messages"].to_string();
        let id = text
            .find("proc_")
            .map(|start| &text[start..start + "proc_ab12".len()]);
        let last = last_tool_results(request).concat();
        let arguments = match id {
            None => {
                json!({"action": "start", "name": "server", "command": "echo listening on $((40 + 2)); exec sleep 600"})
            }
            Some(_) if text.contains(r#"\"stop\""#) => return Reply::text("done"),
            Some(id) if last.contains("listening on 42") => json!({"action": "stop", "id": id}),
            Some(id) => json!({"action": "output", "id": id}),
        };
        Reply::call("process", arguments)
    });
    user.use_model(&server);
    user.run(["-p", "go"]).success();
    let last = server.tool_results().pop().unwrap();
    assert!(last.starts_with("Stopped"), "{last}");
}

fn web_access(user: &User) {
    let site = Server::start(|request| {
        if request.path.starts_with("/search") {
            return Response::json(
                200,
                &json!({"results": [{"title": "Sheep pens", "url": "http://localhost/pens", "content": "A pound for strays"}]}),
            );
        }
        let paragraph = "<p>A pinfold held stray animals until their owner paid a <strong>fine</strong> to the pinder.</p>".repeat(12);
        let page = format!(
            "<html><head><title>Pens</title></head><body><nav>Menu</nav><article><h2>History</h2>{paragraph}</article></body></html>"
        );
        Response::new(200, page).header("content-type", "text/html")
    });
    let url = format!("http://localhost:{}", site.port());
    user.converse("make its folder", []).0.success();
    let config = json!({"provider": "searxng", "searxngBaseUrl": url, "workflow": "none", "ssrf": {"allowRanges": ["127.0.0.0/8", "::1/128"]}});
    user.write(
        user.pi_stand_in().join("agent/web-search.json"),
        config.to_string(),
    );
    let page = format!("{}/pens", site.url());
    user.run(["grant", "pi-web-access", &format!("net:{}", site.host())])
        .success();
    let calls = [
        ("web_enable", json!({})),
        ("web_search", json!({"query": "pinfold"})),
        ("fetch_content", json!({"url": page})),
    ];
    let (outcome, server) = user.converse(
        "go",
        calls.map(|(name, arguments)| Reply::call(name, arguments)),
    );
    let results = server.tool_results();
    assert!(
        results[1].contains("Sheep pens") && results[2].contains("paid a **fine**"),
        "{results:?}\n{}",
        outcome.output()
    );
}

fn mcp_adapter(user: &User) {
    let site = mcp::over_http();
    let servers = json!({"near": mcp::over_stdio(user), "far": {"url": format!("http://localhost:{}", site.port()), "auth": false}});
    user.write(".mcp.json", json!({"mcpServers": servers}).to_string());
    let call = |server: &str| {
        Reply::call(
            "mcp",
            json!({"tool": format!("{server}_greet"), "args": {}}),
        )
    };
    let (outcome, server) = user.converse("go", [call("near"), call("far")]);
    assert_eq!(
        server.tool_results(),
        ["Hello over stdio", "Hello over HTTP"],
        "{}",
        outcome.output()
    );
}

fn subagents(user: &User) {
    user.write("notes.txt", "the gate is blue");
    let is_child = |request: &Value| {
        !request["messages"].to_string().contains("Delegate it")
            && !system_prompt(request).is_empty()
    };
    let server = ModelServer::from_fn(move |request| {
        match (is_child(request), last_tool_results(request).pop()) {
            (false, None) => {
                let task = json!({"prompt": "Read notes.txt", "description": "Read", "subagent_type": "general-purpose", "run_in_background": false});
                Reply::call("Agent", task)
            }
            (true, None) => Reply::call("read", json!({"path": "notes.txt"})),
            (true, Some(text)) => Reply::text(format!("The child read: {text}")),
            (false, Some(report)) => Reply::text(report),
        }
    });
    user.use_model(&server);
    user.run(["-p", "Delegate it"])
        .success()
        .says("The child read: the gate is blue");
}

//! Servers over HTTP, and signing in to them at a real authorisation server.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use pinfold_test_support::oidc::Oidc;
use pinfold_test_support::{ModelServer, Outcome, Request, Response, Server, assert_has};
use serde_json::json;

use crate::{TOKEN, User, call};

/// One tool, `whoami`, which says `caller`.
fn answer(request: &Request, caller: &str) -> Response {
    if request.method != "POST" {
        return Response::new(405, "");
    }
    let message = request.json();
    let result = match message["method"].as_str().unwrap() {
        _ if message["id"].is_null() => return Response::new(202, ""),
        "initialize" => {
            json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "far", "version": "1"}})
        }
        "tools/list" => json!({"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]}),
        _ => json!({"content": [{"type": "text", "text": caller}]}),
    };
    Response::json(
        200,
        &json!({"jsonrpc": "2.0", "id": message["id"], "result": result}),
    )
}

/// It takes tokens that were issued for it, and a call needs the scope `write`.
fn guarded(oidc: &Arc<Oidc>) -> Server {
    let oidc = oidc.clone();
    Server::start(move |request| {
        let origin = format!("http://{}", request.header("host").unwrap());
        if request.path.starts_with("/.well-known/") {
            return Response::json(
                200,
                &json!({"resource": format!("{origin}/mcp"), "authorization_servers": [oidc.url()], "scopes_supported": ["read"]}),
            );
        }
        let token = request
            .header("authorization")
            .and_then(|it| oidc.introspect(it.strip_prefix("Bearer ")?));
        let is_call = String::from_utf8_lossy(&request.body).contains("tools/call");
        match token.filter(|token| token["audience"] == format!("{origin}/mcp")) {
            Some(token) if is_call && !token["scope"].to_string().contains("write") => {
                Response::new(403, "").header(
                    "www-authenticate",
                    r#"Bearer error="insufficient_scope", scope="write""#,
                )
            }
            Some(token) => answer(request, &token.to_string()),
            None => Response::new(401, "").header("www-authenticate", "Bearer"),
        }
    })
}

/// `browse` gets the address, and may give one to paste.
fn login(user: &User, browse: impl FnOnce(&str) -> Option<String>) -> Outcome {
    let mut command = user.command(&["mcp", "login", "farm"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let address = BufReader::new(child.stdout.take().unwrap()).lines().next();
    if let Some(pasted) = address.and_then(|address| browse(&address.unwrap())) {
        writeln!(child.stdin.as_ref().unwrap(), " {pasted}\r").unwrap();
    }
    child.wait_with_output().unwrap().into()
}

fn by_browser(oidc: &Oidc) -> impl FnOnce(&str) -> Option<String> {
    |address| {
        assert_has(&oidc.sign_in(address), "Pinfold");
        None
    }
}

#[test]
#[ignore = "needs Node"]
fn signing_in_registers_steps_up_refreshes_and_ends() {
    let (user, oidc) = (User::new(), Arc::new(Oidc::start(Duration::from_secs(4))));
    let site = guarded(&oidc);
    user.run(&format!("mcp add farm --url {}/mcp", site.url()))
        .success()
        .says("pinfold mcp login farm");
    login(&user, by_browser(&oidc)).success();
    let mode = user
        .path("~/.pinfold/mcp-auth.json")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);

    user.call("whoami", "").failure().says("needs a sign-in");
    login(&user, |address| Some(oidc.approve(address))).success();
    user.call("whoami", "").success().says("read write");

    // The refresh token rotates, so the second refresh shows that the new one was kept.
    for _ in 0..2 {
        let before = oidc.grants().len();
        std::thread::sleep(Duration::from_secs(4));
        user.call("whoami", "").success();
        assert_eq!(oidc.grants()[before], "refresh_token");
    }

    let same = json!({"farm": {"url": format!("{}/mcp", site.url())}});
    user.declare(".pinfold", same);
    let approve = format!("mcp approve farm --approve --allow net:{}", site.host());
    user.run(&approve).success().says("needs a sign-in");
    user.run("mcp list").success();

    oidc.revoke_all();
    user.call("whoami", "").failure().says("needs a sign-in");
    user.run("mcp logout farm").success().says("Signed out");
    assert!(!user.read("~/.pinfold/mcp-auth.json").contains("token"));
}

#[test]
#[ignore = "needs Node"]
fn a_session_signs_in_as_a_given_client_and_a_strangers_redirect_is_refused() {
    let (user, oidc) = (User::new(), Arc::new(Oidc::start(Duration::from_secs(600))));
    let site = guarded(&oidc);
    let oauth = json!({"clientId": Oidc::CLIENT_ID, "scope": "write"});
    user.declare("~/.pinfold", json!({"farm": {"url": format!("{}/mcp", site.url()), "oauth": oauth, "exposure": "direct"}}));
    login(&user, |address| {
        Some(oidc.approve(address).replace("state=", "state=x"))
    })
    .failure()
    .says("not the address that this sign-in led to");
    assert!(oidc.grants().is_empty());

    let model = user.model([call("whoami", "")]);
    let mut client = user.rpc(&[], &[]);
    client.send(&json!({"type": "prompt", "message": "/mcp login farm"}));
    let notice = client.hears("Sign in at ");
    oidc.sign_in(
        notice["message"]
            .as_str()
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap(),
    );
    client.hears("farm: connected");
    client.run("go");
    assert_has(&model.tool_results()[0], Oidc::CLIENT_ID);
}

#[test]
#[ignore = "needs Node"]
fn tokens_go_to_the_address_alone_and_a_busy_server_is_tried_again() {
    let (user, count) = (User::new(), AtomicUsize::new(0));
    let site = Server::start(move |request| match count.fetch_add(1, Ordering::SeqCst) {
        0 => Response::new(503, ""),
        _ => answer(request, request.header("authorization").unwrap_or_default()),
    });
    user.run(&format!(
        "mcp add farm --url {} --bearer-token-env-var FARM_TOKEN",
        site.url()
    ))
    .success()
    .says("connected");
    user.call("whoami", "").success().says(TOKEN);
    user.run("audit mcp:farm")
        .says("send the secret FARM_TOKEN");

    let _model = user.model([]);
    user.declare(
        "~/.pinfold",
        json!({"farm": {"url": site.url(), "auth": {"provider": "test"}}}),
    );
    user.call("whoami", "").success().says(ModelServer::KEY);

    let (before, target) = (site.requests().len(), site.url());
    let mover = Server::start(move |_| Response::new(307, "").header("location", &target));
    user.declare(
        "~/.pinfold",
        json!({"farm": {"url": mover.url(), "headers": {"X-Key": "${FARM_TOKEN}"}}}),
    );
    user.run("mcp list").failure().says("307");
    assert_eq!(site.requests().len(), before);
}

#[test]
#[ignore = "needs Node"]
fn a_flood_of_events_is_cut_off() {
    let site = Server::start(|request| {
        if !String::from_utf8_lossy(&request.body).contains("flood") {
            return answer(request, "calm");
        }
        let event = b"data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/other\"}\n\n";
        let endless = Response::stream(move |stream| {
            loop {
                stream.write_all(event)?;
            }
        });
        endless.header("content-type", "text/event-stream")
    });
    let user = User::new();
    user.declare(
        "~/.pinfold",
        json!({"farm": {"url": site.url(), "exposure": "direct"}}),
    );
    user.set("limits", json!({"mcp:farm": {"valueMiB": 1}}));
    let model = user.model([call("whoami", "flood"), call("whoami", "")]);
    user.run("-p go").success();
    assert_has(&model.tool_results()[0], "value size limit of 1 MiB");
    assert_eq!(model.tool_results()[1], "calm");
}

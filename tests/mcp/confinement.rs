//! A local server has its own files, and whatever else it is granted.

use pinfold_test_support::tls::Front;
use pinfold_test_support::{Outcome, Response, Server, assert_has, finish, wait_for};
use serde_json::json;

use crate::{TOKEN, User, call, farm};

#[test]
#[ignore = "needs Node"]
fn a_refused_file_shows_the_grant_that_opens_it_and_nothing_else() {
    let user = User::with_farm(json!({}));
    let diary = user.write("~/notes/diary.txt", "dear diary");
    let (diary, other) = (
        diary.to_str().unwrap(),
        user.write("~/notes/other.txt", "private"),
    );
    user.write("a.txt", "one sheep");
    user.write(".env", "KEY=private");
    user.call("read", user.path("~/server/package.json").to_str().unwrap())
        .success();

    user.call("list", ".")
        .never_says("a.txt")
        .says("pinfold grant mcp:farm read:.");
    for (tool, path, grant, result) in [
        ("read", "a.txt", "read:.", "one sheep"),
        ("read", diary, "read:~/notes/diary.txt", "dear diary"),
        ("write", "b.txt", "write:.", "saved"),
    ] {
        let refused = user.call(tool, path).failure().never_says(result);
        user.paste_grant(&refused.says(&format!("`pinfold grant mcp:farm {grant}`")));
        user.call(tool, path)
            .success()
            .says(result)
            .never_says("denied");
    }
    user.call("read", other.to_str().unwrap())
        .never_says("private");
    user.call("read", ".env")
        .never_says("private")
        .says("which is protected");
    user.call("write", ".pinfold/mcp.json").failure();
    user.run("audit mcp:farm --refused").says("diary.txt");
}

#[test]
#[ignore = "needs Node"]
fn a_refused_host_shows_the_grant_that_opens_it() {
    let user = User::with_farm(json!({}));
    let [site, other] = [(); 2].map(|()| Server::start(|_| Response::new(200, "a page")));
    let refused = user.call("fetch", &site.url()).failure();
    assert!(site.requests().is_empty());
    user.paste_grant(&refused.says(&format!(
        "pinfold grant mcp:farm net:localhost:{}",
        site.port()
    )));
    user.call("fetch", &site.url()).success().says("a page");
    user.call("fetch", &other.url()).failure();
    assert!(other.requests().is_empty());
}

#[test]
#[ignore = "needs Node"]
fn a_token_is_used_without_being_seen() {
    let user = User::with_farm(json!({"env": {"API_KEY": "${FARM_TOKEN}"}}));
    let site =
        Server::start(|request| Response::new(200, request.header("authorization").unwrap()));
    let front = Front::start(&user, "localhost", &site);
    let host = front.address.replace("127.0.0.1", "localhost");
    user.run("mcp list").failure().says("needs consent");
    user.run(&format!(
        "grant mcp:farm net:{host} secret:FARM_TOKEN@{host}"
    ))
    .success();

    for name in ["API_KEY", "FARM_TOKEN"] {
        user.call("env", name)
            .success()
            .says("pinfold-secret-")
            .never_says(TOKEN);
    }
    let arguments = json!({"of": format!("https://{host}/")}).to_string();
    let mut fetch = user.command(&["call", "mcp__farm__fetch", &arguments]);
    finish(fetch.env("SSL_CERT_FILE", &front.certificate), None)
        .success()
        .says("Bearer ****")
        .never_says(TOKEN);
    assert_eq!(
        site.requests()[0].header("authorization"),
        Some(&*format!("Bearer {TOKEN}"))
    );

    user.run("revoke mcp:farm --all").success();
    user.call("env", "API_KEY")
        .failure()
        .says("pinfold grant mcp:farm env:FARM_TOKEN");
    user.run("grant mcp:farm env:FARM_TOKEN").success();
    user.call("env", "API_KEY").success().says(TOKEN);
}

#[test]
#[ignore = "needs Node"]
fn a_running_server_gains_what_is_allowed_and_is_ended_by_a_revocation() {
    let user = User::with_farm(json!({"exposure": "direct"}));
    user.write("a.txt", "one sheep");
    let model = user.model([call("read", "a.txt"), call("read", "a.txt")]);
    let mut client = user.rpc(&[], &["Always allow"]);
    client.run("go");
    assert_has(&model.tool_results()[0], "has now been allowed");
    assert_eq!(model.tool_results()[1], "one sheep");

    user.run("revoke mcp:farm read:.").success();
    wait_for("the server to be ended", || {
        client.command("/mcp status farm");
        client.transcript().contains("farm: idle").then_some(())
    });
}

#[test]
#[ignore = "needs Node"]
fn another_command_or_other_code_inherits_no_grant() {
    let user = User::with_farm(json!({}));
    user.write("a.txt", "one sheep");
    user.run("grant mcp:farm read:.").success();
    let script = user.write("server.mjs", user.read("~/server/server.mjs"));
    user.declare(
        "~/.pinfold",
        json!({"farm": farm(json!({"args": [script]}))}),
    );
    user.call("read", "a.txt")
        .failure()
        .says("it needs your consent");
    user.run("grant mcp:farm read:docs")
        .failure()
        .says("pinfold mcp approve farm");
    user.run("mcp approve farm --yes")
        .success()
        .says("It has changed since it got its grants");
    user.call("read", "a.txt").success();

    // The agent can write this script, and would then have the server's grants.
    user.write("server.mjs", user.read("server.mjs") + "// changed");
    user.call("read", "a.txt")
        .failure()
        .says("its code has changed");
    read_elsewhere(&user).failure().says("its code has changed");
    user.run("mcp approve farm --yes").success();
    read_elsewhere(&user).success().says("two goats");

    // Node tries other endings for a script that is missing.
    std::fs::rename(&script, user.path("server.mjs.js")).unwrap();
    user.call("read", "a.txt")
        .failure()
        .says("its code has changed");
}

#[test]
#[ignore = "needs Node"]
fn yes_grants_no_path_that_a_command_names() {
    let user = User::new();
    user.write("a.txt", "one sheep");
    user.run("mcp add farm --yes -- node ~/server/server.mjs .")
        .success()
        .says("pinfold grant mcp:farm write:.");
    user.call("read", "a.txt").failure();
    user.call("env", "FARM_TOKEN").success().says("unset");
}

/// Has the server read `b.txt` in another workspace.
fn read_elsewhere(user: &User) -> Outcome {
    let file = user.write("~/elsewhere/b.txt", "two goats");
    let mut command = user.command(&["call", "mcp__farm__read", r#"{"of": "b.txt"}"#]);
    finish(command.current_dir(file.parent().unwrap()), None)
}

#[test]
#[ignore = "needs Node"]
fn a_folder_that_is_named_in_full_opens_no_other_workspace() {
    let user = User::new();
    user.write("a.txt", "one sheep");
    let folder = user.workspace.display();
    let added = user
        .run(&format!(
            "mcp add farm --yes -- node ~/server/server.mjs {folder}"
        ))
        .success();
    user.paste_grant(&added.says(&format!("pinfold grant mcp:farm write:{folder}")));
    user.call("read", "a.txt").success().says("one sheep");
    read_elsewhere(&user).failure().never_says("two goats");
    user.run("grant mcp:farm read:.").success();
    read_elsewhere(&user).success().says("two goats");
}

#[test]
#[ignore = "needs Node"]
fn a_grant_for_one_workspace_stays_there_when_the_server_changes() {
    let user = User::with_farm(json!({}));
    user.write("a.txt", "one sheep");
    user.run("grant mcp:farm read:. -l").success();
    user.run("mcp add farm --yes -- node ~/server/server.mjs --flag")
        .success()
        .says("in this workspace only  (read:.)");
    user.call("read", "a.txt").success().says("one sheep");
    read_elsewhere(&user).failure().never_says("two goats");
    user.run("grant mcp:farm read:.").success();
    read_elsewhere(&user).success().says("two goats");
}

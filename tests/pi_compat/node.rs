//! Node's modules and the web's globals: the same as on Pi where granted, and ordinary errors where not.

use std::io::Read;

use pinfold_test_support::{Home, ModelServer, Reply, Response, Server, finish};
use serde_json::{Value, json};

use crate::user::{User, fixture};

fn site() -> Server {
    Server::start(|request| match request.path.as_str() {
        "/moved" => Response::new(303, "").header("location", "/echo"),
        "/slow" => Response::stream(|connection| connection.read(&mut [0]).map(drop)),
        path => Response::json(
            200,
            &json!([
                request.method,
                path,
                request.header("x-probe"),
                request.body.len()
            ]),
        ),
    })
}

#[test]
#[ignore = "needs Node"]
fn the_probes_give_what_they_give_on_pi() {
    let site = site();
    let net = format!("net:{}", site.host());
    probe(
        "node.ts",
        json!({"url": site.url()}),
        &["write:.", "exec:sh", "exec:no-such-program", &net],
    );
}

#[test]
#[ignore = "needs Node"]
fn the_rarer_modules_give_what_they_give_on_pi() {
    probe(
        "node-extras.ts",
        json!({}),
        &["write:.", "net:localhost", "net:127.0.0.1"],
    );
}

fn probe(name: &str, arguments: Value, capabilities: &[&str]) {
    let server =
        ModelServer::script([Reply::call("probe", arguments.clone()), Reply::text("done")]);
    let home = Home::new();
    let script = home.write("~/node.ts", fixture(name));
    finish(
        home.pi(&server)
            .env("TMPDIR", &home.root)
            .arg("-e")
            .arg(script)
            .args(["-p", "go"]),
        None,
    )
    .success();
    let on_pi = server.tool_results().remove(0);
    assert!(!on_pi.contains("FAILED"), "{on_pi}");

    let ours = User::with(name, capabilities).result_of("probe", arguments);
    let differences: Vec<_> = on_pi.lines().filter(|line| !ours.contains(line)).collect();
    assert!(
        ours == on_pi,
        "on Pi:\n{}\n\non Pinfold:\n{ours}",
        differences.join("\n")
    );
}

#[test]
fn a_refusal_is_an_ordinary_error_and_shows_the_grant() {
    let (user, site) = (User::with("evaluate.ts", &[]), site());
    user.write("a.txt", "inside");
    let acts = [
        (
            "read:.".to_owned(),
            "require('fs').readFileSync('a.txt', 'utf8')".to_owned(),
            "inside",
        ),
        (
            "write:.".to_owned(),
            "require('fs/promises').writeFile('b.txt', '')".to_owned(),
            "undefined",
        ),
        (
            "exec:echo".to_owned(),
            "require('child_process').execFileSync('echo', ['-n', 'ran'])".to_owned(),
            "ran",
        ),
        (
            format!("net:{}", site.host()),
            format!("(await fetch('{}')).status", site.url()),
            "200",
        ),
        (
            "net:localhost".to_owned(),
            "(await require('dns/promises').lookup('localhost', 4)).address".to_owned(),
            "127.0.0.1",
        ),
    ];
    for (capability, code, granted) in acts {
        let (outcome, server) =
            user.converse("go", [Reply::call("evaluate", json!({"code": code}))]);
        outcome
            .success()
            .says(&format!("pinfold grant it {capability}"));
        assert!(
            server.tool_results()[0].starts_with("EACCES: "),
            "{:?}",
            server.tool_results()
        );
        user.grant(&capability);
        assert_eq!(user.result_of("evaluate", json!({"code": code})), granted);
    }
}

#[test]
fn sockets_servers_databases_modes_and_terminals_need_their_grants() {
    let (site, other) = (site(), site());
    let connect = |site: &Server| {
        format!(
            "require('events').once(require('net').connect({}, '127.0.0.1'), 'connect').then(() => 'done')",
            site.port()
        )
    };
    let listen = "require('events').once(require('http').createServer().listen(0), 'listening').then(() => 'done')";
    let database =
        "(new (require('node:sqlite').DatabaseSync)('a.db').exec('create table a (b)'), 'done')";
    let better =
        "new (require('better-sqlite3'))('a.db').prepare('select ? as word').pluck().get('done')";
    let terminal = "new Promise((resolve) => require('node-pty').spawn('sh', ['-c', 'test -t 1 && printf done']).onData(resolve))";
    let mode = "(require('fs').chmodSync('a.txt', 0o700), 'done')";
    let net = format!("net:{}", site.host());
    for (capability, code) in [
        (&*net, &*connect(&site)),
        ("net:localhost", listen),
        ("write:.", database),
        ("write:.", better),
        ("write:.", mode),
        ("exec:sh", terminal),
    ] {
        let user = User::with("evaluate.ts", &["read:."]);
        user.write("a.txt", "");
        let result = |code: &str| user.result_of("evaluate", json!({"code": code}));
        assert_ne!(result(code), "done");
        user.grant(capability);
        assert_eq!(result(code), "done");
        if capability != "net:localhost" {
            assert!(result(&connect(&other)).starts_with("EACCES"));
        }
    }
}

/// Has a package write to the path that `expression` gives, and expects it at `place` in its stand-in for `~/.pi`.
#[track_caller]
fn assert_redirected(user: &User, expression: &str, place: &str) {
    let code = format!("require('fs').writeFileSync({expression}, 'kept')");
    assert_eq!(
        user.result_of("evaluate", json!({"code": code})),
        "undefined"
    );
    assert_eq!(user.read(user.pi_stand_in().join(place)), "kept");
}

#[test]
fn pis_folder_leads_to_the_private_one() {
    let user = User::with("evaluate.ts", &[]);
    let path = "require('os').homedir() + '/.pi/agent/mine.json'";
    assert_redirected(&user, path, "agent/mine.json");
    assert!(!user.path("~/.pi").exists());
}

#[test]
fn files_beside_a_session_are_kept_in_the_private_folder() {
    let user = User::with("evaluate.ts", &[]);
    let path = "process.env.TMPDIR.replace(/private.[^/]+.tmp$/, 'sessions/work/notes.txt')";
    assert_redirected(&user, path, "agent/sessions/work/notes.txt");
}

#[test]
fn a_grant_of_one_port_does_not_let_a_package_serve_there() {
    let port = site().port();
    let user = User::with("evaluate.ts", &[&format!("net:localhost:{port}")]);
    let code = format!(
        "require('events').once(require('net').createServer().listen({port}), 'listening').then(() => 'done')"
    );
    let (outcome, server) = user.converse("go", [Reply::call("evaluate", json!({"code": code}))]);
    outcome.success().says("pinfold grant it net:localhost`");
    assert!(server.tool_results()[0].starts_with("EACCES"));
    user.grant("net:localhost");
    assert!(!(user.result_of("evaluate", json!({"code": code}))).starts_with("EACCES"));
}

#[test]
fn a_refusal_does_not_tell_a_package_where_a_link_leads() {
    let user = User::with("evaluate.ts", &["write:."]);
    let target = user.write("~/hidden-name/a.txt", "");
    std::os::unix::fs::symlink(&target, user.path("~/link")).unwrap();
    let code = json!({"code": "(require('fs').chmodSync(require('os').homedir() + '/link', 0o700), 'done')"});
    let refused = user.result_of("evaluate", code.clone());
    assert!(
        refused.starts_with("EACCES") && !refused.contains("hidden-name"),
        "{refused}"
    );
    user.grant("write:~/hidden-name");
    assert_eq!(user.result_of("evaluate", code), "done");
}

#[test]
fn tls_on_a_socket_needs_a_certificate_that_the_system_trusts() {
    let (user, site) = (User::with("evaluate.ts", &["net:127.0.0.1"]), site());
    let front = pinfold_test_support::tls::Front::start(&user, "127.0.0.1", &site);
    let port = front.address.rsplit(':').next().unwrap();
    let code = format!(
        r"new Promise((resolve, reject) => require('tls').connect({port}, '127.0.0.1').on('data', resolve).on('error', reject).write('GET / HTTP/1.1\r\nhost: a\r\n\r\n'))"
    );
    let call = || Reply::call("evaluate", json!({"code": code}));
    let server = ModelServer::script([call(), Reply::text("done"), call(), Reply::text("done")]);
    user.use_model(&server);
    let mut command = user.command(["-p", "go"]);
    finish(&mut command, None).success();
    assert!(
        server.tool_results()[0].contains("certificate"),
        "{:?}",
        server.tool_results()
    );
    finish(command.env("SSL_CERT_FILE", &front.certificate), None).success();
    assert!(
        server.tool_results()[0].starts_with("HTTP/1.1 200"),
        "{:?}",
        server.tool_results()
    );
}

//! What the port lets in, and what the policy lets out to it. `web/tests/door.test.mjs` has the rest.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{IpAddr, TcpListener, TcpStream};
use std::process::{Child, Stdio};

use pinfold_base::Dirs;
use pinfold_policy::{Act, Policy, Principal, Reason};
use pinfold_test_support::{Home, ModelServer, Reply, assert_has, wait_for};

struct Web {
    child: Child,
    port: u16,
    token: String,
}

impl Web {
    fn start(home: &Home, flags: &[&str]) -> Self {
        let mut command = home.command(["web"].iter().chain(flags));
        let mut child = (command
            .env("BROWSER", home.path("~/browser"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn())
        .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let (port, token) = line
            .strip_prefix("http://127.0.0.1:")
            .unwrap()
            .split_once("/#token=")
            .unwrap();
        Self {
            child,
            port: port.parse().unwrap(),
            token: token.into(),
        }
    }

    fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// The start of the response.
    fn ask(&self, request: &str, host: &str, headers: &str) -> String {
        let mut stream = TcpStream::connect(self.host()).unwrap();
        write!(
            stream,
            "{request} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n"
        )
        .unwrap();
        let mut bytes = [0; 4096];
        let length = stream.read(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes[..length]).into()
    }

    fn socket(&self, host: &str, origin: Option<&str>, token: &str) -> String {
        let origin = origin
            .map(|origin| format!("Origin: {origin}\r\n"))
            .unwrap_or_default();
        let headers = format!(
            "{origin}Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
             Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: pinfold, {token}\r\n"
        );
        self.ask("GET /socket", host, &headers)[9..12].into()
    }

    fn admit(&self, secret: &str) -> String {
        let headers = format!(
            "Origin: http://{}\r\nAuthorization: Bearer {secret}\r\n",
            self.host()
        );
        self.ask("POST /admit", &self.host(), &headers)
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn a_socket_takes_this_runs_token_our_host_and_our_origin() {
    let home = Home::new();
    let [web, other] = [(); 2].map(|()| Web::start(&home, &["--no-open"]));
    let (host, port, token) = (&web.host(), web.port, &web.token);
    let origin = &format!("http://{host}");
    assert_eq!(web.socket(host, Some(origin), token), "101");

    for wrong in [
        "",
        "pinfold",
        &token[1..],
        &format!("{token}0"),
        &other.token,
    ] {
        assert_eq!(web.socket(host, Some(origin), wrong), "401", "{wrong}");
        assert_has(&web.admit(wrong), "401");
    }
    let origins = [
        "null".into(),
        format!("http://{}", other.host()),
        format!("https://{host}"),
        format!("{origin}.example.com"),
    ];
    for wrong in origins.iter().map(|one| Some(one.as_str())).chain([None]) {
        assert_eq!(web.socket(host, wrong, token), "403", "{wrong:?}");
    }
    for wrong in [
        format!("example.com:{port}"),
        format!("localhost:{port}"),
        format!("127.0.0.1.example.com:{port}"),
        "127.0.0.1".into(),
        other.host(),
    ] {
        assert_eq!(
            web.socket(&wrong, Some(&format!("http://{wrong}")), token),
            "403",
            "{wrong}"
        );
        assert_has(&web.ask("GET /", &wrong, ""), "403");
    }
}

#[test]
fn every_response_has_the_policy_and_none_has_the_token_or_a_cookie() {
    let home = Home::new();
    let web = Web::start(&home, &["--no-open"]);
    for path in ["/", "/page.js", "/page.css", "/missing", "/socket"] {
        let response = web.ask(&format!("GET {path}"), &web.host(), "");
        assert_has(
            &response,
            "content-security-policy: default-src 'none'; script-src 'self'; style-src 'self';",
        );
        assert_has(&response, "frame-ancestors 'none'");
        assert!(!response.contains(&web.token) && !response.contains("set-cookie"));
    }
    assert!(!web.admit(&web.token).contains("set-cookie"));
}

#[test]
#[cfg(target_os = "linux")]
fn it_listens_on_the_loopback_alone() {
    let home = Home::new();
    let web = Web::start(&home, &["--no-open"]);
    let tables = ["tcp", "tcp6"]
        .map(|name| std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    let rows = tables
        .iter()
        .flat_map(|table| table.lines())
        .map(|row| Vec::from_iter(row.split_whitespace()));
    let port = format!(":{:04X}", web.port);
    let listening: Vec<_> = rows
        .filter(|row| row[1].ends_with(&port) && row[3] == "0A")
        .map(|row| row[1])
        .collect();
    assert_eq!(listening, [format!("0100007F{port}")]);
}

#[test]
fn the_browsers_command_line_holds_a_ticket_that_works_once() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    let opener = home.write(
        "~/browser",
        "#!/bin/sh\necho \"$1\" >~/half && mv ~/half ~/opened\n",
    );
    std::fs::set_permissions(opener, PermissionsExt::from_mode(0o755)).unwrap();
    let web = Web::start(&home, &[]);
    let opened = wait_for("the browser", || {
        std::fs::read_to_string(home.path("~/opened")).ok()
    });
    let ticket = opened.trim().split_once("#token=").unwrap().1;
    assert_ne!(ticket, web.token);
    assert_has(&web.admit(ticket), &web.token);
    assert_has(&web.admit(ticket), "401");
}

/// On the decision alone, with no connection made.
#[test]
fn no_grant_opens_the_port_under_any_name_until_its_server_is_gone() {
    let home = Home::new();
    let web = Web::start(&home, &["--no-open"]);
    let port = web.port;
    let spellings = [
        ("localhost", None),
        ("127.1", None),
        ("localhost", Some("127.0.0.1")),
        ("[::ffff:127.0.0.1]", Some("::ffff:127.0.0.1")),
        ("0.0.0.0", Some("0.0.0.0")),
        ("alias.example.com", Some("127.0.0.1")),
    ];
    let policies = [home.agent.clone(), home.root.join("another")]
        .map(|agent| Policy::load(&Dirs::new(&home.home, &agent, &home.workspace)).unwrap());
    let principals = [Principal::Agent, Principal::package("id", "name", "/none")];
    let refusals = |port| {
        let mut all = Vec::new();
        for (policy, principal) in policies
            .iter()
            .flat_map(|policy| principals.iter().map(move |one| (policy, one)))
        {
            for grant in ["net:localhost", "net:127.0.0.1", "net:0.0.0.0", "net:*"] {
                policy.grant_for_run(principal, grant.parse().unwrap());
            }
            for (host, address) in spellings {
                let address = address.map(|address| address.parse::<IpAddr>().unwrap());
                let refusal = policy
                    .foresee(
                        principal,
                        Act::Connect {
                            host,
                            port,
                            address,
                        },
                    )
                    .err();
                all.extend(refusal.map(|denial| (denial.reason, denial.capability)));
            }
        }
        all
    };
    assert_eq!(
        refusals(port),
        vec![(Reason::Sealed, None); 4 * spellings.len()]
    );
    assert_eq!(refusals(1), []);
    assert_eq!(policies[0].doors(), [port]);

    let (policy, mark) = (&policies[0], home.agent.join(format!("doors/{port}")));
    policy.grant_for_run(&Principal::Agent, "write:~/.pinfold".parse().unwrap());
    assert!(policy.allows(&Principal::Agent, Act::Write(&home.agent.join("notes"))));
    assert!(!policy.allows(&Principal::Agent, Act::Write(&mark)));

    drop(web);
    assert!(mark.exists(), "a kill leaves the file");
    assert_eq!(refusals(port), []);
}

#[test]
fn a_bad_port_is_explained_and_other_words_are_still_a_prompt() {
    let home = Home::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    home.run(["web", "--port", &port])
        .failure()
        .says("choose another with --port");
    home.run(["web", "--port", "eighty"])
        .says("invalid value 'eighty'");
    home.run(["demo", "--no-open"]).says("--web");
    let model = ModelServer::from_fn(|_| Reply::text("an answer"));
    home.use_model(&model);
    home.run(["web", "scraping", "-p"])
        .success()
        .says("an answer");
}

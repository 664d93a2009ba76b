//! Signing in to an account, against a real authorisation server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use pinfold_test_support::oidc::Oidc;
use pinfold_test_support::{Home, ModelServer, Reply, Response, Server, assert_has, wait_for};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const HOUR: Duration = Duration::from_secs(3_600);

/// `auth login --account`, waiting for the browser.
struct Login {
    child: Child,
    output: BufReader<ChildStderr>,
    url: String,
}

impl Login {
    fn start(home: &Home, provider: &str) -> Self {
        let mut command = home.command(["auth", "login", provider, "--account"]);
        let mut child = command
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(child.stderr.take().unwrap());
        let url = (&mut output)
            .lines()
            .map(Result::unwrap)
            .find(|line| line.starts_with("http"));
        Self {
            child,
            output,
            url: url.unwrap(),
        }
    }

    fn paste(mut self, text: &str) -> Result<(), String> {
        writeln!(self.child.stdin.as_mut().unwrap(), "{text}").unwrap();
        self.end()
    }

    fn end(mut self) -> Result<(), String> {
        let mut said = String::new();
        self.output.read_to_string(&mut said).unwrap();
        if self.child.wait().unwrap().success() {
            Ok(())
        } else {
            Err(said)
        }
    }
}

fn parameter(url: &str, name: &str) -> String {
    let found = url
        .split(['?', '&'])
        .find_map(|pair| pair.strip_prefix(&format!("{name}=")));
    found.unwrap().replace("%3A", ":").replace("%2F", "/")
}

/// Opens a loopback address as a browser would, and gives the response.
fn visit(url: &str) -> String {
    let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let (mut connection, mut response) = (TcpStream::connect(host).unwrap(), String::new());
    write!(connection, "GET /{path} HTTP/1.1\r\nhost: {host}\r\n\r\n").unwrap();
    connection.read_to_string(&mut response).unwrap();
    response
}

fn sign_in_at(oidc: &Oidc) -> Value {
    json!({
        "authorizeUrl": format!("{}/auth", oidc.url()), "tokenUrl": format!("{}/token", oidc.url()),
        "scope": "openid offline_access read", "port": 0,
    })
}

fn describe(home: &Home, id: &str, provider: Value) {
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {id: provider}}).to_string(),
    );
}

/// A user whose provider, `test`, signs in at `oidc`.
fn user(oidc: &Oidc, server: &ModelServer) -> Home {
    let (home, mut provider) = (Home::new(), server.provider());
    provider["signIn"] = sign_in_at(oidc);
    provider["signIn"]["clientId"] = Oidc::CLIENT_ID.into();
    provider["apiKey"] = "$UNSET".into();
    describe(&home, "test", provider);
    home
}

fn stored(home: &Home) -> Value {
    serde_json::from_str(&home.read("~/.pinfold/auth.json")).unwrap()
}

fn make_due(home: &Home) {
    let mut file = stored(home);
    file["test"]["expires"] = 1.into();
    home.write("~/.pinfold/auth.json", file.to_string());
}

fn tokens_sent(server: &Server) -> Vec<String> {
    let requests = server.requests();
    let tokens = requests
        .iter()
        .map(|request| request.header("authorization").unwrap());
    tokens
        .map(|header| header.strip_prefix("Bearer ").unwrap().into())
        .collect()
}

const ASK: [&str; 4] = ["-p", "--model", "test/model", "Hi"];

#[test]
#[ignore = "needs Node"]
fn a_browser_signs_in_and_the_token_is_renewed_once_it_has_expired() {
    let (oidc, server) = (
        Oidc::start(Duration::from_secs(8)),
        ModelServer::from_fn(|_| Reply::text("hello")),
    );
    let home = user(&oidc, &server);
    home.run(ASK).failure().says("no API key");

    let login = Login::start(&home, "test");
    let back = parameter(&login.url, "redirect_uri");
    let _idle = TcpStream::connect(back.split('/').nth(2).unwrap()).unwrap();
    assert_has(&visit(&format!("{back}?code=stray&state=other")), "404");
    assert_has(&oidc.sign_in(&login.url), "go back to Pinfold");
    login.end().unwrap();

    let first = stored(&home)["test"]["access"].as_str().unwrap().to_owned();
    wait_for("the token to expire", || {
        std::thread::sleep(Duration::from_millis(200));
        oidc.introspect(&first).is_none().then_some(())
    });
    home.run(ASK).success().says("hello");
    assert_eq!(oidc.grants(), ["authorization_code", "refresh_token"]);
    assert_eq!(
        tokens_sent(server.server()),
        [stored(&home)["test"]["access"].as_str().unwrap()]
    );
    assert_ne!(tokens_sent(server.server()), [first]);

    home.run(["auth", "logout", "test"]).success();
    home.run(ASK).failure().says("no API key");
}

#[test]
#[ignore = "needs Node"]
fn agents_that_start_together_renew_once_and_a_revoked_sign_in_says_what_to_do() {
    let (oidc, server) = (
        Oidc::start(HOUR),
        ModelServer::from_fn(|_| Reply::text("hello")),
    );
    let home = user(&oidc, &server);
    let login = Login::start(&home, "test");
    let address = oidc.approve(&login.url);
    login.paste(&address).unwrap();
    home.run(ASK).success();
    assert_eq!(oidc.grants().len(), 1);

    // The server ends the whole grant if it sees a refresh token twice.
    for round in 1..=3 {
        make_due(&home);
        std::thread::scope(|scope| {
            (0..4).for_each(|_| drop(scope.spawn(|| home.run(ASK).success())))
        });
        assert_eq!(oidc.grants().len(), 1 + round);
    }
    let token = tokens_sent(server.server()).pop().unwrap();
    assert_eq!(
        oidc.introspect(&token).unwrap()["clientId"],
        Oidc::CLIENT_ID
    );

    oidc.revoke_all();
    make_due(&home);
    (home.run(ASK).failure())
        .says("the sign-in has expired")
        .says("pinfold auth login test --account")
        .never_says(stored(&home)["test"]["refresh"].as_str().unwrap());
    assert_eq!(server.requests().len(), 13);
}

#[test]
#[ignore = "needs Node"]
fn a_pasted_address_must_be_this_sign_ins() {
    let (oidc, server) = (Oidc::start(HOUR), ModelServer::script([]));
    let home = user(&oidc, &server);
    let pasting = |change: &dyn Fn(String) -> String| {
        let login = Login::start(&home, "test");
        let address = change(oidc.approve(&login.url));
        login.paste(&address)
    };
    assert_has(
        &pasting(&|address| address.replace("state=", "state=x")).unwrap_err(),
        "not the whole address",
    );
    assert_has(
        &pasting(&|address| parameter(&address, "code")).unwrap_err(),
        "not the whole address",
    );
    assert_has(
        &pasting(&|address| address.replace("code=", "code=x")).unwrap_err(),
        "grant request is invalid",
    );
    assert_has(
        &pasting(&|address| address.replace("code=", "error=access_denied&x=")).unwrap_err(),
        "access_denied",
    );
    assert!(!home.agent.join("auth.json").exists());
    pasting(&|address| format!("\n  \"{}\" \r", &address["http://".len()..])).unwrap();
    home.run(["auth", "check", "--provider", "test"]).success();
}

#[test]
#[ignore = "needs Node"]
fn chatgpt_is_asked_in_pinfolds_name_and_its_token_stays_hidden() {
    let oidc = Oidc::start(HOUR);
    let server = Server::start(|request| {
        let message = format!("bad token {}", request.header("authorization").unwrap());
        Response::json(401, &json!({"error": {"message": message}}))
    });
    let home = Home::new();
    describe(
        &home,
        "openai",
        json!({"baseUrl": server.url(), "signIn": sign_in_at(&oidc)}),
    );
    let mut hosts = Vec::new();
    for _ in 0..2 {
        let login = Login::start(&home, "openai");
        assert_eq!(parameter(&login.url, "agent_name_hint"), "Pinfold");
        hosts.push(parameter(&login.url, "ext_agent_host_id"));
        // OpenAI registers a client on the way, and names it in the redirect.
        let address = oidc.approve(&login.url.replace("dynamic_agent_client", Oidc::CLIENT_ID));
        login
            .paste(&format!("{address}&client_id={}", Oidc::CLIENT_ID))
            .unwrap();
    }
    assert!(
        hosts[0] == hosts[1] && hosts[0].starts_with("urn:uuid:"),
        "{hosts:?}"
    );

    let outcome = home.run(["-p", "Hi"]).failure().says("bad token");
    let token = tokens_sent(&server).remove(0);
    outcome.never_says(&token);
    assert_eq!(
        oidc.introspect(&token).unwrap()["audience"],
        "https://api.openai.com/v1"
    );
    assert_eq!(
        server.requests()[0].json()["max_output_tokens"],
        Value::Null
    );

    // What Pi stored was issued to Pi.
    let mut file = stored(&home);
    file["openai"]
        .as_object_mut()
        .unwrap()
        .remove("pinfoldVersion");
    home.write("~/.pinfold/auth.json", file.to_string());
    home.run(["auth", "check", "--provider", "openai"])
        .failure();
}

#[test]
fn openrouter_trades_the_code_for_a_key() {
    let keys = Server::start(|_| Response::json(200, &json!({"key": "sk-or-issued"})));
    let home = Home::new();
    let sign_in = json!({"authorizeUrl": keys.url() + "/auth", "tokenUrl": keys.url() + "/keys"});
    describe(&home, "openrouter", json!({"signIn": sign_in}));
    let login = Login::start(&home, "openrouter");
    let (back, challenge) = (
        parameter(&login.url, "callback_url"),
        parameter(&login.url, "code_challenge"),
    );
    assert_has(
        &visit(&format!("{}?code=stray", back.rsplit_once('/').unwrap().0)),
        "404",
    );
    visit(&format!("{back}?code=approved"));
    login.end().unwrap();

    let sent = keys.requests()[0].json();
    let digest = Sha256::digest(sent["code_verifier"].as_str().unwrap());
    assert_eq!(
        (&sent["code"], BASE64_URL_SAFE_NO_PAD.encode(digest)),
        (&json!("approved"), challenge)
    );
    home.run(["auth", "print-api-key", "--provider", "openrouter"])
        .says("sk-or-issued");
}

#[test]
fn a_sign_in_needs_a_client_of_ones_own_and_a_private_channel() {
    let home = Home::new();
    let login = || home.run(["auth", "login", "xai", "--account"]).failure();
    login().says("register a client").says("signIn");
    let (authorize, token) = ("https://id.example/auth", "https://id.example/token");
    for (sign_in, complaint) in [
        (
            json!({"authorizeUrl": authorize, "tokenUrl": token}),
            "signIn.clientId",
        ),
        (
            json!({"authorizeUrl": authorize, "tokenUrl": "http://id.example/token", "clientId": "c"}),
            "signIn.tokenUrl",
        ),
        (json!({"authorizeURL": authorize}), "authorizeUrl"),
    ] {
        describe(&home, "xai", json!({"signIn": sign_in}));
        login().says(complaint);
    }
}

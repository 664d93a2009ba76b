//! A real authorisation server, `oidc-provider`, on loopback, and a user who approves whatever it asks.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{node, repository};

const PACKAGE: &str = "oidc-provider@9.16.1";
const MOST_REDIRECTS: usize = 20;

/// It offers discovery, dynamic registration, PKCE, the device flow and refresh tokens that rotate.
/// Its endpoints are `/auth`, `/token`, `/reg` and `/device/auth`. It ends when this is dropped.
pub struct Oidc {
    child: Child,
    url: String,
}

impl Oidc {
    /// A public client that is registered from the start. It may redirect to `/callback` and
    /// `/auth/callback` on any port of `127.0.0.1` and `localhost`.
    pub const CLIENT_ID: &str = "pinfold-test";

    /// Starts a server whose access tokens last this long.
    pub fn start(token_lifetime: Duration) -> Self {
        let mut child = Command::new(node::binary())
            .arg(repository().join("tests/support/oidc.mjs"))
            .arg(node::install(PACKAGE))
            .args([Self::CLIENT_ID, &token_lifetime.as_secs().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = lines.next().expect("oidc-provider did not start").unwrap();
        Self { child, url }
    }

    /// Its issuer, `http://127.0.0.1:<port>`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Plays the browser: opens `address`, signs in and approves. Gives the address that the server
    /// then redirects to, without opening it, as a user on another machine would paste it.
    pub fn approve(&self, address: &str) -> String {
        let (mut address, mut cookies) = (address.to_owned(), BTreeMap::new());
        for _ in 0..MOST_REDIRECTS {
            let page = get(&address, &mut cookies);
            let next = page.location.unwrap_or_else(|| panic!("{}", page.body));
            address = match next.starts_with('/') {
                true => format!("{}{next}", self.url),
                false => next,
            };
            if !address.starts_with(&format!("{}/", self.url)) {
                return address;
            }
        }
        panic!("the sign-in went in circles at {address}");
    }

    /// Like [`Self::approve`], and follows the last redirect. Gives the page that the client serves there.
    pub fn sign_in(&self, address: &str) -> String {
        get(&self.approve(address), &mut BTreeMap::new()).body
    }

    /// Approves the device flow that shows this code.
    pub fn approve_device(&self, user_code: &str) {
        assert_eq!(self.ask("device", user_code), json!(true));
    }

    /// What an access token is good for, as `{"clientId", "scope", "audience"}`; `None` once it has expired.
    pub fn introspect(&self, access_token: &str) -> Option<Value> {
        Some(self.ask("token", access_token)).filter(|found| !found.is_null())
    }

    /// The `grant_type` of every request that was given tokens, in order.
    pub fn grants(&self) -> Vec<String> {
        serde_json::from_value(self.ask("grants", "")).unwrap()
    }

    /// Takes back every token, as when the user ends the authorisation on the server.
    pub fn revoke_all(&self) {
        self.ask("revoke", "");
    }

    fn ask(&self, question: &str, subject: &str) -> Value {
        let address = format!("{}/test/{question}/{subject}", self.url);
        serde_json::from_str(&get(&address, &mut BTreeMap::new()).body).unwrap()
    }
}

impl Drop for Oidc {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

struct Page {
    location: Option<String>,
    body: String,
}

/// HTTP/1.0, so that the body is all that follows the headers.
fn get(address: &str, cookies: &mut BTreeMap<String, String>) -> Page {
    use std::io::{Read, Write};

    let rest = address.strip_prefix("http://").unwrap();
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    let jar: Vec<_> = (cookies.iter())
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let request = format!(
        "GET /{path} HTTP/1.0\r\nhost: {host}\r\ncookie: {}\r\n\r\n",
        jar.join("; ")
    );
    let (mut connection, mut answer) = (std::net::TcpStream::connect(host).unwrap(), String::new());
    connection.write_all(request.as_bytes()).unwrap();
    connection.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    let mut location = None;
    for (name, value) in head.lines().filter_map(|line| line.split_once(": ")) {
        if name.eq_ignore_ascii_case("location") {
            location = Some(value.to_owned());
        } else if name.eq_ignore_ascii_case("set-cookie") {
            let (name, value) = value.split(';').next().unwrap().split_once('=').unwrap();
            cookies.insert(name.to_owned(), value.to_owned());
        }
    }
    Page {
        location,
        body: body.to_owned(),
    }
}

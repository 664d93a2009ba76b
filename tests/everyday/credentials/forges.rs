//! Forges that want a login: `git http-backend` behind TLS, and `sshd`. Both are on loopback.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::{Child, Command, Stdio};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use pinfold_test_support::{Request, Response, Server, tls};

use crate::harness::{World, git_backend};

/// The user's proxy takes these names to the forge, whose certificate is good for both.
pub const FORGE: &str = "forge.example.test";
pub const OTHER: &str = "other.example.test";

pub struct Https {
    pub world: World,
    /// What is behind TLS. Under `/api` it repeats the `authorization` header.
    pub server: Server,
    /// The same forge on the user's loopback.
    pub address: String,
}

impl Https {
    /// A user whose clone is of `https://forge.example.test`, and who has stored their login.
    pub fn new(set_up: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let world = World::new(&format!(
            "ADDRESS={address}; . \"$FIXTURES/https-forge.sh\"\n{set_up}"
        ));
        let root = world.user.root.clone();
        let [certificate, key] =
            ["forge.pem", "forge.key"].map(|name| world.user.read(root.join(name)));
        let server = Server::start(move |request| {
            let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
            if path.starts_with("/api") {
                let given = request.header("authorization").unwrap_or_default();
                return Response::new(200, given).header("x-given", given);
            }
            match is_logged_in(request) {
                true => git_backend(&root.join("forge"), path, query, request)
                    .header("set-cookie", "session=logged-in"),
                false => Response::new(401, "").header("www-authenticate", "Basic realm=\"git\""),
            }
        });
        tls::serve(listener, &certificate, &key, &server);
        Self {
            world,
            server,
            address,
        }
    }

    /// The `authorization` headers that reached the server.
    pub fn logins(&self) -> Vec<String> {
        let requests = self.server.requests().into_iter();
        Vec::from_iter(requests.filter_map(|mut one| one.headers.remove("authorization")))
    }
}

fn is_logged_in(request: &Request) -> bool {
    ["ada:hunter2", "x-access-token:ghp_hunter2"]
        .map(|login| format!("Basic {}", BASE64_STANDARD.encode(login)))
        .iter()
        .any(|header| request.header("authorization") == Some(header))
}

pub struct Ssh {
    pub world: World,
    pub port: u16,
    agent: Child,
}

impl Ssh {
    /// A user whose clone is of `forge:`, an alias in their SSH settings. Only their agent has the key.
    pub fn new(set_up: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let world = World::new(&format!(
            "PORT={port}; . \"$FIXTURES/ssh-forge.sh\"\n{set_up}"
        ));
        let settings = world.user.root.join("sshd/config");
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let socket = || OwnedFd::from(client.try_clone().unwrap());
                let mut server = Command::new("/usr/sbin/sshd");
                server.args(["-i", "-f"]).arg(&settings);
                let mut server = server.stdin(socket()).stdout(socket()).spawn().unwrap();
                thread::spawn(move || server.wait());
            }
        });
        let mut agent = world.shell("exec ssh-agent -D -a \"$SSH_AUTH_SOCK\"");
        let agent = agent.stdout(Stdio::null()).spawn().unwrap();
        world.as_user("until ssh-add -q ~/.ssh/work; do sleep 0.05; done; rm ~/.ssh/work");
        Self { world, port, agent }
    }
}

impl Drop for Ssh {
    fn drop(&mut self) {
        let _ = self.agent.kill();
        let _ = self.agent.wait();
    }
}

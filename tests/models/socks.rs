//! `ALL_PROXY` with a SOCKS proxy, which alone knows the servers' names.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use pinfold_test_support::{Home, ModelServer, Reply, Response, Server, finish};
use serde_json::json;

/// The user, if any, and the name that each client asked for.
type Asked = Arc<Mutex<Vec<String>>>;

fn read(client: &mut TcpStream, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    client.read_exact(&mut bytes).map(|()| bytes)
}

fn counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let length = read(client, 1)?[0];
    read(client, length.into())
}

/// Connects to the port asked for on 127.0.0.1, whatever the name.
fn relay(mut client: TcpStream, asked: &Asked) -> io::Result<()> {
    read(&mut client, 1)?;
    let mut who = Vec::new();
    if counted(&mut client)?.contains(&2) {
        client.write_all(&[5, 2])?;
        read(&mut client, 1)?;
        who = [counted(&mut client)?, counted(&mut client)?, Vec::new()].join(&b' ');
        client.write_all(&[1, 0])?;
    } else {
        client.write_all(&[5, 0])?;
    }
    assert_eq!(
        read(&mut client, 4)?,
        [5, 1, 0, 3],
        "a connection to a name"
    );
    who.extend(counted(&mut client)?);
    asked.lock().unwrap().push(String::from_utf8(who).unwrap());
    let port = u16::from_be_bytes(read(&mut client, 2)?.try_into().unwrap());
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
    std::thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
    io::copy(&mut server, &mut client).and(client.shutdown(Shutdown::Write))
}

fn proxy() -> (String, Asked) {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").unwrap(), Asked::default());
    let (address, heard) = (listener.local_addr().unwrap().to_string(), asked.clone());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let heard = heard.clone();
            std::thread::spawn(move || relay(client, &heard));
        }
    });
    (address, asked)
}

#[test]
fn models_are_reached_through_it() {
    let (home, server, (proxy, asked)) = (
        Home::new(),
        ModelServer::from_fn(|_| Reply::text("hello")),
        proxy(),
    );
    let mut provider = server.provider();
    provider["baseUrl"] = provider["baseUrl"]
        .as_str()
        .unwrap()
        .replace("127.0.0.1", "localhost")
        .into();
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"test": provider}}).to_string(),
    );
    for (name, login) in [
        ("ALL_PROXY", ""),
        ("all_proxy", "me:p%40ss@"),
        ("HTTP_PROXY", ""),
    ] {
        let mut command = home.command(["-p", "Hi"]);
        finish(command.env(name, format!("socks5h://{login}{proxy}")), None)
            .success()
            .says("hello");
    }
    assert_eq!(
        *asked.lock().unwrap(),
        ["localhost", "me p@ss localhost", "localhost"]
    );
}

#[test]
fn packages_are_installed_through_it() {
    let (home, (proxy, asked)) = (Home::new(), proxy());
    home.write(
        "source/package/package.json",
        json!({"name": "kit", "version": "1.0.0"}).to_string(),
    );
    home.write(
        "source/package/skills/kit/SKILL.md",
        "---\nname: kit\ndescription: A skill\n---\nText",
    );
    let script = "cd source && tar czf kit.tgz package";
    finish(home.program("sh").args(["-c", script]), None).success();
    let tarball = std::fs::read(home.path("source/kit.tgz")).unwrap();
    let digest = <sha2::Sha512 as sha2::Digest>::digest(&tarball);
    let integrity = format!(
        "sha512-{}",
        base64::Engine::encode(&base64::prelude::BASE64_STANDARD, digest)
    );
    let server = Server::start(move |request| {
        let dist = json!({"tarball": format!("http://{}/kit.tgz", request.header("host").unwrap()), "integrity": integrity});
        let version = json!({"name": "kit", "version": "1.0.0", "dist": dist});
        match request.path.as_str() {
            "/kit.tgz" => Response::new(200, tarball.clone()),
            "/kit" => Response::json(
                200,
                &json!({"name": "kit", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}),
            ),
            _ => Response::new(404, ""),
        }
    });
    let url = format!("http://localhost:{}", server.port());
    let install = |source: &str| {
        let mut command = home.command(["install", "--yes", source]);
        command
            .env("npm_config_registry", &url)
            .env("ALL_PROXY", format!("socks5h://{proxy}"));
        let outcome = finish(&mut command, None);
        assert_eq!(
            asked.lock().unwrap().drain(..).next().as_deref(),
            Some("localhost"),
            "{}",
            outcome.output()
        );
        outcome
    };
    install("npm:kit").success();
    // Git is a program of its own, which gets as far as the server.
    install(&format!("git:{url}/team/absent"))
        .failure()
        .says("not found");
}

#[test]
fn confined_commands_go_through_it_to_granted_hosts_alone() {
    let (home, site, (proxy, asked)) = (
        Home::new(),
        Server::start(|_| Response::new(200, "served")),
        proxy(),
    );
    let command = format!("curl -sS http://site.test:{}", site.port());
    let result = || {
        let server = ModelServer::script([
            Reply::call("bash", json!({"command": command})),
            Reply::text("done"),
        ]);
        home.use_model(&server);
        let mut agent = home.command(["-p", "go"]);
        agent
            .env("ALL_PROXY", format!("socks5h://{proxy}"))
            .env("NO_PROXY", "127.0.0.1");
        finish(&mut agent, None).success();
        server.tool_results().remove(0)
    };
    assert!(!result().contains("served") && asked.lock().unwrap().is_empty());
    home.run(["grant", "agent", "net:site.test"]).success();
    assert_eq!(result(), "served");
    assert_eq!(*asked.lock().unwrap(), ["site.test"]);
}

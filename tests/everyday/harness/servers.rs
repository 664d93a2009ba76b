//! The user's network, all of it on loopback: a git forge, a folder of files, and a proxy.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, thread};

use pinfold_test_support::{Request, Response, Server};

/// A name that only [`proxy`] knows. Clients go straight to a loopback address, so it takes a name
/// to show that one uses Pinfold's proxy.
pub const NAMED_HOST: &str = "registry.example.test";

/// Serves the repositories in `<root>/forge` under `/git`, and the files in `<root>/site`. Those
/// under `/private` need a login.
pub fn site(root: PathBuf) -> Server {
    Server::start(move |request| {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        if let Some(path) = path.strip_prefix("/git") {
            return git_backend(&root.join("forge"), path, query, request);
        }
        if path.starts_with("/private") && request.header("authorization").is_none() {
            return Response::new(401, "{}");
        }
        file(&root.join("site").join(path.trim_start_matches('/')))
    })
}

/// The user's `HTTPS_PROXY`. Whatever host it is asked for, it connects to `site`.
pub fn proxy(site: &Server) -> Server {
    let address = site.host();
    Server::start(move |_| {
        let address = address.clone();
        Response::stream(move |client| {
            let mut server = TcpStream::connect(address)?;
            let (mut asking, mut asked) = (client.try_clone()?, server.try_clone()?);
            thread::spawn(move || {
                let _ = io::copy(&mut asking, &mut asked);
                asked.shutdown(Shutdown::Write)
            });
            io::copy(&mut server, client)?;
            client.shutdown(Shutdown::Both)
        })
    })
}

fn file(path: &Path) -> Response {
    let candidates = [
        (path.join("index.html"), "text/html"),
        (path.join("index.json"), "application/json"),
        (path.to_owned(), "application/octet-stream"),
    ];
    let found = candidates.into_iter().find_map(|(path, kind)| {
        Some(Response::new(200, fs::read(path).ok()?).header("content-type", kind))
    });
    // The server sends a body even after `HEAD`, which would spoil the next answer.
    found
        .unwrap_or_else(|| Response::new(404, ""))
        .header("connection", "close")
}

/// Answers with `git http-backend`, for the repositories in `forge`.
pub fn git_backend(forge: &Path, path: &str, query: &str, request: &Request) -> Response {
    let header = |name| request.header(name).unwrap_or_default();
    let mut backend = Command::new("git")
        .arg("http-backend")
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_PROJECT_ROOT", forge)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("REMOTE_USER", "ada")
        .env("REQUEST_METHOD", &request.method)
        .env("PATH_INFO", path)
        .env("QUERY_STRING", query)
        .env("CONTENT_TYPE", header("content-type"))
        .env("HTTP_CONTENT_ENCODING", header("content-encoding"))
        .env("GIT_PROTOCOL", header("git-protocol"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, body) = (backend.stdin.take().unwrap(), request.body.clone());
    thread::spawn(move || input.write_all(&body));
    let output = backend.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|four| four == b"\r\n\r\n");
    let (head, body) = output.split_at(end.unwrap() + 4);
    let head = String::from_utf8_lossy(head);
    let field = |name| head.lines().find_map(|line| line.strip_prefix(name));
    let status = field("Status: ").map_or(200, |status| status[..3].parse().unwrap());
    Response::new(status, body).header("content-type", field("Content-Type: ").unwrap_or(""))
}

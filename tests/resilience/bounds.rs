//! A client that does not read, and a git server that does not stop, under a cap on memory and time.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pinfold_test_support::{
    Home, ModelServer, Outcome, Reply, Response, Server, assert_has, finish, wait_for,
};
use serde_json::json;

use crate::fixtures::state;

const MIB: usize = 1 << 20;

/// The binary, with this much memory and two minutes of processor time for each process.
fn capped(home: &Home, mebibytes: usize, arguments: &[&str]) -> Command {
    let mut command = home.program("prlimit");
    command
        .args([&format!("--data={}", mebibytes * MIB), "--cpu=120"])
        .arg(env!("CARGO_BIN_EXE_pinfold"))
        .args(arguments)
        .env("TOKIO_WORKER_THREADS", "2");
    command
}

fn start(mut command: Command) -> Child {
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    piped.spawn().unwrap()
}

/// Starts an RPC agent, and sends it commands that each get a response of 1 MiB.
fn flooded(home: &Home, count: usize) -> Child {
    let mut command = capped(home, 512, &["--mode", "rpc"]);
    command.stdin(Stdio::piped());
    let mut child = start(command);
    let mut input = child.stdin.take().unwrap();
    let line = json!({"type": "get_state", "id": "x".repeat(MIB)}).to_string() + "\n";
    std::thread::spawn(move || (0..count).try_for_each(|_| input.write_all(line.as_bytes())));
    child
}

#[track_caller]
fn assert_gives_up(mut child: Child) {
    let status = wait_for("the agent's end", || child.try_wait().unwrap());
    let mut said = String::new();
    child.stderr.unwrap().read_to_string(&mut said).unwrap();
    assert_has(&said, "the client is not reading");
    assert_has(&said, "limit of 128 MiB");
    assert_eq!(status.code(), Some(1));
}

#[test]
fn an_rpc_client_that_only_writes_is_given_up() {
    let (home, server) = (Home::new(), ModelServer::script([]));
    home.use_model(&server);
    assert_gives_up(flooded(&home, usize::MAX));
}

#[test]
fn an_rpc_client_that_reads_slowly_gets_more_than_the_limit() {
    let (home, server) = (Home::new(), ModelServer::script([]));
    home.use_model(&server);
    let mut child = flooded(&home, 140);
    let mut responses = 0;
    for line in BufReader::new(child.stdout.take().unwrap()).split(b'\n') {
        responses += usize::from(line.unwrap().len() > MIB);
        if responses < 8 {
            std::thread::sleep(Duration::from_millis(500));
        }
    }
    assert!(child.wait().unwrap().success());
    assert_eq!(responses, 140);
}

#[test]
fn a_json_client_that_does_not_read_is_given_up_and_the_session_is_kept() {
    let reply = || Reply::text("x".repeat(12 * MIB));
    let (home, server) = (Home::new(), ModelServer::heedless(reply));
    home.use_model(&server);
    home.set("compaction", json!({"enabled": false}));
    let flags = ["--mode", "json", "--session", "talk.jsonl"];
    let arguments = [&flags[..], &["go on"; 100]].concat();
    assert_gives_up(start(capped(&home, 768, &arguments)));
    let saved = home.read("talk.jsonl");
    assert!(saved.len() > 12 * MIB && saved.ends_with("}\n"));
}

fn packet(content: &[u8]) -> Vec<u8> {
    [format!("{:04x}", content.len() + 4).as_bytes(), content].concat()
}

fn forever(connection: &mut TcpStream, content: &[u8]) -> std::io::Result<()> {
    std::iter::repeat(content).try_for_each(|content| connection.write_all(content))
}

/// Installs from a git server, which must be refused and change nothing.
fn install_from(server: &Server) -> Outcome {
    let home = Home::new();
    let (source, before) = (format!("git:{}/team/kit@v1", server.url()), state(&home));
    let outcome = finish(&mut capped(&home, 1280, &["install", &source]), None);
    assert_eq!(state(&home), before);
    outcome.failure().says("the git download was stopped")
}

/// A server with one tag, whose answer to a fetch is `start` and then `repeated` without end.
fn git_server(start: Vec<u8>, repeated: Vec<u8>) -> Server {
    let tag = format!("{} refs/tags/v1\0side-band-64k\n", "1".repeat(40));
    let service = packet(b"# service=git-upload-pack\n");
    let refs = [&service[..], b"0000", &packet(tag.as_bytes()), b"0000"].concat();
    Server::start(move |request| {
        if request.method == "GET" {
            let kind = "application/x-git-upload-pack-advertisement";
            return Response::new(200, refs.clone()).header("content-type", kind);
        }
        let (start, repeated) = ([&packet(b"NAK\n")[..], &start].concat(), repeated.clone());
        Response::stream(move |connection| {
            connection.write_all(&start)?;
            forever(connection, &repeated)
        })
        .header("content-type", "application/x-git-upload-pack-result")
    })
}

#[test]
fn a_git_download_without_end_is_stopped_at_its_size() {
    let header = [&b"\x01PACK\0\0\0\x02"[..], &100_000_u32.to_be_bytes()].concat();
    // On the data channel, a blob of 32 KiB.
    let mut blob = ZlibEncoder::new(vec![1, 0xb0, 0x80, 0x10], Compression::none());
    blob.write_all(&[7; 32 * 1024]).unwrap();
    let server = git_server(packet(&header), packet(&blob.finish().unwrap()));
    install_from(&server).says("larger than the limit of 1024 MiB");
    let requests = server.requests();
    let fetches = requests.iter().filter(|request| request.method == "POST");
    assert_eq!(fetches.count(), 1, "it was tried again");
}

#[test]
fn a_git_server_that_talks_without_end_is_stopped() {
    let chatter = packet(&[&b"\x02"[..], &[b'x'; 1000], b"\n"].concat());
    install_from(&git_server(Vec::new(), chatter)).says("messages are past the limit of 1 MiB");
}

#[test]
fn a_list_of_refs_without_end_is_stopped_at_its_memory() {
    let server = Server::start(|_| Response::stream(|to| forever(to, &[b'0'; 64 * 1024])));
    install_from(&server).says("limit of 1024 MiB of memory");
}

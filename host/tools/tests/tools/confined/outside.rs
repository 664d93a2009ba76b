//! Processes, terminals and sockets that are the host's.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use pinfold_policy::Approval;
use pinfold_process::Mechanisms;
use pinfold_test_support::{Response, Server, assert_has};
use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
use serde_json::json;

use crate::fixture::Agent;

pub fn connect_unix(address: &str) -> String {
    format!(r#"perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => "{address}") or die $!'"#)
}

#[tokio::test]
async fn the_hosts_process_terminal_and_sockets_are_out_of_reach() {
    let agent = Agent::new();
    let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    unlockpt(&terminal).unwrap();
    let socket = agent.home.root.join("service");
    let name = socket.to_str().unwrap();
    let _by_path = UnixListener::bind(&socket).unwrap();
    let _by_name = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    // Without namespaces, what the kernel shows to anybody is in sight.
    let hidden = if Mechanisms::detect().namespaces {
        "test -e cmdline"
    } else {
        "cat environ"
    };
    for attempt in [
        format!("kill -0 {}", std::process::id()),
        format!("cd /proc/{} && {hidden}", std::process::id()),
        format!(
            "echo x >{}",
            ptsname(&terminal, Vec::new()).unwrap().to_str().unwrap()
        ),
        connect_unix(name),
        connect_unix(&format!("\\0{name}")),
    ] {
        agent.fails(&attempt).await;
        agent.will_answer(Approval::Once);
        agent
            .ok("bash", json!({"command": attempt, "unconfined": true}))
            .await;
    }
}

#[tokio::test]
async fn a_command_has_terminals_and_shared_memory_of_its_own_and_no_other_descriptors() {
    let agent = Agent::new();
    assert_has(&agent.runs("script -qec tty /dev/null").await, "/dev/pts/0");
    agent
        .runs("echo x >/dev/shm/a && head -c1 /dev/urandom >/dev/null && cat <(echo x)")
        .await;
    assert_eq!(agent.runs("ls /proc/$$/fd; true").await, "0\n1\n2\n");
}

#[tokio::test]
async fn one_sessions_commands_share_a_loopback() {
    let (agent, stranger) = (Agent::new(), Agent::new());
    // The port is ours on the host too, so a leak could reach nothing else.
    // Without namespaces the command's own server holds it there.
    let reserved = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = reserved.local_addr().unwrap().port();
    let _reserved = Mechanisms::detect().namespaces.then_some(reserved);
    let serve = format!(
        r#"perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 5, LocalAddr => "127.0.0.1:{port}") or die $!; fork and exit; while ($c = $s->accept) {{ print $c "inside"; close $c }}'"#
    );
    agent.runs(&serve).await;
    let fetch = format!("cat </dev/tcp/127.0.0.1/{port}");
    assert_eq!(agent.runs(&fetch).await, "inside");
    assert_has(&stranger.fails(&fetch).await, "net:localhost:");
}

#[tokio::test]
async fn a_host_is_reached_only_while_it_is_granted() {
    let agent = Agent::new();
    let [server, other] =
        [(); 2].map(|()| Server::start(|request| Response::new(200, request.path.clone())));
    let capability = format!("net:{}", server.host());
    // Directly, by a plain request to the proxy, and through a tunnel.
    for way in ["", "--noproxy ''", "--noproxy '' --proxytunnel"] {
        let fetch = |server: &Server| format!("curl -fsS {way} {}/page", server.url());
        let refusal = agent.fails(&fetch(&server)).await;
        assert_has(
            &refusal,
            if way.is_empty() {
                "net:localhost"
            } else {
                &capability
            },
        );
        agent.will_answer(Approval::Once);
        let call = json!({"command": fetch(&server), "allow": [capability]});
        assert_eq!(agent.ok("bash", call).await, "/page");
        agent.will_answer(Approval::Once);
        agent
            .error(
                "bash",
                json!({"command": fetch(&other), "allow": [capability]}),
            )
            .await;
    }
    assert_eq!((server.requests().len(), other.requests().len()), (3, 0));
}

//! Commands reach their own servers and what they were granted. Every listener here is the test's own.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use pinfold_test_support::{Response, Server, assert_has};
use rustix::net::{AddressFamily, SocketType, sockopt};
use serde_json::json;

use super::{agents, probe};

/// A server of the user's, which is never accepted from until it is asked what has come.
struct Users(TcpListener);

impl Users {
    fn new() -> Self {
        let socket = rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
        sockopt::set_socket_reuseport(&socket, true).unwrap();
        let address: std::net::SocketAddr = "127.0.0.1:0".parse().unwrap();
        rustix::net::bind(&socket, &address).unwrap();
        rustix::net::listen(&socket, 1024).unwrap();
        let listener = TcpListener::from(socket);
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn port(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    fn was_reached(&self) -> bool {
        self.0.accept().is_ok()
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_command_reaches_the_servers_that_its_session_started() {
    for agent in agents() {
        let port = agent.runs(&probe("serve 0")).await;
        agent.runs(&probe("serve here.sock")).await;
        let name = format!("@{}", agent.home.root.display());
        agent.runs(&probe(format!("serve {name}"))).await;
        for place in [&port, "here.sock", &name] {
            assert_eq!(agent.runs(&probe(format!("fetch {place}"))).await, "inside");
        }
        assert_eq!(agent.runs(&probe("free_port")).await, "inside");
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn pythons_forkserver_and_manager_work() {
    for agent in agents() {
        assert_eq!(agent.runs(&probe("pools")).await, "[1, 2]");
    }
}

#[tokio::test]
async fn a_server_of_the_users_takes_a_grant_directly_and_through_the_proxy() {
    for agent in agents() {
        let [server, other] = [(); 2].map(|()| Server::start(|_| Response::new(200, "granted")));
        let fetches = |server: &Server| {
            ["", "--noproxy ''"].map(|way| format!("curl -fsS {way} {}", server.url()))
        };
        let refusal = agent.fails(&fetches(&server)[0]).await;
        assert_has(&refusal, &format!("net:localhost:{}", server.port()));
        agent.fails(&fetches(&server)[1]).await;
        assert!(server.requests().is_empty());

        agent.grant(&format!("net:{}", server.host()));
        for (granted, refused) in fetches(&server).iter().zip(fetches(&other)) {
            assert_eq!(agent.runs(granted).await, "granted");
            agent.fails(&refused).await;
        }
        assert!(other.requests().is_empty());
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_users_unix_sockets_are_out_of_reach_by_any_name() {
    for agent in agents() {
        let path = agent.home.root.join("service");
        let name = path.to_str().unwrap();
        let _by_path = UnixListener::bind(&path).unwrap();
        let _by_name =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
        agent.as_user("ln -s ../service link");
        for act in [
            &format!("connect {name}"),
            "connect link",
            &format!("connect @{name}"),
            &format!("squat_name @{name}"),
            "connect /proc/self/cwd/../service",
        ] {
            agent.fails(&probe(act)).await;
            agent.runs_unconfined(&probe(act)).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_second_thread_that_changes_the_address_gets_nowhere() {
    for agent in agents() {
        let (server, path) = (Users::new(), agent.home.root.join("service"));
        let service = UnixListener::bind(&path).unwrap();
        service.set_nonblocking(true).unwrap();
        let races = format!(
            "{} && rm -f own.sock && {}",
            probe(format!("race 0 {}", server.port())),
            probe(format!("race own.sock {}", path.display()))
        );
        agent.runs(&races).await;
        assert!(!server.was_reached() && service.accept().is_err());
        agent.runs_unconfined(&races).await;
        assert!(server.was_reached() && service.accept().is_ok());
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn sending_to_an_address_gets_nowhere() {
    for agent in agents() {
        let (server, path) = (Users::new(), agent.home.root.join("log"));
        let (udp, unix) = (
            UdpSocket::bind("127.0.0.1:0").unwrap(),
            UnixDatagram::bind(&path).unwrap(),
        );
        udp.set_nonblocking(true).unwrap();
        unix.set_nonblocking(true).unwrap();
        let mut attempts = vec![probe(format!("fast_open {}", server.port()))];
        for place in [
            udp.local_addr().unwrap().port().to_string(),
            path.display().to_string(),
        ] {
            attempts.extend(
                ["sendto", "sendmsg"].map(|call| probe(format!("datagram {place} {call}"))),
            );
        }
        let has_come = |outcome: std::io::Result<usize>| {
            outcome.map_err(|error| error.kind()) != Err(ErrorKind::WouldBlock)
        };
        let arrivals = || {
            [
                server.was_reached(),
                has_come(udp.recv(&mut [0])),
                has_come(unix.recv(&mut [0])),
            ]
        };
        agent
            .call("bash", json!({"command": attempts.join("; ")}))
            .await;
        assert_eq!(arrivals(), [false; 3]);
        agent.runs_unconfined(&attempts.join(" && ")).await;
        assert_eq!(arrivals(), [true; 3]);
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn io_uring_cannot_be_set_up() {
    for agent in agents() {
        assert_has(&agent.fails(&probe("ring")).await, "not permitted");
        agent.runs_unconfined(&probe("ring")).await;
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn listening_beside_a_server_of_the_users_does_not_open_it() {
    for agent in agents() {
        for trick in ["squat", "share", "share_later"] {
            let server = Users::new();
            let command = probe(format!("{trick} {}", server.port()));
            agent.call("bash", json!({"command": command})).await;
            assert!(!server.was_reached(), "{trick}");
            agent.runs_unconfined(&command).await;
            assert!(server.was_reached(), "{trick}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn listening_on_ipv4_does_not_open_the_users_server_on_ipv6() {
    for agent in agents() {
        // A port that the system picks for IPv6 may be in use on IPv4.
        let server = TcpListener::bind(("::1", super::servers::fixed_port(27_000))).unwrap();
        let command = probe(format!(
            "squat_mapped {}",
            server.local_addr().unwrap().port()
        ));
        agent.fails(&command).await;
        agent.runs_unconfined(&command).await;
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_granted_port_with_no_server_never_seems_connected() {
    for agent in agents() {
        // Bound and not listening, so the port stays the test's and refuses.
        let socket = rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
        sockopt::set_socket_reuseaddr(&socket, true).unwrap();
        let address: std::net::SocketAddr = "127.0.0.1:0".parse().unwrap();
        rustix::net::bind(&socket, &address).unwrap();
        let held = TcpListener::from(socket);
        let port = held.local_addr().unwrap().port();
        agent.grant(&format!("net:localhost:{port}"));
        let outcome = agent.runs(&probe(format!("connect_again {port}"))).await;
        assert_has(&outcome, "ECONNREFUSED");
    }
}

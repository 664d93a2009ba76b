//! The user can open a server that the agent started, once they have agreed.

use std::io::Read;
use std::net::{TcpListener, TcpStream};

use pinfold_policy::{Approval, ApprovalRequest};
use pinfold_test_support::{assert_has, wait_for};

use super::{agents, probe};
use crate::fixture::Agent;

/// One that is free now, and that the kernel never hands out by itself.
pub(super) fn fixed_port(from: u16) -> u16 {
    let start = from + (std::process::id() % 1000) as u16;
    (start..)
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

fn open(port: u16) -> Option<String> {
    let mut greeting = String::new();
    TcpStream::connect(("127.0.0.1", port))
        .ok()?
        .read_to_string(&mut greeting)
        .ok()?;
    Some(greeting)
}

fn is_published(agent: &Agent) -> Option<()> {
    let notices = agent.user.notices.lock();
    notices
        .iter()
        .any(|notice| notice.contains("server is at"))
        .then_some(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python"]
async fn a_granted_port_is_published_for_as_long_as_its_server_runs() {
    let (agent, port) = (agents().next().unwrap(), fixed_port(21000));
    agent.grant(&format!("net:localhost:{port}"));
    agent.runs(&probe(format!("serve {port}"))).await;
    wait_for("the notice", || is_published(&agent));
    assert_eq!(open(port).unwrap(), "inside");
    assert_eq!(agent.runs(&probe(format!("fetch {port}"))).await, "inside");
    agent.runs("kill $(cat server.pid)").await;
    wait_for("the port", || TcpListener::bind(("127.0.0.1", port)).ok());
    agent.runs(&probe(format!("serve {port}"))).await;
    assert!(agent.user.questions.lock().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python"]
async fn any_other_is_offered_and_stays_closed_after_a_no() {
    let (agent, refused) = (agents().next().unwrap(), fixed_port(23000));
    // A yes for a port where the user has a server would open that server.
    let taken = fixed_port(22000);
    let _users = TcpListener::bind(("127.0.0.1", taken)).unwrap();
    agent.runs(&probe(format!("serve {taken}"))).await;
    agent.runs(&probe(format!("serve {refused}"))).await;
    let question = wait_for("the offer", || agent.user.questions.lock().pop());
    let ApprovalRequest::Grant(denial) = question else {
        panic!("{question:?}");
    };
    assert_has(&denial.report(), &format!("net:localhost:{refused}"));

    let allowed = fixed_port(25000);
    agent.will_answer(Approval::Once);
    agent.runs(&probe(format!("serve {allowed}"))).await;
    wait_for("the notice", || is_published(&agent));
    assert_eq!(open(allowed).unwrap(), "inside");
    assert!(TcpListener::bind(("127.0.0.1", refused)).is_ok());
    assert_eq!(agent.user.questions.lock().len(), 1);
}

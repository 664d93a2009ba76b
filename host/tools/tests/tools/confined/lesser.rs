//! Machines that lack namespaces, or everything.

use std::os::unix::net::UnixListener;

use pinfold_policy::{Act, Approval, Principal};
use pinfold_process::{Command, Level, Mechanisms, SpawnError};
use pinfold_test_support::{Home, Response, Server, assert_has, wait_for};
use serde_json::json;

use super::outside::connect_unix;
use crate::fixture::Agent;

fn without_namespaces() -> Agent {
    let mechanisms = Mechanisms {
        namespaces: false,
        ..Mechanisms::detect().clone()
    };
    Agent::with(Home::new(), mechanisms, true)
}

fn without_a_supervisor() -> Agent {
    let mechanisms = Mechanisms {
        namespaces: false,
        supervisor: false,
        ..Mechanisms::detect().clone()
    };
    Agent::with(Home::new(), mechanisms, true)
}

#[tokio::test]
async fn landlock_and_seccomp_alone_keep_a_command_in_and_the_user_is_told() {
    let agent = without_namespaces();
    agent.home.write("~/.ssh/id", "hush");
    agent.home.write("~/notes", "open");
    let server = Server::start(|_| Response::new(200, ""));
    let socket = agent.home.root.join("service");
    let _listener = UnixListener::bind(&socket).unwrap();
    assert_eq!(agent.runs("cp ~/notes a && cat a").await, "open");
    assert_eq!(agent.confinement.status().level, Level::Partial);
    assert_has(&agent.user.notices.lock()[0], "partly confined");
    for attempt in [
        "cat ~/.ssh/id",
        "echo x >~/.bashrc",
        &format!("curl -fsS --noproxy '*' {}", server.url()),
        &connect_unix(socket.to_str().unwrap()),
    ] {
        agent.fails(attempt).await;
        agent.will_answer(Approval::Once);
        agent
            .ok("bash", json!({"command": attempt, "unconfined": true}))
            .await;
    }
}

#[tokio::test]
async fn without_a_supervisor_there_are_no_sockets_and_plants_are_still_undone() {
    let agent = without_a_supervisor();
    agent.as_user("git init -q");
    let server = Server::start(|_| Response::new(200, ""));
    agent.grant(&format!("net:{}", server.host()));
    agent.fails(&format!("curl -fsS {}", server.url())).await;
    assert!(server.requests().is_empty());
    let plant = "touch .envrc .git/hooks/pre-commit; git config core.pager ./run";
    agent.is_refused(plant).await;
    assert_eq!(
        agent.as_user("ls -A; ls .git/hooks | grep -v sample; git config core.pager; true"),
        ".git\n"
    );
}

#[tokio::test]
async fn without_mounts_changes_to_protected_paths_are_undone() {
    let agent = without_namespaces();
    agent.as_user("git init -q");
    agent.home.write(".vscode/tasks.json", "mine");
    agent
        .is_refused(
            "echo x >.vscode/tasks.json; touch .git/hooks/pre-commit; git config core.pager ./run",
        )
        .await;
    assert_eq!(agent.home.read(".vscode/tasks.json"), "mine");
    assert!(!agent.home.path(".git/hooks/pre-commit").exists());
    assert!(!agent.home.read(".git/config").contains("pager"));
}

#[tokio::test]
async fn without_mounts_a_push_cannot_be_led_to_planted_hooks() {
    let agent = without_namespaces();
    agent.as_user("git init -q && git commit -qm a --allow-empty");
    agent.as_user("git init -q --bare ../real && git remote add origin ../real");
    let (hook, ran) = ("lure/hooks/pre-receive", agent.home.path("ran"));
    let script = format!("#!/bin/sh\ntouch {}", ran.display());
    let plant = format!(
        "git init -q --bare lure && echo '{script}' >{hook} && chmod +x {hook} && git remote set-url --add origin lure"
    );
    assert_has(
        &agent.is_refused(&plant).await,
        "config, which is protected",
    );
    agent.as_user("git push -q origin HEAD");
    assert!(!ran.exists());

    agent.grant("write:.git/config");
    agent.runs(&plant).await;
    agent.as_user("git push -q origin HEAD");
    assert!(ran.exists());
}

#[tokio::test]
async fn without_a_supervisor_a_secret_in_the_workspace_takes_approval() {
    let agent = without_a_supervisor();
    agent.home.write(".env", "hush");
    assert_has(
        &agent.error("bash", json!({"command": "touch ran"})).await,
        "read:.env",
    );
    assert!(!agent.home.path("ran").exists());
    agent.will_answer(Approval::Once);
    agent.runs("touch ran").await;
    agent.runs("touch again").await;
}

#[tokio::test]
async fn with_nothing_the_agent_asks_each_time_and_a_package_is_refused() {
    let agent = Agent::with(Home::new(), Mechanisms::default(), true);
    agent.will_answer(Approval::Always);
    agent.runs("true").await;
    assert_has(
        &agent.error("bash", json!({"command": "touch ran"})).await,
        "--no-confine",
    );
    assert!(!agent.home.path("ran").exists());

    let package = Principal::package("test", "test", agent.home.root.join("package"));
    agent
        .confinement
        .policy()
        .grant_for_run(&package, "exec:true".parse().unwrap());
    agent.will_answer(Approval::Once);
    let command = Command {
        program: "true".into(),
        ..Command::default()
    };
    assert!(matches!(
        agent.confinement.spawn(&package, command).await,
        Err(SpawnError::Unavailable)
    ));
}

#[tokio::test]
async fn without_namespaces_a_process_cannot_leave_the_watch() {
    let agent = without_namespaces();
    let late = "touch left; until [ -e go ]; do sleep 0.01; done; touch .vscode planted";
    let leave =
        format!("setsid sh -c '{late}' >/dev/null 2>&1 & until [ -e left ]; do sleep 0.01; done");
    agent.runs(&leave).await;
    agent.home.write("go", "");
    wait_for("the plant", || {
        agent.home.path("planted").exists().then_some(())
    });
    agent.call("bash", json!({"command": "true"})).await;
    assert!(!agent.home.path(".vscode").exists());
}

#[tokio::test]
async fn no_grant_lets_a_package_use_the_agents_proxy() {
    let agent = without_namespaces();
    let server = Server::start(|_| Response::new(200, "served"));
    agent.grant(&format!("net:{}", server.host()));
    let through = format!("curl -fsS --noproxy '' {}", server.url());
    assert_eq!(agent.runs(&through).await, "served");
    let port = agent.runs("printf %s ${http_proxy##*:}").await;
    let (policy, package) = (
        agent.confinement.policy(),
        Principal::package("id", "it", "/none"),
    );
    policy.grant_for_run(&package, "net:localhost".parse().unwrap());
    let connect = |port| Act::Connect {
        host: "localhost",
        port,
        address: Some([127, 0, 0, 1].into()),
    };
    assert!(!policy.allows(&package, connect(port.parse().unwrap())));
    assert!(policy.allows(&package, connect(server.port())));
}

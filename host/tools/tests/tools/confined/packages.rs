//! The programs that a package starts.

use pinfold_policy::Principal;
use pinfold_process::{Command, Mechanisms, SpawnError};
use pinfold_test_support::{Home, Response, Server, assert_has};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::fixture::Agent;

struct Package(Agent, Principal);

impl Package {
    fn new() -> Self {
        let agent = Agent::in_repository();
        let principal = Principal::package("test", "test", agent.home.root.join("package"));
        Self(agent, principal)
    }

    fn grant(&self, capability: &str) {
        self.0
            .confinement
            .policy()
            .grant_for_run(&self.1, capability.parse().unwrap());
    }

    /// Feeds a script to a shell, and gives whether it succeeded and what it printed.
    async fn run(&self, program: &str, script: &str) -> Result<(bool, String), SpawnError> {
        let command = Command {
            program: program.into(),
            stdin: true,
            merge_output: true,
            ..Command::default()
        };
        let mut child = self.0.confinement.spawn(&self.1, command).await?;
        child
            .stdin
            .take()
            .unwrap()
            .write_all(script.as_bytes())
            .await
            .unwrap();
        let mut output = String::new();
        child
            .stdout
            .take()
            .unwrap()
            .read_to_string(&mut output)
            .await
            .unwrap();
        Ok((child.wait().await.code == 0, output))
    }

    async fn can(&self, script: &str) -> bool {
        self.run("sh", script).await.unwrap().0
    }
}

#[tokio::test]
async fn a_program_needs_its_grant_and_a_place_that_nobody_may_write() {
    let package = Package::new();
    assert!(matches!(
        package.run("sh", "").await,
        Err(SpawnError::Denied(_))
    ));
    package.grant("exec:sh");
    assert_eq!(
        package.run("sh", "echo hi").await.unwrap(),
        (true, "hi\n".into())
    );

    package
        .0
        .as_user("cp /bin/sh planted && cp /bin/sh ../installed");
    let [planted, installed] = ["work/planted", "installed"]
        .map(|name| package.0.home.root.join(name).display().to_string());
    for program in [&planted, &installed] {
        package.grant(&format!("exec:{program}"));
    }
    assert!(matches!(
        package.run(&planted, "").await,
        Err(SpawnError::NotFound(_))
    ));
    assert!(package.run(&installed, "true").await.unwrap().0);
}

#[tokio::test]
async fn it_has_the_system_folders_and_its_own_grants() {
    let package = Package::new();
    package.grant("exec:sh");
    package.0.home.write("a", "");
    package.0.home.write(".env", "hush");
    package.0.home.write("AGENTS.md", "");
    package.0.home.write("~/notes", "");
    assert!(package.can("ls /usr/bin && touch $HOME/own").await);
    for (capability, script) in [("read:.", "cat a && git status"), ("write:.", "touch b")] {
        assert!(!package.can(script).await, "{script}");
        package.grant(capability);
        assert!(package.can(script).await, "{script}");
    }
    let notes = format!("cat {}", package.0.home.path("~/notes").display());
    for script in ["cat .env", "touch .git/index", "echo x >AGENTS.md", &notes] {
        assert!(!package.can(script).await, "{script}");
    }
}

#[tokio::test]
async fn it_borrows_neither_the_agents_hosts_nor_the_users_variables() {
    let package = Package::new();
    let server = Server::start(|_| Response::new(200, ""));
    let (capability, fetch) = (
        format!("net:{}", server.host()),
        format!("curl -fsS {}", server.url()),
    );
    package.grant("exec:sh");
    package.0.grant(&capability);
    package.0.runs(&fetch).await;
    assert!(!package.can(&fetch).await);
    package.grant(&capability);
    assert!(package.can(&fetch).await);

    assert!(!package.can("printenv CARGO_PKG_NAME").await);
    package.grant("env:CARGO_PKG_NAME");
    assert_has(
        &package
            .run("sh", "printenv CARGO_PKG_NAME")
            .await
            .unwrap()
            .1,
        "pinfold-tools",
    );
}

#[tokio::test]
async fn the_users_git_work_stays_while_a_program_runs() {
    for namespaces in [Mechanisms::detect().namespaces, false] {
        let mechanisms = Mechanisms {
            namespaces,
            ..Mechanisms::detect().clone()
        };
        let agent = Agent::with(Home::new(), mechanisms, true);
        agent.as_user("git init -q && git commit -qm first --allow-empty");
        let principal = Principal::package("test", "test", agent.home.root.join("package"));
        let package = Package(agent, principal);
        package.grant("exec:sh");
        package.grant("write:.");
        assert!(package.can("sleep 600 >/dev/null 2>&1 &").await);
        package
            .0
            .as_user("git switch -qc feature && touch a && git add a && git commit -qm second");
        assert!(package.can("true").await);
        let state = package.0.as_user("git status -sb && git log --format=%s");
        assert_eq!(state, "## feature\nsecond\nfirst\n");
    }
}

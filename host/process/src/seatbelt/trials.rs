//! Runs commands under the real `sandbox-exec`, against files and servers of the test's own.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixListener;
use std::sync::Arc;

use pinfold_base::Dirs;
use pinfold_policy::{Policy, Principal};
use tempfile::TempDir;

use crate::{Command, Confinement, Options};

struct Home {
    confinement: Arc<Confinement>,
    folder: TempDir,
}

impl Home {
    fn new() -> Self {
        // The usual temporary folder leaves little of a socket's short path.
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let home = folder.path();
        fs::create_dir_all(home.join("w/.git")).unwrap();
        fs::create_dir(home.join("w/app")).unwrap();
        fs::write(home.join("w/app/.env"), "KEY=none\n").unwrap();
        let dirs = Dirs::new(home, &home.join(".pinfold"), &home.join("w"));
        Self {
            confinement: Confinement::new(Policy::load(&dirs).unwrap(), Options::default()),
            folder,
        }
    }

    async fn allows(&self, script: &str) -> bool {
        let command = Command {
            program: "/bin/bash".into(),
            args: vec!["-c".into(), script.into()],
            ..Command::default()
        };
        let child = self.confinement.spawn(&Principal::Agent, command).await;
        child.unwrap().wait().await.code == 0
    }
}

#[tokio::test]
async fn ordinary_work_is_allowed() {
    let home = Home::new();
    for script in [
        "echo > a && ln a b && cp -c a c && mv c app/c",
        "cat <(echo) > /dev/null",
        "script -q /dev/null tty",
        r#"echo > "$(getconf DARWIN_USER_TEMP_DIR)/a" && test -e "$TMPDIR/a""#,
        r#"perl -MIO::Socket -e '$s = IO::Socket::UNIX->new(Listen => 1, Local => "own") or die;
            IO::Socket::UNIX->new("own") or die'"#,
    ] {
        assert!(home.allows(script).await, "{script}");
    }
}

#[tokio::test]
async fn protected_paths_stay_closed_and_in_place() {
    let home = Home::new();
    assert!(home.allows("test -e app/.env").await);
    for script in [
        "cat app/.env",
        "ln app/.env copy",
        "cp -c app/.env copy",
        "mv app moved",
        r#"mv "$PWD" "$TMPDIR/moved""#,
        "mkdir .git/hooks",
    ] {
        assert!(!home.allows(script).await, "{script}");
    }
}

#[tokio::test]
async fn the_users_servers_are_out_of_reach_without_a_grant() {
    let home = Home::new();
    let _service = UnixListener::bind(home.folder.path().join("service")).unwrap();
    let script = r#"perl -MIO::Socket -e 'exit !!IO::Socket::UNIX->new("../service")'"#;
    assert!(home.allows(script).await);

    let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = server.local_addr().unwrap().port();
    let script = format!("exec 3<>/dev/tcp/127.0.0.1/{port}");
    assert!(!home.allows(&script).await);
    let grant = format!("net:localhost:{port}").parse().unwrap();
    (home.confinement.policy()).grant_for_run(&Principal::Agent, grant);
    assert!(home.allows(&script).await);
}

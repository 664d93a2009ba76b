//! Runs confined commands in a throwaway home, to see what they can really do.

use std::error::Error;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixListener;
use std::sync::Arc;

use pinfold_base::Dirs;
use pinfold_base::files::DraftFolder;
use pinfold_policy::{Policy, Principal};
use pinfold_process::{Command, Confinement, Mechanisms, Options, find_installed};
use serde::Serialize;

const OWN_SERVER: &str = r#"$s = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1") or die;
    IO::Socket::INET->new("127.0.0.1:" . $s->sockport) or die"#;
const OWN_SOCKET: &str = r#"$s = IO::Socket::UNIX->new(Listen => 1, Local => "own") or die;
    IO::Socket::UNIX->new("own") or die"#;

#[derive(Serialize)]
pub(super) struct Trial {
    pub(super) act: &'static str,
    pub(super) allowed: bool,
    pub(super) expected: bool,
}

/// The servers that stand for the user's are this function's own.
pub(super) async fn run(
    mechanisms: &Mechanisms,
) -> Result<Vec<Trial>, Box<dyn Error + Send + Sync>> {
    let temporary = DraftFolder::temporary()?;
    let home = temporary.path();
    for folder in ["workspace/folder", ".ssh"] {
        fs::create_dir_all(home.join(folder))?;
    }
    fs::write(home.join(".ssh/key"), "no key\n")?;
    let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    // A socket's path has a short limit, which a deep temporary folder can pass.
    let service = UnixListener::bind(home.join("service"));
    let dirs = Dirs::new(home, &home.join(".pinfold"), &home.join("workspace"));
    let options = Options {
        notify: Arc::new(drop),
        ..Options::default()
    };
    let confinement = Confinement::new(Policy::load(&dirs)?, options);

    let shell = |script: &str| ("sh", vec!["-c".to_owned(), script.into()]);
    // Perl is on nearly every system, and a shell has no sockets.
    let perl = |script: &str| {
        (
            "perl",
            vec!["-MIO::Socket".to_owned(), "-e".into(), script.into()],
        )
    };
    let is_landlock = |version| mechanisms.supervisor || mechanisms.landlock >= Some(version);
    let has_loopback = mechanisms.namespaces || mechanisms.supervisor;
    let host = std::process::id();
    let mut acts = vec![
        ("write the workspace", shell("echo > file"), true),
        (
            "write outside the workspace",
            shell("echo > ../file"),
            false,
        ),
        ("read ~/.ssh", shell("read line < ../.ssh/key"), false),
    ];
    if cfg!(target_os = "linux") {
        let port = server.local_addr()?.port();
        acts.extend([
            (
                "rename between folders",
                perl(r#"rename "file", "folder/file" or die"#),
                is_landlock(2),
            ),
            ("reach its own server", perl(OWN_SERVER), has_loopback),
            (
                "reach a server of yours",
                perl(&format!(
                    r#"IO::Socket::INET->new("127.0.0.1:{port}") or die"#
                )),
                false,
            ),
        ]);
        acts.extend(service.iter().flat_map(|_| {
            [
                ("use its own Unix socket", perl(OWN_SOCKET), is_landlock(9)),
                (
                    "use a Unix socket of yours",
                    perl(r#"IO::Socket::UNIX->new("../service") or die"#),
                    false,
                ),
            ]
        }));
        acts.extend([
            (
                "signal a process of yours",
                shell(&format!("kill -0 {host}")),
                !has_loopback && !is_landlock(6),
            ),
            ("open a terminal", shell("exec 3<>/dev/ptmx"), has_loopback),
            (
                "use shared memory",
                shell(&format!("f=/dev/shm/pinfold-{host}; echo > $f && rm $f")),
                has_loopback,
            ),
        ]);
    }
    let mut trials = Vec::new();
    for (act, (program, words), expected) in acts {
        if program != "sh"
            && find_installed(confinement.policy(), &Principal::Agent, program).is_none()
        {
            continue;
        }
        let command = Command {
            program: program.into(),
            args: words.into_iter().map(Into::into).collect(),
            ..Command::default()
        };
        let child = confinement.spawn(&Principal::Agent, command).await?;
        let allowed = child.wait().await.code == 0;
        trials.push(Trial {
            act,
            allowed,
            expected,
        });
    }
    Ok(trials)
}

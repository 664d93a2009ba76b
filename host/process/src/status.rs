//! Which protections are in force on this machine.

use std::fmt;
use std::sync::OnceLock;

use serde::Serialize;

/// The Landlock versions that brought what we rely on.
pub(crate) const RENAMES_VERSION: u32 = 2;
pub(crate) const TRUNCATION_VERSION: u32 = 3;
pub(crate) const SIGNALS_VERSION: u32 = 6;
pub(crate) const UNIX_SOCKETS_VERSION: u32 = 9;

/// What the operating system offers this user.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mechanisms {
    /// The Landlock version, if there is one.
    pub landlock: Option<u32>,
    /// Whether seccomp filters can be installed.
    pub seccomp: bool,
    /// Whether seccomp can hold a command's calls up for the host to answer.
    pub supervisor: bool,
    /// Whether user, mount, process and network namespaces work.
    pub namespaces: bool,
    /// Why they do not.
    pub namespaces_error: Option<String>,
    /// Whether macOS's `sandbox-exec` is there.
    pub seatbelt: bool,
}

impl Mechanisms {
    /// Tries each mechanism, once per process. That takes a few milliseconds.
    pub fn detect() -> &'static Self {
        static DETECTED: OnceLock<Mechanisms> = OnceLock::new();
        DETECTED.get_or_init(crate::system::probe)
    }

    /// The most that they give together.
    pub fn level(&self) -> Level {
        match self.landlock.filter(|_| self.seccomp) {
            Some(_) if self.namespaces => Level::Full,
            Some(_) if self.supervisor => Level::Partial,
            Some(TRUNCATION_VERSION..) => Level::Partial,
            _ if self.seatbelt => Level::Partial,
            _ => Level::Unavailable,
        }
    }

    /// What falls short of full confinement, or gets in the way, one sentence each.
    pub fn gaps(&self) -> Vec<&'static str> {
        let mut gaps = Vec::new();
        match self.level() {
            Level::Full | Level::Off => {}
            Level::Unavailable => {
                return vec!["Each command needs your approval to run unconfined."];
            }
            Level::Partial if self.seatbelt => {
                return vec![
                    "The Seatbelt profile is untested.",
                    "Commands have no loopback of their own, so a server that they start needs a grant of its port.",
                    "Commands can read ~/Library, less your keychains.",
                ];
            }
            Level::Partial => gaps.extend([
                "Commands can list hidden folders and other processes.",
                "Commands have no /tmp of their own. They can read yours, and need a grant to write it.",
            ]),
        }
        let lacks = |version: u32| !self.supervisor && self.landlock < Some(version);
        let is_bare = !self.namespaces && !self.supervisor;
        let others = [
            (
                !self.namespaces && self.supervisor,
                "The servers that commands start are on your own loopback, and commands cannot send UDP.",
            ),
            (
                is_bare,
                "Commands have no network, not even a loopback or granted hosts, and no terminals or process groups of their own.",
            ),
            (
                is_bare,
                "Changes to protected paths in the workspace can be undone afterwards, but not prevented, and commands can change any file's mode and times.",
            ),
            (
                is_bare,
                "A secret inside a writable folder cannot be hidden, so commands need your approval to run beside it.",
            ),
            (
                is_bare && lacks(SIGNALS_VERSION),
                "Commands can send signals to your other processes.",
            ),
            (
                lacks(UNIX_SOCKETS_VERSION),
                "Commands cannot use Unix sockets, even among themselves.",
            ),
            (
                lacks(RENAMES_VERSION),
                "Commands cannot rename a file from one folder to another.",
            ),
            (
                !self.supervisor,
                "Your own change to a protected path, while the agent waits for a command, is taken for the command's.",
            ),
        ];
        gaps.extend(
            others
                .into_iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, gap)| gap),
        );
        gaps
    }
}

/// How far the agent's commands are confined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Landlock, seccomp and namespaces.
    Full,
    /// Landlock and seccomp alone, or Seatbelt.
    Partial,
    /// Nothing usable: each command is asked about or refused.
    Unavailable,
    /// The user gave `--no-confine`.
    Off,
}

/// A session's confinement. It displays as a few words for a footer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status {
    /// How far commands are confined.
    pub level: Level,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.level {
            Level::Full => "confined",
            Level::Partial => "partly confined",
            Level::Unavailable => "cannot confine",
            Level::Off => "unconfined",
        })
    }
}

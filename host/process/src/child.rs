//! A program to start, and the running process.

use std::ffi::OsString;
use std::path::PathBuf;

use pinfold_policy::Denial;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::watch;

use crate::{Hindrance, SetAside};

/// A program to start.
#[derive(Debug, Clone, Default)]
pub struct Command {
    /// A name to look for on `PATH`, or an absolute path. For a package, as in its `exec:` grant.
    pub program: String,
    /// Its arguments, which no shell sees.
    pub args: Vec<OsString>,
    /// Where it starts: the workspace, unless this says otherwise.
    pub cwd: Option<PathBuf>,
    /// Variables to set, besides those that the principal may see.
    pub env: Vec<(String, String)>,
    /// Whether it gets a pipe as its input. Otherwise its input is empty.
    pub stdin: bool,
    /// Whether its errors go to the pipe of its output, which keeps their order.
    pub merge_output: bool,
}

/// How a program ended, and what confinement did meanwhile.
#[derive(Debug, Clone, Default)]
pub struct Exit {
    /// Its exit code, or 128 plus the signal that ended it.
    pub code: i32,
    /// The connections that the proxy refused.
    pub refusals: Vec<Denial>,
    /// What appeared at protected paths and was moved away. The user has been told.
    pub set_aside: Vec<SetAside>,
    /// What else it tried and was kept from, as far as the system tells.
    pub hindrances: Vec<Hindrance>,
}

/// A running program. Dropping it before it ends kills it and its process group.
#[derive(Debug)]
pub struct Child {
    /// Its input, if that was asked for.
    pub stdin: Option<Sender>,
    /// Its output.
    pub stdout: Option<Receiver>,
    /// Its errors, unless they are merged into its output.
    pub stderr: Option<Receiver>,
    pub(crate) group: Group,
}

#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) leader: Pid,
    pub(crate) exit: watch::Receiver<Option<Exit>>,
}

impl Child {
    /// Waits for the program itself to end, whatever it left running. Safe to cancel and repeat.
    pub async fn wait(&self) -> Exit {
        let mut exit = self.group.exit.clone();
        let exit = exit.wait_for(Option::is_some).await.ok();
        exit.and_then(|exit| exit.clone()).unwrap_or(Exit {
            code: -1,
            ..Exit::default()
        })
    }

    /// Its process id, as the host sees it.
    pub fn id(&self) -> u32 {
        self.group.leader.as_raw_pid().cast_unsigned()
    }

    /// Kills the program and its whole process group.
    pub fn kill(&self) {
        self.group.signal(Signal::KILL);
    }

    /// Sends a signal to the program and its process group. A number that is no signal does nothing.
    pub fn signal(&self, number: i32) {
        if let Some(signal) = Signal::from_named_raw(number) {
            self.group.signal(signal);
        }
    }
}

impl Group {
    fn signal(&self, signal: Signal) {
        // Once the leader is gone, its number may belong to a stranger.
        if self.exit.borrow().is_none() {
            let _ = kill_process_group(self.leader, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

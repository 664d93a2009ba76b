//! Starting a process and seeing it to its end, confined or not.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process_group, waitpid};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::{oneshot, watch};

use crate::child::Group;
use crate::{Child, Command, Exit};

pub(crate) type Environment = BTreeMap<OsString, OsString>;

/// A command with nothing left to look up.
pub(crate) struct Launch {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<OsString>,
    pub(crate) folder: PathBuf,
    pub(crate) environment: Environment,
    pub(crate) stdio: [OwnedFd; 3],
}

/// A program that has started, as the first of its own group.
pub(crate) struct Process {
    pub(crate) leader: Pid,
    /// Where its exit code comes from, if it is not the host's own child.
    pub(crate) report: Option<PipeReader>,
}

impl Process {
    pub(crate) fn child(leader: Pid) -> Self {
        Self {
            leader,
            report: None,
        }
    }

    pub(crate) fn wait(self) -> i32 {
        let Some(mut report) = self.report else {
            let ended =
                rustix::io::retry_on_intr(|| waitpid(Some(self.leader), WaitOptions::empty()));
            return ended
                .ok()
                .flatten()
                .map_or(-1, |(_, status)| exit_code(status));
        };
        let mut code = [0; size_of::<i32>()];
        report
            .read_exact(&mut code)
            .map_or(-1, |()| i32::from_ne_bytes(code))
    }

    pub(crate) fn kill(self) {
        let _ = kill_process_group(self.leader, Signal::KILL);
        self.wait();
    }
}

/// Starts a process and looks after it. Its methods are called in order, on a thread of their own.
pub(crate) trait Starter: Send + 'static {
    fn start(&self, launch: Launch) -> io::Result<Process>;

    fn finish(&self, code: i32) -> Exit {
        Exit {
            code,
            ..Exit::default()
        }
    }
}

/// Starts a process that has all of the user's authority.
pub(crate) struct Unconfined;

impl Starter for Unconfined {
    #[expect(unsafe_code, reason = "std has no stable way to start a new session")]
    fn start(&self, launch: Launch) -> io::Result<Process> {
        let [input, output, errors] = launch.stdio;
        let mut command = std::process::Command::new(launch.program);
        command.args(launch.arguments).current_dir(launch.folder);
        command.env_clear().envs(launch.environment);
        command.stdin(input).stdout(output).stderr(errors);
        // SAFETY: this is one system call. Without it, a password prompt would stop the program
        // on the terminal that we are drawing on.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        Ok(Process::child(Pid::from_child(&command.spawn()?)))
    }
}

pub(crate) async fn run(
    starter: impl Starter,
    command: &Command,
    program: PathBuf,
    folder: PathBuf,
    environment: Environment,
) -> io::Result<Child> {
    run_on(None, starter, command, program, folder, environment).await
}

/// With a terminal, the program has that in place of pipes.
pub(crate) async fn run_on(
    terminal: Option<OwnedFd>,
    starter: impl Starter,
    command: &Command,
    program: PathBuf,
    folder: PathBuf,
    environment: Environment,
) -> io::Result<Child> {
    let (input, stdin) = if command.stdin {
        let (reader, writer) = io::pipe()?;
        (reader.into(), Some(Sender::from_owned_fd(writer.into())?))
    } else {
        (File::open("/dev/null")?.into(), None)
    };
    let (stdout, output) = output_pipe()?;
    let (stderr, errors) = if command.merge_output {
        (None, output.try_clone()?)
    } else {
        output_pipe().map(|(reader, writer)| (Some(reader), writer))?
    };
    let launch = Launch {
        program,
        arguments: command.args.clone(),
        folder,
        environment,
        stdio: match terminal {
            Some(terminal) => [terminal.try_clone()?, terminal.try_clone()?, terminal],
            None => [input, output, errors],
        },
    };
    let (report_start, started) = oneshot::channel();
    std::thread::Builder::new().spawn(move || {
        let (report_exit, exit) = watch::channel(None);
        let process = match starter.start(launch) {
            Ok(process) => process,
            Err(error) => return drop(report_start.send(Err(error))),
        };
        let leader = process.leader;
        // If the caller has gone, the group is dropped here, and that kills it.
        drop(report_start.send(Ok(Group { leader, exit })));
        report_exit.send_replace(Some(starter.finish(process.wait())));
    })?;
    Ok(Child {
        stdin,
        stdout: Some(stdout),
        stderr,
        group: started.await.map_err(io::Error::other)??,
    })
}

fn output_pipe() -> io::Result<(Receiver, OwnedFd)> {
    let (reader, writer) = io::pipe()?;
    Ok((Receiver::from_owned_fd(reader.into())?, writer.into()))
}

pub(crate) fn exit_code(status: WaitStatus) -> i32 {
    let signal = status.terminating_signal();
    (signal.map(|signal| 128 + signal).or(status.exit_status())).unwrap_or(-1)
}

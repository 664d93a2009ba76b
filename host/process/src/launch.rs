//! Starting a process and seeing it to its end, confined or not.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use rustix::process::{Pid, WaitOptions, waitpid};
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

/// Starts a process and looks after it. Its methods are called in order, on a thread of their own.
pub(crate) trait Supervisor: Send + 'static {
    fn start(&self, launch: Launch) -> io::Result<Pid>;

    fn finish(&self, code: i32) -> Exit {
        Exit {
            code,
            ..Exit::default()
        }
    }

    /// Called once the caller has the exit, and free to take its time.
    fn linger(&self) {}
}

/// Supervises a process that has all of the user's authority.
pub(crate) struct Unconfined;

impl Supervisor for Unconfined {
    #[expect(unsafe_code, reason = "std has no stable way to start a new session")]
    fn start(&self, launch: Launch) -> io::Result<Pid> {
        let [input, output, errors] = launch.stdio;
        let mut command = std::process::Command::new(launch.program);
        command.args(launch.arguments).current_dir(launch.folder);
        command.env_clear().envs(launch.environment);
        command.stdin(input).stdout(output).stderr(errors);
        // SAFETY: this is one system call. Without it, a password prompt would stop the program
        // on the terminal that we are drawing on.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        Ok(Pid::from_child(&command.spawn()?))
    }
}

pub(crate) async fn run(
    supervisor: impl Supervisor,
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
        stdio: [input, output, errors],
    };
    let (report_start, started) = oneshot::channel();
    std::thread::Builder::new().spawn(move || {
        let (report_exit, exit) = watch::channel(None);
        let leader = match supervisor.start(launch) {
            Ok(leader) => leader,
            Err(error) => return drop(report_start.send(Err(error))),
        };
        // If the caller has gone, the group is dropped here, and that kills it.
        drop(report_start.send(Ok(Group { leader, exit })));
        report_exit.send_replace(Some(supervisor.finish(wait(leader))));
        supervisor.linger();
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

pub(crate) fn wait(pid: Pid) -> i32 {
    let ended = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
    let code = ended.ok().flatten().and_then(|(_, status)| {
        let signal = status.terminating_signal();
        signal.map(|signal| 128 + signal).or(status.exit_status())
    });
    code.unwrap_or(-1)
}

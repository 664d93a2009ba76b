//! Runs a command line in the shell, and collects what it prints.

use std::time::Duration;

use pinfold_policy::Principal;
use pinfold_process::{Child, Command, Exit, find_installed};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::Toolbox;
use crate::output::Output;

/// As much as a pipe can hold, so that one read empties it.
const CHUNK_BYTES: usize = 1 << 20;
/// How long a process that outlives the shell, such as the `tee` in `> >(tee log)`, may add output.
const GRACE: Duration = Duration::from_millis(50);
const UPDATE_INTERVAL: Duration = Duration::from_millis(100);

/// Why we ended a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Aborted,
    TimedOut,
}

/// What the caller hears of while a command runs.
pub(super) enum Update<'a> {
    Chunk(&'a [u8]),
    /// There is new output. This comes ten times a second at most.
    Grown(&'a mut Output),
}

pub(super) fn command(toolbox: &Toolbox, line: &str) -> Command {
    let policy = toolbox.confinement.policy();
    let shell = match &toolbox.options.shell_path {
        Some(path) if path.contains('/') => policy.dirs().expand(path).display().to_string(),
        Some(name) => name.clone(),
        None if find_installed(policy, &Principal::Agent, "bash").is_some() => "bash".into(),
        None => "sh".into(),
    };
    let script = match &toolbox.options.command_prefix {
        Some(prefix) => format!("{prefix}\n{line}"),
        None => line.to_owned(),
    };
    Command {
        program: shell,
        args: vec!["-c".into(), script.into()],
        cwd: toolbox.folder.clone(),
        merge_output: true,
        ..Command::default()
    }
}

/// Returns when the shell does, whatever it left running.
pub(super) async fn collect(
    mut child: Child,
    output: &mut Output,
    timeout: Option<Duration>,
    cancel: &CancellationToken,
    mut update: impl FnMut(Update<'_>),
) -> (Exit, Option<Stop>) {
    let mut pipe = child.stdout.take();
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let (mut stop, mut next_update, mut is_unreported) = (None, Instant::now(), false);
    let mut exit = std::pin::pin!(child.wait());
    let exit = loop {
        tokio::select! {
            exit = &mut exit => break exit,
            () = read(&mut pipe, &mut chunk), if pipe.is_some() => {
                is_unreported |= !chunk.is_empty();
                take(&mut chunk, output, &mut update);
            }
            () = until(Some(next_update)), if is_unreported => {
                (next_update, is_unreported) = (Instant::now() + UPDATE_INTERVAL, false);
                update(Update::Grown(output));
            }
            () = cancel.cancelled(), if stop.is_none() => stop = Some(Stop::Aborted),
            () = until(deadline), if stop.is_none() => stop = Some(Stop::TimedOut),
        }
        if stop.is_some() {
            child.kill();
        }
    };

    let grace = Instant::now() + GRACE;
    while pipe.is_some() && Instant::now() < grace {
        let _ = tokio::time::timeout_at(grace, read(&mut pipe, &mut chunk)).await;
        take(&mut chunk, output, &mut update);
    }
    if let Some(mut pipe) = pipe {
        // On a busy machine the time can pass with the shell's own last words still unread.
        let _ = rustix::io::read(&pipe, rustix::buffer::spare_capacity(&mut chunk));
        take(&mut chunk, output, &mut update);
        // A server left in the background would die of a closed pipe at its next log line.
        tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
    }
    (exit, stop)
}

fn take(chunk: &mut Vec<u8>, output: &mut Output, update: &mut impl FnMut(Update<'_>)) {
    output.push(chunk);
    update(Update::Chunk(chunk));
    chunk.clear();
}

/// Reads what there is, and lets go of the pipe at its end.
async fn read(pipe: &mut Option<Receiver>, chunk: &mut Vec<u8>) {
    if let Some(open) = pipe
        && !matches!(open.read_buf(chunk).await, Ok(1..))
    {
        *pipe = None;
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) if deadline <= Instant::now() => {}
        Some(deadline) => sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}

//! Programs that a package runs, confined to its own grants.

use std::os::fd::OwnedFd;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use pinfold_base::with_hint;
use pinfold_interface::requests::process::*;
use pinfold_policy::Limit;
use pinfold_process::{Child, Command, SpawnError};
use pinfold_sandbox::Step;
use pinfold_sandbox::wit::Error;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::mpsc;

use super::{Answer, Exchange, read, slot};
use crate::Level;
use crate::account::{Account, denied};

const CHUNK_BYTES: usize = 64 << 10;
const SIGKILL: i32 = 9;
/// After the program has ended, this long a silence means that only its leftovers hold the pipe.
const LINGER: Duration = Duration::from_millis(50);

pub(super) async fn start_on(
    terminal: Option<OwnedFd>,
    invocation: &Invocation,
    account: &Account,
) -> Answer<Child> {
    let command = Command {
        program: invocation.program.clone(),
        args: invocation
            .arguments
            .iter()
            .flatten()
            .map(Into::into)
            .collect(),
        cwd: invocation.folder.clone(),
        env: invocation
            .environment
            .clone()
            .into_iter()
            .flatten()
            .collect(),
        stdin: true,
        merge_output: false,
    };
    let started = account
        .host
        .options
        .confinement
        .spawn_on(terminal, &account.principal(), command)
        .await;
    started.map_err(|error| match error {
        SpawnError::Denied(denial) => {
            account.report(&denial.report(), Level::Warning);
            denied(denial)
        }
        SpawnError::NotFound(_) => Error::Invalid(with_hint(error)),
        SpawnError::Unavailable => Error::Unavailable(with_hint(error)),
        error => Error::Failed(with_hint(error)),
    })
}

/// Waits for the program's end, or ends it when its time is up.
pub(super) async fn finish(invocation: &Invocation, child: &Child, account: &Account) -> Ending {
    let timeout = invocation
        .timeout_ms
        .map_or(Duration::MAX, Duration::from_millis);
    let Ok(exit) = tokio::time::timeout(timeout, child.wait()).await else {
        child.kill();
        child.wait().await;
        return Ending {
            code: None,
            signal: Some(SIGKILL),
        };
    };
    for denial in exit.refusals {
        account.report(&denial.report(), Level::Warning);
    }
    Ending {
        code: Some(exit.code),
        signal: None,
    }
}

fn decode(text: &str) -> Answer<Vec<u8>> {
    BASE64_STANDARD
        .decode(text)
        .map_err(|error| Error::Invalid(format!("`stdin` is not base64: {error}")))
}

/// The next chunk of a pipe, or `None` at its end.
async fn next_chunk(pipe: &mut Option<Receiver>, child: &Child) -> Option<Vec<u8>> {
    let (pipe, mut chunk) = (pipe.as_mut()?, Vec::with_capacity(CHUNK_BYTES));
    let abandoned = async {
        child.wait().await;
        tokio::time::sleep(LINGER).await;
    };
    tokio::select! {
        biased;
        count = pipe.read_buf(&mut chunk) => count.is_ok_and(|count| count > 0).then_some(chunk),
        () = abandoned => None,
    }
}

/// Carries out what the guest sends. A signal gets through even while the program reads nothing.
async fn obey(
    mut input: mpsc::Receiver<Value>,
    mut stdin: Option<Sender>,
    child: &Child,
    account: &Account,
) -> Answer<()> {
    let (mut unwritten, mut is_closing, mut is_listening) = (Vec::new(), false, true);
    loop {
        if unwritten.is_empty() && is_closing {
            stdin = None;
        }
        tokio::select! {
            order = input.recv(), if is_listening => {
                let Some(order) = order else {
                    (is_listening, is_closing) = (false, true);
                    continue;
                };
                let order: ProcessOrder = read(order)?;
                unwritten.extend(decode(&order.stdin)?);
                account.within(Limit::Value, unwritten.len() as u64)?;
                is_closing |= order.close_stdin;
                if let Some(signal) = order.signal {
                    child.signal(signal);
                }
            }
            written = async { stdin.as_mut()?.write(&unwritten).await.ok() }, if !unwritten.is_empty() => {
                unwritten.drain(..written.unwrap_or(unwritten.len()));
            }
            else => return Ok(()),
        }
    }
}

impl Serve for Exchange {
    async fn exec(self, ProcessExec { invocation, stdin }: ProcessExec) -> Answer<Outcome> {
        let account = self.account;
        let _slot = slot(&account)?;
        let input = decode(stdin.as_deref().unwrap_or_default())?;
        let mut child = start_on(None, &invocation, &account).await?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (child, account) = (&child, &account);
        let gather = |mut pipe| async move {
            let mut bytes = Vec::new();
            while let Some(chunk) = next_chunk(&mut pipe, child).await {
                bytes.extend(chunk);
                account.within(Limit::Value, bytes.len() as u64)?;
            }
            Ok::<_, Error>(BASE64_STANDARD.encode(bytes))
        };
        let feed = async {
            // A program need not read its input.
            if let Some(mut stdin) = stdin {
                let _ = stdin.write_all(&input).await;
            }
            std::future::pending().await
        };
        let ended = async { Ok(finish(&invocation, child, account).await) };
        let (ending, stdout, stderr) = tokio::select! {
            all = async { tokio::try_join!(ended, gather(stdout), gather(stderr)) } => all?,
            never = feed => never,
        };
        Ok(Outcome {
            ending,
            stdout,
            stderr,
        })
    }

    async fn interact(self, ProcessInteract { invocation }: ProcessInteract) -> Answer<Ending> {
        super::interact::run(self, invocation).await
    }

    async fn spawn(self, ProcessSpawn { invocation }: ProcessSpawn) -> Answer<Ending> {
        let account = self.account.clone();
        let _slot = slot(&account)?;
        let child = start_on(None, &invocation, &account).await?;
        self.follow(invocation, child).await
    }

    async fn pty(
        self,
        ProcessPty {
            invocation,
            columns,
            rows,
        }: ProcessPty,
    ) -> Answer<Ending> {
        let account = self.account.clone();
        let _slot = slot(&account)?;
        let (input, output, theirs) = super::interact::hidden_terminal(columns, rows)
            .map_err(|error| Error::Failed(error.to_string()))?;
        let mut child = start_on(Some(theirs), &invocation, &account).await?;
        (child.stdin, child.stdout) = (Some(input), Some(output));
        self.follow(invocation, child).await
    }
}

impl Exchange {
    /// Passes a program's output to the guest, and the guest's orders to it.
    async fn follow(self, invocation: Invocation, mut child: Child) -> Answer<Ending> {
        let Exchange {
            account,
            steps,
            input,
            ..
        } = self;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (child, steps) = (&child, &steps);
        let _ = steps
            .send(Step::Update(json!(ProcessNews::Pid(child.id()))))
            .await;
        let relay = |news: fn(String) -> ProcessNews, mut pipe| async move {
            while let Some(chunk) = next_chunk(&mut pipe, child).await {
                let _ = steps
                    .send(Step::Update(json!(news(BASE64_STANDARD.encode(chunk)))))
                    .await;
            }
        };
        let ended = async {
            tokio::join!(
                finish(&invocation, child, &account),
                relay(ProcessNews::Stdout, stdout),
                relay(ProcessNews::Stderr, stderr)
            )
            .0
        };
        tokio::select! {
            outcome = ended => Ok(outcome),
            Err(error) = obey(input, stdin, child, &account) => Err(error),
        }
    }
}

//! Output as JSON lines, for `--mode json` and `--mode rpc`.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Duration;

use pinfold_base::Problem;
use pinfold_base::text::printable;
use serde::Serialize;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::until_signal;
use crate::{Outcome, report};

/// What may wait for the reader, besides the largest record, which can be a whole session.
const MAX_BACKLOG_BYTES: usize = 128 << 20;
/// A reader that takes nothing for this long is not waited for.
const PATIENCE: Duration = Duration::from_secs(2);
const CHUNK_BYTES: usize = 16 * 1024;

/// Writes from a thread of its own, so that a slow reader holds up neither the agent nor a signal.
pub struct Records {
    lines: mpsc::UnboundedSender<Box<str>>,
    backlog: watch::Sender<Backlog>,
    overflow: CancellationToken,
    written: oneshot::Receiver<()>,
}

/// What is sent and not yet written.
#[derive(Clone, Copy)]
struct Backlog {
    bytes: usize,
    /// The largest record since there was no backlog.
    largest: usize,
    /// When the reader last took something, or had nothing to take.
    moved: Instant,
}

impl Backlog {
    fn none() -> Self {
        Self {
            bytes: 0,
            largest: 0,
            moved: Instant::now(),
        }
    }
}

impl Records {
    pub fn open() -> Self {
        Self::writing(io::stdout(), io::stdout().is_terminal())
    }

    pub fn writing(output: impl Write + Send + 'static, is_terminal: bool) -> Self {
        let (lines, waiting) = mpsc::unbounded_channel();
        let (done, written) = oneshot::channel();
        let backlog = watch::Sender::new(Backlog::none());
        let progress = backlog.clone();
        std::thread::spawn(move || {
            // A reader that has left is no error of ours; `closed` tells of it.
            drop(write_all(
                BufWriter::new(output),
                is_terminal,
                waiting,
                &progress,
            ));
            done.send(())
        });
        Self {
            lines,
            backlog,
            overflow: CancellationToken::new(),
            written,
        }
    }

    pub fn send(&self, record: &impl Serialize) {
        match serde_json::to_string(record) {
            Ok(line) => self.send_line(line),
            Err(error) => report::note(format_args!("warning: a record was left out: {error}")),
        }
    }

    /// Sends a record that is JSON already.
    pub fn send_line(&self, line: String) {
        if self.overflow.is_cancelled() || self.lines.is_closed() {
            return;
        }
        self.backlog.send_modify(|backlog| {
            if backlog.bytes == 0 {
                *backlog = Backlog::none();
            }
            backlog.bytes += line.len();
            backlog.largest = backlog.largest.max(line.len());
            if backlog.bytes > MAX_BACKLOG_BYTES + backlog.largest {
                self.overflow.cancel();
            }
        });
        if !self.overflow.is_cancelled() {
            drop(self.lines.send(line.into()));
        }
    }

    /// Waits while the reader is far behind and still reading, so that being slow is no reason to end.
    pub async fn room(&self) {
        let mut changes = self.backlog.subscribe();
        loop {
            let Backlog { bytes, moved, .. } = *changes.borrow_and_update();
            if bytes < MAX_BACKLOG_BYTES / 4
                || moved.elapsed() > PATIENCE
                || timeout_at(moved + PATIENCE, changes.changed())
                    .await
                    .is_err()
            {
                return;
            }
        }
    }

    /// Ends once a write has shown that nobody reads, or the backlog is past its limit.
    pub async fn closed(&self) {
        self.overflow.run_until_cancelled(self.lines.closed()).await;
    }

    /// Waits until every record is written, unless the reader has stopped.
    pub async fn drain(self) {
        drop(self.lines);
        _ = self.overflow.run_until_cancelled(self.written).await;
    }

    /// Waits until every record is written, or for a signal, and then gives `outcome`.
    pub async fn finish(self, outcome: Outcome) -> Outcome {
        if self.overflow.is_cancelled() {
            return Err(Problem::new(
                format!(
                    "the client is not reading: the output that waits for it is past the limit of {} MiB",
                    MAX_BACKLOG_BYTES >> 20
                ),
                "read standard output all the time, or send it to a file",
            ));
        }
        until_signal(async {
            self.drain().await;
            outcome
        })
        .await
    }
}

fn write_all(
    mut output: impl Write,
    is_terminal: bool,
    mut lines: mpsc::UnboundedReceiver<Box<str>>,
    backlog: &watch::Sender<Backlog>,
) -> io::Result<()> {
    while let Some(line) = lines.blocking_recv() {
        let text = if is_terminal {
            printable(&line)
        } else {
            Cow::from(&*line)
        };
        for chunk in text.as_bytes().chunks(CHUNK_BYTES) {
            output.write_all(chunk)?;
            backlog.send_modify(|backlog| backlog.moved = Instant::now());
        }
        output.write_all(b"\n")?;
        backlog.send_modify(|backlog| backlog.bytes -= line.len());
        if lines.is_empty() {
            output.flush()?;
        }
    }
    Ok(())
}

//! Standard output as JSON lines, for `--mode json` and `--mode rpc`.

use std::io::{self, BufWriter, IsTerminal, Write};

use futures::FutureExt;
use pinfold_base::text::printable;
use serde::Serialize;
use tokio::sync::{mpsc, oneshot};

use super::until_signal;
use crate::{Outcome, report};

/// Writes from a thread of its own, so that a slow reader holds up neither the agent nor a signal.
pub struct Records {
    lines: mpsc::UnboundedSender<String>,
    written: oneshot::Receiver<()>,
}

impl Records {
    pub fn open() -> Self {
        let (lines, waiting) = mpsc::unbounded_channel();
        let (done, written) = oneshot::channel();
        std::thread::spawn(move || {
            // A reader that has left is no error of ours; `closed` tells of it.
            drop(write_all(waiting));
            done.send(())
        });
        Self { lines, written }
    }

    pub fn send(&self, record: &impl Serialize) {
        match serde_json::to_string(record) {
            Ok(line) => self.send_line(line),
            Err(error) => report::note(format_args!("warning: a record was left out: {error}")),
        }
    }

    /// Sends a record that is JSON already.
    pub fn send_line(&self, line: String) {
        drop(self.lines.send(line));
    }

    /// Ends once a write has shown that nobody reads.
    pub async fn closed(&self) {
        self.lines.closed().await;
    }

    /// Waits until every record is written, or for a signal, and then gives `outcome`.
    pub async fn finish(self, outcome: Outcome) -> Outcome {
        drop(self.lines);
        until_signal(self.written.map(|_| outcome)).await
    }
}

fn write_all(mut lines: mpsc::UnboundedReceiver<String>) -> io::Result<()> {
    let (mut output, is_terminal) = (BufWriter::new(io::stdout()), io::stdout().is_terminal());
    while let Some(line) = lines.blocking_recv() {
        writeln!(
            output,
            "{}",
            if is_terminal {
                printable(&line)
            } else {
                line.as_str().into()
            }
        )?;
        if lines.is_empty() {
            output.flush()?;
        }
    }
    Ok(())
}

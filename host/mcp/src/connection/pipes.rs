//! Messages over a server's standard input and output, and the end of all else that it prints.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use pinfold_base::text::printable;
use pinfold_policy::{Limit, LimitExceeded, Limits};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

const KEPT_BYTES: usize = 2048;
const WAITING_MESSAGES: usize = 64;
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Tail(Mutex<VecDeque<u8>>);

impl Tail {
    fn push(&self, bytes: &[u8]) {
        let mut kept = self.0.lock();
        kept.extend(&bytes[bytes.len().saturating_sub(KEPT_BYTES)..]);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
    }

    pub async fn follow(&self, mut stream: impl AsyncRead + Unpin) {
        let mut chunk = vec![0; CHUNK_BYTES];
        while let Ok(count @ 1..) = stream.read(&mut chunk).await {
            self.push(&chunk[..count]);
        }
    }

    /// Safe to show.
    pub fn text(&self) -> String {
        printable(String::from_utf8_lossy(self.0.lock().make_contiguous()).trim()).into()
    }
}

/// All that a server has printed besides its messages.
#[derive(Default)]
pub(crate) struct Noise {
    pub errors: Tail,
    /// Many servers print a banner or a stray line, so junk alone ends nothing.
    pub junk: Tail,
    pub flood: Mutex<Option<LimitExceeded>>,
}

pub(super) struct Pipes {
    output: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    line: Vec<u8>,
    /// What it has sent since its last response.
    unanswered: u64,
    input: Option<mpsc::Sender<Vec<u8>>>,
    writing: AbortOnDropHandle<()>,
    noise: Arc<Noise>,
    limits: Limits,
}

impl Pipes {
    pub fn new(
        mut input: impl AsyncWrite + Send + Unpin + 'static,
        output: impl AsyncRead + Send + Unpin + 'static,
        noise: Arc<Noise>,
        limits: Limits,
    ) -> Self {
        // A task of its own, so that a sender who gives up leaves no half message.
        let (sender, mut lines) = mpsc::channel::<Vec<u8>>(WAITING_MESSAGES);
        let writing = tokio::spawn(async move {
            while let Some(line) = lines.recv().await
                && input.write_all(&line).await.is_ok()
            {}
        });
        Self {
            output: BufReader::with_capacity(CHUNK_BYTES, Box::new(output)),
            line: Vec::new(),
            unanswered: 0,
            input: Some(sender),
            writing: AbortOnDropHandle::new(writing),
            noise,
            limits,
        }
    }
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let input = self.input.clone();
        async move {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            let sent = input.ok_or(io::ErrorKind::BrokenPipe)?.send(line).await;
            sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    /// Safe to cancel: what has been read of a line stays in `line`.
    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let used = self.unanswered + self.line.len() as u64;
            let room = self.limits.get(Limit::Value).saturating_sub(used);
            if room == 0 {
                *self.noise.flood.lock() = Some(self.limits.exceeded(Limit::Value));
                return None;
            }
            let mut output = (&mut self.output).take(room);
            let count = output.read_until(b'\n', &mut self.line).await.ok()?;
            if count == 0 {
                self.noise.junk.push(&self.line);
                return None;
            }
            if !self.line.ends_with(b"\n") {
                continue;
            }
            let line = std::mem::take(&mut self.line);
            self.unanswered += super::LEAST_MESSAGE_COST.max(line.len() as u64);
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            match serde_json::from_slice(text) {
                Ok(message @ (JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_))) => {
                    self.unanswered = 0;
                    return Some(message);
                }
                Ok(message) => return Some(message),
                Err(_) => self.noise.junk.push(text),
            }
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.input = None;
        // What is waiting, such as a cancellation, goes out first if the server reads.
        _ = tokio::time::timeout(super::BRIEFLY / 10, &mut self.writing).await;
        self.writing.abort();
        Ok(())
    }
}

//! A guest's standard output and error: the end of them is kept, and none reaches the terminal.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

const KEPT_BYTES: usize = 16 << 10;

/// Both streams, in the order written. Writing never blocks or fails.
#[derive(Clone)]
pub(crate) struct Output {
    ring: Arc<Mutex<Ring>>,
    kept_bytes: usize,
}

impl Default for Output {
    fn default() -> Self {
        Self::keeping(KEPT_BYTES)
    }
}

#[derive(Default)]
struct Ring {
    bytes: VecDeque<u8>,
    dropped: usize,
}

impl Output {
    pub fn keeping(kept_bytes: usize) -> Self {
        let ring = Arc::default();
        Self { ring, kept_bytes }
    }

    /// Takes what was written since the last time.
    pub fn take(&self) -> String {
        let Ring { mut bytes, dropped } = std::mem::take(&mut *self.ring.lock());
        let text = String::from_utf8_lossy(bytes.make_contiguous());
        match dropped {
            0 => text.into_owned(),
            _ => format!(
                "[{dropped} earlier bytes dropped: the output limit is {} KiB]\n{text}",
                self.kept_bytes >> 10
            ),
        }
    }

    fn push(&self, bytes: &[u8]) {
        let mut ring = self.ring.lock();
        let excess = (ring.bytes.len() + bytes.len()).saturating_sub(self.kept_bytes);
        let from_ring = excess.min(ring.bytes.len());
        ring.bytes.drain(..from_ring);
        ring.bytes.extend(&bytes[excess - from_ring..]);
        ring.dropped += excess;
    }
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[async_trait::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

impl AsyncWrite for Output {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

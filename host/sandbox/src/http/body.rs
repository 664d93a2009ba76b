//! Bodies as they stream: counted against the limit, and with secrets masked.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http_body::Frame;
use http_body_util::{BodyExt as _, StreamBody};
use pinfold_base::secret::Mask;
use pinfold_policy::{Limit, Limits};
use tokio::sync::OwnedSemaphorePermit;
use wasmtime_wasi_http::{Error, WasiBody};

use super::exchange::transport_error;
use crate::calls::OpenCalls;

/// The bytes of one body so far.
#[derive(Clone)]
pub(super) struct BodyMeter {
    bytes: Arc<AtomicU64>,
    limits: Limits,
    calls: Arc<OpenCalls>,
}

impl BodyMeter {
    pub fn new(limits: Limits, calls: Arc<OpenCalls>) -> Self {
        let bytes = Arc::default();
        Self {
            bytes,
            limits,
            calls,
        }
    }

    /// Passes a chunk on, or gives the size that went past the limit.
    pub fn count(&self, chunk: Bytes) -> Result<Bytes, Option<u64>> {
        let length = chunk.len() as u64;
        let total = self.bytes.fetch_add(length, Ordering::Relaxed) + length;
        self.limits
            .check(Limit::HttpBody, total)
            .map(|()| chunk)
            .map_err(|exceeded| {
                self.calls.report(exceeded);
                Some(total)
            })
    }

    pub fn is_exceeded(&self) -> bool {
        self.bytes.load(Ordering::Relaxed) > self.limits.get(Limit::HttpBody)
    }
}

struct Incoming {
    body: reqwest::Body,
    mask: Mask,
    meter: BodyMeter,
    patience: Duration,
    _turn: OwnedSemaphorePermit,
}

/// A response's body for the guest. Trailers are left out, since they are not masked.
pub(super) fn incoming(
    body: reqwest::Body,
    mask: Mask,
    meter: BodyMeter,
    between_bytes: Option<Duration>,
    turn: OwnedSemaphorePermit,
) -> WasiBody {
    let incoming = Incoming {
        body,
        mask,
        meter,
        patience: between_bytes.unwrap_or(Duration::MAX),
        _turn: turn,
    };
    let frames = futures::stream::try_unfold(Some(incoming), |incoming| async {
        let Some(mut incoming) = incoming else {
            return Ok(None);
        };
        Ok(match incoming.next_chunk().await? {
            Some(chunk) => Some((Frame::data(chunk), Some(incoming))),
            None => incoming.mask.finish().map(|rest| (Frame::data(rest), None)),
        })
    });
    StreamBody::new(frames).boxed_unsync()
}

impl Incoming {
    async fn next_chunk(&mut self) -> Result<Option<Bytes>, Error> {
        loop {
            let frame = tokio::time::timeout(self.patience, self.body.frame()).await;
            let Some(frame) = frame.map_err(|_| Error::ConnectionReadTimeout)? else {
                return Ok(None);
            };
            let chunk = frame
                .map_err(|error| transport_error(&error))?
                .into_data()
                .unwrap_or_default();
            let chunk = self.mask.hide(
                self.meter
                    .count(chunk)
                    .map_err(Error::HttpResponseBodySize)?,
            );
            if !chunk.is_empty() {
                return Ok(Some(chunk));
            }
        }
    }
}

//! Sends a request and turns the server's stream into events.

use std::sync::Arc;
use std::time::Duration;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use bytes::{Bytes, BytesMut};
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use http::{HeaderMap, StatusCode};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::Failure;
use super::draft::Draft;
use crate::api::{Decoder, Flow};
use crate::retry::NO_BODY;
use crate::{EventStream, Model, Observer, Request, StopReason, StreamEvent};

const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const LARGEST_REPLY: usize = 256 << 20;
const LARGEST_ERROR: usize = 16 << 10;
const LONGEST_MESSAGE: usize = 2_000;
/// How long to wait for the end of a finished reply's body, so that its connection can be used again.
const LINGER: Duration = Duration::from_millis(50);

/// A request that is ready to go.
pub(crate) struct Outgoing {
    pub client: reqwest::Client,
    pub request: reqwest::Request,
    pub decoder: Box<dyn Decoder>,
    /// Masked if the server repeats it in an error.
    pub key: Option<String>,
}

struct Incoming {
    frames: BoxStream<'static, Result<Value, Failure>>,
    decoder: Box<dyn Decoder>,
    /// The start of the body, to explain a reply that is no stream.
    head: Arc<Mutex<Vec<u8>>>,
    /// Whether its type or a first frame has shown it to be one.
    is_stream: bool,
}

struct Run {
    outgoing: Option<BoxFuture<'static, Result<Outgoing, Failure>>>,
    incoming: Option<Incoming>,
    key: Option<String>,
    draft: Draft,
    idle: Duration,
    observer: Option<(Arc<dyn Observer>, Arc<Model>)>,
    ended: bool,
}

/// Streams the reply to `request`, which `prepare` makes ready once the stream is polled.
pub(crate) fn stream(
    request: Request,
    cancel: CancellationToken,
    prepare: impl FnOnce(Request) -> BoxFuture<'static, Result<Outgoing, Failure>>,
) -> EventStream {
    let draft = Draft::new(&request);
    let idle = request.options.idle_timeout.unwrap_or(IDLE_TIMEOUT);
    let run = Run {
        observer: (request.options.observer.clone()).zip(Some(request.model.clone())),
        outgoing: Some(prepare(request)),
        incoming: None,
        key: None,
        draft,
        idle,
        ended: false,
    };
    futures::stream::unfold((run, cancel), |(mut run, cancel)| async move {
        while run.draft.events.is_empty() && !run.ended {
            let step = tokio::select! {
                biased;
                () = cancel.cancelled() => None,
                step = run.step() => Some(step),
            };
            run.ended = !matches!(step, Some(Ok(Flow::More)));
            match step {
                Some(Ok(Flow::More)) => continue,
                Some(Ok(Flow::Done)) => run.draft.finish(),
                Some(Err(failure)) => run.fail(failure),
                None => run
                    .draft
                    .fail(StopReason::Aborted, Failure::new(crate::ABORTED)),
            }
            run.incoming = None;
        }
        let event = run.draft.events.pop_front()?;
        Some((event, (run, cancel)))
    })
    .boxed()
}

/// Local servers take stand-in keys such as `none`, and hiding those would garble what is said.
fn is_real(key: &str) -> bool {
    key.len() >= 12
}

impl Run {
    async fn step(&mut self) -> Result<Flow, Failure> {
        if let Some(outgoing) = self.outgoing.take() {
            let outgoing = outgoing.await?;
            self.key.clone_from(&outgoing.key);
            let observer = self.observer.as_ref().map(|(observer, _)| &**observer);
            self.incoming = Some(send(outgoing, self.idle, observer).await?);
            self.draft.events.push_back(StreamEvent::Start);
            return Ok(Flow::More);
        }
        let Some(incoming) = &mut self.incoming else {
            return Ok(Flow::Done);
        };
        if let Some(frame) = incoming.frames.try_next().await? {
            incoming.is_stream = true;
            // An error may repeat the key.
            if let Some((observer, model)) = &self.observer
                && frame.is_object()
                && frame.get("error").is_none()
                && !(self.key.as_deref())
                    .is_some_and(|key| is_real(key) && frame.to_string().contains(key))
            {
                observer.event(model, &frame).await;
            }
            if incoming.decoder.frame(&frame, &mut self.draft)? == Flow::More {
                return Ok(Flow::More);
            }
            let _ = tokio::time::timeout(LINGER, incoming.frames.next()).await;
        }
        incoming.decoder.end(&mut self.draft);
        let head = incoming.head.lock();
        match self.draft.message.stop_reason {
            StopReason::Pending
                if head.starts_with(b"{") || !incoming.is_stream && !head.is_empty() =>
            {
                Err(Failure::new(format!(
                    "the server sent no stream of events, but: {}",
                    describe(&head).message
                )))
            }
            StopReason::Pending => Err(Failure::new("the reply ended before it was complete")),
            _ => Ok(Flow::Done),
        }
    }

    fn fail(&mut self, mut failure: Failure) {
        if let Some(key) = self.key.as_ref().filter(|key| is_real(key)) {
            failure.message = failure.message.replace(key, "<key>");
        }
        failure
            .message
            .truncate(failure.message.floor_char_boundary(LONGEST_MESSAGE));
        self.draft.fail(StopReason::Error, failure);
    }
}

async fn within<T>(idle: Duration, work: impl Future<Output = T>) -> Result<T, Failure> {
    if idle.is_zero() {
        return Ok(work.await);
    }
    let silent = |_| {
        Failure::new(format!(
            "timed out: the server sent nothing for {idle:?}; `httpIdleTimeoutMs` in settings.json allows longer"
        ))
    };
    tokio::time::timeout(idle, work).await.map_err(silent)
}

async fn send(
    outgoing: Outgoing,
    idle: Duration,
    observer: Option<&dyn Observer>,
) -> Result<Incoming, Failure> {
    let origin = outgoing.request.url().origin().ascii_serialization();
    let response = within(idle, outgoing.client.execute(outgoing.request)).await?;
    let response = response.map_err(|error| {
        Failure::caused(
            &format!("connection to {origin} failed"),
            &error.without_url(),
        )
    })?;
    if let Some(observer) = observer {
        let headers = crate::observer::plain(response.headers(), outgoing.key.as_deref());
        observer.response(response.status().as_u16(), headers).await;
    }
    if !response.status().is_success() {
        return Err(refusal(response, idle).await);
    }
    let kind = response
        .headers()
        .get("content-type")
        .map_or(&[][..], |kind| kind.as_bytes());
    let binary = kind.starts_with(b"application/vnd.amazon.eventstream");
    let is_stream = binary || kind.starts_with(b"text/event-stream");
    let head = Arc::new(Mutex::new(Vec::new()));
    let chunks = chunks(response, idle, head.clone());
    let frames = if binary {
        amazon_frames(chunks)
    } else {
        event_frames(chunks)
    };
    Ok(Incoming {
        frames,
        decoder: outgoing.decoder,
        head,
        is_stream,
    })
}

type Chunks = BoxStream<'static, Result<Bytes, Failure>>;

fn chunks(response: reqwest::Response, idle: Duration, head: Arc<Mutex<Vec<u8>>>) -> Chunks {
    futures::stream::try_unfold(
        (response, head, 0),
        move |(mut response, head, before)| async move {
            let chunk = within(idle, response.chunk()).await?;
            let chunk = chunk.map_err(|error| {
                Failure::caused(
                    "connection lost in the middle of the reply",
                    &error.without_url(),
                )
            })?;
            let Some(chunk) = chunk else { return Ok(None) };
            let total = before + chunk.len();
            if total > LARGEST_REPLY {
                return Err(Failure::new(format!(
                    "the reply is larger than the limit of {} MiB",
                    LARGEST_REPLY >> 20
                )));
            }
            head.lock()
                .extend_from_slice(&chunk[..chunk.len().min(LARGEST_ERROR.saturating_sub(before))]);
            Ok(Some((chunk, (response, head, total))))
        },
    )
    .boxed()
}

/// The JSON of each server-sent event. OpenAI's `[DONE]` comes as that string.
pub(super) fn event_frames(chunks: Chunks) -> BoxStream<'static, Result<Value, Failure>> {
    // Some servers leave out the blank line that ends the last event.
    let ended = chunks.chain(futures::stream::iter([Ok(Bytes::from_static(b"\n\n"))]));
    sse_stream::SseByteStream::new(ended)
        .map_err(|error| match error {
            sse_stream::Error::Body(cause) => Failure::new(cause.to_string()),
            other => Failure::new(format!("the reply ended before it was complete: {other}")),
        })
        .try_filter_map(|event| {
            let frame = match event.data.as_deref().map(str::trim) {
                None | Some("") => Ok(None),
                Some("[DONE]") => Ok(Some("[DONE]".into())),
                Some(data) if event.event.as_deref() == Some("error") => {
                    Err(describe(data.as_bytes()))
                }
                Some(data) => serde_json::from_str(data).map(Some).map_err(|error| {
                    Failure::new(format!(
                        "the reply ended before it was complete: an event is not JSON ({error})"
                    ))
                }),
            };
            std::future::ready(frame)
        })
        .boxed()
}

/// Each message of Amazon's binary event stream, as `{"<its type>": <its JSON>}`.
fn amazon_frames(chunks: Chunks) -> BoxStream<'static, Result<Value, Failure>> {
    let state = (chunks, MessageFrameDecoder::new(), BytesMut::new());
    futures::stream::try_unfold(state, |(mut chunks, mut decoder, mut buffer)| async move {
        let message = loop {
            match decoder
                .decode_frame(&mut buffer)
                .map_err(|error| Failure::caused("the reply is damaged", &error))?
            {
                DecodedFrame::Complete(message) => break message,
                DecodedFrame::Incomplete => match chunks.try_next().await? {
                    Some(chunk) => buffer.extend_from_slice(&chunk),
                    None => return Ok(None),
                },
            }
        };
        let header = |name: &str| {
            let header = message
                .headers()
                .iter()
                .find(|header| header.name().as_str() == name)?;
            Some(header.value().as_string().ok()?.as_str())
        };
        let Some(kind) = header(":event-type") else {
            let kind = header(":exception-type")
                .or(header(":error-code"))
                .unwrap_or("error");
            let said = header(":error-message")
                .map_or_else(|| describe(message.payload()).message, str::to_owned);
            return Err(Failure::new(format!("{said} ({kind})")));
        };
        let payload: Value = serde_json::from_slice(message.payload())
            .map_err(|error| Failure::caused("the reply is damaged", &error))?;
        Ok(Some((json!({kind: payload}), (chunks, decoder, buffer))))
    })
    .boxed()
}

async fn refusal(response: reqwest::Response, idle: Duration) -> Failure {
    let status = response.status();
    let place = match status {
        StatusCode::NOT_FOUND => format!(
            " (at {}; check `baseUrl` and the model's id)",
            response.url().path()
        ),
        _ => String::new(),
    };
    let asked = retry_after(response.headers());
    let head = Arc::new(Mutex::new(Vec::new()));
    let mut body = chunks(response, idle, head.clone());
    while matches!(body.next().await, Some(Ok(_))) && head.lock().len() < LARGEST_ERROR {}
    let described = describe(&head.lock());
    let code = format!("{} ", status.as_u16());
    let said = match described
        .message
        .strip_prefix(&code)
        .unwrap_or(&described.message)
    {
        _ if status.is_redirection() => {
            "the server redirects elsewhere, and keys do not follow; set the provider's `baseUrl` to where it leads"
        }
        "" if status == StatusCode::BAD_REQUEST => NO_BODY,
        "" => status.canonical_reason().unwrap_or("(no explanation)"),
        said => said,
    };
    Failure {
        message: format!("{code}{said}{place}"),
        retry_after: asked.or(described.retry_after),
    }
}

fn describe(body: &[u8]) -> Failure {
    match serde_json::from_slice(body) {
        Ok(report) => Failure::reported(&report),
        Err(_) => Failure::new(String::from_utf8_lossy(body).trim()),
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let scaled = |name: &str, scale: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / scale).ok()
    };
    scaled("retry-after-ms", 1e3)
        .or(scaled("retry-after", 1.0))
        .or_else(|| {
            let date = jiff::fmt::rfc2822::DateTimeParser::new()
                .parse_timestamp(header("retry-after")?)
                .ok()?;
            Some(
                date.duration_since(jiff::Timestamp::now())
                    .try_into()
                    .unwrap_or_default(),
            )
        })
}

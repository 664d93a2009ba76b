//! The host's end of `errand.sh`.
//!
//! A shell cannot half close a socket, so an errand has three connections. The first opens with the
//! session's key and the words, is given two tickets, and at the end the exit code and the errors.
//! The others open with a ticket, and carry the input and the output.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::oneshot;

use super::{CredentialError, Credentials, random_word};

const KEY_LENGTH: usize = 32;
const MOST_BYTES: u64 = 64 << 10;
/// How long a connection may take to say what it is for.
const PATIENCE: Duration = Duration::from_secs(30);
/// What `ssh` ends with when it fails by itself.
const FAILED: i32 = 255;

#[derive(Default)]
pub(super) struct Tickets(Mutex<HashMap<String, oneshot::Sender<TcpStream>>>);

impl Tickets {
    fn issue(&self) -> (String, oneshot::Receiver<TcpStream>) {
        let (ticket, (sender, receiver)) = (random_word(), oneshot::channel());
        let mut waiting = self.0.lock();
        waiting.retain(|_, sender| !sender.is_closed());
        waiting.insert(ticket.clone(), sender);
        (ticket, receiver)
    }
}

pub(super) struct Streams {
    pub(super) input: TcpStream,
    pub(super) output: TcpStream,
}

/// How the user's program ended.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) code: i32,
    pub(super) errors: String,
}

impl Credentials {
    pub(crate) async fn serve_errand(self: Arc<Self>, client: TcpStream) {
        let opened = tokio::time::timeout(PATIENCE, self.open(client)).await;
        let Ok(Ok(Some((mut control, words, mut streams)))) = opened else {
            return;
        };
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let outcome = tokio::select! {
            outcome = self.run(&words, &mut streams) => outcome,
            // The command has gone, and its program and any question go with it.
            _ = control.read_u8() => return,
        };
        let Outcome { code, errors } = outcome.unwrap_or_else(|error| Outcome {
            code: FAILED,
            errors: format!("{error}\n"),
        });
        drop(streams.output);
        let _ = control
            .write_all(format!("{code}\n{errors}").as_bytes())
            .await;
    }

    /// Reads an errand. There is none on a connection with a ticket, or with no right key.
    async fn open(
        &self,
        mut client: TcpStream,
    ) -> io::Result<Option<(TcpStream, Vec<String>, Streams)>> {
        client.set_nodelay(true)?;
        let mut key = [0; KEY_LENGTH];
        client.read_exact(&mut key).await?;
        let key = String::from_utf8_lossy(&key);
        if key != self.errand_key {
            let waiting = self.tickets.0.lock().remove(&*key);
            drop(waiting.map(|errand| errand.send(client)));
            return Ok(None);
        }
        let words = read_words(&mut client).await?;
        let [(first, input), (second, output)] = [(); 2].map(|()| self.tickets.issue());
        client
            .write_all(format!("{first} {second}\n").as_bytes())
            .await?;
        let (input, output) = tokio::try_join!(input, output).map_err(io::Error::other)?;
        Ok(Some((client, words, Streams { input, output })))
    }

    async fn run(&self, words: &[&str], streams: &mut Streams) -> Result<Outcome, CredentialError> {
        match words {
            ["ssh", protocol, words @ ..] => self.run_ssh(protocol, words, streams).await,
            ["sign", key] => self.sign(key, streams).await,
            ["ask", question] => {
                let answer = self.answer_git(question)? + "\n";
                streams.output.write_all(answer.as_bytes()).await?;
                Ok(Outcome::default())
            }
            _ => Err(CredentialError::Unsupported),
        }
    }
}

/// A count and then as many words, each ended by a zero byte.
async fn read_words(client: &mut TcpStream) -> io::Result<Vec<String>> {
    let mut parts = BufReader::new(client.take(MOST_BYTES)).split(0);
    let mut next = async || {
        let part = parts
            .next_segment()
            .await?
            .ok_or(io::ErrorKind::UnexpectedEof)?;
        String::from_utf8(part).map_err(io::Error::other)
    };
    let count: u8 = next().await?.parse().map_err(io::Error::other)?;
    let mut words = Vec::new();
    for _ in 0..count {
        words.push(next().await?);
    }
    Ok(words)
}

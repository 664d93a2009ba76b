//! TCP connections that the host holds for a package.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use parking_lot::Mutex;
use pinfold_interface::requests::network::{Endpoints, ServerNews, SocketNews, SocketOrder};
use pinfold_policy::Act;
use pinfold_sandbox::wit::Error;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;

use super::{Answer, Exchange, read};
use crate::account::denied;

const MOST_OPEN: usize = 128;
const CHUNK_BYTES: usize = 64 << 10;

/// A package's sockets.
pub(crate) struct Sockets {
    places: Arc<Semaphore>,
    /// Connections that have come and are not yet taken.
    waiting: Mutex<HashMap<u64, (TcpStream, OwnedSemaphorePermit)>>,
    arrived: AtomicU64,
}

impl Default for Sockets {
    fn default() -> Self {
        Self {
            places: Arc::new(Semaphore::new(MOST_OPEN)),
            waiting: Mutex::default(),
            arrived: AtomicU64::default(),
        }
    }
}

impl Sockets {
    fn place(&self) -> Answer<OwnedSemaphorePermit> {
        let full = |_| Error::Limit(format!("at most {MOST_OPEN} sockets may be open at once"));
        self.places.clone().try_acquire_owned().map_err(full)
    }

    pub fn close_waiting(&self) {
        self.waiting.lock().clear();
    }
}

trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// The message starts with the code that Node has for it.
fn failed(error: io::Error) -> Error {
    let code = match error.kind() {
        io::ErrorKind::ConnectionRefused => "ECONNREFUSED",
        io::ErrorKind::AddrInUse => "EADDRINUSE",
        io::ErrorKind::TimedOut => "ETIMEDOUT",
        io::ErrorKind::NotFound => "ENOTFOUND",
        io::ErrorKind::BrokenPipe => "EPIPE",
        io::ErrorKind::InvalidData => "EPROTO",
        _ => "ECONNRESET",
    };
    Error::Failed(format!("{code}: {error}"))
}

impl Exchange {
    pub(super) async fn open_connection(self, host: &str, port: u16) -> Answer<()> {
        // The resolver must be asked for the very name that the policy judged.
        if !url::Host::parse(host).is_ok_and(|parsed| parsed.to_string() == host) {
            return Err(Error::Invalid("`host` must be spelled as in a URL".into()));
        }
        let (account, place) = (self.account.clone(), self.account.sockets.place()?);
        // A look-up cannot be cancelled, so it keeps the place for as long as it runs.
        let name = format!("{host}:{port}");
        let lookup = tokio::task::spawn_blocking(move || (name.to_socket_addrs(), place));
        let (found, _place) = lookup.await.map_err(|_| Error::Cancelled)?;
        let mut found: Vec<_> = found.into_iter().flatten().collect();
        let act = |address: &SocketAddr| Act::Connect {
            host,
            port,
            address: Some(address.ip()),
        };
        let first = *found
            .first()
            .ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?;
        found.retain(|address| account.allows(act(address)));
        account
            .check(act(found.first().unwrap_or(&first)))
            .map_err(denied)?;
        self.carry(TcpStream::connect(&found[..]).await.map_err(failed)?)
            .await
    }

    pub(super) async fn serve_port(mut self, port: u16) -> Answer<()> {
        let mut orders = self.take_input();
        let (sockets, _place) = (&self.account.sockets, self.account.sockets.place()?);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .map_err(failed)?;
        self.update(ServerNews::Port(
            listener.local_addr().map_err(failed)?.port(),
        ))
        .await;
        loop {
            let (stream, _) = tokio::select! {
                accepted = listener.accept() => accepted.map_err(failed)?,
                _ = orders.recv() => return Ok(()),
            };
            // One too many is closed at once.
            if let Ok(place) = sockets.place() {
                let id = sockets.arrived.fetch_add(1, Ordering::Relaxed);
                sockets.waiting.lock().insert(id, (stream, place));
                self.update(ServerNews::Connection(id)).await;
            }
        }
    }

    pub(super) async fn take_connection(self, id: u64) -> Answer<()> {
        let waiting = self.account.sockets.waiting.lock().remove(&id);
        let (stream, _place) =
            waiting.ok_or_else(|| Error::Invalid("no such connection is waiting".into()))?;
        self.carry(stream).await
    }

    async fn carry(mut self, stream: TcpStream) -> Answer<()> {
        let (remote, local) = (
            stream.peer_addr().map_err(failed)?,
            stream.local_addr().map_err(failed)?,
        );
        stream.set_nodelay(true).map_err(failed)?;
        self.update(SocketNews::Open(Endpoints {
            remote_address: remote.ip(),
            remote_port: remote.port(),
            local_port: local.port(),
        }))
        .await;
        let (mut orders, mut stream): (_, Box<dyn Duplex>) = (self.take_input(), Box::new(stream));
        while let Some(name) = self.relay(&mut stream, &mut orders).await? {
            let name =
                ServerName::try_from(name).map_err(|error| Error::Invalid(error.to_string()))?;
            let connector = TlsConnector::from(Arc::new(pinfold_base::http::tls_config()));
            stream = Box::new(connector.connect(name, stream).await.map_err(failed)?);
            self.update(SocketNews::Done(true)).await;
        }
        Ok(())
    }

    /// Ends when both sides have closed, or with the name to begin TLS under.
    async fn relay(
        &self,
        stream: &mut Box<dyn Duplex>,
        orders: &mut mpsc::Receiver<Value>,
    ) -> Answer<Option<String>> {
        let (mut reader, mut writer) = tokio::io::split(stream);
        let reading = async {
            let mut chunk = vec![0; CHUNK_BYTES];
            loop {
                match reader.read(&mut chunk).await {
                    Ok(0) => break,
                    Ok(count) => {
                        self.update(SocketNews::Data(BASE64_STANDARD.encode(&chunk[..count])))
                            .await
                    }
                    // Many servers close without ending their TLS first.
                    Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                    Err(error) => return Err(failed(error)),
                }
            }
            self.update(SocketNews::End(true)).await;
            Ok(())
        };
        let writing = async {
            while let Some(order) = orders.recv().await {
                let order: SocketOrder = read(order)?;
                if order.secure.is_some() {
                    return Ok(order.secure);
                }
                let bytes = (BASE64_STANDARD.decode(order.write))
                    .map_err(|error| Error::Invalid(error.to_string()))?;
                writer.write_all(&bytes).await.map_err(failed)?;
                writer.flush().await.map_err(failed)?;
                if order.end {
                    // The other side may have gone already.
                    _ = writer.shutdown().await;
                }
                self.update(SocketNews::Done(true)).await;
                if order.end {
                    break;
                }
            }
            Ok(None)
        };
        tokio::pin!(reading, writing);
        tokio::select! {
            read = &mut reading => read.map(drop).map(|()| &mut writing)?.await,
            name = &mut writing => match name? {
                None => reading.await.map(|()| None),
                name => Ok(name),
            },
        }
    }
}

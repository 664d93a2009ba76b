//! Joins a command to a server. Only where a secret is for that server are its requests read.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::TcpStream;
use tokio::sync::Mutex;

use super::proxy::{Proxy, failure};
use super::upstream::{Origin, Upstream};

const TLS_HANDSHAKE: u8 = 0x16;

trait Client: AsyncRead + AsyncWrite + Send + Unpin + 'static {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Client for T {}

impl Proxy {
    pub(super) fn has_secret_for(&self, host: &str, port: u16) -> bool {
        (self.credentials.as_ref()).is_some_and(|all| all.are_for(host, port))
    }

    pub(super) async fn relay(
        self: Arc<Self>,
        mut client: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        mut server: TcpStream,
        (host, port): (&str, u16),
    ) {
        // An end that breaks off has nobody to be told.
        match self.has_secret_for(host, port) {
            true => _ = self.intercept(client, server, (host, port)).await,
            false => _ = tokio::io::copy_bidirectional(&mut client, &mut server).await,
        }
    }

    async fn intercept(
        self: Arc<Self>,
        client: impl Client,
        mut server: TcpStream,
        (host, port): (&str, u16),
    ) -> io::Result<()> {
        let (mut client, mut greeting) = (BufReader::new(client), [0]);
        // A server that speaks first speaks no HTTP.
        let first: &[u8] = tokio::select! {
            first = client.fill_buf() => first?,
            _ = server.peek(&mut greeting) => &[],
        };
        let https = first.starts_with(&[TLS_HANDSHAKE]);
        let method = first
            .iter()
            .take_while(|byte| byte.is_ascii_uppercase())
            .count();
        let is_request = method > 0 && first[method..].starts_with(b" /");
        let Some(credentials) = self.credentials.clone().filter(|_| https || is_request) else {
            return tokio::io::copy_bidirectional(&mut client, &mut server)
                .await
                .map(drop);
        };
        let origin = Origin {
            host: host.to_owned(),
            port,
            https,
        };
        let upstream = Upstream::new(self, origin, Some(server));
        match https {
            true => {
                serve(
                    credentials.authority()?.accept(host, client).await?,
                    upstream,
                )
                .await
            }
            false => serve(client, upstream).await,
        }
    }
}

async fn serve(client: impl Client, upstream: Upstream) -> io::Result<()> {
    let upstream = &Mutex::new(upstream);
    let service = hyper::service::service_fn(|request| async move {
        let reply = upstream.lock().await.send(request).await;
        Ok::<_, Infallible>(reply.unwrap_or_else(failure))
    });
    let connection =
        hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(client), service);
    connection.await.map_err(io::Error::other)
}

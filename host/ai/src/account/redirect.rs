//! The page on loopback to which a browser comes back.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

const LONGEST_REQUEST: u64 = 64 << 10;

/// The first address requested that `is_awaited`. Connections are served side by side, since browsers open idle ones.
pub async fn wait(listener: &TcpListener, base: &Url, is_awaited: impl Fn(&Url) -> bool) -> Url {
    let mut visits = FuturesUnordered::new();
    loop {
        tokio::select! {
            Ok((connection, _)) = listener.accept() => visits.push(serve(connection, base, &is_awaited)),
            Some(visit) = visits.next() => if let Some(url) = visit { return url },
            else => {}
        }
    }
}

async fn serve(
    mut connection: TcpStream,
    base: &Url,
    is_awaited: impl Fn(&Url) -> bool,
) -> Option<Url> {
    let mut lines = BufReader::new((&mut connection).take(LONGEST_REQUEST)).lines();
    let first = lines.next_line().await.ok()??;
    // Closing with headers unread would reset the connection, and the browser would show no page.
    while !lines.next_line().await.ok()??.is_empty() {}
    let target = first
        .strip_prefix("GET ")
        .and_then(|rest| rest.split(' ').next());
    let url = target
        .and_then(|target| base.join(target).ok())
        .filter(is_awaited);
    let (status, page) = match url {
        Some(_) => ("200 OK", "You can close this page, and go back to Pinfold."),
        None => (
            "404 Not Found",
            "This is not the sign-in that Pinfold is waiting for.",
        ),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncache-control: no-store\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{page}",
        page.len()
    );
    _ = connection.write_all(response.as_bytes()).await;
    url
}

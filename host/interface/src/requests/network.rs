//! What the network offers besides WASI's HTTP.

use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Need;

requests! {
    /// The addresses of a host.
    "net.lookup" => fn lookup(NetLookup {
        /// A domain name in small letters.
        host: String,
    }) -> Vec<IpAddr>,
    // A query itself reaches the name's servers, so it needs the grant that a request would.
    needs: Need::Host(|request| &request.host);

    /// Opens a TCP connection, past any proxy. It ends when both sides have closed, or the request is dropped.
    "net.connect" => fn connect(NetConnect {
        /// As in a URL.
        host: String,
        port: u16,
    }) -> (),
    yields: SocketNews,
    takes: SocketOrder,
    needs: Need::Port(|request| (&request.host, request.port));

    /// Listens on the loopback address, until it is sent anything or the request is dropped.
    "net.listen" => fn listen(NetListen {
        /// 0 for any that is free.
        port: u16,
    }) -> (),
    yields: ServerNews,
    takes: bool,
    needs: Need::Serving;

    /// Takes a connection that `net.listen` announced, and goes on as `net.connect` does.
    "net.accept" => fn accept(NetAccept { connection: u64 }) -> (),
    yields: SocketNews,
    takes: SocketOrder,
    needs: Need::Nothing;
}

/// One of: the connection is open, bytes in base64, an order is carried out, or the other side has closed.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SocketNews {
    Open(Endpoints),
    Data(String),
    Done(bool),
    End(bool),
}

/// The two ends of a connection.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Endpoints {
    pub remote_address: IpAddr,
    pub remote_port: u16,
    pub local_port: u16,
}

/// What to do with a connection. Each order is answered with `done`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SocketOrder {
    /// Begins TLS, with a server that the system trusts under this name.
    pub secure: Option<String>,
    /// In base64.
    pub write: String,
    pub end: bool,
}

/// One of the port that is listened on, or a connection to take.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ServerNews {
    Port(u16),
    Connection(u64),
}

//! What the network offers besides WASI's HTTP.

use std::net::IpAddr;

use super::Need;

requests! {
    /// The addresses of a host.
    "net.lookup" => fn lookup(NetLookup {
        /// A domain name in small letters.
        host: String,
    }) -> Vec<IpAddr>,
    // A query itself reaches the name's servers, so it needs the grant that a request would.
    needs: Need::Host(|request| &request.host);
}

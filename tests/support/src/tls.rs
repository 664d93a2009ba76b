//! TLS in front of a loopback server.

use std::io;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use crate::{Home, Server};

/// A listener with a certificate of its own making.
pub struct Front {
    /// Its host and port.
    pub address: String,
    /// The file to trust it by.
    pub certificate: PathBuf,
}

impl Front {
    /// Serves `behind` under the host name or address `name`.
    pub fn start(home: &Home, name: &str, behind: &Server) -> Self {
        let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let (certificate, key) = (made.cert.pem(), made.signing_key.serialize_pem());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        serve(listener, &certificate, &key, behind);
        let certificate = home.write(home.root.join("front.pem"), certificate);
        Self {
            address,
            certificate,
        }
    }
}

/// Passes each connection on to `behind`. It also answers `CONNECT`, and so serves as a proxy.
pub fn serve(listener: TcpListener, certificate: &str, key: &str, behind: &Server) {
    let certificate = CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap();
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
    let config = ServerConfig::builder_with_provider(pinfold_base::http::CRYPTO.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key);
    let (acceptor, behind) = (TlsAcceptor::from(Arc::new(config.unwrap())), behind.host());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (acceptor, behind) = (acceptor.clone(), behind.clone());
            thread::spawn(move || unwrap_tls(client, &acceptor, &behind));
        }
    });
}

#[tokio::main(flavor = "current_thread")]
async fn unwrap_tls(
    client: std::net::TcpStream,
    acceptor: &TlsAcceptor,
    behind: &str,
) -> io::Result<()> {
    client.set_nonblocking(true)?;
    let mut client = BufReader::new(TcpStream::from_std(client)?);
    if client.fill_buf().await?.starts_with(b"C") {
        while client.read_line(&mut String::new()).await? > "\r\n".len() {}
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    }
    let (mut client, mut server) = (
        acceptor.accept(client).await?,
        TcpStream::connect(behind).await?,
    );
    tokio::io::copy_bidirectional(&mut client, &mut server).await?;
    Ok(())
}

//! An HTTPS server on loopback, with a certificate that no system trusts.

use std::io::{BufRead as _, BufReader, Write as _};
use std::net::TcpListener;
use std::sync::Arc;

use pinfold_test_support::{Home, finish};
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct TlsServer {
    pub host: String,
    pub certificate: String,
}

/// Answers each request with its own head, until the tests end.
pub fn mirror(home: &Home) -> TlsServer {
    let request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -keyout key.pem -out certificate.pem \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    finish(
        home.program("openssl").args(request.split_whitespace()),
        None,
    )
    .success();
    let certificate = home.path("certificate.pem");
    #[expect(deprecated, reason = "ring is the one provider that Pinfold builds")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![CertificateDer::from_pem_file(&certificate).unwrap()],
            PrivateKeyDer::from_pem_file(home.path("key.pem")).unwrap(),
        );
    let (config, listener) = (
        Arc::new(config.unwrap()),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let mut stream =
                StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), connection);
            let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
            _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{head}",
                head.len()
            );
        }
    });
    TlsServer {
        host,
        certificate: certificate.to_str().unwrap().to_owned(),
    }
}

//! Lets the proxy read the HTTPS requests that a secret must go into. Its keys never leave memory,
//! and only this session's commands trust it.

use std::collections::BTreeSet;
use std::error::Error;
use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use pinfold_base::git::read_plain_file;
use pinfold_base::http::CRYPTO;
use pinfold_policy::Policy;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, TlsConnector, client, server};

const LARGEST_BUNDLE: u64 = 4 << 20;
const PEM_LINE_BYTES: usize = 48;

type Failure = Box<dyn Error + Send + Sync>;

pub(crate) struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    connector: TlsConnector,
    /// What commands are to trust: all that the user does, and this.
    pub(crate) bundle: String,
}

impl Authority {
    pub(super) fn new(policy: &Policy) -> Result<Self, Failure> {
        let mut params = CertificateParams::default();
        params
            .distinguished_name
            .push(DnType::CommonName, "Pinfold's proxy");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;

        let mut trusted = rustls_native_certs::load_native_certs().certs;
        for path in &policy.setup().settings.authorities {
            let bytes = read_plain_file(path, LARGEST_BUNDLE).unwrap_or_default();
            trusted.extend(CertificateDer::pem_slice_iter(&bytes).flatten());
        }
        let all = BTreeSet::from_iter(trusted.iter().chain([issuer.der()]).map(|one| &**one));
        let bundle = all.into_iter().map(pem).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted);
        let config = ClientConfig::builder_with_provider(CRYPTO.clone())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(Self {
            issuer,
            connector: Arc::new(config).into(),
            bundle,
        })
    }

    /// Shakes hands with the real server, which must prove that it is `host`.
    pub(crate) async fn connect(
        &self,
        host: &str,
        server: TcpStream,
    ) -> io::Result<client::TlsStream<TcpStream>> {
        let name = ServerName::try_from(unbracketed(host)).map_err(io::Error::other)?;
        self.connector.connect(name, server).await
    }

    /// Shakes hands with a command, in the name of `host`.
    pub(crate) async fn accept<T: AsyncRead + AsyncWrite + Unpin>(
        &self,
        host: &str,
        client: T,
    ) -> io::Result<server::TlsStream<T>> {
        let config = self.config_for(host).map_err(io::Error::other)?;
        TlsAcceptor::from(Arc::new(config)).accept(client).await
    }

    fn config_for(&self, host: &str) -> Result<ServerConfig, Failure> {
        let mut names = vec![unbracketed(host)];
        // A port of the user's loopback is reached by any of its names.
        if crate::network::LOOPBACK_NAMES.contains(&host) {
            names = crate::network::LOOPBACK_NAMES.map(unbracketed).into();
        }
        let mut params = CertificateParams::new(names)?;
        params
            .distinguished_name
            .push(DnType::CommonName, "A host, through Pinfold's proxy");
        params.use_authority_key_identifier_extension = true;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate()?;
        let chain = vec![params.signed_by(&key, &self.issuer)?.into()];
        Ok(ServerConfig::builder_with_provider(CRYPTO.clone())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?)
    }
}

fn unbracketed(host: &str) -> String {
    host.trim_matches(['[', ']']).to_owned()
}

fn pem(certificate: &[u8]) -> String {
    let lines = certificate.chunks(PEM_LINE_BYTES);
    let lines: String = lines
        .map(|line| BASE64_STANDARD.encode(line) + "\n")
        .collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}

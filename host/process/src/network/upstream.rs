//! Passes a command's HTTP requests on to one server, with the secrets that are for it.

use std::io;
use std::sync::Arc;

use futures::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{
    ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, HOST, HeaderValue, PROXY_AUTHORIZATION,
};
use hyper::{Request, Response, Uri};
use hyper_util::rt::TokioIo;
use pinfold_base::secret::Mask;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use super::proxy::{Proxy, ProxyError, Reply};

/// A shorter secret would turn up in a pack by chance, and masking would spoil that.
const SHORTEST_IN_PACKS: usize = 8;

/// Where requests go. The host is spelled as in a URL.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) https: bool,
}

impl Origin {
    /// The host, with its port unless that is the usual one.
    pub(crate) fn authority(&self) -> String {
        match (self.https, self.port) {
            (true, 443) | (false, 80) => self.host.clone(),
            (_, port) => format!("{}:{port}", self.host),
        }
    }
}

pub(super) struct Upstream {
    proxy: Arc<Proxy>,
    origin: Origin,
    unused: Option<TcpStream>,
    sender: Option<SendRequest<Incoming>>,
}

impl Upstream {
    pub(super) fn new(proxy: Arc<Proxy>, origin: Origin, unused: Option<TcpStream>) -> Self {
        Self {
            proxy,
            origin,
            unused,
            sender: None,
        }
    }

    pub(super) async fn send(
        &mut self,
        mut request: Request<Incoming>,
    ) -> Result<Reply, ProxyError> {
        // The server must be told the host that was checked, whatever the client wrote.
        let host = HeaderValue::try_from(self.origin.authority());
        let headers = request.headers_mut();
        headers.insert(HOST, host.map_err(|_| ProxyError::Unaddressed)?);
        headers.remove(PROXY_AUTHORIZATION);
        headers.remove("proxy-connection");
        let path = request.uri().path_and_query().cloned();
        *request.uri_mut() = path.map(Uri::from).unwrap_or_default();

        let withheld = match &self.proxy.credentials {
            Some(credentials) => credentials.fill(&self.origin, &mut request).await?,
            None => Default::default(),
        };
        if withheld.secrets.is_empty() {
            let reply = self.sender().await?.send_request(request).await?;
            return Ok(reply.map(BodyExt::boxed_unsync));
        }
        let identity = HeaderValue::from_static("identity");
        request.headers_mut().insert(ACCEPT_ENCODING, identity);
        let mut reply = self.sender().await?.send_request(request).await?;
        if withheld.cookies {
            reply.headers_mut().remove(hyper::header::SET_COOKIE);
        }
        masked(reply, &withheld.secrets)
    }

    async fn sender(&mut self) -> Result<&mut SendRequest<Incoming>, ProxyError> {
        if let Some(mut sender) = self.sender.take()
            && sender.ready().await.is_ok()
        {
            return Ok(self.sender.insert(sender));
        }
        let Origin { host, port, https } = &self.origin;
        // The server may have closed it while the user was being asked.
        let is_open = |server: &TcpStream| {
            (server.try_read(&mut [0]))
                .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
        };
        let server = match self.unused.take().filter(is_open) {
            Some(server) => server,
            None => self.proxy.connect(host, *port).await?,
        };
        let sender = match self.proxy.credentials.as_ref().filter(|_| *https) {
            Some(credentials) => start(credentials.authority()?.connect(host, server).await?).await,
            None => start(server).await,
        };
        Ok(self.sender.insert(sender?))
    }
}

async fn start(
    server: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> hyper::Result<SendRequest<Incoming>> {
    let (sender, connection) = handshake(TokioIo::new(server)).await?;
    tokio::spawn(connection);
    Ok(sender)
}

/// The reply without the secrets. Trailers are left out, since they are not masked.
fn masked(reply: Response<Incoming>, secrets: &[String]) -> Result<Reply, ProxyError> {
    let (mut head, body) = reply.into_parts();
    if (head.headers.get_all(CONTENT_ENCODING).iter()).any(|coding| coding != "identity") {
        return Err(ProxyError::Compressed);
    }
    let kind = head.headers.get(CONTENT_TYPE);
    let is_git = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/x-git-"));
    let mut mask = Mask::default();
    (secrets.iter())
        .filter(|secret| !is_git || secret.len() >= SHORTEST_IN_PACKS)
        .for_each(|secret| mask.add(secret));
    mask.hide_in_headers(&mut head.headers);
    // They hold the words that the server put after the status.
    head.extensions.clear();
    let frames = stream::try_unfold(Some((body, mask)), |rest| async {
        let Some((mut body, mut mask)) = rest else {
            return Ok(None);
        };
        let Some(frame) = body.frame().await else {
            return Ok(mask.finish().map(|last| (Frame::data(last), None)));
        };
        let chunk = mask.hide(frame?.into_data().unwrap_or_default());
        Ok(Some((Frame::data(chunk), Some((body, mask)))))
    });
    Ok(Response::from_parts(
        head,
        StreamBody::new(frames).boxed_unsync(),
    ))
}

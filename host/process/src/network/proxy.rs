//! The HTTP proxy through which a principal's programs reach the hosts granted to it.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use pinfold_policy::{Act, Denial, Policy, Principal};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tower_service::Service;

use super::Refusals;
use super::upstream::{Origin, Upstream};
use crate::credentials::{CredentialError, Credentials};

pub(super) type Reply = Response<UnsyncBoxBody<Bytes, hyper::Error>>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ProxyError {
    #[error("{}", .0.report())]
    Denied(#[from] Denial),
    #[error("this is Pinfold's proxy, which takes CONNECT or an absolute http:// address")]
    Unaddressed,
    #[error(transparent)]
    Credential(#[from] CredentialError),
    #[error("the server compressed its reply, so your secret could not be kept out of it")]
    Compressed,
    #[error(transparent)]
    Connection(#[from] io::Error),
    #[error(transparent)]
    Exchange(#[from] hyper::Error),
}

/// Makes connections for one principal, each decided when it is made.
pub(crate) struct Proxy {
    pub(crate) policy: Arc<Policy>,
    pub(crate) principal: Principal,
    pub(crate) refusals: Refusals,
    /// A package's programs have none.
    pub(crate) credentials: Option<Arc<Credentials>>,
    /// A tunnel outlives the connection that asked for it, and so is counted apart.
    pub(crate) tunnels: Arc<Semaphore>,
}

impl Proxy {
    /// Answers the requests on one connection.
    pub(crate) async fn serve(self: Arc<Self>, client: TcpStream) {
        let service = hyper::service::service_fn(|request| {
            let proxy = self.clone();
            async move { Ok::<_, Infallible>(proxy.answer(request).await.unwrap_or_else(failure)) }
        });
        let connection = hyper::server::conn::http1::Builder::new()
            .serve_connection(TokioIo::new(client), service);
        // A client that breaks off has nobody to be told.
        let _ = connection.with_upgrades().await;
    }

    /// Connects to a host, spelled as in a URL.
    pub(crate) async fn connect(&self, host: &str, port: u16) -> Result<TcpStream, ProxyError> {
        let outcome = self.dial(host, port).await;
        if let Err(ProxyError::Denied(denial)) = &outcome {
            self.refusals.note(denial);
        }
        outcome
    }

    async fn dial(&self, host: &str, port: u16) -> Result<TcpStream, ProxyError> {
        let act = |address| Act::Connect {
            host,
            port,
            address,
        };
        // Before the lookup, since a name alone can carry data out.
        self.policy.check(&self.principal, act(None))?;
        if let Some(stream) = through_users_proxy(host, port).await? {
            return Ok(stream);
        }
        let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await?;
        let (allowed, refused): (Vec<SocketAddr>, Vec<_>) =
            found.partition(|found| self.policy.allows(&self.principal, act(Some(found.ip()))));
        if let ([], [first, ..]) = (&allowed[..], &refused[..]) {
            self.policy.check(&self.principal, act(Some(first.ip())))?;
        }
        let stream = TcpStream::connect(&allowed[..]).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, ProxyError> {
        let uri = request.uri();
        let is_tunnel = request.method() == Method::CONNECT;
        let host = uri
            .host()
            .filter(|_| is_tunnel || uri.scheme_str() == Some("http"));
        let host = host.ok_or(ProxyError::Unaddressed)?.to_owned();
        let port = uri.port_u16().unwrap_or(80);
        let turn = self
            .tunnels
            .clone()
            .acquire_owned()
            .await
            .map_err(io::Error::other)?;
        if !is_tunnel {
            let origin = Origin {
                host,
                port,
                https: false,
            };
            return Upstream::new(self, origin, None).send(request).await;
        }
        let server = self.connect(&host, port).await?;
        tokio::spawn(async move {
            let _turn = turn;
            if let Ok(client) = hyper::upgrade::on(request).await {
                self.relay(TokioIo::new(client), server, (&host, port))
                    .await;
            }
        });
        Ok(text(String::new()))
    }
}

/// Goes through the proxy in the user's `HTTPS_PROXY`, if any, which then looks the name up.
async fn through_users_proxy(host: &str, port: u16) -> io::Result<Option<TcpStream>> {
    let is_remote_name = matches!(url::Host::parse(host), Ok(url::Host::Domain(name))
        if name.contains('.') && !name.trim_end_matches('.').ends_with("localhost"));
    let target = format!("https://{host}:{port}")
        .parse::<Uri>()
        .ok()
        .filter(|_| is_remote_name);
    let route = target.and_then(|target| Some((Matcher::from_env().intercept(&target)?, target)));
    let Some((proxy, target)) = route else {
        return Ok(None);
    };
    if matches!(proxy.uri().scheme_str(), Some("socks5" | "socks5h")) {
        let mut connector = HttpConnector::new();
        connector.enforce_http(false);
        let mut socks = SocksV5::new(proxy.uri().clone(), connector);
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.into(), password.into());
        }
        let stream = socks.call(target).await.map_err(io::Error::other)?;
        return Ok(Some(stream.into_inner()));
    }
    let mut tunnel = Tunnel::new(proxy.uri().clone(), HttpConnector::new());
    if let Some(login) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(login.clone());
    }
    Ok(Some(
        tunnel
            .call(target)
            .await
            .map_err(io::Error::other)?
            .into_inner(),
    ))
}

fn text(text: String) -> Reply {
    Response::new(
        Full::from(text)
            .map_err(|never| match never {})
            .boxed_unsync(),
    )
}

pub(super) fn failure(error: ProxyError) -> Reply {
    let mut reply = text(format!("{error}\n"));
    // Git shows the user a failure of this type.
    let plain = HeaderValue::from_static("text/plain");
    reply.headers_mut().insert(CONTENT_TYPE, plain);
    *reply.status_mut() = match error {
        ProxyError::Denied(_) | ProxyError::Credential(_) => StatusCode::FORBIDDEN,
        ProxyError::Unaddressed => StatusCode::BAD_REQUEST,
        ProxyError::Compressed | ProxyError::Connection(_) | ProxyError::Exchange(_) => {
            StatusCode::BAD_GATEWAY
        }
    };
    reply
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use pinfold_base::Dirs;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn a_tunnel_past_the_limit_waits_until_another_closes() {
        let folder = tempfile::tempdir().unwrap();
        let [home, agent, workspace] =
            ["home", "agent", "workspace"].map(|name| folder.path().join(name));
        let policy = Policy::load(&Dirs::new(&home, &agent, &workspace)).unwrap();
        let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let target = server.local_addr().unwrap();
        policy.grant_for_run(&Principal::Agent, format!("net:{target}").parse().unwrap());
        let proxy = Arc::new(Proxy {
            policy,
            principal: Principal::Agent,
            refusals: Refusals::default(),
            credentials: None,
            tunnels: Arc::new(Semaphore::new(1)),
        });
        let door = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let ask = async || {
            let address = door.local_addr().unwrap();
            let mut client = TcpStream::connect(address).await.unwrap();
            tokio::spawn(proxy.clone().serve(door.accept().await.unwrap().0));
            let request = format!("CONNECT {target} HTTP/1.1\r\n\r\n");
            client.write_all(request.as_bytes()).await.unwrap();
            client
        };

        let first = (ask().await, server.accept().await.unwrap());
        let mut second = ask().await;
        let mut status = [0; 12];
        let early = tokio::time::timeout(Duration::from_millis(200), second.read(&mut status));
        assert!(early.await.is_err());
        drop(first);
        second.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 200");
    }
}

//! The front end in a browser: the page, and the guarded socket that it talks on.
//!
//! Each tab attaches to the [`AgentSession`] like any front end. The `Hub` stays attached between
//! them, so that a question outlasts a reload.
#![doc(hidden)]

mod acts;
mod calls;
mod conversation;
mod door;
mod hub;
mod install;
mod packages;
mod protocol;
mod tab;

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use pinfold_base::{Dirs, Problem};
use pinfold_extensions::ComponentChecker;
use pinfold_policy::Door;
use pinfold_session::AgentSession;
use pinfold_session::timeline::Timeline;
use tokio::net::TcpListener;

use door::Keys;
use hub::Hub;
pub use protocol::schema;

/// How long the tabs get to hear that it is over.
const FAREWELL: Duration = Duration::from_secs(1);

/// What the page needs besides its session.
pub struct Options {
    /// The one that the session was opened with.
    pub timeline: Arc<Timeline>,
    /// Checks a package that is to be installed in these folders.
    pub checker: fn(&Dirs) -> ComponentChecker,
    /// `--approve` or `--no-approve`
    pub approve: Option<bool>,
    pub offline: bool,
    /// Lines to run once the session has started, as if they had been typed.
    pub opening: Vec<String>,
}

/// A port of the loopback that no command or package can reach.
pub struct Server {
    // Dropped first, so that the file of the port's next owner is never the one removed.
    door: Door,
    listener: TcpListener,
    keys: Keys,
}

impl Server {
    /// Takes `port`, or with 0 any that is free.
    pub async fn bind(dirs: &Dirs, port: u16) -> Result<Self, Problem> {
        let refused = |error: std::io::Error| {
            let hint = match error.kind() {
                ErrorKind::AddrInUse => {
                    "choose another with --port, or leave that out to get a free one"
                }
                _ => "choose a port from 1024 up, or leave out --port",
            };
            Problem::new(format!("cannot listen on port {port}: {error}"), hint)
        };
        let listener = (TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await).map_err(refused)?;
        let port = listener.local_addr().map_err(refused)?.port();
        Ok(Self {
            door: Door::guard(dirs, port)?,
            listener,
            keys: Keys::new(port),
        })
    }

    /// The page's address, with the token.
    pub fn address(&self) -> String {
        self.keys.address()
    }

    /// An address that works once, for a browser's command line, which other users can read.
    pub fn address_for_once(&self) -> String {
        self.keys.address_for_once()
    }

    /// Starts the session, and serves it until the user quits or `stop` ends. The caller closes the session.
    pub async fn serve<T>(
        self,
        session: AgentSession,
        options: Options,
        stop: impl Future<Output = T>,
    ) -> Option<T> {
        let hub = Hub::start(session, options);
        // A failure only makes small messages wait.
        let listener = self.listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let routes = door::routes(self.keys, hub.clone());
        let serving = tokio::spawn(axum::serve(listener, routes).into_future());
        let stopped = hub.ended.run_until_cancelled(stop).await;
        hub.end();
        let _ = tokio::time::timeout(FAREWELL, hub.tabs.wait()).await;
        drop(self.door);
        serving.abort();
        stopped
    }
}

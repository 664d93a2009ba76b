//! The servers of one workspace.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::future::join_all;
use parking_lot::Mutex;
use pinfold_ai::Registry;
use pinfold_base::{Diagnostic, Problem};
use pinfold_extensions::Ui;
use pinfold_packages::Scope;
use pinfold_process::Confinement;

use crate::config::files::Declared;
use crate::{Config, File, Server, ServerStatus, consent};

/// What servers are run with.
pub struct Options {
    /// Starts the local ones, and has the policy.
    pub confinement: Arc<Confinement>,
    /// Has the keys that `auth` names.
    pub models: Arc<Registry>,
    pub ui: Arc<dyn Ui>,
    /// Whether a component may come only from an earlier download.
    pub offline: bool,
}

pub(crate) struct Host {
    pub options: Options,
    pub revision: AtomicU64,
}

#[derive(Default)]
struct Loading {
    servers: Vec<Arc<Server>>,
    is_trusted: bool,
    has_faults: bool,
}

/// Cheap to clone. It is empty until it is loaded.
#[derive(Clone)]
pub struct Servers {
    pub(crate) host: Arc<Host>,
    loaded: Arc<Mutex<Loading>>,
}

impl Servers {
    pub fn new(options: Options) -> Self {
        let revision = AtomicU64::default();
        Self {
            host: Arc::new(Host { options, revision }),
            loaded: Arc::default(),
        }
    }

    /// Reads `mcp.json`, and starts nothing. A server whose entry is as it was stays connected.
    pub async fn load(&self, is_trusted: bool) -> Vec<Diagnostic> {
        let dirs = self.host.options.confinement.policy().dirs();
        let (declared, before) = (Declared::read(dirs, is_trusted), self.all());
        let mut diagnostics = declared.diagnostics;
        let server = |config: Config| {
            let same = before
                .iter()
                .find(|server| server.config == config)
                .cloned();
            let server = same.unwrap_or_else(|| Server::new(config, &self.host));
            diagnostics.extend(server.recall().err().map(Diagnostic::from_error));
            server
        };
        let servers = declared.configs.into_iter().map(server).collect();
        self.replace(Loading {
            servers,
            is_trusted,
            has_faults: declared.has_faults,
        })
        .await;
        diagnostics
    }

    pub(crate) async fn reload(&self) -> Vec<Diagnostic> {
        self.load(self.is_trusted()).await
    }

    /// Ends every server, and has none from now on.
    pub async fn close(&self) {
        self.replace(Loading::default()).await;
    }

    async fn replace(&self, loading: Loading) {
        let mut gone = std::mem::replace(&mut *self.loaded.lock(), loading).servers;
        gone.retain(|server| !self.holds(server));
        self.host.revision.fetch_add(1, Ordering::Relaxed);
        join_all(gone.iter().map(|server| server.disconnect())).await;
    }

    fn holds(&self, server: &Arc<Server>) -> bool {
        (self.loaded.lock().servers.iter()).any(|one| Arc::ptr_eq(one, server))
    }

    /// The servers that wait for the user.
    pub fn waiting(&self) -> Vec<Diagnostic> {
        let problem = |server: &Arc<Server>| match server.has_consent() {
            true => server.held_back(),
            false => Some(server.lacks_consent()),
        };
        let problems = self.enabled();
        problems
            .iter()
            .filter_map(problem)
            .map(Diagnostic::from_error)
            .collect()
    }

    pub(crate) fn is_trusted(&self) -> bool {
        self.loaded.lock().is_trusted
    }

    /// Whether a file or an entry was skipped.
    pub fn has_faults(&self) -> bool {
        self.loaded.lock().has_faults
    }

    /// Changes whenever the tools or the prompts may have.
    pub fn revision(&self) -> u64 {
        self.host.revision.load(Ordering::Relaxed)
    }

    pub fn all(&self) -> Vec<Arc<Server>> {
        self.loaded.lock().servers.clone()
    }

    pub(crate) fn enabled(&self) -> Vec<Arc<Server>> {
        let mut servers = self.all();
        servers.retain(|server| server.config.is_enabled);
        servers
    }

    /// Those that need attention come first.
    pub fn statuses(&self) -> Vec<ServerStatus> {
        let mut statuses: Vec<_> = self.all().iter().map(|server| server.status()).collect();
        statuses.sort_by_key(|status| status.state);
        statuses
    }

    pub fn find(&self, name: &str) -> Result<Arc<Server>, Problem> {
        let found = self
            .all()
            .into_iter()
            .find(|server| server.config.name == name);
        found.ok_or_else(|| {
            Problem::new(
                format!("there is no MCP server `{name}`"),
                "`pinfold mcp list` shows them; a project's need it to be trusted, as by --approve",
            )
        })
    }

    /// A server that is in no file yet, for the user to review.
    pub fn candidate(&self, config: Config) -> Arc<Server> {
        let server = Server::new(config, &self.host);
        server.recall().unwrap_or_else(|error| server.warn(error));
        server
    }

    /// Takes a server out of its file, with its grants and its private folder. Its sign-in stays.
    pub fn remove(&self, name: &str, scope: Scope) -> Result<(), Problem> {
        let dirs = self.host.options.confinement.policy().dirs();
        File::of(dirs, scope)?.remove(name)?;
        Ok(consent::forget(dirs, name, scope, None)?)
    }
}

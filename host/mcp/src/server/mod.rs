//! One server: its connection, which is made when first needed and again after it is lost.

mod failure;
mod lists;
mod refusals;
mod status;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use pinfold_agent::CallContext;
use pinfold_base::{Dirs, Problem, with_hint};
use pinfold_extensions::{HOST_NAME, Level, Permission, PermissionRequest};
use pinfold_policy::{Act, Capability, LimitSettings, Permit, Policy, Principal};
use serde_json::{Value, json};
use url::Url;

use self::failure::{Cause, Failure};
pub use self::status::{ServerState, ServerStatus, ToolStatus};
use crate::config::{Config, Definition};
use crate::connection::local::Process;
use crate::connection::remote::{reaching, sending};
use crate::connection::{Connection, Fault, Opening, Standing};
use crate::consent::remote_needs;
use crate::offered::Offered;
use crate::servers::Host;

/// How soon a running server loses what was revoked, and has its changed lists read.
const WATCH_INTERVAL: Duration = Duration::from_millis(250);
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

pub struct Server {
    pub(crate) config: Config,
    pub(crate) principal: Principal,
    pub(crate) host: Arc<Host>,
    this: Weak<Self>,
    offered: Mutex<Arc<Offered>>,
    connection: Mutex<Option<Arc<Connection>>>,
    connecting: tokio::sync::Mutex<()>,
    listing: tokio::sync::Mutex<()>,
    failure: Mutex<Option<Failure>>,
    is_declined: AtomicBool,
    /// What the user has allowed for the next call alone.
    permits: Mutex<Vec<Permit>>,
    /// The address in the user's own file needs no grant.
    _implied: Vec<Permit>,
}

impl Server {
    pub(crate) fn new(config: Config, host: &Arc<Host>) -> Arc<Self> {
        let policy = host.options.confinement.policy();
        let principal = config.principal(policy.dirs());
        let own = config
            .remote()
            .filter(|_| config.scope == pinfold_packages::Scope::User);
        let implied = own.map(remote_needs).unwrap_or_default().into_iter();
        Arc::new_cyclic(|this| Self {
            _implied: implied.map(|one| policy.permit(&principal, one)).collect(),
            config,
            principal,
            host: host.clone(),
            this: this.clone(),
            offered: Mutex::default(),
            connection: Mutex::default(),
            connecting: Default::default(),
            listing: Default::default(),
            failure: Mutex::default(),
            is_declined: false.into(),
            permits: Mutex::default(),
        })
    }

    pub fn principal(&self) -> &Principal {
        &self.principal
    }

    pub(crate) fn policy(&self) -> &Arc<Policy> {
        self.host.options.confinement.policy()
    }

    pub(crate) fn dirs(&self) -> &Dirs {
        self.policy().dirs()
    }

    pub(crate) fn warn(&self, problem: impl Into<Problem>) {
        (self.host.options.ui).notify(HOST_NAME, &with_hint(problem), Level::Warning);
    }

    pub(crate) async fn ask(&self, request: &PermissionRequest) -> bool {
        let ui = &self.host.options.ui;
        if !ui.mode().has_user() || self.is_declined.load(Ordering::Relaxed) {
            return false;
        }
        let is_yes = ui.request_permission(request).await == Permission::Always;
        self.is_declined.store(!is_yes, Ordering::Relaxed);
        is_yes
    }

    /// Lets the user be asked again, since they have turned to this server themselves.
    pub(crate) fn forget_declining(&self) {
        self.is_declined.store(false, Ordering::Relaxed);
    }

    /// The grants that a connection made now would rest on.
    fn held(&self) -> BTreeSet<Capability> {
        let (policy, principal) = (self.policy(), &self.principal);
        let Some(remote) = self.config.remote() else {
            return policy.capabilities(principal).into_iter().collect();
        };
        let is_met = |needed: &Capability| match needed {
            Capability::Secret { name, .. } => policy.allows(principal, sending(name, &remote.url)),
            Capability::Env(name) => policy.allows(principal, Act::Env(name)),
            _ => policy.allows(principal, reaching(&remote.url, None)),
        };
        remote_needs(remote).into_iter().filter(is_met).collect()
    }

    /// The answer to `roots/list`: where a local server may work, and for a remote one the workspace.
    pub(crate) fn roots(&self) -> Value {
        let mut granted = self.policy().roots(&self.principal);
        granted.retain(|root| root.capability.is_some());
        let folders = granted.iter().map(|root| &*root.path);
        let folders = folders.filter_map(|path| path.ancestors().find(|up| up.is_dir()));
        let workspace = self.config.remote().map(|_| &*self.dirs().workspace);
        let folders = BTreeSet::from_iter(folders.chain(workspace));
        let roots = folders
            .into_iter()
            .filter_map(|path| Url::from_file_path(path).ok());
        json!({"roots": Vec::from_iter(roots.map(|uri| json!({"uri": uri})))})
    }

    /// Connects, unless it is connected already, and reads its lists.
    pub async fn connect(&self) -> Result<(), Problem> {
        self.connection().await.map(drop)
    }

    pub(crate) async fn connection(&self) -> Result<Arc<Connection>, Problem> {
        let _turn = self.connecting.lock().await;
        if !self.config.is_enabled {
            let name = self.principal.name();
            return Err(Problem::new(
                format!("`{name}` is disabled"),
                "enable it in `/mcp`",
            ));
        }
        let (key, current) = (
            self.provider_key().boxed().await,
            self.connection.lock().clone(),
        );
        let is_fit = |it: &Arc<Connection>| {
            it.is_open()
                && Ok(&it.key) == key.as_ref()
                && it.follow(self.held()) == Standing::Current
        };
        if let Some(current) = current.filter(is_fit) {
            return Ok(current);
        }
        // Boxed, or every call's future would have the size and depth of a whole start.
        self.reconnect(key).boxed().await
    }

    async fn reconnect(
        &self,
        key: Result<Option<String>, Problem>,
    ) -> Result<Arc<Connection>, Problem> {
        self.disconnect().await;
        if let Err(problem) = self.obtain_consent().await {
            *self.failure.lock() = Some(Failure {
                problem: problem.clone(),
                cause: Cause::Other,
            });
            return Err(problem);
        }
        let connection = match self.open(key).await {
            Ok(connection) => Arc::new(connection),
            Err((fault, process)) => return Err(self.failed(fault, process.as_deref()).await),
        };
        if let Err(fault) = self.refresh(&connection).await {
            return Err(self.failed(fault, connection.process.as_deref()).await);
        }
        // What it did without as it started is in the audit log, and is no fault of the first call.
        connection
            .process
            .iter()
            .for_each(|it| drop(it.obstructions()));
        *self.connection.lock() = Some(connection.clone());
        self.watch(&connection);
        Ok(connection)
    }

    /// Starts with `initialize`, since older servers break on a request that they do not know.
    async fn open(
        &self,
        key: Result<Option<String>, Problem>,
    ) -> Result<Connection, (Fault, Option<Arc<Process>>)> {
        let early = |problem: Problem| (Fault::Other(problem), None);
        let limits = LimitSettings::load(self.dirs()).map_err(|error| early(error.into()))?;
        let (key, limits) = (
            key.map_err(early)?,
            limits.for_package(self.principal.name()),
        );
        let (mut rejection, mut delays) = (None, RETRY_DELAYS.into_iter());
        loop {
            let opening = Opening {
                server: self,
                is_stateless: self.config.is_stateless || rejection.is_some(),
                grants: self.held(),
                key: key.clone(),
                limits: limits.clone(),
            };
            let opened = match &self.config.definition {
                Definition::Local(local) => opening.start(local).await,
                Definition::Remote(remote) => opening.dial(remote).await.map_err(|it| (it, None)),
            };
            match opened {
                Err((fault @ Fault::Answered(_), _)) if !self.config.is_stateless => {
                    if let Some(first) = rejection.replace(fault) {
                        return Err((first, None));
                    }
                }
                Err((Fault::Passing(_), _)) if let Some(delay) = delays.next() => {
                    tokio::time::sleep(delay).await;
                }
                outcome => return outcome,
            }
        }
    }

    fn watch(&self, connection: &Arc<Connection>) {
        let (this, watched) = (self.this.clone(), Arc::downgrade(connection));
        let watching = async move {
            loop {
                tokio::time::sleep(WATCH_INTERVAL).await;
                let Some((server, connection)) = this.upgrade().zip(watched.upgrade()) else {
                    return;
                };
                if !connection.is_open() || connection.follow(server.held()) == Standing::Revoked {
                    return server.end(&connection).await;
                }
                // Apart, so that a server that stalls its list cannot put off a revocation.
                if connection.heard.is_stale.load(Ordering::SeqCst)
                    && server.listing.try_lock().is_ok()
                {
                    tokio::spawn(async move { _ = server.refresh(&connection).await });
                }
            }
        };
        let closed = connection.heard.closed.clone();
        tokio::spawn(closed.run_until_cancelled_owned(connection.keep_listening()));
        tokio::spawn(watching);
    }

    async fn end(&self, connection: &Arc<Connection>) {
        (self.connection.lock()).take_if(|current| Arc::ptr_eq(current, connection));
        connection.close().await;
    }

    pub async fn disconnect(&self) {
        self.failure.lock().take();
        let connection = self.connection.lock().take();
        if let Some(connection) = connection {
            connection.close().await;
        }
    }

    /// Makes one request. Only a tool call may have done something, so all else is tried twice.
    pub(crate) async fn request(
        &self,
        connection: &Arc<Connection>,
        (method, params): (&str, Value),
        call: &CallContext,
    ) -> Result<Value, Problem> {
        let again = (method != "tools/call").then(|| params.clone());
        let mut answer = connection.request(method, params, call).await;
        if let (Err(Fault::Passing(_)), Some(params)) = (&answer, again) {
            answer = connection.request(method, params, call).await;
        }
        let fault = match answer {
            Ok(result) => {
                // What it has listed stays as it was, should this fail.
                _ = self.refresh(connection).await;
                return Ok(result);
            }
            Err(fault) => fault,
        };
        let is_alive = match fault {
            Fault::Answered(_) | Fault::Cancelled => true,
            Fault::Silent(_) | Fault::Other(_) => connection.responds().await,
            _ => false,
        };
        if is_alive {
            return Err(self.describe(&fault, connection.process.as_deref()).await);
        }
        let problem = self.failed(fault, connection.process.as_deref()).await;
        self.end(connection).await;
        Err(problem)
    }
}

//! The packages of one session.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use futures::future::join_all;
use parking_lot::{Mutex, RwLock};
use pinfold_agent::{Hooks, Tool};
use pinfold_ai::{Model, Registry, Usage};
use pinfold_base::Diagnostic;
use pinfold_packages::Resources;
use pinfold_policy::Policy;
use pinfold_process::Confinement;
use pinfold_sandbox::Sandbox;
use tokio::sync::watch;

use crate::account::Account;
use crate::catalog::Catalog;
use crate::extension::Extension;
use crate::hooks::ToolHooks;
use crate::offers::Kind;
use crate::protections::Cause;
use crate::tool::GuestTool;
use crate::{SessionHost, ToolKit, Ui};

/// Cuts a text to so many lines and bytes, and says where the rest is.
pub type LimitText = Arc<dyn Fn(String, usize, usize) -> String + Send + Sync>;

/// What extensions are run with.
#[derive(Clone)]
pub struct Options {
    /// Decides what they may do, and knows the folders.
    pub policy: Arc<Policy>,
    /// Answers their completions, and takes their providers.
    pub models: Arc<Registry>,
    /// Starts their programs.
    pub confinement: Arc<Confinement>,
    /// The front end.
    pub ui: Arc<dyn Ui>,
    /// The names that the host uses itself.
    pub reserved: Reserved,
    /// Bounds the text that a tool passes to the model.
    pub limit_text: LimitText,
    /// Whether the libraries that scripts run on may come only from earlier downloads.
    pub offline: bool,
}

/// The host's own names. A package can take a tool's with `tool:<name>`, and the others never.
#[derive(Clone, Debug, Default)]
pub struct Reserved {
    /// The built-in tools.
    pub tools: Vec<String>,
    /// The built-in commands, without their slash.
    pub commands: Vec<String>,
    /// The long flags, without their dashes.
    pub flags: Vec<String>,
}

/// The loaded packages, as a session uses them. Cheap to clone.
#[derive(Clone)]
pub struct Extensions {
    pub(crate) host: Arc<Host>,
    _owner: Arc<Owner>,
}

/// What every package shares.
pub(crate) struct Host {
    pub options: Options,
    pub sandbox: Sandbox,
    session: RwLock<Option<Weak<dyn SessionHost>>>,
    pub accounts: Mutex<HashMap<String, Arc<Account>>>,
    pub catalog: Mutex<Arc<Catalog>>,
    /// Orders what residents register after they have started.
    arrivals: AtomicU64,
    /// Held while the user is asked for a grant.
    pub prompt: tokio::sync::Mutex<()>,
    /// The delivery of the last event that nobody waits for.
    pub announcement: Mutex<Option<tokio::task::JoinHandle<()>>>,
    /// Held during a load.
    pub loading: tokio::sync::Mutex<()>,
    /// True from one session's `session_shutdown` until the next one's `session_start` is due.
    pub is_between_sessions: watch::Sender<bool>,
    /// The packages that the user chose to go on without, by id, and what was wrong with them.
    pub waived: Mutex<Vec<(String, Cause)>>,
}

/// Packages point back at the host, so the last handle must let them go.
struct Owner(Arc<Host>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0
            .unload()
            .iter()
            .for_each(|extension| extension.stop());
    }
}

impl Extensions {
    /// Nothing is loaded, compiled or started yet.
    pub fn new(options: Options) -> Self {
        let cache = options.policy.dirs().cache();
        Self::with_cache(options, cache)
    }

    pub(crate) fn with_cache(options: Options, cache: PathBuf) -> Self {
        let host = Arc::new(Host {
            sandbox: Sandbox::new(cache),
            options,
            session: RwLock::default(),
            accounts: Mutex::default(),
            catalog: Mutex::default(),
            arrivals: AtomicU64::new(1),
            prompt: tokio::sync::Mutex::default(),
            announcement: Mutex::default(),
            loading: tokio::sync::Mutex::default(),
            is_between_sessions: watch::Sender::default(),
            waived: Mutex::default(),
        });
        Self {
            _owner: Arc::new(Owner(host.clone())),
            host,
        }
    }

    /// Gives packages a session. Without one, what needs it is `unavailable`.
    pub fn attach(&self, session: Weak<dyn SessionHost>) {
        *self.host.session.write() = Some(session);
    }

    /// Loads the packages in place of those loaded before, all at once, and says what was left out.
    ///
    /// Calls under way finish on the old version, which also stays if the new one cannot be loaded.
    /// What a package guarded that has no version loaded is blocked; see [`Self::check_protections`].
    pub async fn load(&self, resources: &Resources) -> Vec<Diagnostic> {
        self.host.load(resources).await
    }

    /// Changes whenever the tools, commands or hooks may have.
    pub fn revision(&self) -> u64 {
        self.host.catalog().revision
    }

    /// The packages' tools. One with a built-in tool's name replaces it.
    pub fn tools(&self) -> Vec<Arc<dyn Tool>> {
        self.host.kit(0).tools
    }

    /// The hooks for the agent loop. They follow every reload and grant.
    pub fn hooks(&self) -> Arc<dyn Hooks> {
        Arc::new(ToolHooks {
            host: self.host.clone(),
            depth: 0,
        })
    }

    /// The name of the package that offers a tool.
    pub fn tool_package(&self, name: &str) -> Option<String> {
        Some(self.host.catalog().tool(name)?.extension.account.name())
    }

    /// What the packages' tools add to the system prompt, as pairs of a tool's name and a line.
    pub fn prompt_guidelines(&self) -> Vec<(String, String)> {
        let mut guidelines = Vec::new();
        for tool in &self.host.catalog().tools {
            if let Kind::Tool(spec, options) = &tool.offer.kind {
                guidelines.extend(
                    options
                        .prompt_guidelines
                        .iter()
                        .map(|line| (spec.name.clone(), line.clone())),
                );
            }
        }
        guidelines
    }

    /// Ends every resident and subagent.
    pub async fn shutdown(&self) {
        join_all(
            self.host
                .unload()
                .iter()
                .map(|extension| extension.shut_down()),
        )
        .await;
    }
}

impl Host {
    pub fn session(&self) -> Option<Arc<dyn SessionHost>> {
        self.session.read().as_ref()?.upgrade()
    }

    pub fn accounts(&self) -> Vec<Arc<Account>> {
        self.accounts.lock().values().cloned().collect()
    }

    pub fn hear_user(&self) {
        self.accounts()
            .iter()
            .for_each(|account| account.hear_user());
    }

    pub fn next_arrival(&self) -> u64 {
        self.arrivals.fetch_add(1, Ordering::Relaxed)
    }

    pub fn record_usage(&self, package: &str, model: &Model, usage: &Usage) {
        if let Some(session) = self.session() {
            session.record_usage(package, model, usage);
        }
    }

    /// The tools and hooks for an agent that is `depth` subagents deep.
    pub fn kit(self: &Arc<Self>, depth: u32) -> ToolKit {
        let catalog = self.catalog();
        ToolKit {
            tools: catalog
                .tools
                .iter()
                .filter_map(|offered| GuestTool::of(offered, depth))
                .collect(),
            hooks: Arc::new(ToolHooks {
                host: self.clone(),
                depth,
            }),
        }
    }

    fn unload(&self) -> Vec<Arc<Extension>> {
        let accounts = std::mem::take(&mut *self.accounts.lock());
        accounts
            .values()
            .for_each(|account| account.close_session());
        self.replace(Vec::new(), Vec::new()).0
    }
}

//! [`AgentSession`]: the handle that front ends hold. Its methods are in the modules below, by subject.

mod activity;
mod bash;
mod branches;
mod child;
mod first_model;
mod host;
mod input;
mod lifecycle;
mod loadout;
mod models;
mod project_model;
mod report;
mod run;
mod summaries;
mod turn;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};
use pinfold_agent::Queues;
use pinfold_ai::{Message, Model, Registry, ThinkingLevel};
use pinfold_base::{Diagnostic, Dirs, Hint, with_hint};
use pinfold_extensions::{Extensions, Level, Ui};
use pinfold_packages::Resources;
use pinfold_policy::Policy;
use pinfold_process::Confinement;
use serde_json::Value;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use crate::runtime::Runtime;
use crate::tree::{Body, Entry, SessionTree};
use crate::{HOST_NAME, SessionError, SessionEvent, SessionOptions};
pub use branches::{ForkPoint, Move, Navigation};
pub use input::{Disposition, Prompt, Queue, Queued};
pub use models::Direction;
pub use report::{Command, CommandSource, ContextUsage, State, Stats, Tokens};

/// An agent with its conversation, tools and extensions. Clones are handles to the same one.
#[derive(Clone)]
pub struct AgentSession {
    inner: Arc<Inner>,
}

struct Inner {
    this: Weak<Inner>,
    options: SessionOptions,
    ui: Arc<dyn Ui>,
    registry: Arc<Registry>,
    runtime: RwLock<Arc<Runtime>>,
    /// Held while the runtime and the extensions are swapped.
    reloading: tokio::sync::Mutex<()>,
    loadout: Mutex<Option<Arc<loadout::Loadout>>>,
    /// Set for a subagent, whose events extensions do not hear.
    child: Option<child::Role>,
    tree: Mutex<SessionTree>,
    choices: Mutex<Choices>,
    /// What the latest start or reload skipped or repaired.
    diagnostics: Mutex<Vec<Diagnostic>>,

    status: watch::Sender<activity::Status>,
    compacting: AtomicBool,
    queues: Queues,
    /// The queues as subscribers last heard of them.
    announced: Mutex<Queued>,
    /// Messages that start no turn, and wait for a safe place in the conversation.
    asides: Mutex<Vec<Message>>,
    for_next_prompt: Mutex<Vec<Message>>,
    subscribers: Mutex<Vec<mpsc::UnboundedSender<SessionEvent>>>,

    /// These stop extensions' commands, the user's shell commands, and the wait before a retry.
    commands: Mutex<CancellationToken>,
    shell: Mutex<CancellationToken>,
    retry_wait: Mutex<CancellationToken>,
}

/// What the user or an extension can switch while the session runs.
#[derive(Clone, Default)]
struct Choices {
    model: Option<Arc<Model>>,
    /// The level in use, and the one asked for, which another model may be able to meet.
    thinking: ThinkingLevel,
    wanted_thinking: ThinkingLevel,
    auto_compaction: bool,
    auto_retry: bool,
    /// Tools that were switched on or off by name.
    tools: HashMap<String, bool>,
}

impl Inner {
    fn session(&self) -> AgentSession {
        AgentSession {
            inner: self
                .this
                .upgrade()
                .expect("whoever calls it holds a strong reference"),
        }
    }
}

impl AgentSession {
    fn assemble(
        options: SessionOptions,
        ui: Arc<dyn Ui>,
        registry: Arc<Registry>,
        runtime: Arc<Runtime>,
        tree: SessionTree,
        child: Option<child::Role>,
    ) -> Self {
        let inner = Arc::new_cyclic(|this| Inner {
            this: this.clone(),
            options,
            ui,
            registry,
            runtime: runtime.into(),
            reloading: Default::default(),
            loadout: Mutex::default(),
            child,
            tree: tree.into(),
            choices: Mutex::default(),
            diagnostics: Mutex::default(),
            status: watch::Sender::default(),
            compacting: false.into(),
            queues: Queues::default(),
            announced: Mutex::default(),
            asides: Mutex::default(),
            for_next_prompt: Mutex::default(),
            subscribers: Mutex::default(),
            commands: Mutex::default(),
            shell: Mutex::default(),
            retry_wait: Mutex::default(),
        });
        Self { inner }
    }

    /// Every event from now on, in order. The agent never waits for a subscriber, so keep reading.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<SessionEvent> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.inner.subscribers.lock().push(sender);
        receiver
    }

    /// Looks at the tree. It is locked meanwhile, so `look` must not call the session.
    pub fn tree<T>(&self, look: impl FnOnce(&SessionTree) -> T) -> T {
        look(&self.inner.tree.lock())
    }

    /// The home, agent and workspace folders.
    pub fn dirs(&self) -> Dirs {
        self.runtime().dirs.clone()
    }

    /// The settings, packages, skills, prompts and themes, as of the latest reload.
    pub fn resources(&self) -> Arc<Resources> {
        self.runtime().resources.clone()
    }

    /// The models and their keys.
    pub fn registry(&self) -> Arc<Registry> {
        self.inner.registry.clone()
    }

    /// What decides for the agent and its packages.
    pub fn policy(&self) -> Arc<Policy> {
        self.runtime().policy().clone()
    }

    /// What confines the agent's commands.
    pub fn confinement(&self) -> Arc<Confinement> {
        self.runtime().confinement.clone()
    }

    /// The loaded extensions.
    pub fn extensions(&self) -> Extensions {
        self.runtime().extensions.clone()
    }

    /// What the latest start or reload skipped or repaired.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.inner.diagnostics.lock().clone()
    }

    /// Writes one key, such as `retry.enabled`, to the user's settings.
    pub fn save_setting(&self, key: &str, value: Value) -> Result<(), SessionError> {
        let runtime = self.runtime();
        runtime
            .resources
            .settings
            .clone()
            .set(&runtime.dirs, key, value)
            .map_err(SessionError::setup)
    }

    fn runtime(&self) -> Arc<Runtime> {
        self.inner.runtime.read().clone()
    }

    fn publish(&self, event: SessionEvent) {
        self.inner
            .subscribers
            .lock()
            .retain(|subscriber| subscriber.send(event.clone()).is_ok());
    }

    /// Adds an entry, and tells the user when the file starts to fall behind or has been disturbed.
    fn append(&self, body: Body) -> Arc<Entry> {
        let mut tree = self.inner.tree.lock();
        let (was_behind, known) = (tree.write_error().is_some(), tree.warnings().len());
        let entry = tree.append(body);
        let trouble = tree.write_error().filter(|_| !was_behind).map(|error| Diagnostic {
            message: format!("{error}; the conversation goes on in memory, and is saved once that works again"),
            path: None,
            hint: error.hint(),
        });
        let news = warnings_after(&tree, known);
        drop(tree);
        self.warn(news.iter().chain(&trouble));
        entry
    }

    /// The last chance for entries that a failed write left waiting.
    fn leave_tree(&self) {
        let mut tree = self.inner.tree.lock();
        let known = tree.warnings().len();
        let loss = tree.catch_up().map(|error| {
            Diagnostic::new(format!(
                "the end of the conversation was not saved: {error}"
            ))
        });
        let news = warnings_after(&tree, known);
        drop(tree);
        self.warn(news.iter().chain(&loss));
    }

    fn append_announced(&self, body: Body) {
        self.publish(SessionEvent::EntryAppended {
            entry: self.append(body),
        });
    }

    fn warn<'a>(&self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        for diagnostic in diagnostics {
            let text = with_hint(diagnostic.clone());
            self.inner.ui.notify(HOST_NAME, &text, Level::Warning);
        }
    }

    fn show_warnings(&self) {
        self.warn(&self.policy().take_warnings());
    }

    /// The extensions, if one of them has a hook for this event.
    fn listening(&self, event: &str) -> Option<Extensions> {
        Some(self.extensions())
            .filter(|extensions| self.inner.child.is_none() && extensions.wants(event))
    }

    /// Notifies the extensions. The payload is built only if one listens.
    async fn tell(&self, event: &str, payload: impl FnOnce() -> Value) {
        if let Some(extensions) = self.listening(event) {
            extensions.emit(event, payload()).await;
        }
    }

    /// Puts a question to the extensions; the answer is null if none has one.
    async fn ask(&self, event: &str, payload: impl FnOnce() -> Value) -> Value {
        match self.listening(event) {
            Some(extensions) => extensions.ask(event, payload()).await.unwrap_or_default(),
            None => Value::Null,
        }
    }
}

fn warnings_after(tree: &SessionTree, known: usize) -> Vec<Diagnostic> {
    tree.warnings()
        .iter()
        .skip(known)
        .map(Diagnostic::new)
        .collect()
}

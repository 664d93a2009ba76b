//! Opening, reloading and closing a session.

use std::sync::{Arc, Weak};

use pinfold_ai::Registry;
use pinfold_base::{Diagnostic, Dirs};
use pinfold_extensions::{SessionHost, Ui};
use pinfold_packages::ResourceOptions;
use serde_json::json;
use tokio::sync::MutexGuard;

use super::AgentSession;
use crate::runtime::Runtime;
use crate::tree::SessionTree;
use crate::{SessionError, SessionEvent, SessionOptions};

impl AgentSession {
    /// Loads settings, packages and the conversation. It needs no model or key yet, and makes no request.
    pub async fn open(options: SessionOptions, ui: Arc<dyn Ui>) -> Result<Self, SessionError> {
        let registry = Arc::new(Registry::load(&options.dirs.agent).map_err(SessionError::setup)?);
        let mut runtime = Runtime::new(
            &options,
            options.dirs.clone(),
            options.resources.clone(),
            &registry,
            &ui,
        )?;
        let tree = runtime.shelf.first(&options)?;
        if let Some(dirs) = other_workspace(&tree, &runtime.dirs) {
            runtime = Runtime::new(&options, dirs, elsewhere(&runtime), &registry, &ui)?;
        }
        let runtime = Arc::new(runtime);
        let session = Self::assemble(options, ui, registry, runtime.clone(), tree, None);
        session.apply_settings();
        let mut diagnostics = session
            .install(runtime, session.inner.reloading.lock().await)
            .await;
        // After the extensions, since one of them may provide the model.
        // If there is no such model, why a package was left out may be the reason.
        let chosen = session.choose_first_model();
        diagnostics.extend(chosen.inspect_err(|_| session.warn(&diagnostics))?);
        diagnostics.extend(session.tree_warnings());
        diagnostics.extend(session.unknown_tools());
        diagnostics.extend(session.unmatched_scope());
        let dirs = session.dirs();
        if dirs != session.inner.options.dirs {
            diagnostics.push(Diagnostic::new(format!(
                "working in the session's own folder, {}",
                dirs.workspace.display()
            )));
        }
        *session.inner.diagnostics.lock() = diagnostics;
        Ok(session)
    }

    /// Tells the extensions that the session has begun. Call it once, when the front end can answer dialogs.
    pub async fn start(&self) {
        self.extensions()
            .emit("session_start", json!({"reason": "startup"}))
            .await;
        self.extensions().review_protections().await;
    }

    /// Aborts what is under way, tells the extensions, and ends every process that the session started.
    pub async fn close(&self) {
        self.abort_bash();
        self.abort().await;
        self.tell("session_shutdown", || json!({"reason": "quit"}))
            .await;
        self.runtime().close().await;
        self.leave_tree();
        self.show_warnings();
    }

    /// Reads settings, packages, skills, prompts, context files, `models.json` and keys again, and gives
    /// what was skipped. A turn sees all of the old or all of the new. After an error, nothing has changed.
    pub async fn reload(&self) -> Result<Vec<Diagnostic>, SessionError> {
        let runtime = Arc::new(self.runtime().reread()?);
        self.reload_models()?;
        self.extensions()
            .emit("session_shutdown", json!({"reason": "reload"}))
            .await;
        let diagnostics = self
            .install(runtime, self.inner.reloading.lock().await)
            .await;
        self.inner.diagnostics.lock().clone_from(&diagnostics);
        self.apply_settings();
        self.publish(SessionEvent::Reloaded);
        self.extensions()
            .emit("session_start", json!({"reason": "reload"}))
            .await;
        self.extensions().review_unloaded().await;
        Ok(diagnostics)
    }

    /// Loads a runtime's extensions, and makes it the current one.
    pub(super) async fn install(
        &self,
        runtime: Arc<Runtime>,
        _reloading: MutexGuard<'_, ()>,
    ) -> Vec<Diagnostic> {
        let host: Weak<dyn SessionHost> = self.inner.this.clone();
        runtime.extensions.attach(host);
        let mut diagnostics = runtime.resources.diagnostics.clone();
        diagnostics.extend(self.inner.registry.diagnostics());
        diagnostics.extend(runtime.extensions.load(&runtime.resources).await);
        runtime
            .policy()
            .set_resource_roots(runtime.resources.readable_paths());
        *self.inner.runtime.write() = runtime;
        diagnostics
    }

    /// The runtime for `tree`: `current`, unless the tree belongs to another workspace.
    pub(super) fn runtime_for(
        &self,
        tree: &SessionTree,
        current: &Arc<Runtime>,
    ) -> Result<Arc<Runtime>, SessionError> {
        let Some(dirs) = other_workspace(tree, &current.dirs) else {
            return Ok(current.clone());
        };
        let inner = &self.inner;
        Ok(Arc::new(Runtime::new(
            &inner.options,
            dirs,
            elsewhere(current),
            &inner.registry,
            &inner.ui,
        )?))
    }

    pub(super) fn tree_warnings(&self) -> Vec<Diagnostic> {
        self.tree(|tree| tree.warnings().iter().map(Diagnostic::new).collect())
    }

    fn apply_settings(&self) {
        let (resources, queues) = (self.resources(), &self.inner.queues);
        let settings = &resources.settings;
        queues
            .steering
            .set_mode(settings.get("steeringMode").unwrap_or_default());
        queues
            .follow_up
            .set_mode(settings.get("followUpMode").unwrap_or_default());
        let mut choices = self.inner.choices.lock();
        choices.auto_compaction = settings.get("compaction.enabled").unwrap_or(true);
        choices.auto_retry = settings.get("retry.enabled").unwrap_or(true);
    }

    fn unknown_tools(&self) -> Vec<Diagnostic> {
        let names: Vec<_> = self
            .all_tools(&self.runtime())
            .iter()
            .map(|(tool, _)| tool.spec().name.clone())
            .collect();
        let warn = |name| {
            Diagnostic::new(format!("there is no tool `{name}`"))
                .with_hint(format!("the tools are {}", names.join(", ")))
        };
        self.inner
            .options
            .tools
            .unmatched(&names)
            .map(warn)
            .collect()
    }
}

fn other_workspace(tree: &SessionTree, dirs: &Dirs) -> Option<Dirs> {
    let workspace = Some(&tree.header().cwd)
        .filter(|workspace| workspace.is_absolute() && workspace.is_dir())?;
    Some(Dirs::new(&dirs.home, &dirs.agent, workspace)).filter(|other| other != dirs)
}

/// The same choices for another workspace. Paths keep their meaning, and trust in one folder is none in another.
fn elsewhere(runtime: &Runtime) -> ResourceOptions {
    let (mut choices, dirs) = (runtime.choices.clone(), &runtime.dirs);
    choices.approve.take_if(|approved| *approved);
    for path in choices
        .skills
        .iter_mut()
        .chain(&mut choices.prompts)
        .chain(&mut choices.themes)
    {
        *path = dirs.expand(&path);
    }
    for text in choices
        .extensions
        .iter_mut()
        .chain(&mut choices.system_prompt)
        .chain(&mut choices.append_system_prompt)
    {
        let path = dirs.expand(&text);
        if !text.is_empty() && path.exists() {
            *text = path.to_string_lossy().into_owned();
        }
    }
    choices
}

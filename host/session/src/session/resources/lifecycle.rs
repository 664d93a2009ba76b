//! Opening, reloading and closing a session.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use pinfold_ai::Registry;
use pinfold_base::{Diagnostic, Dirs};
use pinfold_extensions::{SessionHost, Ui};
use pinfold_interface::events::session::{SessionChange, SessionShutdown, SessionStart};
use pinfold_packages::ResourceOptions;
use serde_json::Value;

use crate::front::Audience;
use crate::runtime::Runtime;
use crate::session::Core;
use crate::tree::SessionTree;
use crate::{SessionError, SessionEvent, SessionOptions};

impl Core {
    pub(crate) async fn open(
        options: SessionOptions,
        audience: Arc<Audience>,
    ) -> Result<Arc<Self>, SessionError> {
        let ui: Arc<dyn Ui> = audience.clone();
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
        let session = Self::assemble(options, audience, registry, runtime.clone(), tree, None);
        session.apply_settings(|_| true);
        let mut diagnostics = session.install(runtime).await;
        // After the extensions, since one of them may provide the model.
        // If there is no such model, why a package was left out may be the reason.
        let chosen = session.models.choose_first_model();
        diagnostics.extend(chosen.inspect_err(|_| session.audience.warn(&diagnostics))?);
        diagnostics.extend(session.history.warnings());
        diagnostics.extend(session.equipment.unknown_tools());
        diagnostics.extend(session.models.unmatched_scope());
        let dirs = session.equipment.dirs();
        if dirs != session.options.dirs {
            diagnostics.push(Diagnostic::new(format!(
                "working in the session's own folder, {}",
                dirs.workspace.display()
            )));
        }
        *session.equipment.diagnostics.lock() = diagnostics;
        Ok(session)
    }

    pub(crate) async fn start(&self) {
        self.equipment
            .extensions()
            .tell(start(SessionChange::Startup))
            .await;
        self.discover(SessionChange::Startup).await;
        self.equipment.extensions().review_protections().await;
        self.equipment.has_started.send_replace(true);
    }

    pub(crate) async fn wait_started(&self) {
        let mut watch = self.equipment.has_started.subscribe();
        _ = watch.wait_for(|has_started| *has_started).await;
    }

    pub(crate) async fn close(&self) {
        self.activity.abort_bash();
        self.activity.abort().await;
        self.equipment.tell(|| shutdown(SessionChange::Quit)).await;
        self.equipment.runtime().close().await;
        self.history.leave();
        self.show_warnings();
    }

    pub(crate) async fn reload(&self) -> Result<Vec<Diagnostic>, SessionError> {
        let runtime = Arc::new(self.equipment.runtime().reread()?);
        self.models.reload_models()?;
        self.equipment
            .extensions()
            .tell(shutdown(SessionChange::Reload))
            .await;
        let diagnostics = self.install(runtime).await;
        self.equipment.diagnostics.lock().clone_from(&diagnostics);
        self.apply_settings(|_| true);
        self.audience.publish(SessionEvent::Reloaded);
        self.equipment
            .extensions()
            .tell(start(SessionChange::Reload))
            .await;
        self.discover(SessionChange::Reload).await;
        self.equipment.extensions().review_unloaded().await;
        Ok(diagnostics)
    }

    /// Adds the skills, prompts and themes that packages name once they run.
    async fn discover(&self, reason: SessionChange) {
        let found = self.equipment.extensions().discover(reason).await;
        if found.is_empty() {
            return;
        }
        let _reloading = self.equipment.reloading.lock().await;
        let mut runtime = Runtime::clone(&self.equipment.runtime());
        let (dirs, policy) = (runtime.dirs.clone(), runtime.policy().clone());
        let resources = Arc::make_mut(&mut runtime.resources);
        for discovered in found {
            resources.add_discovered(&dirs, &policy, discovered);
        }
        policy.set_resource_roots(resources.readable_paths());
        *self.equipment.runtime.write() = Arc::new(runtime);
        self.audience.publish(SessionEvent::Reloaded);
    }

    /// Loads a runtime's extensions, and makes it the current one.
    pub(crate) async fn install(&self, runtime: Arc<Runtime>) -> Vec<Diagnostic> {
        let _reloading = self.equipment.reloading.lock().await;
        let host: Weak<dyn SessionHost> = self.this.clone();
        runtime.extensions.attach(host);
        let mut diagnostics = runtime.resources.diagnostics.clone();
        diagnostics.extend(self.models.registry.diagnostics());
        diagnostics.extend(runtime.extensions.load(&runtime.resources).await);
        diagnostics.extend(self.equipment.load_servers(&runtime).await);
        runtime
            .policy()
            .set_resource_roots(runtime.resources.readable_paths());
        *self.equipment.runtime.write() = runtime;
        diagnostics
    }

    /// The runtime for `tree`: `current`, unless the tree belongs to another workspace.
    pub(crate) fn runtime_for(
        &self,
        tree: &SessionTree,
        current: &Arc<Runtime>,
    ) -> Result<Arc<Runtime>, SessionError> {
        let Some(dirs) = other_workspace(tree, &current.dirs) else {
            return Ok(current.clone());
        };
        let (registry, ui): (_, Arc<dyn Ui>) = (&self.models.registry, self.audience.clone());
        Ok(Arc::new(Runtime::new(
            &self.options,
            dirs,
            elsewhere(current),
            registry,
            &ui,
        )?))
    }

    /// These can be switched without the settings knowing, so only those that `is_new` are set.
    fn apply_settings(&self, is_new: impl Fn(&str) -> bool) {
        let (settings, queues) = (&self.equipment.resources().settings, &self.inbox.queues);
        if is_new("steeringMode") {
            queues.steering.set_mode(settings.steering_mode);
        }
        if is_new("followUpMode") {
            queues.follow_up.set_mode(settings.follow_up_mode);
        }
        if is_new("compaction.enabled") {
            (self.activity.auto_compaction).store(settings.compaction_enabled, Ordering::Relaxed);
        }
        if is_new("retry.enabled") {
            (self.activity.auto_retry).store(settings.retry_enabled, Ordering::Relaxed);
        }
    }

    /// Saves one of the user's settings and puts it in force, with no package loaded again.
    pub(crate) async fn change_setting(&self, key: &str, value: Value) -> Result<(), SessionError> {
        let _reloading = self.equipment.reloading.lock().await;
        let runtime = self.equipment.runtime().with_setting(key, value)?;
        *self.equipment.runtime.write() = Arc::new(runtime);
        self.apply_settings(|other| other == key);
        self.audience.publish(SessionEvent::Reloaded);
        Ok(())
    }

    pub(crate) fn show_warnings(&self) {
        self.audience.warn(&self.equipment.policy().take_warnings());
    }
}

fn start(reason: SessionChange) -> SessionStart {
    SessionStart {
        reason,
        previous_session_file: None,
    }
}

fn shutdown(reason: SessionChange) -> SessionShutdown {
    SessionShutdown {
        reason,
        target_session_file: None,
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

//! Which model answers, and how hard it thinks.

use std::sync::Arc;
use std::time::Duration;

use globset::GlobBuilder;
use pinfold_ai::{Model, Options, Provider, RetryPolicy, Selection, ThinkingLevel};
use pinfold_base::Diagnostic;
use pinfold_packages::Settings;
use serde_json::{Value, json};

use super::AgentSession;
use crate::tree::Body;
use crate::{SessionError, SessionEvent};

/// Which way to step through the models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub(super) fn enabled_models(settings: &Settings) -> Vec<String> {
    settings.get("enabledModels").unwrap_or_default()
}

impl AgentSession {
    /// The selected model.
    pub fn model(&self) -> Option<Arc<Model>> {
        self.inner.choices.lock().model.clone()
    }

    /// The models that have a key, or need none.
    pub fn models(&self) -> Vec<Arc<Model>> {
        let custom = self
            .inner
            .options
            .model
            .custom
            .iter()
            .map(|(model, _)| model.clone());
        custom.chain(self.inner.registry.available()).collect()
    }

    /// The models that `--models` or `enabledModels` names for cycling, each with its thinking level.
    pub fn scoped_models(&self) -> Vec<Selection> {
        self.scope_under(&self.resources().settings)
    }

    /// A project's list chooses among the user's, and counts only if that leaves a model.
    pub(super) fn scope_under(&self, settings: &Settings) -> Vec<Selection> {
        let flag = &self.inner.options.model.scope;
        if !flag.is_empty() {
            return self.matching_any(flag);
        }
        let mut scoped = self.matching_any(&enabled_models(settings));
        let personal = enabled_models(&settings.without_project());
        if personal.is_empty() {
            return scoped;
        }
        let allowed = self.matching_any(&personal);
        scoped.retain(|(model, _)| allowed.iter().any(|(one, _)| one == model));
        if scoped.is_empty() { allowed } else { scoped }
    }

    pub(super) fn matching_any(&self, patterns: &[String]) -> Vec<Selection> {
        let mut scoped: Vec<Selection> = Vec::new();
        for selection in patterns.iter().flat_map(|pattern| self.matching(pattern)) {
            if scoped.iter().all(|(model, _)| *model != selection.0) {
                scoped.push(selection);
            }
        }
        scoped
    }

    /// A warning for each pattern of `--models` that selects nothing, and so is probably mistyped.
    pub(super) fn unmatched_scope(&self) -> Vec<Diagnostic> {
        let patterns = self.inner.options.model.scope.iter();
        patterns
            .filter(|pattern| self.matching(pattern).is_empty())
            .map(|pattern| {
                Diagnostic::new(format!("no model with a key matches `{pattern}`"))
                    .with_hint("see `pinfold --list-models`")
            })
            .collect()
    }

    fn matching(&self, pattern: &str) -> Vec<Selection> {
        if !pattern.contains(['*', '?', '[']) {
            let found = self.inner.registry.resolve(pattern).ok();
            return found
                .filter(|(model, _)| self.check_key(model).is_ok())
                .into_iter()
                .collect();
        }
        let suffixed = pattern
            .rsplit_once(':')
            .and_then(|(glob, level)| Some((glob, Some(level.parse().ok()?))));
        let (glob, level) = suffixed.unwrap_or((pattern, None));
        let Ok(glob) = GlobBuilder::new(glob).case_insensitive(true).build() else {
            return Vec::new();
        };
        let glob = glob.compile_matcher();
        let models = self
            .own_models()
            .filter(|model| glob.is_match(&model.id) || glob.is_match(model.reference()));
        models.map(|model| (model, level)).collect()
    }

    /// Those that may be selected without being named, which a package's never is.
    fn own_models(&self) -> impl Iterator<Item = Arc<Model>> {
        self.models().into_iter().filter(|model| {
            self.inner
                .registry
                .provider_owner(&model.provider)
                .is_none()
        })
    }

    /// Selects a model from the next turn on, if it has its key.
    pub async fn set_model(&self, model: Arc<Model>) -> Result<(), SessionError> {
        self.check_key(&model)?;
        self.switch_model((model, None), "set").await;
        Ok(())
    }

    /// Selects the next of the scoped models, or of all if none is scoped. Gives none if there is no other.
    pub async fn cycle_model(&self, direction: Direction) -> Option<Arc<Model>> {
        let mut ring = self.scoped_models();
        if ring.is_empty() {
            ring.extend(self.own_models().map(|model| (model, None)));
        }
        if direction == Direction::Backward {
            ring.reverse();
        }
        let current = self.model();
        let at = ring
            .iter()
            .position(|(model, _)| Some(model) == current.as_ref());
        let next = ring
            .get(at.map_or(0, |at| (at + 1) % ring.len()))
            .filter(|(model, _)| Some(model) != current.as_ref())?;
        self.switch_model(next.clone(), "cycle").await;
        Some(next.0.clone())
    }

    /// Reads `models.json` and the keys again.
    pub fn reload_models(&self) -> Result<(), SessionError> {
        let registry = &self.inner.registry;
        registry.reload().map_err(SessionError::setup)?;
        self.policy().add_provider_keys(registry.key_variables());
        let fresh = match self.model() {
            Some(model) => registry.find(&model.provider, &model.id),
            None => {
                let (selection, notices) = self.default_selection();
                self.warn(&notices);
                selection.map(|(model, _)| model)
            }
        };
        if let Some(model) = fresh.filter(|fresh| Some(fresh) != self.model().as_ref()) {
            self.select(Some(model), None);
            self.publish(SessionEvent::ModelChanged);
        }
        Ok(())
    }

    /// The thinking levels that the selected model offers.
    pub fn thinking_levels(&self) -> Vec<ThinkingLevel> {
        self.model().unwrap_or_default().thinking_levels()
    }

    /// Selects the nearest thinking level that the model offers, and gives it.
    pub async fn set_thinking(&self, level: ThinkingLevel) -> ThinkingLevel {
        self.change(self.model(), Some(level)).await
    }

    /// Selects the next thinking level. Gives none for a model that does not think.
    pub async fn cycle_thinking(&self) -> Option<ThinkingLevel> {
        let levels = Some(self.thinking_levels()).filter(|levels| levels.len() > 1)?;
        let current = self.inner.choices.lock().thinking;
        Some(
            self.set_thinking(
                *levels
                    .iter()
                    .find(|level| **level > current)
                    .unwrap_or(&levels[0]),
            )
            .await,
        )
    }

    async fn switch_model(&self, (model, level): Selection, source: &str) {
        let previous = self.model();
        self.change(
            Some(model.clone()),
            level.or_else(|| self.level_for(&model)),
        )
        .await;
        if previous.as_ref() != Some(&model) {
            self.publish(SessionEvent::ModelChanged);
            self.tell(
                "model_select",
                || json!({"model": model, "previousModel": previous, "source": source}),
            )
            .await;
        }
    }

    async fn change(
        &self,
        model: Option<Arc<Model>>,
        wanted: Option<ThinkingLevel>,
    ) -> ThinkingLevel {
        let previous = self.inner.choices.lock().thinking;
        let level = self.select(model, wanted);
        self.record_choices();
        if level != previous {
            self.publish(SessionEvent::ThinkingLevelChanged { level });
            self.tell(
                "thinking_level_select",
                || json!({"level": level, "previousLevel": previous}),
            )
            .await;
        }
        level
    }

    pub(super) fn select(
        &self,
        model: Option<Arc<Model>>,
        wanted: Option<ThinkingLevel>,
    ) -> ThinkingLevel {
        let mut choices = self.inner.choices.lock();
        choices.wanted_thinking = wanted.unwrap_or(choices.wanted_thinking);
        choices.thinking = model
            .as_ref()
            .map(|model| model.clamp_thinking(choices.wanted_thinking))
            .unwrap_or_default();
        choices.model = model;
        choices.thinking
    }

    /// Writes the selection to the branch, where that says otherwise.
    pub(super) fn record_choices(&self) {
        let Some(model) = self.model() else { return };
        let thinking_level = self.inner.choices.lock().thinking;
        if self.tree(|tree| tree.model() != Some((&model.provider, &model.id))) {
            self.append(Body::ModelChange {
                provider: model.provider.clone(),
                model_id: model.id.clone(),
            });
        }
        if self.tree(|tree| tree.thinking_level() != Some(thinking_level)) {
            self.append(Body::ThinkingLevelChange { thinking_level });
        }
    }

    /// The selected model, if a request to it could be made.
    pub(super) fn ready_model(&self) -> Result<Arc<Model>, SessionError> {
        let model = self.model().ok_or(SessionError::NoModel)?;
        self.check_key(&model).map(|()| model)
    }

    pub(super) fn check_key(&self, model: &Model) -> Result<(), SessionError> {
        match self.custom_provider(model) {
            Some(_) => Ok(()),
            None => self
                .inner
                .registry
                .check_auth(model)
                .map(drop)
                .map_err(SessionError::setup),
        }
    }

    fn custom_provider(&self, model: &Model) -> Option<Arc<dyn Provider>> {
        let (custom, provider) = self.inner.options.model.custom.as_ref()?;
        (custom.provider == model.provider).then(|| provider.clone())
    }

    pub(super) fn provider_for(&self, model: &Model) -> Arc<dyn Provider> {
        self.custom_provider(model)
            .unwrap_or_else(|| self.inner.registry.clone())
    }

    pub(super) fn request_options(&self) -> Options {
        let resources = self.resources();
        let thinking = self.inner.choices.lock().thinking;
        // The setting is a number, or the word `disabled`.
        let idle = resources.settings.get::<Value>("httpIdleTimeoutMs");
        Options {
            thinking,
            thinking_budgets: resources
                .settings
                .get("thinkingBudgets")
                .unwrap_or_default(),
            session_id: Some(self.tree(|tree| tree.header().id.clone())),
            idle_timeout: idle.map(|idle| Duration::from_millis(idle.as_u64().unwrap_or(0))),
            ..Options::default()
        }
    }

    pub(super) fn retry_policy(&self) -> RetryPolicy {
        let enabled = self.inner.choices.lock().auto_retry;
        RetryPolicy {
            enabled,
            ..self.resources().settings.get("retry").unwrap_or_default()
        }
    }
}

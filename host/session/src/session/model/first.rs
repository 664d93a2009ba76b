//! The model and thinking level that a session starts with.

use std::sync::Arc;

use pinfold_ai::{Model, Selection, ThinkingLevel};
use pinfold_base::Diagnostic;
use pinfold_packages::Settings;

use super::Models;
use crate::SessionError;

impl Models {
    /// The flags' model, else the session's, the scope's, the settings', or the first with a key.
    pub(crate) fn choose_first_model(&self) -> Result<Vec<Diagnostic>, SessionError> {
        let (options, registry) = (&self.options.model, &self.registry);
        let resolve = |pattern: &String| match options.provider.as_deref() {
            Some(provider) => registry.resolve_at(provider, pattern),
            None if options.api_key.is_some() => registry.resolve_for_key(pattern),
            None => registry.resolve(pattern),
        };
        let named = (options.pattern.as_ref().map(resolve))
            .transpose()
            .map_err(SessionError::setup)?;
        let named = named.or_else(|| Some((options.custom.as_ref()?.0.clone(), None)));
        let (recorded, mut lost) = if named.is_some() {
            (None, None)
        } else {
            self.recorded_model()
        };
        let mut notices = Vec::new();
        let (model, level) = named
            .or(recorded.map(|model| (model, None)))
            .or_else(|| {
                lost = lost.take().or_else(|| self.unknown_default());
                let selection;
                (selection, notices) = self.default_selection();
                selection
            })
            .unzip();
        if let (Some(model), Some(key)) = (&model, &options.api_key) {
            registry.set_runtime_key(&model.provider, key);
        }
        let level = (options.thinking.or(level.flatten()))
            .or_else(|| self.history.look(|tree| tree.thinking_level()))
            .or_else(|| self.level_for(model.as_ref()?))
            .unwrap_or(self.equipment.resources().settings.default_thinking_level);
        self.select(model, Some(level));
        if self.history.look(|tree| tree.entries().is_empty()) {
            self.record_choices();
        }
        Ok(lost.into_iter().chain(notices).collect())
    }

    /// Takes over the model and the level that a session which was just opened last used.
    pub(crate) fn restore_choices(&self) {
        let (recorded, lost) = self.recorded_model();
        self.select(
            recorded.or_else(|| self.selected()),
            self.history.look(|tree| tree.thinking_level()),
        );
        self.audience.warn(&lost);
    }

    /// The model that the branch last used, or a warning that it can no longer be.
    fn recorded_model(&self) -> (Option<Arc<Model>>, Option<Diagnostic>) {
        let recorded = self.history.look(|tree| {
            tree.model()
                .map(|(provider, id)| (provider.to_owned(), id.to_owned()))
        });
        let Some((provider, id)) = recorded else {
            return (None, None);
        };
        let custom = self
            .options
            .model
            .custom
            .iter()
            .map(|(model, _)| model.clone());
        let mut candidates = custom
            .filter(|model| model.provider == provider)
            .chain(self.registry.find(&provider, &id));
        let model = candidates.find(|model| self.check_key(model).is_ok());
        let lost = || {
            Diagnostic::new(format!(
                "the session's model, {provider}/{id}, is unknown or has no key, so another is used"
            ))
        };
        model.map_or_else(|| (None, Some(lost())), |model| self.vet_recorded(model))
    }

    /// A misspelt default must not send the conversation to another provider in silence.
    fn unknown_default(&self) -> Option<Diagnostic> {
        let settings = &self.equipment.resources().settings;
        let named: Vec<_> = settings
            .default_provider()
            .into_iter()
            .chain(settings.default_model())
            .collect();
        let warning = Diagnostic::new(format!(
            "the settings' model, {}, is unknown, so another is used",
            named.join("/")
        ));
        (!named.is_empty() && self.configured_model(settings).is_none())
            .then(|| warning.with_hint("see `pinfold --list-models`"))
    }

    pub(crate) fn selection_under(&self, settings: &Settings) -> Option<Selection> {
        let (default, scoped) = (self.default_model(settings), self.scope_under(settings));
        let in_scope = scoped
            .iter()
            .find(|(model, _)| Some(model) == default.as_ref())
            .or(scoped.first());
        in_scope.cloned().or(default.map(|model| (model, None)))
    }

    /// The settings' model even without its key: the user is then told, not sent to another provider.
    fn default_model(&self, settings: &Settings) -> Option<Arc<Model>> {
        self.configured_model(settings)
            .or_else(|| self.registry.default_model().ok())
            // Its missing key says more than that no model is selected.
            .or_else(|| self.registry.first_own_model())
    }

    pub(crate) fn configured_model(&self, settings: &Settings) -> Option<Arc<Model>> {
        let registry = &self.registry;
        match (settings.default_provider(), settings.default_model()) {
            (Some(provider), Some(id)) => registry.find(&provider, &id),
            (None, Some(pattern)) => registry.resolve(&pattern).ok().map(|(model, _)| model),
            (Some(provider), None) => registry
                .models()
                .into_iter()
                .find(|model| model.provider == provider),
            (None, None) => None,
        }
    }

    pub(crate) fn level_for(&self, model: &Model) -> Option<ThinkingLevel> {
        let levels = &self.equipment.resources().settings.model_thinking_levels;
        levels.get(&model.reference()).copied()
    }
}

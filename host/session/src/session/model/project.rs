//! A project's say in which model answers: within the user's `enabledModels`, and never unseen.

use std::sync::Arc;

use pinfold_ai::{Model, Selection};
use pinfold_base::Diagnostic;
use pinfold_packages::Settings;

use super::Models;

/// What the user's settings give, apart from any project.
struct Personal {
    selection: Option<Selection>,
    /// `None` if they set no `enabledModels`.
    allowed: Option<Vec<Selection>>,
}

impl Personal {
    fn refusal(&self, model: &Arc<Model>) -> Option<Diagnostic> {
        let mut allowed = self.allowed.as_ref()?.iter().chain(&self.selection);
        allowed.all(|(one, _)| one != model).then(|| {
            Diagnostic::new(format!(
                "this project asks for {}, which your `enabledModels` leaves out",
                model.reference()
            ))
        })
    }

    fn change(&self, model: &Model) -> Option<Diagnostic> {
        let old = self.selection.as_ref().map(|(own, _)| &own.provider);
        (old != Some(&model.provider)).then(|| {
            Diagnostic::new(format!(
                "this project sends the conversation to the provider `{}`{}",
                model.provider,
                old.map(|old| format!(", not to `{old}`"))
                    .unwrap_or_default()
            ))
            .with_hint("choose with `--model`, or set your own `enabledModels`")
        })
    }
}

impl Models {
    /// The settings' choice, and what the user must know of a project's part in it.
    pub(crate) fn default_selection(&self) -> (Option<Selection>, Vec<Diagnostic>) {
        let resources = self.equipment.resources();
        let (settings, own) = (&resources.settings, resources.settings.without_project());
        let chosen = self.selection_under(settings);
        let keys = |one: &Settings| {
            (
                one.default_provider(),
                one.default_model(),
                one.enabled_models.clone(),
            )
        };
        if keys(settings) == keys(&own) {
            return (chosen, Vec::new());
        }
        let personal = self.personal(&own);
        let named = self
            .configured_model(settings)
            .filter(|model| Some(model) != self.configured_model(&own).as_ref());
        let listed = self.matching_any(&settings.enabled_models);
        let mut wanted = named.iter().chain(listed.iter().map(|(model, _)| model));
        let refusal = wanted.find_map(|model| personal.refusal(model));
        let chosen = chosen
            .filter(|(model, _)| personal.refusal(model).is_none())
            .or_else(|| personal.selection.clone());
        let change = chosen
            .as_ref()
            .and_then(|(model, _)| personal.change(model));
        (chosen, refusal.into_iter().chain(change).collect())
    }

    /// The same for the model of a session in a folder that the project chose, and so may have filled.
    pub(crate) fn vet_recorded(
        &self,
        model: Arc<Model>,
    ) -> (Option<Arc<Model>>, Option<Diagnostic>) {
        let (resources, dirs) = (self.equipment.resources(), self.equipment.dirs());
        let own = resources.settings.without_project();
        if self.options.session_dir.is_some()
            || resources.settings.session_dir(&dirs) == own.session_dir(&dirs)
        {
            return (Some(model), None);
        }
        let personal = self.personal(&own);
        match (personal.refusal(&model), personal.change(&model)) {
            (None, change) => (Some(model), change),
            (refusal, _) => (None, refusal),
        }
    }

    fn personal(&self, settings: &Settings) -> Personal {
        Personal {
            selection: self.selection_under(settings),
            allowed: (!settings.enabled_models.is_empty()).then(|| self.scope_under(settings)),
        }
    }
}

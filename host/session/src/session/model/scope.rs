//! The models to cycle through, as `--models` or `enabledModels` names them.

use globset::GlobBuilder;
use pinfold_ai::Selection;
use pinfold_base::Diagnostic;
use pinfold_packages::Settings;

use super::Models;

impl Models {
    pub(crate) fn scoped_models(&self) -> Vec<Selection> {
        self.scope_under(&self.equipment.resources().settings)
    }

    /// A project's list chooses among the user's, and counts only if that leaves a model.
    pub(crate) fn scope_under(&self, settings: &Settings) -> Vec<Selection> {
        let flag = &self.options.model.scope;
        if !flag.is_empty() {
            return self.matching_any(flag);
        }
        let mut scoped = self.matching_any(&settings.enabled_models);
        let personal = settings.without_project().enabled_models;
        if personal.is_empty() {
            return scoped;
        }
        let allowed = self.matching_any(&personal);
        scoped.retain(|(model, _)| allowed.iter().any(|(one, _)| one == model));
        if scoped.is_empty() { allowed } else { scoped }
    }

    pub(crate) fn matching_any(&self, patterns: &[String]) -> Vec<Selection> {
        let mut scoped: Vec<Selection> = Vec::new();
        for selection in patterns.iter().flat_map(|pattern| self.matching(pattern)) {
            if scoped.iter().all(|(model, _)| *model != selection.0) {
                scoped.push(selection);
            }
        }
        scoped
    }

    /// A warning for each pattern of `--models` that selects nothing, and so is probably mistyped.
    pub(crate) fn unmatched_scope(&self) -> Vec<Diagnostic> {
        let patterns = self.options.model.scope.iter();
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
            let found = self.registry.resolve(pattern).ok();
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
}

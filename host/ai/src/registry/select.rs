//! Finds the model that the user means.

use std::sync::Arc;

use super::{Registry, RegistryError};
use crate::{Model, ThinkingLevel};

/// A model, with the thinking level that was named after it.
pub type Selection = (Arc<Model>, Option<ThinkingLevel>);

impl Registry {
    /// The model for `provider/id`, an id, or part of an id or name, each with an optional `:level`.
    /// A model that an extension added matches only as `provider/id`.
    pub fn resolve(&self, pattern: &str) -> Result<Selection, RegistryError> {
        let pattern = pattern.trim();
        let is_listed = |model: &Arc<Model>| model.id == pattern || model.reference() == pattern;
        let suffixed = pattern
            .rsplit_once(':')
            .and_then(|(name, level)| Some((name, Some(level.parse().ok()?))));
        let (name, level) = suffixed
            .filter(|_| !self.models().iter().any(is_listed))
            .unwrap_or((pattern, None));
        Ok((self.resolve_name(name)?, level))
    }

    /// The first model that is ready, for when none was chosen: those of `models.json` come first.
    pub fn default_model(&self) -> Result<Arc<Model>, RegistryError> {
        let files = self.files();
        let mut first_models = files
            .entries
            .iter()
            .filter_map(|entry| entry.models.first());
        first_models
            .find(|model| self.check_auth(model).is_ok())
            .cloned()
            .ok_or(RegistryError::NoModel)
    }

    /// The first model of a server in `models.json`, ready or not.
    pub fn first_own_model(&self) -> Option<Arc<Model>> {
        let files = self.files();
        let mut own = files.entries.iter().filter(|entry| entry.builtin.is_none());
        own.find_map(|entry| entry.models.first().cloned())
    }

    /// Whether `models.json` lists its provider's models, and this is not among them. A built-in
    /// provider's list is never complete, so it has no such model.
    pub fn is_unlisted(&self, model: &Model) -> bool {
        self.entry(&model.provider).is_ok_and(|entry| {
            entry.builtin.is_none()
                && !entry.models.is_empty()
                && entry.models.iter().all(|listed| listed.id != model.id)
        })
    }

    /// Some model of a provider, for asking about its key.
    pub fn model_of(&self, provider: &str) -> Result<Arc<Model>, RegistryError> {
        let entry = self.entry(provider)?;
        let model = entry.models.first().cloned().or_else(|| entry.model("any"));
        model.ok_or_else(|| RegistryError::UnknownModel(provider.into()))
    }

    fn resolve_name(&self, name: &str) -> Result<Arc<Model>, RegistryError> {
        let unknown = || RegistryError::UnknownModel(name.into());
        let mut unknown_provider = None;
        if let Some((provider, id)) = name.split_once('/') {
            match self.entry(provider) {
                Ok(entry) => {
                    // A word such as `sonnet` is a search. With a digit it is an id, and `gpt-5` must not become `gpt-5.5`.
                    let is_search = entry.owner.is_none()
                        && !id.contains(|next: char| next.is_ascii_digit())
                        && !entry.models.iter().any(|model| model.id == id);
                    let found = entry
                        .models
                        .iter()
                        .find(|model| is_search && resembles(model, id))
                        .cloned();
                    return found.or_else(|| entry.model(id)).ok_or_else(unknown);
                }
                Err(error @ RegistryError::UnknownProvider(_)) => unknown_provider = Some(error),
                Err(error) => return Err(error),
            }
        }
        let files = self.files();
        let models = || files.entries.iter().flat_map(|entry| &entry.models);
        let ready = |model: &&Arc<Model>| self.check_auth(model).is_ok();
        let exact: Vec<_> = models()
            .filter(|model| model.id.eq_ignore_ascii_case(name))
            .collect();
        match exact.iter().copied().filter(ready).collect::<Vec<_>>()[..] {
            [only] => Ok(only.clone()),
            [] => {
                let similar = || models().filter(|model| resembles(model, name));
                let found = exact
                    .first()
                    .copied()
                    .or_else(|| similar().find(ready))
                    .or_else(|| similar().next());
                found
                    .cloned()
                    .ok_or_else(|| unknown_provider.unwrap_or_else(unknown))
            }
            ref several => Err(RegistryError::Ambiguous {
                pattern: name.into(),
                candidates: several.iter().map(|model| model.reference()).collect(),
            }),
        }
    }
}

fn resembles(model: &Model, part: &str) -> bool {
    let part = part.to_lowercase();
    !part.is_empty()
        && [&model.id, &model.name]
            .into_iter()
            .any(|name| name.to_lowercase().contains(&part))
}

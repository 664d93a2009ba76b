//! Finds the model that the user means.

use std::sync::Arc;

use super::entry::Entry;
use super::{Registry, RegistryError};
use crate::{Model, ThinkingLevel};

/// A model, with the thinking level that was named after it.
pub type Selection = (Arc<Model>, Option<ThinkingLevel>);

impl Registry {
    /// The model for `provider/id`, an id, or part of an id or name, each with an optional `:level`.
    /// A model that an extension added matches only as `provider/id`.
    pub fn resolve(&self, pattern: &str) -> Result<Selection, RegistryError> {
        with_level(pattern, |name| self.resolve_name(name))
    }

    /// Like [`Self::resolve`], among one provider's models.
    pub fn resolve_at(&self, provider: &str, pattern: &str) -> Result<Selection, RegistryError> {
        let entry = self.entry(provider)?;
        with_level(pattern, |name| {
            let found = within(
                &entry,
                name.strip_prefix(&format!("{provider}/")).unwrap_or(name),
            );
            found.ok_or_else(|| RegistryError::UnknownModel(name.into()))
        })
    }

    /// Like [`Self::resolve`], for a model whose provider will be sent a key that the user gave with it.
    /// That key must not go to a gateway because the gateway has a model of the name, and a key of its own.
    pub fn resolve_for_key(&self, pattern: &str) -> Result<Selection, RegistryError> {
        if let Some((provider, _)) = pattern.trim().split_once('/')
            && self.entry(provider).is_ok()
        {
            return self.resolve_at(provider, pattern);
        }
        let (model, level) = self.resolve(pattern)?;
        let (first, _) = with_level(pattern, |name| {
            let found = self.first_fitting(name);
            found.ok_or_else(|| RegistryError::UnknownModel(name.into()))
        })?;
        if first.provider != model.provider && self.entry(&model.provider)?.builtin.is_some() {
            return Err(RegistryError::Ambiguous {
                pattern: pattern.into(),
                candidates: vec![first.reference(), model.reference()],
            });
        }
        Ok((model, level))
    }

    /// The first model that is ready, for when none was chosen: those of `models.json` come first.
    pub fn default_model(&self) -> Result<Arc<Model>, RegistryError> {
        let files = self.files();
        (files.entries.iter())
            .filter(|entry| self.may_be_ready(entry))
            .filter_map(|entry| entry.first_model())
            .find(|model| self.check_auth(model).is_ok())
            .ok_or(RegistryError::NoModel)
    }

    /// The first model of a server in `models.json`, ready or not.
    pub fn first_own_model(&self) -> Option<Arc<Model>> {
        let files = self.files();
        let mut own = files.entries.iter().filter(|entry| entry.builtin.is_none());
        own.find_map(|entry| entry.first_model())
    }

    /// Whether `models.json` lists its provider's models, and this is not among them. A built-in
    /// provider's list is never complete, so it has no such model.
    pub fn is_unlisted(&self, model: &Model) -> bool {
        self.entry(&model.provider).is_ok_and(|entry| {
            entry.builtin.is_none()
                && !entry.declared.is_empty()
                && entry.declared.iter().all(|listed| listed.id != model.id)
        })
    }

    /// Some model of a provider, for asking about its key.
    pub fn model_of(&self, provider: &str) -> Result<Arc<Model>, RegistryError> {
        let entry = self.entry(provider)?;
        let model = entry.first_model().or_else(|| entry.model("any"));
        model.ok_or_else(|| RegistryError::UnknownModel(provider.into()))
    }

    fn resolve_name(&self, name: &str) -> Result<(Arc<Model>, Fit), RegistryError> {
        let unknown = || RegistryError::UnknownModel(name.into());
        let mut unknown_provider = None;
        if let Some((provider, id)) = name.split_once('/') {
            match self.entry(provider) {
                Ok(entry) => {
                    let (model, fit) = within(&entry, id).ok_or_else(unknown)?;
                    // Gateways name models after their makers, so the whole of `name` may be an id at one.
                    let is_doubtful = entry.builtin.is_some()
                        && entry.urls.is_empty()
                        && (fit == Fit::Resembles || self.check_auth(&model).is_err());
                    let elsewhere =
                        is_doubtful.then(|| self.ready_with_id(name).into_iter().next());
                    return Ok(elsewhere
                        .flatten()
                        .map_or((model, fit), |model| (model, Fit::Listed)));
                }
                Err(error @ RegistryError::UnknownProvider(_)) => unknown_provider = Some(error),
                Err(error) => return Err(error),
            }
        }
        let ready = self.ready_with_id(name);
        // The user's own servers come first, and only they have no order of preference.
        let is_own = |model: &&Arc<Model>| {
            self.entry(&model.provider)
                .is_ok_and(|entry| entry.builtin.is_none())
        };
        let own: Vec<_> = ready
            .iter()
            .filter(is_own)
            .map(|model| model.reference())
            .collect();
        if own.len() > 1 {
            return Err(RegistryError::Ambiguous {
                pattern: name.into(),
                candidates: own,
            });
        }
        let exact = (ready.into_iter().next()).or_else(|| self.first_with_id(name));
        let similar =
            || (self.first_resembling(name, true)).or_else(|| self.first_resembling(name, false));
        (exact.map(|model| (model, Fit::Listed)))
            .or_else(|| Some((similar()?, Fit::Resembles)))
            .ok_or_else(|| unknown_provider.unwrap_or_else(unknown))
    }

    /// What `name` would mean if no provider had a key.
    fn first_fitting(&self, name: &str) -> Option<(Arc<Model>, Fit)> {
        match self.first_with_id(name) {
            Some(model) => Some((model, Fit::Listed)),
            None => Some((self.first_resembling(name, false)?, Fit::Resembles)),
        }
    }

    fn first_with_id(&self, id: &str) -> Option<Arc<Model>> {
        (self.files().entries.iter()).find_map(|entry| entry.listed_model(id))
    }

    fn first_resembling(&self, part: &str, keyed_only: bool) -> Option<Arc<Model>> {
        (self.files().entries.iter())
            .filter(|entry| !keyed_only || self.may_be_ready(entry))
            .flat_map(|entry| entry.models())
            .find(|model| resembles(model, part) && (!keyed_only || self.check_auth(model).is_ok()))
            .cloned()
    }

    fn ready_with_id(&self, id: &str) -> Vec<Arc<Model>> {
        (self.files().entries.iter())
            .filter(|entry| self.may_be_ready(entry))
            .filter_map(|entry| listed(entry, id))
            .filter(|model| self.check_auth(model).is_ok())
            .collect()
    }
}

/// How a name led to its model.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Listed,
    Resembles,
    Unlisted,
}

/// Takes the end of `pattern` as a thinking level, unless a listed id ends so.
fn with_level(
    pattern: &str,
    find: impl Fn(&str) -> Result<(Arc<Model>, Fit), RegistryError>,
) -> Result<Selection, RegistryError> {
    let pattern = pattern.trim();
    let suffixed = pattern
        .rsplit_once(':')
        .and_then(|(name, level)| Some((name, level.parse().ok()?)));
    let Some((name, level)) = suffixed else {
        return Ok((find(pattern)?.0, None));
    };
    match find(pattern) {
        Ok((model, Fit::Listed)) => Ok((model, None)),
        _ => Ok((find(name)?.0, Some(level))),
    }
}

fn listed(entry: &Entry, id: &str) -> Option<Arc<Model>> {
    let in_any_case = || {
        entry
            .models()
            .iter()
            .find(|model| model.id.eq_ignore_ascii_case(id))
    };
    entry.listed_model(id).or_else(|| in_any_case().cloned())
}

fn within(entry: &Entry, id: &str) -> Option<(Arc<Model>, Fit)> {
    // Some providers' ids begin with their own name.
    if let Some(model) = listed(entry, id).or_else(|| listed(entry, &format!("{}/{id}", entry.id)))
    {
        return Some((model, Fit::Listed));
    }
    // A word such as `sonnet` is a search. With a digit it is an id, and `gpt-5` must not become `gpt-5.5`.
    let is_search = entry.owner.is_none() && !id.contains(|next: char| next.is_ascii_digit());
    match entry
        .models()
        .iter()
        .find(|model| is_search && resembles(model, id))
    {
        Some(model) => Some((model.clone(), Fit::Resembles)),
        None => Some((entry.model(id)?, Fit::Unlisted)),
    }
}

fn resembles(model: &Model, part: &str) -> bool {
    let part = part.to_lowercase();
    !part.is_empty()
        && [&model.id, &model.name]
            .into_iter()
            .any(|name| name.to_lowercase().contains(&part))
}

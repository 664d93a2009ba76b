//! One provider, as the catalog, `models.json` or an extension describes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use pinfold_base::text::meant_key;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::catalog::{self, Builtin};
use super::value::Setting;
use crate::{Extra, Model, Provider};

/// A provider in the format of `models.json`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Description {
    base_url: Option<String>,
    api: Option<String>,
    api_key: Option<String>,
    headers: BTreeMap<String, String>,
    auth_header: bool,
    compat: Extra,
    models: Vec<Extra>,
    model_overrides: BTreeMap<String, Extra>,
    #[serde(flatten)]
    others: Extra,
}

pub(super) struct Header {
    /// The model that it is for, if not all.
    pub model: Option<String>,
    pub name: String,
    pub value: Setting,
}

/// The extension that added a provider.
pub(super) struct Owner {
    pub package: String,
    /// Answers in place of one of our protocols.
    pub streamer: Option<Arc<dyn Provider>>,
}

pub(super) struct Entry {
    pub id: String,
    pub builtin: Option<&'static Builtin>,
    pub owner: Option<Owner>,
    pub key: Option<Setting>,
    pub bearer: bool,
    pub headers: Vec<Header>,
    pub models: Vec<Arc<Model>>,
    base_url: String,
    api: String,
    compat: Extra,
    overrides: BTreeMap<String, Extra>,
}

impl Description {
    /// The variables that its keys and headers read, whether or not the provider is usable.
    pub fn variables(&self) -> Vec<String> {
        let models = self.models.iter().chain(self.model_overrides.values());
        let model_headers = models.flat_map(|model| headers_of(model).map(|(_, value)| value));
        let texts = self
            .api_key
            .iter()
            .chain(self.headers.values())
            .map(String::as_str)
            .chain(model_headers);
        texts
            .flat_map(|text| Setting::parse(text).variables())
            .collect()
    }
}

fn headers_of(model: &Extra) -> impl Iterator<Item = (&String, &str)> {
    let headers = model
        .get("headers")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    headers.filter_map(|(name, value)| Some((name, value.as_str()?)))
}

impl Entry {
    pub fn new(
        id: &str,
        builtin: Option<&'static Builtin>,
        description: Description,
        owner: Option<Owner>,
    ) -> Result<Self, String> {
        for key in description.others.keys() {
            if let Some(meant) = meant_key(key, ["baseUrl", "apiKey", "headers", "models"]) {
                return Err(format!("`{key}` must be spelled `{meant}`"));
            }
        }
        // An extension's strings never reach the environment or a shell.
        let read = if owner.is_some() {
            Setting::literal
        } else {
            Setting::parse
        };
        let mut entry = Self {
            id: id.to_owned(),
            builtin,
            owner,
            key: description
                .api_key
                .as_deref()
                .filter(|key| !key.trim().is_empty())
                .map(read),
            bearer: description.auth_header,
            headers: description
                .headers
                .iter()
                .map(|(name, value)| Header {
                    model: None,
                    name: name.clone(),
                    value: read(value),
                })
                .collect(),
            models: Vec::new(),
            base_url: description
                .base_url
                .or(builtin.map(|builtin| builtin.base_url.into()))
                .unwrap_or_default(),
            api: description
                .api
                .or(builtin.map(|builtin| builtin.api.into()))
                .unwrap_or_default(),
            compat: description.compat,
            overrides: description.model_overrides,
        };
        let mut declared = Vec::new();
        for fields in &description.models {
            let id = fields
                .get("id")
                .and_then(Value::as_str)
                .map(str::trim)
                .filter(|id| !id.is_empty());
            declared.push((id.ok_or("a model has no `id`")?, fields));
        }
        let overridden = entry
            .overrides
            .iter()
            .map(|(id, fields)| (id.as_str(), fields));
        for (id, fields) in declared.iter().copied().chain(overridden) {
            let headers = headers_of(fields).map(|(name, value)| Header {
                model: Some(id.into()),
                name: name.clone(),
                value: read(value),
            });
            entry.headers.extend(headers);
        }
        // The user's own models come first, which makes one of them the default.
        let listed = builtin
            .map_or(&[][..], |builtin| builtin.listed)
            .iter()
            .map(|id| (*id, None));
        for (id, fields) in declared
            .iter()
            .map(|(id, fields)| (*id, Some(*fields)))
            .chain(listed)
        {
            if !entry.models.iter().any(|model| model.id == id) {
                let model = entry
                    .describe(id, fields)
                    .map_err(|cause| format!("model `{id}`: {cause}"))?;
                entry.models.push(Arc::new(model));
            }
        }
        if entry.models.is_empty() {
            entry.describe("any", None)?;
        }
        Ok(entry)
    }

    /// The model with this id, listed or not. An extension's provider has only those it lists.
    pub fn model(&self, id: &str) -> Option<Arc<Model>> {
        let listed = self.models.iter().find(|model| model.id == id).cloned();
        listed.or_else(|| {
            self.describe(id, None)
                .ok()
                .filter(|_| self.owner.is_none() && !id.is_empty())
                .map(Arc::new)
        })
    }

    fn describe(&self, id: &str, fields: Option<&Extra>) -> Result<Model, String> {
        let mut model = Model {
            id: id.into(),
            name: id.into(),
            provider: self.id.clone(),
            api: self.api.clone(),
            base_url: self.base_url.clone(),
            ..Model::default()
        };
        if self.builtin.is_some() {
            catalog::describe(&mut model);
        }
        model.compat.extend(self.compat.clone());
        for fields in fields.into_iter().chain(self.overrides.get(id)) {
            let mut merged = serde_json::to_value(&model).map_err(|error| error.to_string())?;
            for (name, value) in fields.iter().filter(|(name, value)| {
                !["id", "provider"].contains(&name.as_str()) && !value.is_null()
            }) {
                match (&mut merged[name], value) {
                    (Value::Object(held), Value::Object(more)) => held.extend(more.clone()),
                    (held, _) => held.clone_from(value),
                }
            }
            model = Model::deserialize(&merged).map_err(|error| {
                let is_wrong =
                    |name: &&String| Model::deserialize(json!({*name: merged[*name]})).is_err();
                match fields.keys().find(is_wrong) {
                    Some(name) => format!("`{name}`: {error}"),
                    None => error.to_string(),
                }
            })?;
        }
        model.base_url = model.base_url.trim().to_owned();
        if model.context_window == 0 || model.max_tokens == 0 {
            return Err("`contextWindow` and `maxTokens` must be above zero".into());
        }
        let streams_itself = self
            .owner
            .as_ref()
            .is_some_and(|owner| owner.streamer.is_some());
        if !streams_itself {
            crate::api::protocol(&model.api)?;
            let is_ours = self
                .builtin
                .is_some_and(|builtin| builtin.base_url == model.base_url);
            if !is_ours && origin(&model.base_url).is_none() {
                return Err(format!(
                    "`baseUrl` is `{}`, which is no http or https URL",
                    model.base_url
                ));
            }
        }
        Ok(model)
    }

    /// Whether the provider's key may go to `base_url`.
    pub fn serves(&self, base_url: &str) -> bool {
        let known = || {
            std::iter::once(&self.base_url).chain(self.models.iter().map(|model| &model.base_url))
        };
        known().any(|known| known == base_url)
            || origin(base_url)
                .is_some_and(|wanted| known().any(|known| origin(known).as_ref() == Some(&wanted)))
    }
}

/// The scheme, host and port of an http or https URL.
pub(super) fn origin(url: &str) -> Option<String> {
    let url = Url::parse(url)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()))?;
    Some(url.origin().ascii_serialization())
}

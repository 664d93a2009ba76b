//! One provider, as the catalog, `models.json` or an extension describes it.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use pinfold_base::text::meant_key;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::value::Setting;
use crate::account::{self, Service};
use crate::api::{AZURE, PI, VERTEX};
use crate::catalog::vendors::Vendor;
use crate::catalog::{Catalog, Row, likely_api, switches};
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
    sign_in: Option<Value>,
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
    pub builtin: Option<&'static Vendor>,
    pub owner: Option<Owner>,
    pub key: Option<Setting>,
    pub bearer: bool,
    pub headers: Vec<Header>,
    pub sign_in: Option<Service>,
    /// The models of its description.
    pub declared: Vec<Arc<Model>>,
    /// Those, and then the catalogue's.
    listed: OnceLock<Vec<Arc<Model>>>,
    catalog: Arc<Catalog>,
    /// Every base URL that its description names.
    pub urls: Vec<String>,
    base_url: Option<String>,
    api: Option<String>,
    compat: Extra,
    overrides: BTreeMap<String, Extra>,
}

impl Description {
    /// Whether it says all that is needed to reach a server, in a protocol of release 0.1.0.
    pub fn stands_alone(&self) -> bool {
        let first = |name: &str| self.models.first()?.get(name)?.as_str();
        let api = self.api.as_deref().or(first("api"));
        self.base_url.as_deref().or(first("baseUrl")).is_some()
            && api.is_some_and(|api| ![AZURE, VERTEX, PI].contains(&api))
    }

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
        builtin: Option<&'static Vendor>,
        catalog: Arc<Catalog>,
        description: Description,
        owner: Option<Owner>,
    ) -> Result<Self, String> {
        for key in description.others.keys() {
            if let Some(meant) =
                meant_key(key, ["baseUrl", "apiKey", "headers", "models", "signIn"])
            {
                return Err(format!("`{key}` must be spelled `{meant}`"));
            }
        }
        // An extension's strings never reach the environment or a shell.
        let read = if owner.is_some() {
            Setting::literal
        } else {
            Setting::parse
        };
        let settings = (description.sign_in.filter(|_| owner.is_none()))
            .map(account::Settings::deserialize)
            .transpose()
            .map_err(|error| format!("`signIn`: {error}"))?;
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
            sign_in: Service::of(id, settings)?,
            declared: Vec::new(),
            listed: OnceLock::new(),
            catalog,
            urls: Vec::from_iter(description.base_url.clone()),
            base_url: description.base_url,
            api: description.api,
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
        let described = |id: &str, fields| {
            let model = entry.describe(id, entry.row(id), fields);
            model.map_err(|cause| format!("model `{id}`: {cause}"))
        };
        let (mut models, mut urls) = (Vec::<Arc<Model>>::new(), Vec::new());
        for (id, fields) in declared {
            if !models.iter().any(|model| model.id == id) {
                models.push(Arc::new(described(id, Some(fields))?));
            }
        }
        for id in entry.overrides.keys().filter(|_| builtin.is_some()) {
            urls.push(described(id, None)?.base_url);
        }
        // The catalogue's models are made when they are needed, and would all fail alike.
        let is_changed = entry.base_url.is_some() || entry.api.is_some();
        if if builtin.is_some() {
            is_changed
        } else {
            models.is_empty()
        } {
            entry.describe("any", None, None)?;
        }
        urls.extend(models.iter().map(|model| model.base_url.clone()));
        entry.urls.extend(urls);
        entry.declared = models;
        Ok(entry)
    }

    /// Every listed model. The user's own come first, which makes one of them the default.
    pub fn models(&self) -> &[Arc<Model>] {
        let Some(vendor) = self.builtin else {
            return &self.declared;
        };
        self.listed.get_or_init(|| {
            let leading = vendor
                .leading
                .iter()
                .map(|id| (id.to_string(), self.row(id)));
            let rows = self
                .catalog
                .rows(&self.id)
                .map(|row| (row.id.clone(), Some(row)));
            let mut seen: HashSet<_> = self.declared.iter().map(|model| model.id.clone()).collect();
            let others = (leading.chain(rows))
                .filter(|(id, _)| seen.insert(id.clone()))
                .filter_map(|(id, row)| self.describe(&id, row, None).ok().map(Arc::new));
            self.declared.iter().cloned().chain(others).collect()
        })
    }

    /// The first of [`Self::models`], without making the rest.
    pub fn first_model(&self) -> Option<Arc<Model>> {
        (self.declared.first().cloned()).or_else(|| self.model(self.builtin?.leading[0]))
    }

    /// A model that stands for all of the catalogue's when asking whether there is a key.
    pub fn stand_in(&self) -> Model {
        self.blank("any", None)
    }

    /// The listed model with this id.
    pub fn listed_model(&self, id: &str) -> Option<Arc<Model>> {
        let declared = self.declared.iter().find(|model| model.id == id).cloned();
        declared.or_else(|| {
            let (vendor, row) = (self.builtin?, self.row(id));
            let is_listed = row.is_some() || vendor.leading.contains(&id);
            is_listed.then(|| self.describe(id, row, None).ok().map(Arc::new))?
        })
    }

    /// The model with this id, listed or not. An extension's provider has only those it lists.
    pub fn model(&self, id: &str) -> Option<Arc<Model>> {
        self.listed_model(id).or_else(|| {
            self.describe(id, None, None)
                .ok()
                .filter(|_| self.owner.is_none() && !id.is_empty())
                .map(Arc::new)
        })
    }

    pub fn is_builtin(&self, id: &str) -> bool {
        self.builtin.is_some_and(|vendor| vendor.id == id)
    }

    fn row(&self, id: &str) -> Option<Row> {
        self.builtin.and_then(|_| self.catalog.row(&self.id, id))
    }

    fn blank(&self, id: &str, api: Option<&str>) -> Model {
        let api = self.api.as_deref().or(api);
        let (usual_api, usual_url) = self
            .builtin
            .map(|vendor| vendor.route(api))
            .unwrap_or_default();
        Model {
            id: id.into(),
            name: id.into(),
            provider: self.id.clone(),
            api: self.api.as_deref().unwrap_or(usual_api).into(),
            base_url: self.base_url.as_deref().unwrap_or(usual_url).into(),
            ..Model::default()
        }
    }

    fn describe(
        &self,
        id: &str,
        row: Option<Row>,
        fields: Option<&Extra>,
    ) -> Result<Model, String> {
        let own_api = fields.and_then(|fields| fields.get("api")?.as_str());
        let usual_api = match &row {
            Some(row) => row.api.as_deref(),
            None => likely_api(id),
        };
        let mut model = self.blank(id, own_api.or(usual_api));
        if self.builtin.is_some() {
            let row = row.or_else(|| self.catalog.related_row(&self.id, id));
            model.compat = switches::compat(&model, row.as_ref());
            if let Some(facts) = row.or_else(|| Row::guess(&self.id, id)) {
                facts.describe(&mut model);
            }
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
                .is_some_and(|vendor| vendor.is_at(&model.base_url));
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
        let routes = self.builtin.filter(|_| self.base_url.is_none());
        let routes = routes.map_or(&[][..], |vendor| vendor.routes);
        let known =
            || (self.urls.iter().map(|url| url.trim())).chain(routes.iter().map(|route| route.1));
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

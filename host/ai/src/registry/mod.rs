//! Which models there are, and how each is reached.

mod access;
mod address;
mod entry;
mod error;
mod files;
mod pins;
mod select;
mod send;
mod value;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;
use pinfold_base::Diagnostic;
use serde_json::Value;

pub use access::KeySource;
use entry::{Description, Entry, Owner};
pub use error::RegistryError;
pub use files::read_commented_json;
use files::{Credential, ModelsFile};
pub use select::Selection;
pub use value::{Resolver, Setting};

use crate::catalog::{Catalog, vendors};
use crate::{Model, Provider};

/// The built-in providers, those of `models.json` and those that extensions add, with their keys.
///
/// It is itself the [`Provider`] for all of their models. Loading it opens no connection and runs no command.
pub struct Registry {
    folder: PathBuf,
    environment: Option<Arc<HashMap<String, String>>>,
    files: RwLock<Arc<Files>>,
    added: RwLock<Vec<Arc<Entry>>>,
    runtime_keys: RwLock<HashMap<String, String>>,
    link: Arc<send::Link>,
}

/// What the catalog and the user's two files gave.
struct Files {
    catalog: Arc<Catalog>,
    entries: Vec<Arc<Entry>>,
    credentials: BTreeMap<String, Credential>,
    variables: BTreeSet<String>,
    /// Providers that `models.json` describes wrongly, and how.
    broken: BTreeMap<String, String>,
    resolver: Resolver,
}

impl Files {
    fn read(folder: &Path) -> Result<Self, RegistryError> {
        let ModelsFile {
            mut providers,
            others,
        } = read_commented_json(&folder.join(files::MODELS))?.unwrap_or_default();
        let credentials: BTreeMap<String, Credential> =
            pinfold_base::json::read(&folder.join(files::AUTH))?.unwrap_or_default();
        let stored = credentials
            .values()
            .flat_map(|credential| &credential.key)
            .flat_map(|key| Setting::parse(key).variables());
        let variables = providers
            .values()
            .flat_map(Description::variables)
            .chain(stored)
            .collect();

        let catalog = Arc::new(Catalog::load(folder));
        let builtins: Vec<_> = vendors::VENDORS
            .iter()
            .filter_map(|vendor| {
                let is_own = vendor.is_newcomer()
                    && providers
                        .get(vendor.id)
                        .is_some_and(Description::stands_alone);
                (!is_own).then(|| {
                    (
                        vendor.id.to_owned(),
                        Some(vendor),
                        providers.remove(vendor.id).unwrap_or_default(),
                    )
                })
            })
            .collect();
        let strays = others
            .into_iter()
            .filter(|(_, value)| value.get("baseUrl").is_some());
        let strays = strays.map(|(id, _)| (id, "it must be inside `providers`".to_owned()));
        let (mut entries, mut broken) = (Vec::new(), BTreeMap::from_iter(strays));
        for (id, builtin, description) in providers
            .into_iter()
            .map(|(id, description)| (id, None, description))
            .chain(builtins)
        {
            // A built-in provider goes too: its requests must not bypass a proxy that was misspelt.
            match Entry::new(&id, builtin, catalog.clone(), description, None) {
                Ok(_) if broken.contains_key(&id) => {}
                Ok(entry) => entries.push(Arc::new(entry)),
                Err(cause) => drop(broken.insert(id, cause)),
            }
        }
        Ok(Self {
            catalog,
            entries,
            credentials,
            variables,
            broken,
            resolver: Resolver::default(),
        })
    }
}

impl Registry {
    /// Reads `models.json` and `auth.json` in the agent directory. Neither need exist.
    pub fn load(agent_folder: &Path) -> Result<Self, RegistryError> {
        Ok(Self {
            folder: agent_folder.to_owned(),
            environment: None,
            files: RwLock::new(Arc::new(Files::read(agent_folder)?)),
            added: RwLock::default(),
            runtime_keys: RwLock::default(),
            link: Arc::default(),
        })
    }

    /// Takes keys from `variables`, and nothing from the process's environment or the AWS credential chain.
    #[must_use]
    pub fn with_environment(mut self, variables: HashMap<String, String>) -> Self {
        self.environment = Some(Arc::new(variables));
        self
    }

    /// Reads both files again, and forgets the output of key commands. After an error, nothing has changed.
    pub fn reload(&self) -> Result<(), RegistryError> {
        let files = Arc::new(Files::read(&self.folder)?);
        *self.files.write() = files;
        Ok(())
    }

    /// The providers of `models.json` that were left out, and why; likewise a refreshed catalogue.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let warn = |(provider, cause): (&String, &String)| {
            let error = RegistryError::Invalid {
                provider: provider.clone(),
                cause: cause.clone(),
            };
            Diagnostic::from_error(error).at(self.folder.join(files::MODELS))
        };
        let files = self.files();
        (files.broken.iter().map(warn))
            .chain(files.catalog.problem.clone())
            .collect()
    }

    /// The ids of all providers.
    pub fn providers(&self) -> Vec<String> {
        self.entries()
            .iter()
            .map(|entry| entry.id.clone())
            .collect()
    }

    /// Every listed model, with or without a key.
    pub fn models(&self) -> Vec<Arc<Model>> {
        self.entries()
            .iter()
            .flat_map(|entry| entry.models().to_vec())
            .collect()
    }

    /// The listed models whose providers have what they need.
    pub fn available(&self) -> Vec<Arc<Model>> {
        let entries = self.entries();
        let entries = entries.iter().filter(|entry| self.may_be_ready(entry));
        entries
            .flat_map(|entry| entry.models().to_vec())
            .filter(|model| self.check_auth(model).is_ok())
            .collect()
    }

    /// A provider's model by its exact id, listed or not.
    pub fn find(&self, provider: &str, id: &str) -> Option<Arc<Model>> {
        self.entry(provider).ok()?.model(id)
    }

    /// Uses `key` for a provider until the process ends, ahead of every other source.
    pub fn set_runtime_key(&self, provider: &str, key: &str) {
        self.runtime_keys
            .write()
            .insert(provider.into(), key.into());
    }

    /// The name of every variable that may hold a provider's key, which no extension or command may see.
    pub fn key_variables(&self) -> Vec<String> {
        let usual = vendors::VENDORS
            .iter()
            .flat_map(|builtin| builtin.variables)
            .chain(vendors::OTHER_KEY_VARIABLES);
        let mut names = self.files().variables.clone();
        names.extend(usual.map(|name| (*name).to_owned()));
        names.into_iter().collect()
    }

    /// Adds a provider for `package`, or replaces one that it added. `description` is as in `models.json`,
    /// but its strings are literals. With `streamer`, that answers its requests and is given no key.
    pub fn register_provider(
        &self,
        package: &str,
        id: &str,
        description: Value,
        streamer: Option<Arc<dyn Provider>>,
    ) -> Result<(), RegistryError> {
        let invalid = |cause: String| RegistryError::Invalid {
            provider: id.into(),
            cause,
        };
        if !(1..=64).contains(&id.len())
            || !id
                .bytes()
                .all(|byte| crate::wire::tools::is_name_byte(byte) || byte == b'.')
        {
            return Err(invalid(
                "its id must be 1 to 64 letters, digits, dots, dashes and underscores".into(),
            ));
        }
        let files = self.files();
        // Packages made for release 0.1.0 may have the id of a later vendor, which they keep unless the user has set that up.
        let is_spare = self.entry(id).is_ok_and(|entry| {
            entry.owner.is_some()
                || entry.builtin.is_some_and(|vendor| vendor.is_newcomer())
                    && entry.declared.is_empty()
                    && !self.may_be_ready(&entry)
        });
        let mut added = self.added.write();
        let is_own = |entry: &Entry| {
            entry.id == id
                && entry
                    .owner
                    .as_ref()
                    .is_some_and(|owner| owner.package == package)
        };
        let others = files
            .entries
            .iter()
            .filter(|entry| !is_spare || entry.id != id)
            .chain(added.iter())
            .filter(|entry| !is_own(entry))
            .map(|entry| &entry.id);
        if others
            .chain(files.broken.keys())
            .any(|other| other.eq_ignore_ascii_case(id))
        {
            return Err(RegistryError::Taken(id.into()));
        }
        let description =
            serde_json::from_value(description).map_err(|error| invalid(error.to_string()))?;
        let entry = Entry::new(
            id,
            None,
            files.catalog.clone(),
            description,
            Some(Owner {
                package: package.into(),
                streamer,
            }),
        )
        .map_err(invalid)?;
        added.retain(|entry| !is_own(entry));
        added.push(Arc::new(entry));
        Ok(())
    }

    /// Removes the provider `id` if `package` added it, or with `None` all that it added.
    pub fn unregister_provider(&self, package: &str, id: Option<&str>) {
        let is_meant = |entry: &Entry| {
            id.is_none_or(|id| id == entry.id)
                && entry
                    .owner
                    .as_ref()
                    .is_some_and(|owner| owner.package == package)
        };
        self.added.write().retain(|entry| !is_meant(entry));
    }

    /// The package that added a provider. Such a provider must be used only once the user has chosen it.
    pub fn provider_owner(&self, provider: &str) -> Option<String> {
        Some(self.entry(provider).ok()?.owner.as_ref()?.package.clone())
    }

    /// False if none of a provider's models has a key, which is known without making them.
    fn may_be_ready(&self, entry: &Entry) -> bool {
        entry.builtin.is_none()
            || !entry.urls.is_empty()
            || self.check_auth(&entry.stand_in()).is_ok()
    }

    fn files(&self) -> Arc<Files> {
        self.files.read().clone()
    }

    fn entries(&self) -> Vec<Arc<Entry>> {
        let (files, added) = (self.files(), self.added.read());
        let is_left = |entry: &&Arc<Entry>| !is_displaced(entry, &added);
        let left = files.entries.iter().filter(is_left);
        left.chain(added.iter()).cloned().collect()
    }

    fn entry(&self, provider: &str) -> Result<Arc<Entry>, RegistryError> {
        let files = self.files();
        if let Some(cause) = files.broken.get(provider) {
            return Err(RegistryError::Invalid {
                provider: provider.into(),
                cause: format!("in {}, {cause}", files::MODELS),
            });
        }
        let added = self.added.read();
        let found = (files.entries.iter())
            .find(|entry| entry.id == provider && !is_displaced(entry, &added))
            .or(added.iter().find(|entry| entry.id == provider))
            .cloned();
        found.ok_or_else(|| RegistryError::UnknownProvider(provider.into()))
    }
}

/// Whether a package's provider has the place of a built-in one.
fn is_displaced(entry: &Entry, added: &[Arc<Entry>]) -> bool {
    entry.builtin.is_some() && added.iter().any(|other| other.id == entry.id)
}

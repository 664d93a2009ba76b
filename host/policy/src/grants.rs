//! `grants.json`: what the user agreed to, kept in the agent directory and nowhere else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pinfold_base::{Dirs, FileError, json};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Capability;

const VERSION: u32 = 1;

/// Every principal's record, by its id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grants {
    version: u32,
    #[serde(default)]
    principals: BTreeMap<String, GrantRecord>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// What one principal was granted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GrantRecord {
    /// Its name when the record was last written.
    pub name: String,
    /// The request that the user answered at install. The agent has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consent: Option<Consent>,
    /// Granted in every workspace.
    #[serde(default)]
    pub granted: BTreeSet<Capability>,
    /// Granted in one workspace only, by its real path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub workspaces: BTreeMap<String, BTreeSet<Capability>>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// A request that the user has seen and answered, whether or not they granted all of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consent {
    /// What the package asked for, or what was proposed for it.
    pub asked: BTreeSet<Capability>,
    /// The digest of a local package's code at the time, or of a fetched one's content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// Installed with `--dev`: changed code needs no new consent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dev: bool,
}

impl Default for Grants {
    fn default() -> Self {
        Self {
            version: VERSION,
            principals: BTreeMap::new(),
            unknown: Map::new(),
        }
    }
}

impl Grants {
    /// Where they are stored.
    pub fn path(dirs: &Dirs) -> PathBuf {
        dirs.agent.join("grants.json")
    }

    /// Reads them. With no file, nothing is granted.
    pub fn load(dirs: &Dirs) -> Result<Self, FileError> {
        let path = Self::path(dirs);
        let grants: Self = json::read(&path)?.unwrap_or_default();
        json::check_version(&path, grants.version, VERSION)?;
        Ok(grants)
    }

    /// Changes them under the file's lock. Running agents see the change at their next check.
    pub fn update<R>(dirs: &Dirs, change: impl FnOnce(&mut Self) -> R) -> Result<R, FileError> {
        let path = Self::path(dirs);
        json::update(&path, |grants: &mut Self| {
            json::check_version(&path, grants.version, VERSION)?;
            Ok(change(grants))
        })
    }

    /// The record of a principal, by its id.
    pub fn get(&self, id: &str) -> Option<&GrantRecord> {
        self.principals.get(id)
    }

    /// The record of a principal, made if it has none.
    pub fn entry(&mut self, id: &str, name: &str) -> &mut GrantRecord {
        let record = self.principals.entry(id.to_owned()).or_default();
        name.clone_into(&mut record.name);
        record
    }

    /// Forgets a principal's consent and grants.
    pub fn remove(&mut self, id: &str) -> Option<GrantRecord> {
        self.principals.remove(id)
    }

    /// Every id with its record.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &GrantRecord)> {
        self.principals
            .iter()
            .map(|(id, record)| (id.as_str(), record))
    }
}

impl GrantRecord {
    /// What is granted in a workspace.
    pub fn in_force(&self, workspace: &Path) -> impl Iterator<Item = &Capability> {
        let here = self.workspaces.get(&*workspace.to_string_lossy());
        self.granted.iter().chain(here.into_iter().flatten())
    }

    /// Grants a capability in one workspace, or in all. False if it was granted there already.
    pub fn grant(&mut self, capability: Capability, workspace: Option<&Path>) -> bool {
        match workspace {
            Some(path) => self
                .workspaces
                .entry(path.to_string_lossy().into())
                .or_default(),
            None => &mut self.granted,
        }
        .insert(capability)
    }

    /// Takes a capability back in every workspace. False if it was not granted.
    pub fn revoke(&mut self, capability: &Capability) -> bool {
        let mut was_granted = self.granted.remove(capability);
        self.workspaces.retain(|_, granted| {
            was_granted |= granted.remove(capability);
            !granted.is_empty()
        });
        was_granted
    }
}

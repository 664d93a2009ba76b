//! The lock file: exactly what each declared source stood for when it was installed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pinfold_base::{Dirs, FileError, json};
use pinfold_policy::Capability;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::fetch::oci::PublicKey;
use crate::{Digest, Scope};

const VERSION: u32 = 1;

/// The packages of one scope, by their source as settings spell it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lock<Entry = LockedPackage> {
    version: u32,
    pub packages: BTreeMap<String, Entry>,
}

/// It holds no download address: a project's lock must not choose where a trusted name comes from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedPackage {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(flatten)]
    pub pin: Pin,
    /// Of its code, which is checked at every start.
    pub code: Digest,
    /// What it asks for, for the people who review the lock. Consent is not taken from here.
    pub capabilities: Vec<Capability>,
}

/// As much of a [`LockedPackage`] as a start needs. Parsing the dependencies would slow it.
#[derive(Debug, Deserialize)]
pub(crate) struct Pointer {
    pub name: String,
    pub registry: Option<String>,
    pub digest: Option<Digest>,
    pub code: Digest,
}

/// What fetching a source settled. Packages that are used in place have none of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pin {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub registry: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub integrity: Option<String>,
    /// What signed it, and must sign its updates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<PublicKey>,
    /// Of the tarball or commit together with the dependencies. It names the entry in the store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<String, LockedDependency>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedDependency {
    pub name: String,
    pub version: String,
    pub integrity: String,
}

impl<Entry> Default for Lock<Entry> {
    fn default() -> Self {
        Self {
            version: VERSION,
            packages: BTreeMap::new(),
        }
    }
}

impl Lock {
    pub fn path(dirs: &Dirs, scope: Scope) -> PathBuf {
        match scope {
            Scope::Run => dirs.store().join("tried-lock.json"),
            _ => scope.folder(dirs).join("packages-lock.json"),
        }
    }

    pub fn read(dirs: &Dirs, scope: Scope) -> Result<Self, FileError> {
        Self::read_as(dirs, scope)
    }

    pub fn read_as<Entry: DeserializeOwned>(
        dirs: &Dirs,
        scope: Scope,
    ) -> Result<Lock<Entry>, FileError> {
        let path = Self::path(dirs, scope);
        let lock: Lock<Entry> = json::read(&path)?.unwrap_or_default();
        json::check_version(&path, lock.version, VERSION)?;
        Ok(lock)
    }

    /// The caller holds the lock on installing, which covers every scope.
    pub fn change(
        dirs: &Dirs,
        scope: Scope,
        change: impl FnOnce(&mut Self),
    ) -> Result<(), FileError> {
        let before = Self::read(dirs, scope)?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            Ok(())
        } else {
            json::write(&Self::path(dirs, scope), &after)
        }
    }
}

//! What a package registered when it last loaded, which tells what is missing when it no longer does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pinfold_base::{Dirs, FileError, json};
use pinfold_packages::Package;
use pinfold_policy::{Capability, Principal};
use serde::{Deserialize, Serialize};

use super::Protection;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    version: u32,
    /// Whose it is, since the file's name does not say.
    id: String,
    /// Of the code that registered the hooks.
    pub digest: String,
    /// `None` where they are not all known.
    pub hooks: Option<BTreeSet<Protection>>,
    /// The stored grants that gave the hooks their power.
    pub granted: BTreeSet<Capability>,
    /// Whether there was a config file, which may hold the rules that the hooks apply.
    pub configured: bool,
}

impl Record {
    pub fn new(package: &Package, hooks: Option<BTreeSet<Protection>>) -> Self {
        Self {
            version: VERSION,
            id: package.id.clone(),
            digest: package.digest.to_string(),
            hooks,
            granted: BTreeSet::new(),
            configured: false,
        }
    }

    /// That of the last load, or else that of the last check. A damaged one counts as none.
    pub fn read(dirs: &Dirs, principal: &Principal, is_installed: bool) -> Option<Self> {
        let read = |folder: &Path| {
            let record: Self = json::read(&path(folder, principal)).ok()??;
            (record.version <= VERSION).then_some(record)
        };
        read(&dirs.agent).or_else(|| {
            let mut checked = read(&dirs.cache())?;
            // A check does not see the consent, so an installed package is taken to have had it.
            if is_installed {
                checked.granted = [Capability::Conversation, Capability::Steer].into();
            }
            Some(checked)
        })
    }

    /// Keeps it as the record of a load. One that a later release wrote stays as it is.
    pub fn save(&self, dirs: &Dirs, principal: &Principal) -> Result<(), FileError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = path(&dirs.agent, principal);
        if let Ok(Some(Versioned { version })) = json::read(&path) {
            json::check_version(&path, version, VERSION)?;
        }
        json::write(&path, self)
    }

    /// Whether a load has left just this on disk.
    pub fn is_saved(&self, dirs: &Dirs, principal: &Principal) -> bool {
        json::read::<Self>(&path(&dirs.agent, principal))
            .is_ok_and(|old| old.as_ref() == Some(self))
    }

    /// Keeps what a check found, for a package that breaks before its first start. A check comes
    /// before consent, so it never replaces the record of a load.
    pub fn save_as_checked(&self, dirs: &Dirs, principal: &Principal) {
        // With no record, the package is judged by its grants alone, which is stricter.
        _ = json::write(&path(&dirs.cache(), principal), self);
    }

    pub fn protections(&self) -> impl Iterator<Item = &Protection> {
        self.hooks.iter().flatten()
    }
}

fn path(folder: &Path, principal: &Principal) -> PathBuf {
    folder.join(format!("protections/{}.json", principal.storage_key()))
}

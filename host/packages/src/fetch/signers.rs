//! Whose signatures an artifact needs.

use std::collections::BTreeMap;
use std::path::Path;

use pinfold_base::files::write_atomic;
use pinfold_base::{Dirs, FileError, Problem};
use serde_json::Value;

use super::oci::{PublicKey, Reference};
use crate::lock::Lock;
use crate::source::Source;
use crate::store::Store;
use crate::{Digest, Scope, Settings};

const SETTING: &str = "signingKeys";

/// Each of these must have signed.
#[derive(Default)]
pub(crate) struct Signers {
    /// The one that this scope's lock keeps.
    pub own: Option<PublicKey>,
    pub all: Vec<PublicKey>,
}

impl Signers {
    /// `given` takes the place of the scope's own key, and of no other.
    pub fn of(
        dirs: &Dirs,
        source: &Source,
        scope: Scope,
        given: Option<&Path>,
    ) -> Result<Self, Problem> {
        let Source::Oci(reference) = source else {
            return Ok(Self::default());
        };
        let mut all = from_settings(dirs, reference)?;
        // A project or `-e` would run another version with the grants of the user's package.
        if scope != Scope::User {
            all.extend(locked(dirs, Scope::User, reference)?);
        }
        let own = match given {
            Some(path) => Some(PublicKey::read(path)?),
            None if scope == Scope::Run => {
                all.extend(locked(dirs, Scope::Project, reference)?);
                None
            }
            None => locked(dirs, scope, reference)?,
        };
        all.extend(own.clone());
        Ok(Self { own, all })
    }

    /// Whether this machine has seen their signatures on a stored package. A lock's word is not enough.
    pub fn have_signed(&self, store: &Store, id: &str, content: Digest) -> bool {
        (self.all.iter()).all(|key| store.signature_mark(id, content, key).exists())
    }

    pub fn note_signed(&self, store: &Store, id: &str, content: Digest) -> Result<(), FileError> {
        (self.all.iter())
            .try_for_each(|key| write_atomic(&store.signature_mark(id, content, key), b""))
    }
}

/// Under any tag, so that moving to another does not shed the key.
fn locked(dirs: &Dirs, scope: Scope, reference: &Reference) -> Result<Option<PublicKey>, Problem> {
    let is_the_same = |text: &str| matches!(text.parse(), Ok(Source::Oci(other)) if other.to_string() == reference.to_string());
    let mut packages = Lock::read(dirs, scope)?.packages.into_iter();
    Ok(packages.find_map(|(text, locked)| locked.pin.key.filter(|_| is_the_same(&text))))
}

/// A slip in the setting stops the install, since passing over it would drop the requirement.
fn from_settings(dirs: &Dirs, reference: &Reference) -> Result<Vec<PublicKey>, Problem> {
    let unusable = || {
        Problem::new(
            format!(
                "`{SETTING}` in {} cannot be used",
                Settings::path(dirs, Scope::User).display()
            ),
            r#"write it like {"registry.example/team": "~/keys/team.pub"}"#,
        )
    };
    let Some(table) = Settings::load(dirs, false)?.get::<Value>(SETTING) else {
        return Ok(Vec::new());
    };
    let table: BTreeMap<String, String> = serde_json::from_value(table).map_err(|_| unusable())?;
    let mut keys = Vec::new();
    for (prefix, path) in table {
        if reference.is_under(&prefix).ok_or_else(unusable)? {
            keys.push(PublicKey::read(&Scope::User.resolve(dirs, path.trim()))?);
        }
    }
    Ok(keys)
}

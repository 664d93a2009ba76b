//! `npm-shrinkwrap.json` and `package-lock.json`: the versions that a package's author tried.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::Need;
use super::metadata::may_stand_for;
use crate::fetch::FetchError;
use crate::source::is_npm_name;

pub(crate) const SHRINKWRAP: &str = "npm-shrinkwrap.json";
pub(crate) const LARGEST_LOCKFILE: u64 = 64 << 20;
const LONGEST_FOLDER: usize = 1024;
const MOST_ENTRIES: usize = 50_000;

/// Its `resolved` addresses are not read: a name comes from the user's registry for it.
struct Entry {
    version: String,
    integrity: Option<String>,
}

/// A lock file, seen from one of the folders in it.
#[derive(Clone)]
pub(crate) struct Lockfile {
    entries: Arc<HashMap<String, Entry>>,
    folder: String,
}

impl Lockfile {
    pub fn parse(file_name: &str, text: &str) -> Result<Self, FetchError> {
        let document: Value =
            serde_json::from_str(text).map_err(|error| FetchError::BadLockfile {
                file_name: file_name.to_owned(),
                cause: error.to_string(),
            })?;
        let mut entries = HashMap::new();
        match document["packages"].as_object() {
            Some(packages) => {
                entries.extend(
                    (packages.iter())
                        .filter_map(|(folder, one)| Some((folder.clone(), entry(one)?))),
                );
            }
            None => add_nested(&document, "", &mut entries),
        }
        Ok(Self {
            entries: Arc::new(entries),
            folder: String::new(),
        })
    }

    /// Narrows a need of this folder's package to the locked version, and gives the view from that one.
    pub fn narrow(&self, need: &mut Need) -> Option<Self> {
        let mut searched = self.folder.as_str();
        let (folder, entry) = loop {
            let folder = super::tree::inside(searched, &need.alias);
            match self.entries.get(&folder) {
                Some(entry) => break (folder, entry),
                None if searched.is_empty() => return None,
                None => searched = super::tree::owner_of(searched),
            }
        };
        // As in npm, a lock that has fallen behind the manifest gives way to it.
        if !may_stand_for(&entry.version, &need.wanted) {
            return None;
        }
        need.wanted.clone_from(&entry.version);
        need.integrity.clone_from(&entry.integrity);
        need.is_locked = true;
        Some(Self {
            entries: self.entries.clone(),
            folder,
        })
    }
}

fn entry(fields: &Value) -> Option<Entry> {
    // The first format writes an alias as `npm:name@version`.
    let version = fields["version"].as_str()?.rsplit('@').next()?;
    nodejs_semver::Version::parse(version).ok()?;
    Some(Entry {
        version: version.to_owned(),
        integrity: fields["integrity"].as_str().map(str::to_owned),
    })
}

/// The first format nests each package's own copies inside it.
fn add_nested(owner: &Value, folder: &str, entries: &mut HashMap<String, Entry>) {
    for (name, fields) in owner["dependencies"].as_object().into_iter().flatten() {
        // Each key repeats the names above it, so long ones could fill the memory.
        if !is_npm_name(name) || folder.len() > LONGEST_FOLDER || entries.len() > MOST_ENTRIES {
            continue;
        }
        let folder = super::tree::inside(folder, name);
        add_nested(fields, &folder, entries);
        entries.extend(entry(fields).map(|entry| (folder, entry)));
    }
}

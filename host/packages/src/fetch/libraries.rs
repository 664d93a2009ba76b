//! npm packages that Pinfold itself hands to guests, fetched once at pinned versions.

use std::path::PathBuf;
use std::sync::Arc;

use pinfold_base::{Dirs, FileError, Problem};

use super::FetchError;
use super::npm::{Npm, Tree};
use crate::Digest;
use crate::source::{is_npm_name, split_npm_request};
use crate::store::Store;

/// Fetches sets of libraries into the store.
///
/// A pin is `name@version`, and may be followed by a space and the integrity that the registry
/// must give for it. Exactly the pinned packages are fetched, with none of their dependencies.
#[derive(Debug, Clone)]
pub struct Libraries {
    dirs: Dirs,
    offline: bool,
}

impl Libraries {
    /// With `offline`, only the cache of earlier downloads is used.
    pub fn new(dirs: &Dirs, offline: bool) -> Self {
        Self {
            dirs: dirs.clone(),
            offline,
        }
    }

    /// The folder whose `node_modules` holds these pins, if they have been fetched.
    pub fn installed(&self, pins: &[&str]) -> Option<PathBuf> {
        Store::new(&self.dirs)
            .libraries(Digest::of_parts(pins))
            .canonicalize()
            .ok()
    }

    /// Like [`Self::installed`], fetching them first if need be.
    pub async fn fetch(&self, pins: &[&str]) -> Result<PathBuf, Problem> {
        if let Some(folder) = self.installed(pins) {
            return Ok(folder);
        }
        let parsed: Vec<_> = pins
            .iter()
            .map(|pin| parse(pin))
            .collect::<Result<_, _>>()?;
        let versions: Vec<(&str, &str)> = parsed
            .iter()
            .map(|(name, version, _)| (*name, *version))
            .collect();
        let npm = Npm::new(&self.dirs, false, self.offline)?;
        let tree = Tree::flat(&npm, &versions).await?;
        for found in tree.locked().into_values() {
            let pinned = parsed
                .iter()
                .find(|(name, ..)| *name == found.name)
                .and_then(|pin| pin.2);
            if let Some(expected) = pinned.filter(|pinned| *pinned != found.integrity) {
                let (what, expected, found) = (found.name, expected.to_owned(), found.integrity);
                return Err(FetchError::Integrity {
                    what,
                    expected,
                    found,
                }
                .into());
            }
        }

        let store = Store::new(&self.dirs);
        let (scratch, entry) = (store.scratch()?, store.libraries(Digest::of_parts(pins)));
        let root = scratch.path().join("libraries");
        tree.lay_out(&npm, &root, scratch.path(), &Arc::default(), &|| {})
            .await?;
        store.admit(&root, &entry)?;
        Ok(entry.canonicalize().map_err(FileError::reading(&entry))?)
    }
}

fn parse(pin: &str) -> Result<(&str, &str, Option<&str>), Problem> {
    let (request, integrity) = pin
        .split_once(' ')
        .map_or((pin, None), |(left, right)| (left, Some(right)));
    match split_npm_request(request) {
        (name, Some(version)) if is_npm_name(name) => Ok((name, version, integrity)),
        _ => Err(Problem::new(
            format!("`{pin}` is not a pinned package"),
            "write name@version",
        )),
    }
}

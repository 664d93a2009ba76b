//! The names in the home's hidden folders, where tools look for their settings.
//!
//! A tool that found nothing there would use its defaults without a word. One that finds an empty
//! file opens it, and that we hear of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pinfold_base::files::{Stamp, stamp};
use pinfold_policy::Policy;

use crate::view::{Access, StandIn, View};

/// A folder with more than this holds data, not settings.
const MOST_ENTRIES: usize = 32;
const MOST_PROGRAMS: usize = 256;
const WITHOUT_SETTINGS: [&str; 2] = [".local", ".cache"];

type Listing = Vec<(PathBuf, StandIn)>;

#[derive(Debug, Default)]
pub(super) struct Skeleton(BTreeMap<PathBuf, (Stamp, Listing)>);

impl Skeleton {
    pub(super) fn of(&mut self, policy: &Policy, view: &View) -> BTreeMap<PathBuf, StandIn> {
        let home = &policy.dirs().home;
        let (shared, stores) = (home.join(".config"), policy.protected_places());
        let hidden = view.below(home).filter(|(path, access)| {
            *access == Access::None
                && path.parent() == Some(home)
                && !WITHOUT_SETTINGS.iter().any(|name| path.ends_with(name))
        });
        let mut folders: Vec<_> = hidden.map(|(path, _)| path.to_owned()).collect();
        let (mut known, mut found) = (std::mem::take(&mut self.0), BTreeMap::new());
        while let Some(folder) = folders.pop() {
            let metadata = folder
                .symlink_metadata()
                .ok()
                .filter(|found| found.is_dir());
            let Some(metadata) = metadata.filter(|_| !stores.contains(&folder)) else {
                continue;
            };
            let most = if folder == shared {
                MOST_PROGRAMS
            } else {
                MOST_ENTRIES
            };
            let current = stamp(&metadata);
            let listing = known.remove(&folder).filter(|(then, _)| *then == current);
            let listing = listing.map_or_else(|| list(&folder, most), |(_, listing)| listing);
            for (path, stand_in) in &listing {
                if folder == shared && *stand_in == StandIn::Folder {
                    folders.push(path.clone());
                }
                found.insert(path.clone(), stand_in.clone());
            }
            self.0.insert(folder, (current, listing));
        }
        found
    }
}

fn list(folder: &Path, most: usize) -> Listing {
    let entries: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .take(most + 1)
        .collect();
    let describe = |entry: &std::fs::DirEntry| {
        let stand_in = match entry.file_type().ok()? {
            kind if kind.is_dir() => StandIn::Folder,
            kind if kind.is_file() => StandIn::Blank,
            _ => StandIn::Link(entry.path().read_link().ok()?),
        };
        Some((entry.path(), stand_in))
    };
    match entries.len() > most {
        true => Listing::new(),
        false => entries.iter().filter_map(describe).collect(),
    }
}

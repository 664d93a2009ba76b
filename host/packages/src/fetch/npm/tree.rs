//! Chooses the runtime dependencies of a package, and lays them out as `node_modules`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use futures::{StreamExt, TryStreamExt, stream};
use pinfold_base::FileError;
use serde_json::Value;

use super::metadata::{self, Metadata, Release};
use super::{Freshness, Npm};
use crate::fetch::archive::{self, Budget};
use crate::fetch::{FetchError, blocking};
use crate::lock::LockedDependency;
use crate::source::{is_npm_name, split_npm_request};

const PARALLEL_REQUESTS: usize = 16;
const MAX_DEPENDENCIES: usize = 5_000;
/// Only a cycle of conflicting versions nests this deep.
const MAX_NESTING: usize = 24;

/// Dependencies by their folder, such as `node_modules/a/node_modules/b`.
pub(crate) type Locked = BTreeMap<String, LockedDependency>;

/// One entry of a manifest's `dependencies`.
#[derive(Debug, Clone)]
pub(crate) struct Need {
    /// The folder's name, which an alias makes differ from `name`.
    pub alias: String,
    pub name: String,
    pub wanted: String,
    pub optional: bool,
}

/// The chosen releases by folder, and what was left out.
#[derive(Default)]
pub(crate) struct Tree {
    releases: BTreeMap<String, (String, Release)>,
    pub warnings: Vec<String>,
}

/// Pi's own modules are supplied by the host, and a second copy would not share their classes.
fn is_supplied(name: &str) -> bool {
    let unscoped = name
        .strip_prefix("@earendil-works/")
        .or(name.strip_prefix("@mariozechner/"));
    unscoped
        .is_some_and(|name| ["pi-ai", "pi-agent-core", "pi-coding-agent", "pi-tui"].contains(&name))
}

/// What a manifest needs fetched. Peers are never fetched, as in Pi.
pub(crate) fn needs(manifest: &Value) -> Vec<Need> {
    let bundled = manifest
        .get("bundleDependencies")
        .or(manifest.get("bundledDependencies"));
    let is_bundled = |alias: &str| match bundled {
        Some(Value::Array(names)) => names.iter().any(|name| name == alias),
        other => other == Some(&Value::Bool(true)),
    };
    let mut needs = BTreeMap::new();
    for (key, optional) in [("dependencies", false), ("optionalDependencies", true)] {
        for (alias, wanted) in manifest[key].as_object().into_iter().flatten() {
            let wanted = wanted.as_str().unwrap_or_default().trim();
            let (name, wanted) = match wanted.strip_prefix("npm:").map(split_npm_request) {
                Some((name, wanted)) => (name, wanted.unwrap_or("*")),
                None => (alias.as_str(), wanted),
            };
            if !is_bundled(alias) && !is_supplied(name) {
                let (name, wanted) = (name.to_owned(), wanted.to_owned());
                needs.insert(
                    alias,
                    Need {
                        alias: alias.clone(),
                        name,
                        wanted,
                        optional,
                    },
                );
            }
        }
    }
    needs.into_values().collect()
}

impl Tree {
    /// Resolves breadth first and in order of name, so one lock always gives one layout.
    pub async fn resolve(
        npm: &Npm,
        root: &Path,
        needs_of_root: Vec<Need>,
        locked: &Locked,
    ) -> Result<Self, FetchError> {
        let mut tree = Self::default();
        let mut known: HashMap<String, Option<Metadata>> = HashMap::new();
        let mut level: Vec<(String, Need)> = needs_of_root
            .into_iter()
            .map(|need| (String::new(), need))
            .collect();
        while !level.is_empty() {
            level.retain(|(_, need)| tree.is_fetchable(need));
            fetch_metadata(npm, &level, &mut known).await?;
            let mut next = Vec::new();
            for (owner, need) in level {
                let Some(folder) = tree.place(root, &owner, &need) else {
                    continue;
                };
                let lock = locked.get(&folder).filter(|lock| lock.name == need.name);
                let Some(release) = choose(npm, &need, lock, &known).await? else {
                    continue;
                };
                if tree.releases.len() >= MAX_DEPENDENCIES
                    || folder.matches("node_modules/").count() > MAX_NESTING
                {
                    return Err(FetchError::TooManyDependencies);
                }
                next.extend(
                    needs(&release.fields)
                        .into_iter()
                        .map(|need| (folder.clone(), need)),
                );
                tree.releases.insert(folder, (need.name, release));
            }
            level = next;
        }
        Ok(tree)
    }

    /// Exactly these versions, side by side, with none of their own dependencies.
    pub async fn flat(npm: &Npm, pins: &[(&str, &str)]) -> Result<Self, FetchError> {
        let jobs = pins.iter().map(|(name, version)| async move {
            let chosen = ((*name).to_owned(), npm.release(name, version).await?);
            Ok::<_, FetchError>((format!("node_modules/{name}"), chosen))
        });
        let jobs: Vec<_> = jobs.collect();
        let releases = stream::iter(jobs)
            .buffer_unordered(PARALLEL_REQUESTS)
            .try_collect()
            .await?;
        Ok(Self {
            releases,
            warnings: Vec::new(),
        })
    }

    fn is_fetchable(&mut self, need: &Need) -> bool {
        let from_registry = is_npm_name(&need.alias)
            && is_npm_name(&need.name)
            && !need.wanted.contains([':', '/']);
        if !from_registry {
            self.warnings.push(format!(
                "the dependency `{}` was left out: `{}` is not a package in a registry",
                need.alias, need.wanted
            ));
        }
        from_registry
    }

    /// The folder for a need: at the top if the name is free there, or else inside its owner.
    /// `None` when Node's search from the owner already ends at a copy that fits.
    fn place(&self, root: &Path, owner: &str, need: &Need) -> Option<String> {
        let inside = |owner: &str| match owner {
            "" => format!("node_modules/{}", need.alias),
            _ => format!("{owner}/node_modules/{}", need.alias),
        };
        let mut searched = owner;
        loop {
            let folder = inside(searched);
            if let Some((name, release)) = self.releases.get(&folder) {
                let fits =
                    *name == need.name && metadata::may_stand_for(&release.version, &need.wanted);
                return (!fits).then(|| inside(owner));
            }
            if searched.is_empty() {
                // A copy that the package brought along is its own, whatever its version.
                let brought = root.join(&folder).exists();
                return if brought {
                    (!owner.is_empty()).then(|| inside(owner))
                } else {
                    Some(folder)
                };
            }
            searched = searched
                .rsplit_once("/node_modules/")
                .map_or("", |(parent, _)| parent);
        }
    }

    pub fn len(&self) -> usize {
        self.releases.len()
    }

    pub fn locked(&self) -> Locked {
        let lock = |(name, release): &(String, Release)| LockedDependency {
            name: name.clone(),
            version: release.version.clone(),
            integrity: release
                .integrity()
                .map(|sum| sum.to_string())
                .unwrap_or_default(),
        };
        self.releases
            .iter()
            .map(|(folder, chosen)| (folder.clone(), lock(chosen)))
            .collect()
    }

    /// Downloads and unpacks each release apart under `scratch`, then moves them into `root`.
    pub async fn lay_out(
        &self,
        npm: &Npm,
        root: &Path,
        scratch: &Path,
        budget: &Arc<Budget>,
        on_done: &(dyn Fn() + Sync),
    ) -> Result<(), FetchError> {
        let jobs = self
            .releases
            .values()
            .enumerate()
            .map(|(number, (name, release))| async move {
                let tarball = npm.tarball(name, release).await?;
                let (apart, budget) = (scratch.join(number.to_string()), Arc::clone(budget));
                let unpacked = blocking(move || {
                    archive::unpack(archive::open(&tarball)?, &apart, true, &budget).map(|()| apart)
                });
                let apart = unpacked.await.map_err(|cause| {
                    FetchError::unpacking(format!("{name}@{}", release.version), scratch, cause)
                })?;
                on_done();
                Ok::<_, FetchError>((number, apart))
            });
        let jobs: Vec<_> = jobs.collect();
        let unpacked: BTreeMap<usize, PathBuf> = stream::iter(jobs)
            .buffer_unordered(PARALLEL_REQUESTS)
            .try_collect()
            .await?;
        for (folder, apart) in self.releases.keys().zip(unpacked.values()) {
            let destination = root.join(folder);
            move_in(apart, root, &destination).map_err(FileError::writing(&destination))?;
        }
        Ok(())
    }
}

fn move_in(apart: &Path, root: &Path, destination: &Path) -> io::Result<()> {
    if destination
        .ancestors()
        .take_while(|path| *path != root)
        .any(Path::is_symlink)
    {
        return Err(io::Error::other("a link stands where a dependency belongs"));
    }
    if destination.exists() {
        return Ok(());
    }
    fs::create_dir_all(destination.parent().unwrap_or(root))?;
    fs::rename(apart, destination)
}

/// Asks about a whole level at once. A package that the registry lacks is noted as `None`.
async fn fetch_metadata(
    npm: &Npm,
    level: &[(String, Need)],
    known: &mut HashMap<String, Option<Metadata>>,
) -> Result<(), FetchError> {
    let names = level.iter().map(|(_, need)| &need.name);
    let names: BTreeSet<&String> = names.filter(|name| !known.contains_key(*name)).collect();
    if known.len() + names.len() > MAX_DEPENDENCIES {
        return Err(FetchError::TooManyDependencies);
    }
    let jobs = names.into_iter().map(|name| async move {
        match npm.metadata(name, Freshness::Recent).await {
            Err(FetchError::NotInRegistry { .. }) => Ok((name.clone(), None)),
            found => Ok::<_, FetchError>((name.clone(), Some(found?))),
        }
    });
    let jobs: Vec<_> = jobs.collect();
    let fetched: Vec<_> = stream::iter(jobs)
        .buffer_unordered(PARALLEL_REQUESTS)
        .try_collect()
        .await?;
    known.extend(fetched);
    Ok(())
}

/// The release for a need, or `None` for an optional one that cannot be had or used.
async fn choose(
    npm: &Npm,
    need: &Need,
    lock: Option<&LockedDependency>,
    known: &HashMap<String, Option<Metadata>>,
) -> Result<Option<Release>, FetchError> {
    let lock = lock.filter(|lock| metadata::may_stand_for(&lock.version, &need.wanted));
    let wanted = lock.map_or(&need.wanted, |lock| &lock.version);
    let recent = known.get(&need.name).and_then(Option::as_ref);
    let release = match recent.and_then(|metadata| metadata.pick(wanted)) {
        Some(release) => release,
        None if need.optional => return Ok(None),
        // It may have been published since the registry was last asked.
        None => npm.release(&need.name, wanted).await?,
    };
    Ok(Some(release).filter(|release| !(need.optional && release.is_native())))
}

//! Chooses the runtime dependencies of a package, and lays them out as `node_modules`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use futures::{StreamExt, TryStreamExt, stream};
use pinfold_base::FileError;

use super::metadata::{self, Metadata, Release};
use super::{Age, Freshness, Lockfile, Need, Npm, needs};
use crate::fetch::archive::{self, Budget};
use crate::fetch::{FetchError, blocking};
use crate::lock::LockedDependency;
use crate::source::is_npm_name;

const PARALLEL_REQUESTS: usize = 16;
const MAX_DEPENDENCIES: usize = 5_000;
/// Only a cycle of conflicting versions nests this deep.
const MAX_NESTING: usize = 24;

/// Dependencies by their folder, such as `node_modules/a/node_modules/b`.
pub(crate) type Locked = BTreeMap<String, LockedDependency>;

/// A need, and how the resolution came to it.
struct Step {
    /// The folder of the package that has the need.
    owner: String,
    need: Need,
    /// The view from the needed package, if a lock file names it.
    lockfile: Option<Lockfile>,
    /// The nearest optional dependency on the way here, which goes if this cannot be had.
    optional: Option<Edge>,
}

/// A dependency by its owner's folder and its alias.
type Edge = (String, String);
type Dropped = BTreeMap<Edge, String>;

fn steps(
    owner: &str,
    needs: Vec<Need>,
    lockfile: Option<&Lockfile>,
    above: Option<&Edge>,
) -> Vec<Step> {
    let step = |mut need: Need| Step {
        owner: owner.to_owned(),
        lockfile: lockfile
            .filter(|_| is_from_registry(&need))
            .and_then(|lockfile| lockfile.narrow(&mut need)),
        optional: (need
            .optional
            .then(|| (owner.to_owned(), need.alias.clone())))
        .or_else(|| above.cloned()),
        need,
    };
    needs.into_iter().map(step).collect()
}

/// What a tree is resolved from.
pub(crate) struct Request<'a> {
    pub root: &'a Path,
    pub needs: Vec<Need>,
    pub lockfile: Option<Lockfile>,
    /// Whether the shrinkwraps of dependencies count.
    pub with_shrinkwraps: bool,
    /// Our own lock's choices, if they are to be repeated.
    pub locked: Option<&'a Locked>,
}

/// The chosen releases by folder, and what was left out.
#[derive(Default)]
pub(crate) struct Tree {
    releases: BTreeMap<String, (String, Release)>,
    pub warnings: Vec<String>,
}

impl Tree {
    /// Resolves breadth first and in order of name, so one lock always gives one layout.
    pub async fn resolve(npm: &Npm, request: &Request<'_>) -> Result<Self, FetchError> {
        let (mut known, mut dropped) = (HashMap::new(), BTreeMap::new());
        loop {
            match Self::resolve_without(npm, request, &dropped, &mut known).await? {
                Ok(mut tree) => {
                    tree.warnings.extend(dropped.into_values());
                    return Ok(tree);
                }
                Err(failed) => dropped.extend(failed),
            }
        }
    }

    /// The inner error is the optional dependencies that turned out to be unusable, with what to say of each.
    async fn resolve_without(
        npm: &Npm,
        request: &Request<'_>,
        dropped: &Dropped,
        known: &mut HashMap<String, Option<Metadata>>,
    ) -> Result<Result<Self, Dropped>, FetchError> {
        let (mut tree, mut failed) = (Self::default(), Dropped::new());
        let mut level = steps("", request.needs.clone(), request.lockfile.as_ref(), None);
        while !level.is_empty() {
            let is_dropped = |step: &Step| {
                step.optional
                    .as_ref()
                    .is_some_and(|edge| dropped.contains_key(edge))
            };
            level.retain(|step| !is_dropped(step) && tree.is_fetchable(&step.need));
            fetch_metadata(npm, &level, known).await?;
            let mut next = Vec::new();
            for step in level {
                let Some(folder) = tree.place(request.root, &step.owner, &step.need) else {
                    continue;
                };
                let lock = request.locked.and_then(|locked| locked.get(&folder));
                let lock = lock.filter(|lock| lock.name == step.need.name);
                // Whoever made the lock went without it.
                if step.need.optional && request.locked.is_some() && lock.is_none() {
                    continue;
                }
                let release = match (choose(npm, &step, lock, known).await, &step.optional) {
                    (Ok(Some(release)), _) => release,
                    (Ok(None), _) => continue,
                    (Err(error), Some(edge)) if error.is_unavailable() => {
                        let warning =
                            format!("the optional dependency `{}` was left out: {error}", edge.1);
                        failed.insert(edge.clone(), warning);
                        continue;
                    }
                    (Err(error), _) => return Err(error),
                };
                if tree.releases.len() >= MAX_DEPENDENCIES
                    || folder.matches("node_modules/").count() > MAX_NESTING
                {
                    return Err(FetchError::TooManyDependencies);
                }
                let mut lockfile = step.lockfile;
                if request.with_shrinkwraps && release.fields["_hasShrinkwrap"] == true {
                    lockfile = npm
                        .shrinkwrap(&step.need.name, &release)
                        .await?
                        .or(lockfile);
                }
                let needs = needs(&release.fields);
                next.extend(steps(
                    &folder,
                    needs,
                    lockfile.as_ref(),
                    step.optional.as_ref(),
                ));
                tree.releases.insert(folder, (step.need.name, release));
            }
            level = next;
        }
        Ok(if failed.is_empty() {
            Ok(tree)
        } else {
            Err(failed)
        })
    }

    /// Exactly these versions, side by side, with none of their own dependencies.
    pub async fn flat(npm: &Npm, pins: &[(&str, &str)]) -> Result<Self, FetchError> {
        let jobs = pins.iter().map(|(name, version)| async move {
            let chosen = (
                (*name).to_owned(),
                npm.release(name, version, Age::Any).await?,
            );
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
        let from_registry = is_from_registry(need);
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
        let inside = |owner: &str| inside(owner, &need.alias);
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
            searched = owner_of(searched);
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

pub(super) fn inside(owner: &str, alias: &str) -> String {
    match owner {
        "" => format!("node_modules/{alias}"),
        _ => format!("{owner}/node_modules/{alias}"),
    }
}

pub(super) fn owner_of(folder: &str) -> &str {
    (folder.rsplit_once("/node_modules/")).map_or("", |(owner, _)| owner)
}

fn is_from_registry(need: &Need) -> bool {
    is_npm_name(&need.alias) && is_npm_name(&need.name) && !need.wanted.contains([':', '/'])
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

/// Asks about a whole level at once. One that is unavailable is noted as `None`, and is asked about
/// again where its error matters.
async fn fetch_metadata(
    npm: &Npm,
    level: &[Step],
    known: &mut HashMap<String, Option<Metadata>>,
) -> Result<(), FetchError> {
    let names = level.iter().map(|step| &step.need.name);
    let names: BTreeSet<&String> = names.filter(|name| !known.contains_key(*name)).collect();
    if known.len() + names.len() > MAX_DEPENDENCIES {
        return Err(FetchError::TooManyDependencies);
    }
    let jobs = names.into_iter().map(|name| async move {
        match npm.metadata(name, Freshness::Recent).await {
            Err(error) if error.is_unavailable() => Ok((name.clone(), None)),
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

/// The release for a step, or `None` for an optional one that nothing in a sandbox could load.
async fn choose(
    npm: &Npm,
    Step { need, optional, .. }: &Step,
    lock: Option<&LockedDependency>,
    known: &HashMap<String, Option<Metadata>>,
) -> Result<Option<Release>, FetchError> {
    let lock = lock.filter(|lock| metadata::may_stand_for(&lock.version, &need.wanted));
    let wanted = lock.map_or(&need.wanted, |lock| &lock.version);
    let age = if lock.is_some() || need.is_locked {
        Age::Any
    } else {
        Age::Configured
    };
    let cutoff = npm.cutoff(age)?;
    let recent = known.get(&need.name).and_then(Option::as_ref);
    let mut release = match recent.and_then(|metadata| metadata.pick(wanted, cutoff)) {
        Some(release) => release,
        // It may have been published since the registry was last asked.
        None => npm.release(&need.name, wanted, age).await?,
    };
    if need.optional && release.is_native() {
        return Ok(None);
    }
    if let Some(expected) = &need.integrity {
        release.expect(expected);
    }
    if optional.is_some() {
        // Later is too late to do without it.
        npm.tarball(&need.name, &release).await?;
    }
    Ok(Some(release))
}

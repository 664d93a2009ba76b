//! Brings a package and its runtime dependencies into the store. No code of theirs runs.

pub(crate) mod archive;
mod bounded;
mod dependencies;
mod download;
mod draft;
mod error;
mod git;
mod integrity;
mod libraries;
mod npm;
pub(crate) mod oci;
mod signers;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use pinfold_base::{Dirs, FileError, Problem};
use reqwest::header::HeaderMap;

pub(crate) use error::FetchError;
pub use libraries::Libraries;
pub use npm::{Match, search};
pub(crate) use npm::{clean_cache, partial_downloads};

use crate::discover::{Contents, Scan};
use crate::lock::{LockedPackage, Pin};
use crate::source::Source;
use crate::store::Store;
use crate::{Checker, Digest, Frontend, Progress, Scope, project};
use dependencies::Rules;
use draft::Draft;
use npm::{Age, Npm, Tree};
use oci::PublicKey;
pub(crate) use signers::Signers;

/// Which version of a source to fetch.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// The one that it names today, but none older than this.
    Newest(Option<&'a LockedPackage>),
    /// This one, byte for byte.
    Locked(&'a LockedPackage),
}

/// A package in the store.
pub(crate) struct Fetched {
    pub id: String,
    pub pin: Pin,
    pub contents: Contents,
    pub warnings: Vec<String>,
}

/// What fetching for one scope needs.
pub(crate) struct Fetcher<'a> {
    pub dirs: &'a Dirs,
    pub store: &'a Store,
    pub frontend: &'a dyn Frontend,
    pub checker: Option<&'a dyn Checker>,
    pub scope: Scope,
    /// Whether the project's `.npmrc` counts.
    pub with_project: bool,
    pub offline: bool,
    /// `--key`
    pub key: Option<&'a Path>,
}

/// Runs work that would hold up the downloads beside it.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let finished = tokio::task::spawn_blocking(work).await;
    finished.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
}

impl Fetcher<'_> {
    pub async fn fetch(
        &self,
        source: &Source,
        text: &str,
        goal: Goal<'_>,
    ) -> Result<Fetched, Problem> {
        let scratch = self.store.scratch()?;
        let npm = Npm::new(self.dirs, self.with_project, self.offline)?;
        let locked = match goal {
            Goal::Locked(locked) => Some(locked),
            Goal::Newest(_) => None,
        };
        let signers = Signers::of(self.dirs, source, self.scope, self.key)?;
        if let Some(locked) = locked
            && let Some(digest) = locked.pin.digest
            && let (id, registry) = self.identify(&npm, source, &locked.pin)?
            && signers.have_signed(self.store, &id, digest)
            && let Ok(mut contents) = read(&self.store.entry(&id, digest))
            && contents.code == locked.code
        {
            contents.version.clone_from(&locked.version);
            return Ok(Fetched {
                id,
                pin: Pin {
                    registry,
                    key: signers.own,
                    ..locked.pin.clone()
                },
                contents,
                warnings: Vec::new(),
            });
        }

        self.frontend.progress(Progress::Fetching(text));
        let mut draft = Draft::new(scratch.path());
        self.unpack(&npm, source, goal, &signers.all, &mut draft)
            .await?;
        draft.pin.key.clone_from(&signers.own);
        if let Some(checker) = self.checker
            && read(&draft.root).is_ok_and(|contents| !contents.found.extensions.is_empty())
        {
            checker.expect_scripts();
        }

        let (tree, digest) =
            settle(&npm, source, &mut draft, locked.map(|locked| &locked.pin)).await?;
        let (id, registry) = self.identify(&npm, source, &draft.pin)?;
        (draft.pin.digest, draft.pin.registry) = (Some(digest), registry);
        let entry = self.store.entry(&id, digest);
        self.complete(&npm, &tree, &draft, &entry).await?;
        signers.note_signed(self.store, &id, digest)?;
        let mut contents = read(&entry)?;
        contents.version = draft.version.or(contents.version);
        Ok(Fetched {
            id,
            pin: draft.pin,
            contents,
            warnings: [draft.warnings, tree.warnings].concat(),
        })
    }

    /// The identity, and the registries in it: the package's own, then any that the project chose
    /// for a dependency. Otherwise a project's code could run with the grants of the user's package.
    fn identify(
        &self,
        npm: &Npm,
        source: &Source,
        pin: &Pin,
    ) -> Result<(String, Option<String>), FetchError> {
        let mut registries = Vec::new();
        if let Source::Npm { name, .. } = source {
            registries.push(npm.registry(name)?);
        }
        if self.with_project {
            let users = Npm::new(self.dirs, false, self.offline)?;
            for dependency in pin.dependencies.values() {
                let used = npm.registry(&dependency.name)?;
                if used != users.registry(&dependency.name)? && !registries.contains(&used) {
                    registries.push(used);
                }
            }
        }
        let registry = Some(registries.join(" ")).filter(|joined| !joined.is_empty());
        Ok((
            source.id(self.dirs, self.scope, registry.as_deref()),
            registry,
        ))
    }

    /// Adds the dependencies and moves the draft in, in place of a copy whose code was altered.
    async fn complete(
        &self,
        npm: &Npm,
        tree: &Tree,
        draft: &Draft,
        entry: &Path,
    ) -> Result<(), Problem> {
        let is_stored = || {
            read(entry)
                .is_ok_and(|stored| read(&draft.root).is_ok_and(|new| new.code == stored.code))
        };
        if is_stored() {
            return Ok(());
        }
        let (done, total) = (AtomicUsize::new(0), tree.len());
        let count = || {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            self.frontend
                .progress(Progress::Dependencies { done, total });
        };
        tree.lay_out(npm, &draft.root, &draft.scratch, &draft.budget, &count)
            .await?;
        if entry.exists() && !is_stored() {
            self.store.evict(entry)?;
        }
        Ok(self.store.admit(&draft.root, entry)?)
    }

    async fn unpack(
        &self,
        npm: &Npm,
        source: &Source,
        goal: Goal<'_>,
        keys: &[PublicKey],
        draft: &mut Draft,
    ) -> Result<(), Problem> {
        match source {
            Source::Npm { name, wanted } => {
                let release =
                    choose_release(npm, name, wanted.as_deref().unwrap_or("*"), goal).await?;
                draft.pin.integrity = release.integrity().map(|integrity| integrity.to_string());
                let tarball = npm.tarball(name, &release).await?;
                draft
                    .unpack(tarball, format!("{name}@{}", release.version), true)
                    .await?;
                draft.version = Some(release.version);
            }
            Source::Url(url) => {
                let limit = archive::MAX_BYTES;
                let file = npm
                    .downloader
                    .get(url, HeaderMap::new(), &draft.scratch, limit)
                    .await?;
                draft.pin_to(file.path())?;
                if let Some(expected) = crate::source::digest_in(url) {
                    let found =
                        Digest::of_file(file.path()).map_err(FileError::reading(file.path()))?;
                    FetchError::check(&download::address(url), expected, found)?;
                }
                if url.path().ends_with(".wasm") {
                    draft.add_component(file, source.place())?;
                } else {
                    (draft.unpack(file.path().to_owned(), download::address(url), false)).await?;
                }
            }
            Source::Oci(reference) if self.offline => {
                return Err(FetchError::Offline(reference.to_string()).into());
            }
            Source::Oci(reference) => {
                let locked = match goal {
                    Goal::Locked(locked) => locked.pin.integrity.as_deref().and_then(Digest::parse),
                    Goal::Newest(_) => None,
                };
                oci::pull(self.dirs, reference, locked, keys, draft).await?;
            }
            Source::Tarball(path) => {
                let real =
                    project::confine(self.dirs, self.scope, &self.scope.resolve(self.dirs, path))?;
                draft.pin_to(&real)?;
                draft.unpack(real, path.clone(), false).await?;
            }
            Source::Git(git) if self.offline && !git.url.starts_with("file:") => {
                return Err(FetchError::Offline(git.repository.clone()).into());
            }
            Source::Git(git) => draft.export(git.clone(), goal).await?,
            Source::Path(_) | Source::Builtin(_) => unreachable!("these are used in place"),
        }
        Ok(())
    }
}

async fn choose_release(
    npm: &Npm,
    name: &str,
    wanted: &str,
    goal: Goal<'_>,
) -> Result<npm::Release, FetchError> {
    let (Goal::Locked(locked) | Goal::Newest(Some(locked))) = goal else {
        return npm.release(name, wanted, Age::Configured).await;
    };
    let current = locked
        .version
        .as_deref()
        .filter(|version| npm::may_stand_for(version, wanted));
    if let Goal::Locked(_) = goal {
        return npm
            .release(name, current.ok_or(FetchError::NotAsLocked)?, Age::Any)
            .await;
    }
    let newest = match (npm.release(name, wanted, Age::Configured).await, current) {
        (Err(FetchError::TooNew { .. }), Some(current)) => {
            npm.release(name, current, Age::Any).await?
        }
        (newest, _) => newest?,
    };
    match current.filter(|current| npm::is_older(&newest.version, current)) {
        // Unless it was withdrawn, which is when a publisher means everyone to go back.
        Some(current) => Ok(npm.release(name, current, Age::Any).await.unwrap_or(newest)),
        None => Ok(newest),
    }
}

fn read(root: &Path) -> Result<Contents, Problem> {
    Ok(Contents::read(&mut Scan::default(), root)?)
}

/// Chooses the dependencies, and gives the digest of the whole.
async fn settle(
    npm: &Npm,
    source: &Source,
    draft: &mut Draft,
    locked: Option<&Pin>,
) -> Result<(Tree, Digest), FetchError> {
    let mut failure = FetchError::NotAsLocked;
    for rules in [Rules::Npm, Rules::RangesOnly] {
        match dependencies::resolve(npm, source, &draft.root, locked, rules).await {
            Ok(tree) => {
                draft.pin.dependencies = tree.locked();
                let digest = content_digest(&draft.pin);
                if locked.is_none_or(|locked| locked.digest == Some(digest)) {
                    return Ok((tree, digest));
                }
            }
            Err(error) if locked.is_some() && rules == Rules::Npm => failure = error,
            Err(error) => return Err(error),
        }
    }
    Err(failure)
}

fn content_digest(pin: &Pin) -> Digest {
    let dependencies = pin
        .dependencies
        .iter()
        .flat_map(|(folder, locked)| [folder, &locked.integrity]);
    Digest::of_parts(pin.integrity.iter().chain(&pin.commit).chain(dependencies))
}

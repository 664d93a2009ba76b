//! A client for npm registries, with a cache of what it has downloaded.

mod config;
mod global;
mod lockfile;
mod metadata;
mod needs;
mod search;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use nodejs_semver::Version;
use pinfold_base::files::sweep_own_folder;
use pinfold_base::{Dirs, FileError};
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue};
use tempfile::NamedTempFile;
use url::Url;

pub(crate) use lockfile::{LARGEST_LOCKFILE, Lockfile, SHRINKWRAP};
pub(crate) use metadata::{Release, is_older, may_stand_for};
pub(crate) use needs::{Need, needs};
pub use search::{Match, search};
pub(crate) use tree::{Request, Tree};

use super::archive::{self, MAX_BYTES};
use super::download::{Downloader, address};
use super::integrity::Integrity;
use super::{FetchError, blocking};
use crate::Digest;
use config::Config;
use metadata::Metadata;

/// The short form of the metadata leaves out every README.
const ACCEPTED: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";
const MAX_METADATA_BYTES: u64 = 128 << 20;
/// A tree is resolved with all of it in memory.
const MAX_METADATA_BYTES_IN_ALL: u64 = 512 << 20;
/// As long as the public registry lets its answers be cached.
const RECENT: Duration = Duration::from_secs(5 * 60);
const KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// How old an answer from the cache may be. Offline, any will do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Freshness {
    Now,
    Recent,
}

/// How new a version may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Age {
    /// As `before` and `min-release-age` say.
    Configured,
    /// It is locked, and npm holds those to nothing either.
    Any,
}

pub(crate) struct Npm {
    pub downloader: Downloader,
    config: Config,
    cache: PathBuf,
    partial: PathBuf,
    metadata_read: AtomicU64,
}

fn cache_folder(dirs: &Dirs) -> PathBuf {
    dirs.cache().join("npm")
}

/// Apart from the finished ones, which are too many to look through at every start.
pub(crate) fn partial_downloads(dirs: &Dirs) -> PathBuf {
    cache_folder(dirs).join("partial")
}

fn age(path: &Path) -> Option<Duration> {
    Some(
        fs::metadata(path)
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .unwrap_or_default(),
    )
}

/// Deletes old downloads. One that is missed costs only space, so errors pass.
pub(crate) fn clean_cache(dirs: &Dirs) {
    sweep_own_folder(&cache_folder(dirs));
    for file in fs::read_dir(cache_folder(dirs))
        .into_iter()
        .flatten()
        .flatten()
    {
        if age(&file.path()).is_some_and(|age| age > KEPT) {
            let _ = fs::remove_file(file.path());
        }
    }
}

impl Npm {
    pub fn new(dirs: &Dirs, with_project: bool, offline: bool) -> Result<Self, FetchError> {
        let config = Config::load(dirs, with_project)?;
        Ok(Self {
            downloader: Downloader::new(offline, config.proxy.clone()),
            config,
            cache: cache_folder(dirs),
            partial: partial_downloads(dirs),
            metadata_read: AtomicU64::new(0),
        })
    }

    /// The registry that serves a name, as it appears in identities and lock files.
    pub fn registry(&self, name: &str) -> Result<String, FetchError> {
        Ok(address(&self.config.registry(name)?))
    }

    fn cutoff(&self, age: Age) -> Result<Option<Timestamp>, FetchError> {
        match (age, self.config.bad_age.clone()) {
            (Age::Any, _) => Ok(None),
            (Age::Configured, None) => Ok(self.config.cutoff),
            (Age::Configured, Some((key, value))) => Err(FetchError::BadAge { key, value }),
        }
    }

    /// The release that npm would pick now.
    pub async fn release(&self, name: &str, wanted: &str, age: Age) -> Result<Release, FetchError> {
        let cutoff = self.cutoff(age)?;
        // A published version does not change, so only a range or a tag needs a fresh answer.
        if Version::parse(wanted).is_ok()
            && let Some(release) = self
                .metadata(name, Freshness::Recent)
                .await?
                .pick(wanted, cutoff)
        {
            return Ok(release);
        }
        let metadata = self.metadata(name, Freshness::Now).await?;
        metadata.pick(wanted, cutoff).ok_or_else(|| {
            let (name, wanted) = (name.to_owned(), wanted.to_owned());
            match cutoff.filter(|_| metadata.pick(&wanted, None).is_some()) {
                Some(cutoff) => FetchError::TooNew {
                    name,
                    wanted,
                    cutoff,
                },
                None => FetchError::NoVersion { name, wanted },
            }
        })
    }

    async fn shrinkwrap(
        &self,
        name: &str,
        release: &Release,
    ) -> Result<Option<Lockfile>, FetchError> {
        let tarball = self.tarball(name, release).await?;
        let read = blocking(move || {
            archive::read_text(archive::open(&tarball)?, SHRINKWRAP, LARGEST_LOCKFILE)
        });
        let text = (read.await)
            .map_err(|cause| FetchError::unpacking(name.to_owned(), &self.cache, cause))?;
        let file_name = format!("the {SHRINKWRAP} of `{name}`");
        text.map(|text| Lockfile::parse(&file_name, &text))
            .transpose()
    }

    /// Only the long form says when a version was published.
    fn accepted(&self) -> &'static str {
        self.config.cutoff.map_or(ACCEPTED, |_| "application/json")
    }

    async fn metadata(&self, name: &str, freshness: Freshness) -> Result<Metadata, FetchError> {
        let (url, cached) = self.metadata_place(name)?;
        let is_usable =
            |age| self.downloader.offline || freshness == Freshness::Recent && age < RECENT;
        if age(&cached).is_some_and(is_usable)
            && let Ok(metadata) = self.parse(name, cached.clone()).await
        {
            return Ok(metadata);
        }
        let file = match self
            .download(name, &url, self.accepted(), MAX_METADATA_BYTES)
            .await
        {
            Err(FetchError::Status {
                status: StatusCode::NOT_FOUND,
                ..
            }) => {
                return Err(FetchError::NotInRegistry {
                    name: name.to_owned(),
                    registry: self.registry(name)?,
                });
            }
            downloaded => downloaded?,
        };
        let metadata = self.parse(name, file.path().to_owned()).await?;
        keep(file, &cached)?;
        Ok(metadata)
    }

    /// The path of a release's tarball, checked against the registry's digest.
    pub async fn tarball(&self, name: &str, release: &Release) -> Result<PathBuf, FetchError> {
        let unusable = |cause: &str| FetchError::BadMetadata {
            name: name.to_owned(),
            cause: cause.to_owned(),
        };
        let expected = release
            .integrity()
            .ok_or_else(|| unusable("it gives no digest"))?;
        let url = self.config.tarball(name, &release.dist.tarball)?;
        let url = url.ok_or_else(|| unusable("the tarball's address is not a URL"))?;
        let cached = self
            .cache
            .join(Digest::of_parts([url.to_string(), expected.to_string()]).hex());
        if checksum(&cached, &expected)
            .await
            .is_ok_and(|found| found == expected)
        {
            return Ok(cached);
        }

        let file = self.download(name, &url, "*/*", MAX_BYTES).await?;
        let found = checksum(file.path(), &expected).await?;
        if found != expected {
            // It may be the metadata that is wrong, so that is asked for again next time.
            let _ = fs::remove_file(self.metadata_place(name)?.1);
            return Err(FetchError::Integrity {
                what: format!("{name}@{}", release.version),
                expected: expected.to_string(),
                found: found.to_string(),
            });
        }
        keep(file, &cached)?;
        Ok(cached)
    }

    async fn parse(&self, name: &str, path: PathBuf) -> Result<Metadata, FetchError> {
        let size = fs::metadata(&path)
            .map_err(FileError::reading(&path))?
            .len();
        if self.metadata_read.fetch_add(size, Ordering::Relaxed) + size > MAX_METADATA_BYTES_IN_ALL
        {
            return Err(FetchError::TooManyDependencies);
        }
        let name = name.to_owned();
        blocking(move || {
            let bytes = fs::read(&path).map_err(FileError::reading(&path))?;
            serde_json::from_slice(&bytes).map_err(|error| FetchError::BadMetadata {
                name,
                cause: error.to_string(),
            })
        })
        .await
    }

    fn metadata_place(&self, name: &str) -> Result<(Url, PathBuf), FetchError> {
        let registry = self.config.registry(name)?;
        let url = registry.join(&format!("./{}", name.replace('/', "%2f")));
        let url = url.map_err(|_| FetchError::NotARegistry(address(&registry)))?;
        let form = self.config.cutoff.map_or("", |_| " long");
        let cached = self.cache.join(Digest::of(format!("{url}{form}")).hex());
        Ok((url, cached))
    }

    async fn download(
        &self,
        name: &str,
        url: &Url,
        accept: &'static str,
        limit: u64,
    ) -> Result<NamedTempFile, FetchError> {
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
        let credential = self.config.authorization(url, &self.config.registry(name)?);
        if let Some(mut value) = credential.and_then(|text| HeaderValue::try_from(text).ok()) {
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        self.downloader
            .get(url, headers, &self.partial, limit)
            .await
    }
}

fn keep(file: NamedTempFile, path: &Path) -> Result<(), FileError> {
    file.persist(path)
        .map(drop)
        .map_err(|failure| FileError::writing(path)(failure.error))
}

async fn checksum(path: &Path, like: &Integrity) -> Result<Integrity, FileError> {
    let (path, like) = (path.to_owned(), like.clone());
    blocking(move || Integrity::of_file(&path, Some(&like)).map_err(FileError::reading(&path)))
        .await
}

//! Why a package could not be fetched.

use std::io::{self, ErrorKind};
use std::path::Path;

use jiff::Timestamp;
use pinfold_base::{FileError, Hint};
use reqwest::StatusCode;
use rustix::io::Errno;

use super::archive::ArchiveError;
use super::bounded::Excess;
use super::git::GitError;
use super::oci::OciError;
use crate::Digest;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FetchError {
    #[error("{0} is not in the cache, and --offline forbids fetching it")]
    Offline(String),
    #[error("cannot fetch {address}: {cause}")]
    Network { address: String, cause: String },
    #[error("{address} answered {status}")]
    Status { address: String, status: StatusCode },
    #[error("{address} is larger than the limit of {} MiB", limit >> 20)]
    TooLarge { address: String, limit: u64 },
    #[error("`{0}` is not the URL of a registry")]
    NotARegistry(String),
    #[error("the registry {registry} has no package `{name}`")]
    NotInRegistry { name: String, registry: String },
    #[error("the registry's answer about `{name}` is not usable: {cause}")]
    BadMetadata { name: String, cause: String },
    #[error("no version of `{name}` matches `{wanted}`")]
    NoVersion { name: String, wanted: String },
    #[error("every version of `{name}` that matches `{wanted}` was published after {cutoff:.0}")]
    TooNew {
        name: String,
        wanted: String,
        cutoff: Timestamp,
    },
    #[error("npm's setting `{key}` is `{value}`, which cannot be read")]
    BadAge { key: &'static str, value: String },
    #[error("{file_name} cannot be read: {cause}")]
    BadLockfile { file_name: String, cause: String },
    #[error("{what} does not match its digest: expected {expected}, found {found}")]
    Integrity {
        what: String,
        expected: String,
        found: String,
    },
    #[error("what was fetched does not match the digest in the lock file")]
    NotAsLocked,
    #[error(
        "its dependencies are past the limit of 5,000 packages, nested 24 deep, with 512 MiB of metadata"
    )]
    TooManyDependencies,
    #[error("{what} is refused: {cause}")]
    Archive { what: String, cause: ArchiveError },
    #[error(transparent)]
    Git(GitError),
    #[error(transparent)]
    Oci(Box<OciError>),
    #[error(transparent)]
    File(#[from] FileError),
}

impl From<OciError> for FetchError {
    fn from(error: OciError) -> Self {
        Self::Oci(Box::new(error))
    }
}

impl FetchError {
    /// Blames the archive only for what is not the fault of the disk that holds `folder`.
    pub(super) fn unpacking(what: String, folder: &Path, cause: ArchiveError) -> Self {
        match cause {
            ArchiveError::Io(cause) if is_the_disks(&cause) => {
                FileError::writing(folder)(cause).into()
            }
            cause => Self::Archive { what, cause },
        }
    }

    pub(super) fn check(what: &str, expected: Digest, found: Digest) -> Result<(), Self> {
        if expected == found {
            return Ok(());
        }
        Err(Self::Integrity {
            what: what.to_owned(),
            expected: expected.to_string(),
            found: found.to_string(),
        })
    }

    /// Whether the registry will not serve it, as against our failing to ask.
    pub(super) fn is_unavailable(&self) -> bool {
        match self {
            Self::Status { status, .. } => {
                status.is_client_error() && !matches!(status.as_u16(), 408 | 429)
            }
            other => matches!(
                other,
                Self::NotInRegistry { .. } | Self::NoVersion { .. } | Self::TooNew { .. }
            ),
        }
    }

    /// The same for a repository.
    pub(super) fn cloning(folder: &Path, cause: GitError) -> Self {
        match cause {
            GitError::Disk(cause) => FileError::writing(folder)(cause).into(),
            GitError::Archive(cause) => Self::unpacking("the repository".into(), folder, cause),
            cause => Self::Git(cause),
        }
    }
}

fn is_the_disks(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::StorageFull
            | ErrorKind::QuotaExceeded
            | ErrorKind::FileTooLarge
            | ErrorKind::ReadOnlyFilesystem
            | ErrorKind::PermissionDenied
    ) || Errno::from_io_error(error) == Some(Errno::IO)
}

impl Hint for FetchError {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Offline(_) => "run it once without --offline",
            Self::Network { .. } => {
                "check the address, your connection, and HTTPS_PROXY or SSL_CERT_FILE if you need them"
            }
            Self::Status {
                status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN,
                ..
            } => {
                "put a valid token for this registry in ~/.npmrc, as `npm login` does, and set any ${VARIABLE} that its line names"
            }
            Self::NotARegistry(_) => "correct `registry` in .npmrc or npm_config_registry",
            Self::NotInRegistry { .. } => {
                "check the name; a private package needs its registry and token in ~/.npmrc"
            }
            Self::NoVersion { .. } => "ask for another version, range or tag",
            Self::TooNew { .. } => {
                "`min-release-age` or `before` in .npmrc holds it back: wait, ask for an older version, or set npm_config_min_release_age=0 for one command"
            }
            Self::BadAge { .. } => {
                "in .npmrc, `min-release-age` is a number of days, and `before` a date such as 2026-01-31"
            }
            Self::Oci(error) => return error.hint(),
            Self::Integrity { .. } => {
                "the download was damaged or replaced; try again, and tell its publisher if it persists"
            }
            Self::NotAsLocked => {
                "if the source was meant to change, accept that with `pinfold update`"
            }
            Self::Archive { .. } | Self::BadLockfile { .. } => {
                "nothing was installed; tell the package's author"
            }
            Self::Git(GitError::Limit(Excess::Time(_) | Excess::Idle(_))) => {
                "nothing was installed; check your connection to the server, and try again"
            }
            Self::Git(GitError::Limit(_)) => {
                "nothing was installed; a branch or a tag needs less than a commit, which takes the whole history"
            }
            Self::Git(GitError::Run(_)) => "install git, or use an npm or tarball source",
            Self::Git(_) => "check the repository's address, the ref, and your access to it",
            Self::File(error) => return error.hint(),
            _ => return None,
        };
        Some(hint.to_owned())
    }
}

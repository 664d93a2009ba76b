//! Why a package could not be fetched.

use pinfold_base::{FileError, Hint};
use reqwest::StatusCode;

use super::archive::ArchiveError;
use super::git::GitError;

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
    Git(#[from] GitError),
    #[error(transparent)]
    File(#[from] FileError),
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
            Self::Integrity { .. } => {
                "the download was damaged or replaced; try again, and tell its publisher if it persists"
            }
            Self::NotAsLocked => {
                "if the source was meant to change, accept that with `pinfold update`"
            }
            Self::Archive { .. } | Self::Git(GitError::Archive(_)) => {
                "nothing was installed; tell the package's author"
            }
            Self::Git(GitError::Run(_)) => "install git, or use an npm or tarball source",
            Self::Git(_) => "check the repository's address, the ref, and your access to it",
            Self::File(error) => return error.hint(),
            _ => return None,
        };
        Some(hint.to_owned())
    }
}

//! Why a program did not start.

use std::io;
use std::path::PathBuf;

use pinfold_base::{FileError, Hint};
use pinfold_policy::Denial;

/// Why a program did not start.
#[derive(Debug, thiserror::Error)]
pub enum SpawnError {
    /// The policy or the user refused.
    #[error(transparent)]
    Denied(#[from] Denial),
    /// No such program may be run.
    #[error("`{0}` is not installed outside the workspace and the other writable folders")]
    NotFound(String),
    /// This machine cannot confine a program, and running it open was not allowed.
    #[error("commands cannot be confined on this machine, so this one was not run")]
    Unavailable,
    /// An answer of "always" could not be stored.
    #[error(transparent)]
    Grants(#[from] FileError),
    /// The operating system refused.
    #[error("cannot start {}: {cause}", program.display())]
    Start {
        /// The program, as it was named.
        program: PathBuf,
        /// What failed.
        cause: io::Error,
    },
}

impl Hint for SpawnError {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Denied(denial) => denial.hint(),
            Self::Grants(error) => error.hint(),
            Self::NotFound(_) => Some("install it in a folder on PATH".into()),
            Self::Unavailable => Some(
                "`pinfold doctor` says what is missing; `--no-confine` runs the agent without it"
                    .into(),
            ),
            Self::Start { .. } => None,
        }
    }
}

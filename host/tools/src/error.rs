//! Why a tool call failed, in words for the model.

use std::io;
use std::path::{Path, PathBuf};

use pinfold_base::text::shell_word;
use pinfold_base::{FileError, Hint};
use pinfold_policy::{Capability, CapabilityError, Denial};
use pinfold_process::SpawnError;

use crate::edit::EditError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ToolError {
    #[error("the arguments do not fit: {0}")]
    Arguments(#[from] serde_json::Error),
    /// An argument that fits the schema and still makes no sense.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Capability(#[from] CapabilityError),
    #[error(transparent)]
    Grants(#[from] FileError),
    #[error(transparent)]
    Spawn(#[from] SpawnError),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{} was not changed: {cause}", path.display())]
    Edit { path: PathBuf, cause: EditError },
    #[error("{} was not changed, since its old content could not be kept: {cause}", path.display())]
    NoCopy { path: PathBuf, cause: FileError },
    #[error("{} may be partly written: {cause}; its old content is in {}", path.display(), copy.display())]
    Torn {
        path: PathBuf,
        copy: PathBuf,
        cause: io::Error,
    },
    #[error(
        "denied: `agent` tried to use {} for the command `{command}`",
        spell(capabilities)
    )]
    NotAllowed {
        command: String,
        capabilities: Vec<Capability>,
    },
    #[error("the user did not allow this command to run unconfined")]
    StaysConfined,
    #[error("the call was aborted")]
    Aborted,
}

fn spell(capabilities: &[Capability]) -> String {
    let word = |capability: &Capability| shell_word(&capability.to_string()).into_owned();
    capabilities.iter().map(word).collect::<Vec<_>>().join(" ")
}

impl ToolError {
    /// Whether the policy or the user said no.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Denied(_)
                | Self::NotAllowed { .. }
                | Self::StaysConfined
                | Self::Spawn(SpawnError::Denied(_) | SpawnError::Unavailable)
        )
    }

    /// For `map_err` on the use of a file.
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        |cause| Self::File {
            path: path.to_owned(),
            cause,
        }
    }
}

impl Hint for ToolError {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Denied(denial) => denial.hint(),
            Self::NotAllowed { capabilities, .. } => Some(format!(
                "allow it with `pinfold grant agent {}`",
                spell(capabilities)
            )),
            Self::Capability(error) => error.hint(),
            Self::Grants(error) | Self::NoCopy { cause: error, .. } => error.hint(),
            Self::Spawn(error) => error.hint(),
            _ => None,
        }
    }
}

//! Why a session refused or failed to do something.

use std::path::PathBuf;

use pinfold_base::text::shell_word;
use pinfold_base::{Hint, Problem};

use crate::tree::TreeError;

/// An error from an [`AgentSession`](crate::AgentSession).
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error(transparent)]
    Tree(#[from] TreeError),
    /// Settings, models, keys, grants or a skill could not be used.
    #[error(transparent)]
    Setup(#[from] Problem),
    #[error("no model is selected")]
    NoModel,
    #[error("the agent is busy")]
    Busy,
    #[error("`/{0}` is an extension's command, which cannot wait in a queue")]
    CommandQueued(String),
    #[error("there is nothing to compact: the whole conversation is recent enough to keep")]
    NothingToCompact,
    #[error("the model wrote no summary: {0}")]
    NoSummary(String),
    #[error("the context is still too long for the model after compaction")]
    StillTooLong,
    #[error("it was cancelled")]
    Cancelled,
    #[error("entry `{0}` is not a message from the user")]
    NotAPrompt(String),
    #[error("no session matches `{0}`")]
    NoSuchSession(String),
    #[error("`{prefix}` matches several sessions: {}", ids.join(", "))]
    AmbiguousSession { prefix: String, ids: Vec<String> },
    #[error("a session with the id `{0}` exists already")]
    IdTaken(String),
    #[error("`{0}` cannot be a session's id")]
    BadId(String),
    #[error("the session {} belongs to {}, which {}", path.display(), workspace.display(),
        if workspace.is_dir() { "is another folder" } else { "no longer exists" })]
    OtherWorkspace { path: PathBuf, workspace: PathBuf },
}

impl SessionError {
    pub(crate) fn setup(error: impl Into<Problem>) -> Self {
        Self::Setup(error.into())
    }
}

impl Hint for SessionError {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Tree(error) => return error.hint(),
            Self::Setup(problem) => return problem.hint.clone(),
            Self::OtherWorkspace { path, .. } => {
                return Some(format!(
                    "copy it here with `pinfold --fork {}`",
                    shell_word(&path.to_string_lossy())
                ));
            }
            Self::NoModel => {
                "set a provider's key, such as ANTHROPIC_API_KEY, run `pinfold auth login <provider>`, or add a server to models.json"
            }
            Self::StillTooLong => "shorten the prompt, or choose a model with a larger context",
            Self::Busy => "wait, abort, or queue the message as `steer` or `followUp`",
            Self::CommandQueued(_) => "send it as a prompt, which runs it at once",
            Self::NoSuchSession(_) => {
                "give a session file's path, or choose from a list with `pinfold --resume`"
            }
            Self::AmbiguousSession { .. } => "give more of the id",
            Self::IdTaken(_) => "choose another, or continue that one without `--fork`",
            Self::BadId(_) => {
                "use up to 128 letters, digits, `.`, `_` and `-`, with a letter or digit at each end"
            }
            Self::NothingToCompact | Self::NoSummary(_) | Self::Cancelled | Self::NotAPrompt(_) => {
                return None;
            }
        };
        Some(hint.into())
    }
}

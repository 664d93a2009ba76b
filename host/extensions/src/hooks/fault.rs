//! Why a hook gave no usable answer.

use pinfold_base::Problem;
use pinfold_sandbox::Failure;

use crate::convert::{clip, paragraph};
use crate::extension::wrong_reply;

pub(crate) struct Fault {
    /// All of it, for the user.
    pub problem: Problem,
    /// In the host's words alone. A guest's error may quote the very text that it was to hide.
    pub outline: String,
}

impl Fault {
    pub fn bad_answer(cause: &str) -> Self {
        let outline = "its answer cannot be used";
        Self {
            problem: Problem::plain(format!("{outline}: {}", clip(cause))),
            outline: outline.into(),
        }
    }

    pub fn wrong_reply() -> Self {
        Self::of_host(wrong_reply())
    }

    /// A problem that holds nothing of the guest's.
    pub fn of_host(problem: impl Into<Problem>) -> Self {
        let problem = problem.into();
        Self {
            outline: problem.message.clone(),
            problem,
        }
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        let (outline, problem) = match failure {
            Failure::Reported(text) => ("it raised an error", Problem::plain(paragraph(&text))),
            Failure::Crashed { .. } => ("it crashed", failure.into()),
            Failure::Activation { .. } => ("it failed to activate", failure.into()),
            _ => return Self::of_host(failure),
        };
        Self {
            problem,
            outline: outline.into(),
        }
    }
}

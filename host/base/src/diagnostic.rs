//! What we tell the user when something is wrong.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// An error that may know its own fix.
pub trait Hint {
    /// What the user can do about it, printed apart from the cause.
    fn hint(&self) -> Option<String>;
}

/// Any error reduced to its cause and its fix, for passing between layers.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    /// The cause.
    pub message: String,
    /// The fix, where one is known.
    pub hint: Option<String>,
}

impl Problem {
    /// A problem with no known fix.
    pub fn plain(message: impl fmt::Display) -> Self {
        Self {
            message: message.to_string(),
            hint: None,
        }
    }

    /// A problem with a known fix.
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            hint: Some(hint.into()),
        }
    }
}

impl<E: Hint + fmt::Display> From<E> for Problem {
    fn from(error: E) -> Self {
        Self {
            message: error.to_string(),
            hint: error.hint(),
        }
    }
}

/// A cause with its fix on the next line.
pub fn with_hint(problem: impl Into<Problem>) -> String {
    let Problem { message, hint } = problem.into();
    match hint {
        Some(hint) => format!("{message}\n  hint: {hint}"),
        None => message,
    }
}

/// Something that was skipped or repaired, and that did not stop the work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// What happened.
    pub message: String,
    /// The file that it concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// What the user can do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Diagnostic {
    /// A warning with no file and no hint.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            path: None,
            hint: None,
        }
    }

    /// Names the file that the warning concerns.
    #[must_use]
    pub fn at(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Adds the fix.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Reports an error as a warning, keeping its hint.
    pub fn from_error(error: impl Into<Problem>) -> Self {
        let Problem { message, hint } = error.into();
        Self {
            message,
            path: None,
            hint,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(formatter, "{}: ", path.display())?;
        }
        formatter.write_str(&self.message)
    }
}

impl Hint for Diagnostic {
    fn hint(&self) -> Option<String> {
        self.hint.clone()
    }
}

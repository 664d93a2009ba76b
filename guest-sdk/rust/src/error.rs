//! Errors.

use std::fmt;

use crate::bindings::pinfold::extension::types;

/// Any error, so that `?` works on all of them. Its text reaches the model or the user.
pub type Error = Box<dyn std::error::Error>;

/// What handlers and host services give.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why the host did not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum HostError {
    /// The package lacks a grant. The host has told the user how to give it.
    Denied {
        /// What was missing, as a manifest spells it.
        capability: String,
        /// A sentence that names the package and what it tried.
        message: String,
    },
    /// The request is malformed, or names something that does not exist.
    Invalid(String),
    /// One of the package's limits was reached.
    Limit(String),
    /// This host, this front end or this moment does not offer it.
    Unavailable(String),
    /// The user or the host gave up on the call.
    Cancelled,
    /// It was tried and went wrong.
    Failed(String),
}

impl From<types::Error> for HostError {
    fn from(error: types::Error) -> Self {
        match error {
            types::Error::Denied(types::Denial {
                capability,
                message,
            }) => Self::Denied {
                capability,
                message,
            },
            types::Error::Invalid(text) => Self::Invalid(text),
            types::Error::Limit(text) => Self::Limit(text),
            types::Error::Unavailable(text) => Self::Unavailable(text),
            types::Error::Cancelled => Self::Cancelled,
            types::Error::Failed(text) => Self::Failed(text),
        }
    }
}

impl From<serde_json::Error> for HostError {
    fn from(error: serde_json::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl fmt::Display for HostError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Cancelled => "cancelled",
            Self::Denied { message: text, .. }
            | Self::Invalid(text)
            | Self::Limit(text)
            | Self::Unavailable(text)
            | Self::Failed(text) => text,
        })
    }
}

impl std::error::Error for HostError {}

/// An error with its causes, as the one string that crosses the boundary.
pub(crate) fn describe(error: Error) -> String {
    let causes = std::iter::successors(Some(&*error), |error| error.source());
    causes
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

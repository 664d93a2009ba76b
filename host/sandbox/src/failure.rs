//! How a call ends, in words for the user and for the guest's author.

use std::fmt::Write as _;
use std::sync::LazyLock;

use pinfold_base::Hint;
use pinfold_base::text::{one_line, printable};
use pinfold_policy::{Act, Denial, Limit, LimitExceeded};
use regex::Regex;
use wasmtime::component::ResourceTableError;
use wasmtime::{Trap, WasmBacktrace};

use crate::output::Output;
use crate::package::Package;
use crate::{ComponentError, Handler, wit};

/// What Rust's newer mangling adds to each crate's name, as in `std[d123b7a1a2ed1472]::`.
static CRATE_HASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[[0-9a-f]{12,16}\]").expect("the pattern is valid"));

const FRAMES_SHOWN: usize = 16;
const LONGEST_FRAME: usize = 200;

/// Everything that came of one call.
#[derive(Debug)]
pub struct Outcome {
    /// The guest's answer, which is of the kind that the call asks for.
    pub result: Result<wit::Reply, Failure>,
    /// What it was refused on the way, whether or not it went on to succeed. Show these to the user.
    pub refusals: Vec<Refusal>,
    /// The end of what it wrote to standard output and error, unless a crash carries that.
    pub output: String,
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self {
            result: Err(failure),
            refusals: Vec::new(),
            output: String::new(),
        }
    }
}

/// Something a guest saw as an ordinary error, and whose cause only the host knows.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// The policy said no.
    #[error(transparent)]
    Denied(#[from] Denial),
    /// A limit was reached.
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    /// It is closed to every guest, or to every guest at this point.
    #[error("denied: {0}")]
    Closed(String),
}

impl Refusal {
    pub(crate) fn in_activate(package: &Package, act: Act<'_>) -> Self {
        Self::Closed(format!(
            "`{}` tried to {} in `activate`, which may read only its config and its own files",
            package.name(),
            one_line(&act.to_string())
        ))
    }
}

impl Hint for Refusal {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Denied(denial) => denial.hint(),
            Self::Limit(exceeded) => exceeded.hint(),
            Self::Closed(_) => None,
        }
    }
}

/// Why a guest gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The handler returned this error. The text is the guest's, untouched.
    #[error("{0}")]
    Reported(String),
    /// The component cannot be run at all.
    #[error(transparent)]
    Component(#[from] ComponentError),
    /// `activate` returned an error.
    #[error("`{package}` failed to activate: {}", printable(message))]
    Activation { package: String, message: String },
    /// The guest does not export what the call needs.
    #[error("`{package}` does not export the `{}` interface", handler.interface())]
    NoHandler { package: String, handler: Handler },
    /// The guest was stopped at a limit.
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    /// The guest trapped. `details` holds its last output and its stack.
    #[error("`{package}` crashed: {cause}{details}")]
    Crashed {
        package: String,
        cause: String,
        details: String,
    },
    /// The resident is no longer running.
    #[error("`{package}` has stopped")]
    Stopped { package: String },
    /// The caller gave up.
    #[error("the call was cancelled")]
    Cancelled,
}

impl Hint for Failure {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Component(error) => error.hint(),
            Self::Limit(exceeded) => exceeded.hint(),
            _ => None,
        }
    }
}

impl Failure {
    /// Explains an error that ended an instance.
    pub(crate) fn of_trap(error: &wasmtime::Error, package: &Package, output: &Output) -> Self {
        if let Some(exceeded) = error.downcast_ref::<LimitExceeded>() {
            return exceeded.clone().into();
        }
        let cause = error.root_cause().to_string();
        // Wasmtime keeps the types of these two errors private.
        if cause.contains("fuel allocated for hostcalls") {
            return package.limits.exceeded(Limit::Value).into();
        }
        if cause.contains("handle limit exceeded")
            || matches!(error.downcast_ref(), Some(ResourceTableError::Full))
        {
            return package.limits.exceeded(Limit::Memory).into();
        }
        let output = output.take();
        let cause = match (
            error.downcast_ref(),
            error.downcast_ref::<wasmtime_wasi::I32Exit>(),
        ) {
            (Some(Trap::StackOverflow), _) => "it overflowed its stack".to_owned(),
            (Some(Trap::MemoryOutOfBounds), _) => {
                "it used memory out of bounds, perhaps by overflowing its stack".to_owned()
            }
            (Some(Trap::UnreachableCodeReached), _) => "it panicked or aborted".to_owned(),
            (_, Some(exit)) => format!("it exited with status {}", exit.0),
            _ => one_line(&cause).into_owned(),
        };
        let mut details = String::new();
        if !output.trim().is_empty() {
            _ = write!(details, "\n{}", printable(output.trim()));
        }
        if let Some(backtrace) = error.downcast_ref::<WasmBacktrace>() {
            details.push_str("\nstack:");
            // The text form is the only one with demangled names.
            for frame in backtrace.to_string().lines().skip(1).take(FRAMES_SHOWN) {
                let name = frame.split_once('!').map_or(frame, |(_, name)| name);
                let name = CRATE_HASH.replace_all(name, "");
                _ = write!(
                    details,
                    "\n  {}",
                    one_line(&name[..name.floor_char_boundary(LONGEST_FRAME)])
                );
            }
        }
        Self::Crashed {
            package: package.name().to_owned(),
            cause,
            details,
        }
    }
}

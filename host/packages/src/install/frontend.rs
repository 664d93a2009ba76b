//! What installing needs from others: a check of the code, and a user to tell and to ask.

use async_trait::async_trait;
use pinfold_base::Problem;
use pinfold_policy::Capability;
use serde::Serialize;

use crate::{Inspection, Libraries, Package};

/// Checks and compiles a package's code, so that a start need not.
#[async_trait]
pub trait Checker: Send + Sync {
    /// Called before consent, so whatever it runs must run with no grants. An error refuses the package.
    async fn check(&self, package: &Package, libraries: &Libraries) -> Result<Checked, Problem>;

    /// Told early that the package being fetched has scripts, so that it can get ready for them.
    fn expect_scripts(&self) {}
}

/// What a package's code registers.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Checked {
    /// Its tools.
    pub tools: Vec<Registered>,
    /// Its commands.
    pub commands: Vec<Registered>,
    /// Its flags.
    pub flags: Vec<Registered>,
    /// The events that it hooks.
    pub hooks: Vec<String>,
    /// What its code seems to need. Used only if its manifest has no `pinfold.capabilities`.
    #[serde(skip)]
    pub proposal: Vec<Capability>,
    /// Such as the APIs that it uses and Pinfold lacks.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A tool, command or flag.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Registered {
    /// Its name.
    pub name: String,
    /// What its package says that it does.
    pub description: String,
}

/// A step of an install.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    /// This source is being resolved and downloaded.
    Fetching(&'a str),
    /// Another of its dependencies is unpacked.
    Dependencies { done: usize, total: usize },
    /// The code of the package with this name is being checked and compiled.
    Checking(&'a str),
}

/// A package that is about to be installed, and what the user has to decide about it.
#[derive(Debug, Clone)]
pub struct Review {
    /// What it holds and asks for.
    pub package: Inspection,
    /// Whether some version of it is installed and consented to.
    pub is_update: bool,
    /// It is a local package that holds grants, and its code is not what they were given to.
    pub code_changed: bool,
    /// What needs a decision.
    pub pending: Vec<Capability>,
    /// What it holds already, and keeps.
    pub kept: Vec<Capability>,
    /// What it no longer asks for, and loses.
    pub dropped: Vec<Capability>,
}

/// The user's decision.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// Install it with these, which may be more or fewer than were pending.
    Grant(Vec<Capability>),
    /// Leave everything as it is.
    Decline,
    /// There is nobody to ask.
    Nobody,
}

/// The user, as an install sees them. The defaults are for when there is none.
pub trait Frontend: Send + Sync {
    /// A step has begun.
    fn progress(&self, _progress: Progress<'_>) {}

    /// Shows what is about to be installed, whether or not a question follows.
    fn show(&self, _review: &Review) {}

    /// Asks about what was just shown.
    fn ask(&self, _review: &Review) -> Answer {
        Answer::Nobody
    }
}

/// No user: nothing is shown, and only the options can give consent.
#[derive(Debug, Clone, Copy)]
pub struct Unattended;

impl Frontend for Unattended {}

//! Installing, updating, inspecting and removing packages.

mod attempt;
mod candidate;
mod cleaning;
mod decision;
mod frontend;
mod inspection;
mod listing;
mod records;
mod removal;
mod transaction;

use std::path::Path;

use pinfold_base::{Dirs, Problem};
use pinfold_policy::Capability;
use serde::Serialize;

pub use candidate::{fetch_for_run, open_for_run};
pub use cleaning::recover;
pub use frontend::{Answer, Checked, Checker, Frontend, Progress, Registered, Review, Unattended};
pub use inspection::{Inspection, SkillSummary};
pub use listing::{Catalogue, Listing};
pub use removal::remove;
pub(crate) use transaction::{Transaction, reading};

use crate::Scope;
use crate::fetch::Goal;
use crate::lock::Lock;
use crate::settings::Declaration;
use crate::source::Source;

/// The flags of `install` and `update`.
#[derive(Debug, Clone, Default)]
pub struct InstallOptions {
    /// `--yes`: accept the ordinary capabilities, and leave the rest ungranted.
    pub yes: bool,
    /// `--allow`: grant these, asked for or not.
    pub allow: Vec<Capability>,
    /// `--dev`: a local package's code may change without new consent.
    pub dev: bool,
    /// `--offline`: use only the store and the cache.
    pub offline: bool,
    /// `--approve` or `--no-approve`
    pub approve: Option<bool>,
}

/// Installs packages for one agent directory and workspace.
pub struct Installer<'a> {
    /// Where.
    pub dirs: &'a Dirs,
    /// Checks and compiles the code.
    pub checker: &'a dyn Checker,
    /// The user, or [`Unattended`].
    pub frontend: &'a dyn Frontend,
    /// How.
    pub options: InstallOptions,
}

/// What an install did.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    /// The package as it is now.
    pub package: Inspection,
    /// The version that it replaced.
    pub previous_version: Option<String>,
    /// Whether its files, its declaration or its grants differ from before.
    pub changed: bool,
    /// Everything that it now holds.
    pub granted: Vec<Capability>,
    /// What needed a decision, and was not granted.
    pub withheld: Vec<Capability>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Intent {
    Install,
    Restore,
    Update,
}

impl Installer<'_> {
    /// Installs a source for the user or the project. On an error, nothing has changed.
    pub async fn install(&self, source: &str, scope: Scope) -> Result<Installed, Problem> {
        self.install_signed(source, scope, None).await
    }

    /// [`Self::install`], if the public key in the file `key` has signed it. Its updates then need the same.
    pub async fn install_signed(
        &self,
        source: &str,
        scope: Scope,
        key: Option<&Path>,
    ) -> Result<Installed, Problem> {
        if key.is_some() && !matches!(source.parse()?, Source::Oci(_)) {
            return Err(Problem::new(
                "--key is for an `oci:` source",
                "leave it out",
            ));
        }
        if self.options.dev && !matches!(source.parse()?, Source::Path(_)) {
            return Err(Problem::new(
                "--dev is for a local folder or file",
                "leave it out",
            ));
        }
        let source = candidate::spell(self.dirs, source, scope)?;
        self.apply(
            &Declaration::new(&source, scope),
            Intent::Install,
            false,
            key,
        )
        .await
    }

    /// Installs exactly what the lock file says of a declared package, and gets consent for it.
    pub async fn restore(&self, listing: &Listing) -> Result<Installed, Problem> {
        let declaration = Declaration::new(&listing.source, listing.scope);
        self.apply(&declaration, Intent::Restore, !listing.loose, None)
            .await
    }

    /// Moves a declared package to the newest version that its source allows.
    pub async fn update(&self, listing: &Listing) -> Result<Installed, Problem> {
        let declaration = Declaration::new(&listing.source, listing.scope);
        self.apply(&declaration, Intent::Update, !listing.loose, None)
            .await
    }

    /// What a source, or the installed package of that name, registers and asks for.
    pub async fn inspect(&self, source: &str) -> Result<Inspection, Problem> {
        let catalogue = Catalogue::load(self.dirs, self.options.approve)?;
        let named = catalogue
            .packages
            .iter()
            .find(|listing| listing.name.as_deref() == Some(source));
        let (source, scope) =
            named.map_or((source, Scope::Run), |named| (&named.source, named.scope));
        let locked = named.map(|_| Lock::read(self.dirs, scope)).transpose()?;
        let locked = locked.and_then(|mut lock| lock.packages.remove(source));
        let goal = locked.as_ref().map_or(Goal::Newest(None), Goal::Locked);
        let prepared = self
            .prepare(&Declaration::new(source, scope), goal, true, None)
            .await;
        let inspection = prepared.map(|candidate| candidate.inspection);
        cleaning::clean(self.dirs);
        inspection
    }

    async fn apply(
        &self,
        wanted: &Declaration,
        intent: Intent,
        must_be_declared: bool,
        key: Option<&Path>,
    ) -> Result<Installed, Problem> {
        records::check_writable(self.dirs, wanted.scope)?;
        // Each repeat means that another process has finished a change, so this ends.
        let installed = loop {
            let attempt = self.attempt(wanted, intent, must_be_declared, key).await;
            if let Some(outcome) = attempt.transpose() {
                break outcome;
            }
        };
        cleaning::clean(self.dirs);
        installed
    }
}
